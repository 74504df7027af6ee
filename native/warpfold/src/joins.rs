//! Joins that give gather maps, as cuDF's do. [`crate::query::Query::join`] gives rows instead.

use std::sync::Arc;

use warpfold_core::buffer::Location;
use warpfold_core::{Backend, invalid};
use warpfold_ops::join::{IndexOptions, JoinIndex, NullKeys, maps};

use crate::{Column, Engine, JoinStrategy, MapKind, NullEquality, Result};

/// A table of a join's right keys, which any number of threads may probe. Clones share it.
#[derive(Clone, Debug)]
pub struct HashJoin {
    index: Arc<JoinIndex>,
    location: Location,
}

impl HashJoin {
    /// `None` if there are no rows.
    pub fn strategy(&self) -> Option<JoinStrategy> {
        self.index.strategy()
    }

    /// Fails if two rows have a key that can be matched.
    pub fn check_distinct(&self) -> Result<()> {
        maps::check_distinct(&self.index)
    }
}

impl Engine {
    /// With [`NullEquality::Unequal`], a row with a null at any depth matches no other.
    ///
    /// ```
    /// # use warpfold::*;
    /// # let engine = Engine::new(&Settings::default())?;
    /// let keys = |values: &[i32]| engine.upload(&HostColumn::from_values(DType::INT32, values));
    /// let right = engine.hash_join(&[keys(&[7, 3, 7])?], NullEquality::Unequal)?;
    /// let [left_rows, right_rows] = engine.join_maps(&[keys(&[5, 7])?], &right, MapKind::Left)?;
    /// assert_eq!(engine.download(&left_rows)?.values::<i32>(), [0, 1, 1]);
    /// assert_eq!(engine.download(&right_rows)?.values::<i32>(), [NO_MATCH, 0, 2]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn hash_join(&self, right: &[Column], nulls: NullEquality) -> Result<HashJoin> {
        self.hash_join_by(right, nulls, None)
    }

    /// The same with a strategy, which gives way to a later one if it cannot take the keys.
    pub fn hash_join_by(
        &self,
        right: &[Column],
        nulls: NullEquality,
        strategy: Option<JoinStrategy>,
    ) -> Result<HashJoin> {
        self.index(right, IndexOptions { nulls: null_keys(nulls), lists_rows: true, strategy })
    }

    fn index(&self, right: &[Column], options: IndexOptions) -> Result<HashJoin> {
        let index = self.run(right, |backend| JoinIndex::new(backend, right, options))?;
        Ok(HashJoin { index: index.into(), location: self.own.backend.location() })
    }

    /// The INT32 rows of the left and of the right that make up a join, in the order of the left's
    /// and then of the right's. [`crate::NO_MATCH`] stands for a row of nulls. More rows than a
    /// column holds are refused before they are allocated.
    pub fn join_maps(
        &self,
        left: &[Column],
        right: &HashJoin,
        kind: MapKind,
    ) -> Result<[Column; 2]> {
        self.probe(left, right, |backend| maps::gather_maps(backend, left, &right.index, kind))
    }

    /// The rows that [`Self::join_maps`] would have, however many.
    pub fn join_row_count(&self, left: &[Column], right: &HashJoin, kind: MapKind) -> Result<u64> {
        self.probe(left, right, |backend| maps::row_count(backend, left, &right.index, kind))
    }

    /// The right's row for each of the left's. Right keys that are not distinct are refused.
    pub fn distinct_join_map(&self, left: &[Column], right: &HashJoin) -> Result<Column> {
        self.probe(left, right, |backend| maps::distinct_map(backend, left, &right.index))
    }

    /// The left's rows that have a match, in order.
    pub fn semi_join_map(
        &self,
        left: &[Column],
        right: &[Column],
        nulls: NullEquality,
    ) -> Result<Column> {
        self.filter_map(left, right, nulls, true)
    }

    /// The left's rows that have no match, in order.
    pub fn anti_join_map(
        &self,
        left: &[Column],
        right: &[Column],
        nulls: NullEquality,
    ) -> Result<Column> {
        self.filter_map(left, right, nulls, false)
    }

    fn filter_map(
        &self,
        left: &[Column],
        right: &[Column],
        nulls: NullEquality,
        keeps_matched: bool,
    ) -> Result<Column> {
        let options = IndexOptions { nulls: null_keys(nulls), lists_rows: false, strategy: None };
        let right = &self.index(right, options)?;
        self.probe(left, right, |backend| {
            maps::filter_map(backend, left, &right.index, keeps_matched)
        })
    }

    fn probe<T>(
        &self,
        left: &[Column],
        right: &HashJoin,
        operation: impl FnOnce(&dyn Backend) -> Result<T>,
    ) -> Result<T> {
        let (other, home) = (right.location, self.own.backend.location());
        if other != home {
            return Err(invalid!(
                "the table is in {other:?} memory; this engine works in {home:?} memory"
            ));
        }
        self.run(left, operation)
    }
}

fn null_keys(nulls: NullEquality) -> NullKeys {
    match nulls {
        NullEquality::Equal => NullKeys::Equal,
        NullEquality::Unequal => NullKeys::UnequalAtAnyDepth,
    }
}
