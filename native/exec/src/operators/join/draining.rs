//! What a join still owes when its probe side has ended: the partitions that were spilled, and the
//! rows of the build side that are given alone.
//!
//! A partition that is far too large is divided again. If that does not help, as when one key holds
//! most of it, its build side is taken a part at a time, and all its probing rows meet each part.

use std::sync::Arc;

use warpfold_core::{Backend, Result};
use warpfold_ops::join::Marks;
use warpfold_ops::streaming::{SpillSpace, is_shortage};

use super::divided::{
    Chunk, Divider, last_batch, last_within, load, load_joined, partition_bits, size,
};
use super::output::{Leftover, Pace};
use super::probing::{Common, Pass, Probing};
use super::table::{BuildTable, fits};
use crate::batch::Batch;
use crate::plan::{Alone, JoinSpec};

/// Reading the probing rows this many times costs about as much as dividing them again.
const MOST_PASSES: usize = 4;

pub enum Drained {
    Probing(Box<Probing>),
    Rows(Batch),
    Pending,
    Done,
}

struct Partition {
    build: Vec<Chunk>,
    probe: Vec<Chunk>,
    /// The level at which to divide it, unless the last division left most rows in it.
    next_level: Option<u64>,
}

/// Probing rows that make up a batch.
struct Group {
    chunks: Vec<Chunk>,
    /// Kept from one part of the build side to the next.
    marks: Option<Arc<Marks>>,
}

/// Each step changes nothing if it fails.
#[derive(Default)]
pub struct Draining {
    drops_null_keys: bool,
    waiting: Vec<Partition>,
    /// What is left of a partition that is being divided, and the new build and probe sides.
    dividing: Option<(Partition, [Divider; 2])>,
    /// Of the partition in hand: the build side's rows that have not been in a table.
    unbuilt: Vec<Chunk>,
    groups: Vec<Group>,
    /// With the groups that have met it.
    table: Option<(Arc<BuildTable>, usize)>,
    leftover: Option<(Leftover, Pace)>,
}

impl Draining {
    pub fn of_table(table: Arc<BuildTable>) -> Self {
        Self { table: Some((table, 0)), ..Self::default() }
    }

    pub fn of_partitions(spec: &JoinSpec, sides: [Divider; 2]) -> Self {
        let mut draining = Self { drops_null_keys: spec.is_null_aware, ..Self::default() };
        draining.add(spec, sides);
        draining
    }

    fn add(&mut self, spec: &JoinSpec, [mut build, mut probe]: [Divider; 2]) {
        let (all_rows, level) = (size(build.chunks()).0, build.level);
        let mut numbers: Vec<_> =
            build.partitions.keys().chain(probe.partitions.keys()).copied().collect();
        numbers.sort_unstable();
        numbers.dedup();
        for number in numbers {
            let [build, probe] = [&mut build, &mut probe]
                .map(|side| side.partitions.remove(&number).unwrap_or_default());
            let is_futile = (build.is_empty() && spec.probe.alone.drops_unmatched())
                || (probe.is_empty() && spec.build.alone.drops_unmatched());
            let next_level = (2 * size(&build).0 <= all_rows).then_some(level + 1);
            self.waiting.extend((!is_futile).then_some(Partition { build, probe, next_level }));
        }
    }

    /// Whatever it gave before has gone through the join.
    pub fn next(
        &mut self,
        backend: &dyn Backend,
        common: &Arc<Common>,
        space: &SpillSpace,
    ) -> Result<Drained> {
        let spec = &*common.spec;
        if let Some((table, met)) = self.table.clone() {
            return match met < self.groups.len() {
                true => self.probe(backend, common, table, met),
                false => self.give_leftover(backend, common, &table),
            };
        }
        if !self.unbuilt.is_empty() {
            self.build(backend, spec)?;
        } else if self.dividing.is_some() {
            self.divide(backend, spec, space)?;
        } else if let Some(partition) = self.waiting.pop() {
            self.start(backend, spec, partition)?;
        } else {
            return Ok(Drained::Done);
        }
        Ok(Drained::Pending)
    }

    fn start(
        &mut self,
        backend: &dyn Backend,
        spec: &JoinSpec,
        partition: Partition,
    ) -> Result<()> {
        let (rows, bytes) = size(&partition.build);
        let is_large = !fits(backend, rows / MOST_PASSES, bytes / MOST_PASSES, 0);
        if let Some(level) = partition.next_level.filter(|_| is_large && rows > MOST_PASSES) {
            let bits = partition_bits(backend);
            let sides = [&spec.build, &spec.probe].map(|side| Divider::new(side, level, bits));
            self.dividing = Some((partition, sides));
            return Ok(());
        }
        let Partition { build, mut probe, .. } = partition;
        (self.unbuilt, self.groups) = (build, Vec::new());
        while !probe.is_empty() {
            let chunks = probe.split_off(last_batch(backend, &probe));
            self.groups.push(Group { chunks, marks: None });
        }
        // A table of no rows takes no memory, so this cannot run short.
        if self.unbuilt.is_empty() { self.build(backend, spec) } else { Ok(()) }
    }

    fn divide(&mut self, backend: &dyn Backend, spec: &JoinSpec, space: &SpillSpace) -> Result<()> {
        let (Partition { build, probe, .. }, sides) =
            self.dividing.as_mut().expect("it is dividing");
        let (chunks, side) = if build.is_empty() { (probe, 1) } else { (build, 0) };
        if chunks.is_empty() {
            let (_, sides) = self.dividing.take().expect("it is dividing");
            self.add(spec, sides);
            return Ok(());
        }
        let start = last_batch(backend, chunks);
        sides[side].add(backend, space, &load_joined(backend, &chunks[start..])?)?;
        chunks.truncate(start);
        Ok(())
    }

    /// A table of as many of the unbuilt rows as fit.
    fn build(&mut self, backend: &dyn Backend, spec: &JoinSpec) -> Result<()> {
        let mut count = last_within(&self.unbuilt, |rows, bytes| fits(backend, rows, bytes, 0));
        let table = loop {
            let table = load(backend, &self.unbuilt[self.unbuilt.len() - count..])
                .and_then(|parts| BuildTable::index(backend, spec, &parts))
                .and_then(|rows| BuildTable::new(backend, spec, rows.into(), self.drops_null_keys));
            match table {
                Err(error) if is_shortage(&error) && count > 1 => count /= 2,
                table => break table?,
            }
        };
        self.unbuilt.truncate(self.unbuilt.len() - count);
        self.table = Some((table.into(), 0));
        Ok(())
    }

    fn probe(
        &mut self,
        backend: &dyn Backend,
        common: &Arc<Common>,
        table: Arc<BuildTable>,
        at: usize,
    ) -> Result<Drained> {
        let (side, is_last) = (&common.spec.probe, self.unbuilt.is_empty());
        let Group { chunks, marks } = &mut self.groups[at];
        let columns = load_joined(backend, chunks)?;
        let batch = Batch::scattered(columns[0].rows(), &side.reads, columns);
        if marks.is_none() && !is_last && side.alone != Alone::None {
            *marks = Some(Marks::new(backend, batch.rows)?.into());
        }
        let pass = marks.clone().map(|marks| Pass { marks, is_last });
        let probing = Probing::start(backend, common, &table, batch, pass)?;
        self.table = Some((table, at + 1));
        Ok(Drained::Probing(probing.into()))
    }

    fn give_leftover(
        &mut self,
        backend: &dyn Backend,
        common: &Common,
        table: &BuildTable,
    ) -> Result<Drained> {
        let (spec, batch) = (&*common.spec, &table.rows.batch);
        if self.leftover.is_none()
            && let Some(matched) = table.matched(backend, spec)?
        {
            let pace = Pace::new(backend, 1, &[batch], batch.rows);
            self.leftover = Some((Leftover::new(backend, spec.build.alone, &matched)?, pace));
        }
        let Some((leftover, pace)) = self.leftover.as_mut().filter(|(rows, _)| rows.count() > 0)
        else {
            (self.table, self.leftover) = (None, None);
            return Ok(Drained::Pending);
        };
        let rows = pace.run(leftover.count() as u64, |count| {
            leftover.next(backend, &spec.needed, [&spec.build, &spec.probe], batch, count)
        })?;
        common.metrics.count(rows.rows);
        Ok(Drained::Rows(rows))
    }
}
