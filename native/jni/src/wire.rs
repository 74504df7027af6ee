//! Reading the requests that Java packs into words.

use warpfold::{Aggregation, DType, GroupByOptions, OnOverflow, OrderBy, TypeId};

use crate::guard::{Failure, Result};

/// The type's ID in the high half and its scale in the low.
pub fn dtype_word(dtype: DType) -> i64 {
    (dtype.id() as i64) << 32 | i64::from(dtype.scale() as u32)
}

pub fn dtype(word: i64) -> Result<DType> {
    Ok(DType::new(TypeId::from_id((word >> 32) as i32)?, word as i32)?)
}

/// A row count, index or length.
pub fn size(value: impl Into<i64>, name: &str) -> Result<usize> {
    let value = value.into();
    usize::try_from(value)
        .map_err(|_| Failure::invalid(format!("{name} is {value}; it must not be negative")))
}

pub struct Reader<'a>(&'a [i64]);

impl<'a> Reader<'a> {
    pub fn new(words: &'a [i64]) -> Self {
        Self(words)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn word(&mut self) -> Result<i64> {
        Ok(self.take(1)?[0])
    }

    pub fn flag(&mut self) -> Result<bool> {
        Ok(self.word()? != 0)
    }

    /// A length, then that many words.
    pub fn list(&mut self) -> Result<&'a [i64]> {
        let length = size(self.word()?, "the length of a list")?;
        self.take(length)
    }

    /// All the rest: for each key its column's index, whether it descends, and whether null is
    /// smallest.
    pub fn order(&mut self) -> Result<Vec<OrderBy>> {
        let mut order = Vec::new();
        while !self.is_empty() {
            order.push(OrderBy {
                column: size(self.word()?, "the order column")?,
                descending: self.flag()?,
                null_smallest: self.flag()?,
            });
        }
        Ok(order)
    }

    pub fn group_by_options(&mut self) -> Result<GroupByOptions> {
        Ok(GroupByOptions {
            ignore_null_keys: self.flag()?,
            keys_sorted: self.flag()?,
            sorted_output: self.flag()?,
            any_order: self.flag()?,
            reproducible_sums: self.flag()?,
            filter: None,
            strategy: None,
        })
    }

    /// The kind's ID, a list of integer parameters, a list of the bits of doubles, and the
    /// overflow mode.
    pub fn aggregation(&mut self) -> Result<Aggregation> {
        let id = self.word()?;
        let id =
            i32::try_from(id).map_err(|_| Failure::invalid(format!("kind ID {id} is unknown")))?;
        let integers = self.list()?;
        let aggregation = Aggregation::from_wire(id, integers, bytemuck::cast_slice(self.list()?))?;
        Ok(aggregation.with_overflow(OnOverflow::from_ordinal(self.word()?)?))
    }

    fn take(&mut self, count: usize) -> Result<&'a [i64]> {
        let taken = self.0.split_off(..count);
        taken.ok_or_else(|| Failure::invalid("the request is cut short".into()))
    }
}
