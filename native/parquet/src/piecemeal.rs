//! Decoding a row group on the host, any number of rows at a time.

use std::collections::VecDeque;
use std::ops::Range;

use bytes::Bytes;
use warpfold_core::{Backend, Column, DType, Result, Validity};
use warpfold_ops::gather::gather_encoded;

use crate::assemble::assemble;
use crate::chunk::Progress;
use crate::errors::in_column;
use crate::leaf::LeafReader;
use crate::plan::Reading;
use crate::row_group::{Batch, RowGroup, Sieve, Step};

/// Rows that are decoded only to be dropped go this many at a time.
const SKIPPED_AT_ONCE: u64 = 1 << 16;

pub(crate) struct Piecemeal {
    group: RowGroup,
    /// Each may be behind the batch, until it is needed for one.
    leaves: Vec<LeafReader>,
    /// The leaves whose bytes the last step asked for.
    asking: Vec<usize>,
    /// The rows still to read, ascending.
    wanted: VecDeque<Range<u64>>,
    /// A batch that waits for bytes.
    begun: Option<Begun>,
}

struct Begun {
    start: u64,
    rows: usize,
    /// For each field, its column if the sieve has had it.
    columns: Vec<Option<Column>>,
    /// What the sieve said, once it has.
    kept: Option<Option<Validity>>,
}

impl Piecemeal {
    pub fn new(group: RowGroup, wanted: Vec<Range<u64>>) -> Result<Self> {
        let share = group.plan.fetch_bytes as f64 / group.stored_bytes().max(1) as f64;
        let leaves = (0..group.plan.leaves.len()).map(|leaf| group.leaf_reader(leaf, share));
        let leaves = leaves.collect::<Result<_>>()?;
        Ok(Self { group, leaves, asking: Vec::new(), wanted: wanted.into(), begun: None })
    }

    /// Takes the bytes of each range of the last [`Step::Needs`].
    pub fn supply(&mut self, parts: Vec<Bytes>) {
        self.asking.drain(..).zip(parts).for_each(|(leaf, part)| self.leaves[leaf].supply(part));
    }

    /// Adds the rows that it gives or drops to `read`.
    pub fn step(
        &mut self,
        backend: &dyn Backend,
        most_rows: usize,
        sieve: Option<Sieve>,
        read: &mut u64,
    ) -> Result<Step> {
        while let Some(mut begun) = self.begun.take().or_else(|| self.begin(most_rows)) {
            let mut needs = Vec::new();
            if let Some(sieve) = sieve.filter(|_| begun.kept.is_none()) {
                needs = self.fill(backend, &begun, |field| sieve.reads[field])?;
                if needs.is_empty() {
                    self.sift(backend, &mut begun, sieve)?;
                }
            } else {
                // Every leaf now gets the batch's rows, so a later sieve must not drop them all.
                begun.kept.get_or_insert(None);
            }
            let count = match &begun.kept {
                Some(Some(kept)) => begun.rows - backend.count_nulls(kept, begun.rows)?,
                _ => begun.rows,
            };
            if needs.is_empty() && count > 0 {
                needs = self.fill(backend, &begun, |field| begun.columns[field].is_none())?;
            }
            if !needs.is_empty() {
                self.begun = Some(begun);
                return Ok(Step::Needs(needs));
            }
            *read += begun.rows as u64;
            if count > 0 {
                let columns = self.finish(backend, begun)?;
                return Ok(Step::Batch(Batch { rows: count, columns, device_chunks: 0 }));
            }
        }
        Ok(Step::Done)
    }

    fn begin(&mut self, most_rows: usize) -> Option<Begun> {
        let range = self.wanted.front_mut()?;
        let (start, rows) = (range.start, (range.end - range.start).min(most_rows as u64) as usize);
        range.start += rows as u64;
        self.wanted.pop_front_if(|range| range.is_empty());
        Some(Begun { start, rows, columns: vec![None; self.group.plan.columns.len()], kept: None })
    }

    /// Brings the leaves of some fields to the end of the batch, or says what they need for that.
    fn fill(
        &mut self,
        backend: &dyn Backend,
        &Begun { start, rows, .. }: &Begun,
        is_filled: impl Fn(usize) -> bool,
    ) -> Result<Vec<Range<u64>>> {
        let spans = self.group.plan.spans.iter().enumerate().filter(|&(at, _)| is_filled(at));
        let mut needs = Vec::new();
        for at in spans.flat_map(|(_, span)| span.clone()) {
            let leaf = &mut self.leaves[at];
            let progress = match leaf.skip_to(backend, start, SKIPPED_AT_ONCE) {
                Ok(Progress::Ready(())) => leaf.fill(backend, rows),
                other => other,
            };
            if let Progress::Needs(range) = progress.map_err(|it| in_column(leaf.path(), it))? {
                self.asking.push(at);
                needs.push(range);
            }
        }
        Ok(needs)
    }

    fn sift(&mut self, backend: &dyn Backend, begun: &mut Begun, sieve: Sieve) -> Result<()> {
        for (field, column) in begun.columns.iter_mut().enumerate() {
            if sieve.reads[field] {
                *column = Some(self.column(backend, field, begun.rows)?);
            }
        }
        let columns: Vec<_> = begun.columns.iter().flatten().cloned().collect();
        begun.kept = Some((sieve.test)(begun.rows, &columns));
        Ok(())
    }

    fn column(&mut self, backend: &dyn Backend, field: usize, rows: usize) -> Result<Column> {
        let plan = &self.group.plan;
        assemble(backend, plan, field, &mut self.leaves[plan.spans[field].clone()], rows)
    }

    fn finish(&mut self, backend: &dyn Backend, begun: Begun) -> Result<Vec<Column>> {
        let (rows, columns) = (begun.rows, begun.columns.into_iter().enumerate());
        let Some(kept) = begun.kept.flatten() else {
            let column = |(field, made): (_, Option<_>)| {
                made.map_or_else(|| self.column(backend, field, rows), Ok)
            };
            return columns.map(column).collect();
        };
        let numbers = backend.select(&kept, rows, &[None])?.remove(0);
        let numbers = Column::fixed(DType::INT32, numbers, None);
        let column = |(field, made): (usize, Option<Column>)| {
            let whole = match (made, &self.group.plan.columns[field]) {
                (Some(made), _) => made,
                (None, &Reading::Leaf(leaf)) => {
                    self.leaves[leaf].keep(backend, numbers.row_buffer().host())?;
                    return self.column(backend, field, numbers.rows());
                }
                (None, _) => self.column(backend, field, rows)?,
            };
            gather_encoded(backend, &whole, &numbers)
        };
        columns.map(column).collect()
    }
}
