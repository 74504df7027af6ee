//! What a caller wants of a file.

use std::cmp::Ordering;
use std::ops::Bound;

use warpfold_core::expr::Field;

#[derive(Clone, Debug)]
pub struct Request {
    /// The columns of each batch. A field, or a field of a struct, that a file lacks is null, and
    /// a narrower one is widened. With none, batches have only a number of rows.
    pub fields: Vec<Field>,
    /// Skips row groups and pages in which no row can pass. The caller still filters the rest.
    pub filter: Filter,
    /// Otherwise a name matches in any case, and one that matches twice is refused.
    pub case_sensitive: bool,
    /// Whether a STRING column with few distinct values may come as a dictionary.
    pub dictionaries: bool,
    /// The zone of old timestamps that Spark wrote in the hybrid calendar without naming one.
    pub time_zone: String,
    /// How many bytes of a row group to ask for at a time. A whole page of each column is asked for
    /// even if that is more, or a whole column where a device decodes it.
    pub fetch_bytes: usize,
}

impl Request {
    pub fn new(fields: Vec<Field>) -> Self {
        Self {
            fields,
            filter: Filter::All(Vec::new()),
            case_sensitive: false,
            dictionaries: true,
            time_zone: "UTC".into(),
            fetch_bytes: 16 << 20,
        }
    }
}

/// What a row must meet to be of use. A number is a place in [`Request::fields`]. Describe a
/// condition that has no form here as `All` of nothing, which every row meets.
#[derive(Clone, Debug, PartialEq)]
pub enum Filter {
    All(Vec<Filter>),
    Any(Vec<Filter>),
    IsNull(usize),
    IsNotNull(usize),
    /// The value is not null, and lies between a lower and an upper bound.
    Within(usize, Bound<Literal>, Bound<Literal>),
}

/// A value as a column of the requested type stores it.
#[derive(Clone, Debug, PartialEq)]
pub enum Literal {
    /// An integer, a boolean, an unscaled decimal, or the ticks of a date or timestamp.
    Integer(i128),
    /// NaN is above every other value, and the two zeros are equal.
    Float(f64),
    Bytes(Vec<u8>),
}

impl Literal {
    /// `None` for literals of different kinds.
    pub(crate) fn compare(&self, other: &Self) -> Option<Ordering> {
        match (self, other) {
            (Self::Integer(a), Self::Integer(b)) => Some(a.cmp(b)),
            (Self::Float(a), Self::Float(b)) => {
                a.partial_cmp(b).or(Some(a.is_nan().cmp(&b.is_nan())))
            }
            (Self::Bytes(a), Self::Bytes(b)) => Some(a.cmp(b)),
            _ => None,
        }
    }
}
