//! Expressions over segments, and over the places within them.

use std::sync::Arc;

use warpfold_core::aggregates::{EmptyGroups, Folding};
use warpfold_core::aggregation::Aggregation;
use warpfold_core::expr::{Expr, Term, Type};
use warpfold_core::statistics::Ranks;
use warpfold_core::{Backend, Column, Result, Segments, Validity};

use crate::derive::{Derive, mask_column};
use crate::evaluate::{compute, holds};
use crate::lowering::Lowered;
use crate::reading::read;
use crate::rows::{offsets, offsets_of_sizes, segment_of_rows};

/// One or more segments. Terms for a segment, a row or a place are `I32`.
#[derive(Clone)]
pub(crate) struct Spans {
    offsets: Arc<Column>,
    pub rows: usize,
}

impl Spans {
    pub fn new(backend: &dyn Backend, segments: &Segments, rows: usize) -> Result<Self> {
        Ok(Self { offsets: offsets(backend, segments, rows)?.into(), rows })
    }

    /// Of INT32 sizes without a mask, whose total fits.
    pub fn of_sizes(backend: &dyn Backend, sizes: &Column) -> Result<Self> {
        let offsets = offsets_of_sizes(backend, sizes)?;
        let rows = read::<u32>(backend, offsets.row_buffer(), sizes.rows())? as usize;
        Ok(Self { offsets: offsets.into(), rows })
    }

    /// As many segments, with the length that `size` gives each.
    pub fn resized(&self, backend: &dyn Backend, size: impl FnOnce(&Term) -> Term) -> Result<Self> {
        Self::of_sizes(backend, &self.each(backend, |segment| number(size(segment)))?)
    }

    pub fn count(&self) -> usize {
        self.offsets.rows() - 1
    }

    pub fn segments(&self) -> Segments {
        Segments::Offsets(Column::clone(&self.offsets))
    }

    pub fn start(&self, segment: &Term) -> Term {
        segment.row_of(&self.offsets)
    }

    pub fn length(&self, segment: &Term) -> Term {
        self.start(&(segment + segment.like(1))) - self.start(segment)
    }

    /// A value for each segment.
    pub fn each(&self, backend: &dyn Backend, of: impl FnOnce(&Term) -> Expr) -> Result<Column> {
        compute(backend, &[mask_column(self.count(), None)], |_| Ok(of(&Term::row())))
    }

    /// The INT32 segment of each row.
    pub fn owners(&self, backend: &dyn Backend) -> Result<Column> {
        segment_of_rows(backend, &self.segments(), self.rows)
    }

    /// A value for each row, from its segment and its place there.
    pub fn each_place(
        &self,
        backend: &dyn Backend,
        of: impl FnOnce(&Term, &Term) -> Term,
    ) -> Result<Column> {
        compute(backend, &[self.owners(backend)?], |owners| {
            let segment = owners[0].term();
            Ok(number(of(segment, &(Term::row() - self.start(segment)))))
        })
    }

    /// A mask in which the segments that have rows are valid.
    pub fn with_rows(&self, backend: &dyn Backend) -> Result<Validity> {
        let has_rows = number(!self.length(&Term::row()).is_zero());
        holds(backend, &[mask_column(self.count(), None)], &has_rows)
    }

    /// A list for each segment, of plain elements.
    pub fn lists(&self, elements: Column, validity: Option<Validity>) -> Column {
        Column::of_elements(self.offsets.row_buffer().clone(), elements, validity)
    }

    /// A kind with a state of fixed size, of each segment of one or more rows in all.
    pub fn fold(&self, backend: &dyn Backend, values: &Column, of: Aggregation) -> Result<Column> {
        let folding = Folding { empty_groups: EmptyGroups::Possible, ..Folding::default() };
        let mut lowered = Lowered::new(backend, std::slice::from_ref(values), &[(0, of)], folding)?;
        let segments = self.segments();
        let outputs = lowered.plan.attempt(|of| backend.fold_segments(&of, &segments, true))?;
        Ok(lowered.results(backend, outputs)?.remove(0))
    }

    /// For each row of `wanted`, the value at its INT32 rank in the same segment of these. `values`
    /// is plain and has no nulls, and a segment's ranks are as [`Ranks`] asks.
    pub fn values_at(
        &self,
        backend: &dyn Backend,
        values: &Column,
        wanted: &Self,
        ranks: Column,
    ) -> Result<Column> {
        if wanted.rows == 0 {
            return Ok(values.emptied());
        }
        let ranks = Ranks { offsets: Column::clone(&wanted.offsets), ranks };
        let picks =
            backend.values_at_ranks(&values.with_validity(None), &self.segments(), &ranks)?;
        Ok(Column::fixed(values.dtype(), picks, None))
    }
}

/// Never null, and of its lane's own type.
pub(crate) fn number(term: Term) -> Expr {
    Expr::of_term(Type::of_dtype(term.lane().dtype().expect("a column holds it")), term)
}

/// Whether a test holds for any row.
pub(crate) fn any_row(
    backend: &dyn Backend,
    table: &[Column],
    test: impl FnOnce(&[Expr]) -> Term,
) -> Result<bool> {
    let columns: Vec<_> = (0..table.len()).map(|index| Expr::stored(table, index)).collect();
    let rows = table[0].rows();
    Ok(rows > 0
        && backend.count_nulls(&holds(backend, table, &number(test(&columns)))?, rows)? < rows)
}
