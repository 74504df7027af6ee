//! Group-by over any number of batches.
//!
//! Each batch becomes a table of its groups' [`states`]. A [`holder`] merges those tables, and when
//! they outgrow its budget writes them out by [`partition`] to a [`spill`]. At the end each
//! partition is merged and made into [`results`]. Groups that must come back in order then go
//! through a second holder, which sorts them. A step that is short of memory spills, then takes
//! fewer rows, and last of all may [`wait`].

mod bins;
mod holder;
mod partition;
mod plan;
mod results;
mod spill;
mod states;
mod wait;

use warpfold_core::{Backend, Column, Error, Result, invalid};

use self::holder::{Drain, Holder, Merger, Setting, push_halves};
pub use self::holder::{Holding, footprint, is_shortage};
pub use self::partition::divide_by_hash;
use self::plan::Plan;
pub use self::spill::{SpillSpace, SpillWriter, SpilledBytes, Stored};
pub use self::wait::WaitStopper;
use super::copying::concatenate;
use super::groupby::request::GroupBy;

/// The first step of a [`Stream`] alone, which any number of threads may take at once.
pub struct Partial(Plan);

impl Partial {
    /// For batches of these types. The request must not count rows across batches, as ARGMIN and
    /// sorted keys do.
    pub fn new(backend: &dyn Backend, request: &GroupBy, types: &[Column]) -> Result<Self> {
        Plan::new(backend, request, types).map(Self)
    }

    /// A row for each group of the batch, for [`Stream::add_states`].
    pub fn states(&self, backend: &dyn Backend, batch: &[Column]) -> Result<Vec<Column>> {
        self.0.check(batch)?;
        self.0.partial(backend, batch, 0)
    }
}

pub struct Stream {
    request: GroupBy,
    space: SpillSpace,
    rows: u64,
    phase: Phase,
}

enum Phase {
    /// No batch has told the types yet.
    Empty,
    Adding(Plan, Holder),
    Draining(Box<dyn Merger + Send>, Drain),
    Failed(Error),
}

impl Stream {
    pub fn new(request: GroupBy, space: SpillSpace) -> Result<Self> {
        if request.keys.is_empty() {
            return Err(invalid!("group-by needs at least one key column"));
        }
        request.aggregations.iter().try_for_each(|(_, of)| results::check_mergeable(of.kind()))?;
        Ok(Self { request, space, rows: 0, phase: Phase::Empty })
    }

    pub fn rows(&self) -> u64 {
        self.rows
    }

    pub fn spilled(&self) -> SpilledBytes {
        self.space.spilled()
    }

    pub fn wait_stopper(&self) -> WaitStopper {
        self.space.wait.stopper.clone()
    }

    /// Nothing once the input has ended.
    pub fn holding(&self) -> Holding {
        match &self.phase {
            Phase::Adding(_, holder) => holder.holding(),
            _ => Holding::default(),
        }
    }

    /// Until the input ends, a budget too small for what is held spills it at once.
    pub fn set_budget(&mut self, backend: &dyn Backend, budget: usize) -> Result<()> {
        self.space.set_budget(budget);
        if !matches!(self.phase, Phase::Adding(..)) {
            return Ok(());
        }
        self.while_adding(backend, Holder::fit)
    }

    /// A batch that is refused changes nothing.
    pub fn add(&mut self, backend: &dyn Backend, batch: &[Column]) -> Result<()> {
        match &self.phase {
            Phase::Empty => {
                let plan = self.space.wait.run(|| Plan::new(backend, &self.request, batch))?;
                self.phase = Phase::Adding(plan, Holder::default());
            }
            Phase::Adding(plan, _) => plan.check(batch)?,
            Phase::Draining(..) => return Err(misuse("takes no batch once it has been finished")),
            Phase::Failed(error) => return Err(error.clone()),
        }
        let mut rows = self.rows;
        self.space.batch_bytes = footprint(batch);
        self.advance(|phase, space| {
            let Phase::Adding(plan, mut holder) = phase else { unreachable!("just checked") };
            let setting = Setting { backend, merger: &plan, space };
            let mut parts = vec![batch.to_vec()];
            while let Some(part) = parts.pop() {
                let partial = || plan.partial(backend, &part, rows);
                match partial() {
                    Err(error) if holder.relieve(setting, &error)? => parts.push(part),
                    Err(error) if push_halves(setting, &part, &error, &mut parts)? => {}
                    outcome => {
                        let held = holder.holding().bytes;
                        holder.add(setting, setting.retry(held, outcome, partial)?, true)?;
                        rows += part[0].rows() as u64;
                    }
                }
            }
            Ok((Phase::Adding(plan, holder), ()))
        })?;
        (self.rows, self.space.batch_bytes) = (rows, 0);
        Ok(())
    }

    /// Takes what a [`Partial`] of the same request and types made, after a first batch.
    pub fn add_states(&mut self, backend: &dyn Backend, states: Vec<Column>) -> Result<()> {
        self.while_adding(backend, |holder, setting| holder.add(setting, states, true))
    }

    /// Until the input ends, spills what is held.
    pub fn spill(&mut self, backend: &dyn Backend) -> Result<()> {
        match self.phase {
            Phase::Adding(..) => self.while_adding(backend, Holder::release),
            _ => Ok(()),
        }
    }

    fn while_adding(
        &mut self,
        backend: &dyn Backend,
        step: impl FnOnce(&mut Holder, Setting) -> Result<()>,
    ) -> Result<()> {
        self.advance(|phase, space| match phase {
            Phase::Adding(plan, mut holder) => {
                step(&mut holder, Setting { backend, merger: &plan, space })?;
                Ok((Phase::Adding(plan, holder), ()))
            }
            Phase::Failed(error) => Err(error),
            _ => Err(misuse("takes states only between its first batch and its end")),
        })
    }

    /// Ends the input, and gives the next of one or more batches of the result.
    pub fn next_batch(&mut self, backend: &dyn Backend) -> Result<Option<Vec<Column>>> {
        self.check_readable()?;
        self.advance(|phase, space| {
            let (merger, mut drain) = start_draining(backend, phase, space)?;
            let batch = drain.next(Setting { backend, merger: &*merger, space })?;
            Ok((Phase::Draining(merger, drain), batch))
        })
    }

    /// Ends the input, and gives the whole result.
    pub fn finish(&mut self, backend: &dyn Backend) -> Result<Vec<Column>> {
        self.check_readable()?;
        if let Phase::Draining(..) = self.phase {
            return Err(misuse("has already been finished"));
        }
        self.advance(|phase, space| {
            let (merger, mut drain) = start_draining(backend, phase, space)?;
            let mut parts: Vec<Vec<Column>> = Vec::new();
            while let Some(batch) = drain.next(Setting { backend, merger: &*merger, space })? {
                parts.resize_with(batch.len(), Vec::new);
                parts.iter_mut().zip(batch).for_each(|(parts, column)| parts.push(column));
            }
            let setting = Setting { backend, merger: &*merger, space };
            let held = parts.iter().map(|parts| footprint(parts)).sum();
            let join = |mut parts: Vec<Column>| {
                let joined = || concatenate(backend, &parts);
                match parts.len() {
                    1 => Ok(parts.remove(0)),
                    _ => setting.retry(held, joined(), joined),
                }
            };
            let columns = parts.into_iter().map(join).collect::<Result<_>>()?;
            Ok((Phase::Draining(merger, drain), columns))
        })
    }

    fn check_readable(&self) -> Result<()> {
        match &self.phase {
            Phase::Empty => Err(misuse("needs a batch, if only an empty one, to know its types")),
            Phase::Failed(error) => Err(error.clone()),
            _ => Ok(()),
        }
    }

    /// A step that fails or panics half-way has lost rows, so it frees everything and fails for good.
    fn advance<T>(
        &mut self,
        step: impl FnOnce(Phase, &SpillSpace) -> Result<(Phase, T)>,
    ) -> Result<T> {
        let panicked = Phase::Failed(misuse("met an internal error in an earlier call"));
        let (phase, outcome) = match step(std::mem::replace(&mut self.phase, panicked), &self.space)
        {
            Ok((phase, value)) => (phase, Ok(value)),
            Err(error) => (Phase::Failed(error.clone()), Err(error)),
        };
        self.phase = phase;
        outcome
    }
}

fn start_draining(
    backend: &dyn Backend,
    phase: Phase,
    space: &SpillSpace,
) -> Result<(Box<dyn Merger + Send>, Drain)> {
    let (plan, mut drain) = match phase {
        Phase::Adding(plan, holder) => (plan, Drain::new(holder)),
        Phase::Draining(merger, drain) => return Ok((merger, drain)),
        Phase::Empty | Phase::Failed(_) => unreachable!("refused before"),
    };
    let Some(ordering) = plan.ordering() else { return Ok((Box::new(plan), drain)) };
    let mut sorter = Holder::default();
    while let Some(groups) = drain.next(Setting { backend, merger: &plan, space })? {
        sorter.add(Setting { backend, merger: &ordering, space }, groups, true)?;
    }
    Ok((Box::new(ordering), Drain::new(sorter)))
}

fn misuse(problem: &str) -> Error {
    Error::InvalidState(format!("this streaming group-by {problem}"))
}
