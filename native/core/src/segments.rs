//! Ranges of neighbouring rows, each aggregated on its own.

use crate::Column;

#[derive(Clone, Debug)]
pub enum Segments {
    /// One segment of all the rows.
    Whole,
    /// INT32 without a mask, one more than there are segments. They never fall, and run from 0 to
    /// the number of rows, so a segment may be empty.
    Offsets(Column),
}

impl Segments {
    pub fn count(&self) -> usize {
        match self {
            Self::Whole => 1,
            Self::Offsets(offsets) => offsets.rows() - 1,
        }
    }
}

/// What decides whether a user's offsets can be followed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OffsetSurvey {
    pub first: i32,
    pub last: i32,
    /// The lowest index whose offset is below the one before it.
    pub fall: Option<usize>,
    /// Whether any two neighbours are equal.
    pub any_empty: bool,
}
