//! The pairs of rows whose keys are equal. They may be far too many to hold, so they are counted
//! once and then listed a range at a time.

use std::ops::Range;

use warpfold_core::join::{Pairing, RowLists};
use warpfold_core::{Backend, Buffer, Column, DType, MAX_ROWS, Result, Validity};

use crate::derive::Derive;
use crate::gather::gather_encoded;
use crate::masks::valid_prefix;
use crate::reading::read;
use crate::rows::ramp;
use crate::slice::slice;

/// So many INT32 nulls, by which a gather gives nulls.
pub fn no_rows(backend: &dyn Backend, count: usize) -> Result<Column> {
    Ok(ramp(backend, 0, 0, count)?.with_validity(Some(valid_prefix(backend, 0, count)?)))
}

/// Some rows of a table.
#[derive(Clone, Debug)]
pub enum Rows {
    /// These need no copy.
    Range(Range<usize>),
    /// INT32. A null stands for a row of nulls.
    Listed(Column),
}

impl Rows {
    pub fn count(&self) -> usize {
        match self {
            Self::Range(rows) => rows.len(),
            Self::Listed(rows) => rows.rows(),
        }
    }

    /// A dictionary stays one.
    pub fn take(&self, backend: &dyn Backend, column: &Column) -> Result<Column> {
        match self {
            Self::Range(rows) if rows.len() == column.rows() => Ok(column.clone()),
            Self::Range(rows) => slice(backend, column, rows.clone()),
            Self::Listed(rows) => gather_encoded(backend, column, rows),
        }
    }

    pub fn listed(&self, backend: &dyn Backend) -> Result<Column> {
        match self {
            Self::Range(rows) => ramp(backend, rows.start as i32, 1, rows.len()),
            Self::Listed(rows) => Ok(rows.clone()),
        }
    }

    /// Those at these places.
    pub fn part(&self, backend: &dyn Backend, places: Range<usize>) -> Result<Self> {
        Ok(match self {
            Self::Range(rows) => Self::Range(rows.start + places.start..rows.start + places.end),
            Self::Listed(rows) => Self::Listed(Self::Range(places).take(backend, rows)?),
        })
    }
}

/// What a batch of probing rows has found.
#[derive(Clone, Debug)]
pub struct Matches {
    found: Column,
    /// `None` for unique keys.
    lists: Option<RowLists>,
}

impl Matches {
    pub(super) fn new(found: Column, lists: Option<RowLists>) -> Self {
        Self { found, lists }
    }

    /// Every pair. With `keeps_unmatched`, a probing row that has none is paired with a null.
    pub fn pairs(&self, backend: &dyn Backend, keeps_unmatched: bool) -> Result<Pairs> {
        self.pairs_of(backend, 0..MAX_ROWS, keeps_unmatched)
    }

    /// The pairs at these places among each probing row's own.
    pub fn pairs_at(&self, backend: &dyn Backend, places: Range<usize>) -> Result<Pairs> {
        self.pairs_of(backend, places.start.min(MAX_ROWS)..places.end.min(MAX_ROWS), false)
    }

    /// The same, for the probing rows whose bits are set. Those must all have a match.
    pub fn among(&self, rows: Validity) -> Self {
        Self { found: self.found.with_validity(Some(rows)), lists: self.lists.clone() }
    }

    fn pairs_of(
        &self,
        backend: &dyn Backend,
        places: Range<usize>,
        keeps_unmatched: bool,
    ) -> Result<Pairs> {
        let (found, rows) = (self.found.clone(), self.found.rows());
        let mask = found.validity().filter(|_| !keeps_unmatched);
        Ok(Pairs(match (self.lists.clone(), mask) {
            (lists, _) if rows == 0 || (lists.is_none() && !places.contains(&0)) => {
                Form::Listed(Rows::Range(0..0), Column::empty(DType::INT32))
            }
            (None, None) => Form::Listed(Rows::Range(0..rows), found),
            (None, Some(mask)) => {
                let mut kept = backend.select(mask, rows, &[Some(&found), None])?.into_iter();
                let mut next =
                    || Column::fixed(DType::INT32, kept.next().unwrap_or_default(), None);
                let (found, probing) = (next(), next());
                Form::Listed(Rows::Listed(probing), found)
            }
            (Some(lists), _) => {
                let keeps_unmatched = keeps_unmatched && found.validity().is_some();
                let pairing = Pairing { found, lists, places, keeps_unmatched };
                let starts = backend.count_pairs(&pairing)?;
                Form::Counted { count: read(backend, &starts, rows)?, pairing, starts }
            }
        }))
    }
}

/// In the order of the probing rows, and then of the build side's.
#[derive(Clone, Debug)]
pub struct Pairs(Form);

#[derive(Clone, Debug)]
enum Form {
    Listed(Rows, Column),
    Counted { pairing: Pairing, starts: Buffer, count: u64 },
}

impl Pairs {
    pub fn count(&self) -> u64 {
        match &self.0 {
            Form::Listed(rows, _) => rows.count() as u64,
            Form::Counted { count, .. } => *count,
        }
    }

    /// The probing rows and the build side's rows of as many pairs as fit a column.
    pub fn list(&self, backend: &dyn Backend, pairs: Range<u64>) -> Result<[Rows; 2]> {
        let places = pairs.start as usize..pairs.end as usize;
        assert!(pairs.end <= self.count() && places.len() <= MAX_ROWS, "no pairs {pairs:?}");
        match &self.0 {
            _ if pairs.is_empty() => Ok([Rows::Range(0..0), Rows::Range(0..0)]),
            Form::Listed(probing, found) => {
                let found = Rows::Listed(found.clone()).part(backend, places.clone())?;
                Ok([probing.part(backend, places)?, found])
            }
            Form::Counted { pairing, starts, .. } => {
                Ok(backend.list_pairs(pairing, starts, pairs)?.map(Rows::Listed))
            }
        }
    }
}
