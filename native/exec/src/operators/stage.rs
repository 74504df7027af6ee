//! The work that needs only one batch, and so can be done for many side by side.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use warpfold_core::buffer::Location;
use warpfold_core::expr::{Expr as Typed, Type};
use warpfold_core::rows::Sequence;
use warpfold_core::{Backend, Column, DType, Result, Validity};
use warpfold_ops::evaluate::{evaluate, holds};
use warpfold_ops::groupby::{GroupBy, GroupByOptions};
use warpfold_ops::made_up::first_rows;
use warpfold_ops::sequence::sequence;
use warpfold_ops::streaming::Partial;

use super::join::Joiner;
use super::protocol::Metrics;
use crate::batch::Batch;
use crate::moves::select;
use crate::plan::{Aggregate, Operand};
use crate::schema::empty_column;

/// Under this part of a batch's rows are few.
pub const FEW_KEPT: usize = 8;

pub struct Filter {
    pub condition: Typed,
    pub needed: Vec<bool>,
    pub metrics: Arc<Metrics>,
    /// Whether it dropped nearly all of the last batch.
    pub kept_few: AtomicBool,
    /// In a dry run, the part of the rows that it keeps whatever its condition says.
    pub kept_eighths: Option<usize>,
}

pub enum Stage {
    Filter(Filter),
    /// `None` for a slot that nothing reads.
    Project(Vec<Option<Operand>>, Arc<Metrics>),
    Fold(Box<Fold>),
    /// It may give any number of batches for one, so it is not applied as the others are.
    Join(Box<Joiner>),
}

/// The rows that each operator gave. They count once the whole batch has gone through.
pub type Counts<'a> = Vec<(&'a Metrics, usize)>;

impl Stage {
    /// Whether it starts with a filter that has been keeping few rows.
    pub fn keeps_few(&self) -> bool {
        let filter = match self {
            Self::Filter(filter) => Some(filter),
            Self::Fold(fold) => fold.masking.as_ref().map(|masking| &masking.filter),
            Self::Project(..) | Self::Join(_) => None,
        };
        filter.is_some_and(|filter| filter.kept_few.load(Relaxed))
    }

    pub fn as_join(&self) -> Option<&Joiner> {
        if let Self::Join(join) = self { Some(join) } else { None }
    }

    /// The result may have no rows.
    pub fn apply<'a>(
        &'a self,
        backend: &dyn Backend,
        batch: Batch,
        counts: &mut Counts<'a>,
    ) -> Result<Batch> {
        match self {
            Self::Filter(filter) => {
                let (bits, kept) = filter.test(backend, &batch, counts)?;
                filter.select(backend, &batch, &bits, kept)
            }
            Self::Project(operands, metrics) => metrics.time(|| {
                let filled: Vec<_> = operands.iter().map(Option::is_some).collect();
                let columns = compute(backend, &batch.table(), operands.iter().flatten())?;
                counts.push((metrics, batch.rows));
                Ok(Batch::scattered(batch.rows, &filled, columns))
            }),
            Self::Fold(fold) => fold.apply(backend, batch, counts),
            Self::Join(_) => unreachable!("a join is probed"),
        }
    }
}

/// A column for each operand, in one pass.
fn compute<'a>(
    backend: &dyn Backend,
    table: &[Column],
    operands: impl Iterator<Item = &'a Operand> + Clone,
) -> Result<Vec<Column>> {
    let computed = operands.clone().filter(|of| of.slot.is_none()).map(|of| of.typed.clone());
    let computed: Vec<_> = computed.collect();
    let mut computed = match computed.is_empty() {
        true => Vec::new().into_iter(),
        false => evaluate(backend, table, &computed)?.into_iter(),
    };
    let column = |of: &Operand| of.slot.map(|slot| table[slot].clone()).or_else(|| computed.next());
    Ok(operands.filter_map(column).collect())
}

impl Filter {
    /// A set bit for each row that passes, and how many do.
    fn test<'a>(
        &'a self,
        backend: &dyn Backend,
        batch: &Batch,
        counts: &mut Counts<'a>,
    ) -> Result<(Validity, usize)> {
        self.metrics.time(|| {
            let bits = holds(backend, &batch.table(), &self.condition);
            let bits = self.kept_eighths.map_or(bits, |eighths| {
                first_rows(backend, (batch.rows * eighths).div_ceil(8), batch.rows)
            })?;
            let kept = batch.rows - backend.count_nulls(&bits, batch.rows)?;
            counts.push((&self.metrics, kept));
            self.kept_few.store(kept < batch.rows / FEW_KEPT, Relaxed);
            Ok((bits, kept))
        })
    }

    fn select(
        &self,
        backend: &dyn Backend,
        batch: &Batch,
        bits: &Validity,
        kept: usize,
    ) -> Result<Batch> {
        let mut columns = batch.picked(&self.needed);
        if kept == 0 {
            columns.clear();
        } else if kept < batch.rows && !columns.is_empty() {
            columns = self.metrics.time(|| select(backend, &columns, bits))?;
        }
        Ok(Batch::scattered(kept, &self.needed, columns))
    }
}

/// The first step of an aggregate: it gives the states of one batch's groups.
pub struct Fold {
    operands: Vec<Operand>,
    plain: Partial,
    masking: Option<Masking>,
    metrics: Arc<Metrics>,
}

/// A filter right below an aggregate. If it keeps enough rows, the fold skips the others, and no
/// column is copied.
struct Masking {
    filter: Filter,
    /// They raise nothing in a skipped row. The last is the mask, which follows the input's slots.
    operands: Vec<Operand>,
    partial: Partial,
}

/// The group-by of a table of the operands, and no rows of that table.
pub fn request_of(aggregate: &Aggregate) -> Result<(GroupBy, Vec<Column>)> {
    let request = GroupBy {
        keys: (0..aggregate.keys).collect(),
        aggregations: aggregate.folds.iter().map(|(at, of, _)| (*at, of.clone())).collect(),
        options: GroupByOptions {
            any_order: true,
            reproducible_sums: aggregate.reproducible_sums,
            ..GroupByOptions::default()
        },
    };
    let types = aggregate.operands.iter().map(|operand| empty_column(operand.ty()));
    Ok((request, types.collect::<Result<_>>()?))
}

impl Fold {
    pub fn new(
        backend: &dyn Backend,
        aggregate: &Aggregate,
        filter: Option<Filter>,
        metrics: Arc<Metrics>,
    ) -> Result<Self> {
        let (mut request, mut types) = request_of(aggregate)?;
        let plain = Partial::new(backend, &request, &types)?;
        let masking = filter.map(|filter| {
            let mask = Operand::of_slot(filter.needed.len(), "the filter", &Type::BOOLEAN);
            let guarded = |Operand { typed, slot }: &Operand| {
                let error = mask.typed.valid().select(typed.error(), &typed.error().like(0));
                Operand { typed: typed.clone().with_error(error), slot: *slot }
            };
            let operands = aggregate.operands.iter().map(guarded).chain([mask.clone()]).collect();
            request.options.filter = Some(types.len());
            types.push(Column::empty(DType::BOOL8));
            Partial::new(backend, &request, &types).map(|partial| Masking {
                filter,
                operands,
                partial,
            })
        });
        Ok(Self {
            operands: aggregate.operands.clone(),
            plain,
            masking: masking.transpose()?,
            metrics,
        })
    }

    fn apply<'a>(
        &'a self,
        backend: &dyn Backend,
        mut batch: Batch,
        counts: &mut Counts<'a>,
    ) -> Result<Batch> {
        if let Some(Masking { filter, operands, partial }) = &self.masking {
            let (bits, kept) = filter.test(backend, &batch, counts)?;
            if mask_pays(backend.location(), kept, batch.rows) {
                return self.metrics.time(|| {
                    let ones = Sequence::Integer { first: 1, step: 0 };
                    let ones = sequence(backend, DType::UINT8, ones, batch.rows)?;
                    batch.slots.resize(filter.needed.len(), None);
                    let mut table = batch.table();
                    table.push(Column::fixed(DType::BOOL8, ones.row_buffer().clone(), Some(bits)));
                    partial
                        .states(backend, &compute(backend, &table, operands.iter())?)
                        .map(Batch::of)
                });
            }
            batch = filter.select(backend, &batch, &bits, kept)?;
            if kept == 0 {
                return Ok(batch);
            }
        }
        self.metrics.time(|| {
            let table = compute(backend, &batch.table(), self.operands.iter())?;
            self.plain.states(backend, &table).map(Batch::of)
        })
    }
}

/// A copy reads each row and writes the kept ones, where a mask computes on them all. A device
/// keeps its mask when all pass, since a fold without one is another program to compile.
fn mask_pays(location: Location, kept: usize, rows: usize) -> bool {
    match location {
        Location::Host => kept < rows && 2 * kept >= rows,
        Location::Device(_) => 4 * kept >= rows,
    }
}
