//! A join from its start to its end.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, PoisonError};

use warpfold_core::{Backend, Result};
use warpfold_ops::streaming::{SpillSpace, is_shortage};

use super::building::Building;
use super::divided::Divider;
use super::draining::{Drained, Draining};
use super::probing::{Common, Probing};
use super::table::BuildTable;
use crate::batch::Batch;
use crate::operators::protocol::{Context, Metrics, Operator, Poll};
use crate::plan::JoinSpec;

pub struct Joiner {
    common: Arc<Common>,
    /// Threads that probe a table hold the lock only to find it.
    inner: Mutex<Inner>,
}

struct Inner {
    state: State,
    space: SpillSpace,
}

enum State {
    Building(Building),
    InMemory(Arc<BuildTable>),
    /// The build side and the probe side.
    Divided([Divider; 2]),
    Draining(Box<Draining>),
    Ended,
}

impl Joiner {
    pub fn new(
        backend: &dyn Backend,
        spec: Arc<JoinSpec>,
        build_side: Box<dyn Operator>,
        space: SpillSpace,
        metrics: Arc<Metrics>,
    ) -> Self {
        let state = State::Building(Building::new(backend, &spec, build_side));
        let common = Common { spec, metrics, threads: backend.threads() };
        Self { common: common.into(), inner: Inner { state, space }.into() }
    }

    fn with<T>(&self, work: impl FnOnce(&mut State, &SpillSpace) -> T) -> T {
        let Inner { state, space } =
            &mut *self.inner.lock().unwrap_or_else(PoisonError::into_inner);
        let (outcome, spilled) = (work(state, space), space.spilled());
        self.common.metrics.spilled_bytes.store(spilled.host + spilled.disk, Relaxed);
        outcome
    }

    pub fn is_building(&self) -> bool {
        self.with(|state, _| matches!(state, State::Building(_)))
    }

    pub fn has_ended(&self) -> bool {
        self.with(|state, _| matches!(state, State::Ended))
    }

    /// One step of reading the build side. [`Poll::Done`] says that no probing row can give anything.
    pub fn build(&self, context: &mut Context) -> Result<Poll> {
        let (backend, Common { spec, metrics, .. }) = (context.backend, &*self.common);
        self.with(|state, space| {
            let State::Building(building) = state else { return Ok(Poll::Pending) };
            let step = match building.is_full(backend) {
                true => metrics.time(|| building.spill(backend, space)),
                false => {
                    match building.input.as_mut().map(|input| input.next(context)).transpose()? {
                        Some(Poll::Batch(batch)) => Ok(building.add(backend, spec, &batch)?),
                        Some(Poll::Done) => {
                            building.input = None;
                            Ok(())
                        }
                        Some(other) => return Ok(other),
                        None => metrics
                            .time(|| self.settle(backend, building, space))
                            .map(|next| *state = next),
                    }
                }
            };
            match step {
                Err(error) if is_shortage(&error) => Ok(Poll::Short(error)),
                _ if matches!(state, State::Ended) => Ok(Poll::Done),
                step => step.map(|()| Poll::Pending),
            }
        })
    }

    /// What follows once the build side has been read.
    fn settle(
        &self,
        backend: &dyn Backend,
        building: &mut Building,
        space: &SpillSpace,
    ) -> Result<State> {
        let Common { spec, metrics, .. } = &*self.common;
        spec.shared.iter().try_for_each(|rows| building.survey(backend, spec, &rows.batch))?;
        if building.has_null_key || (!building.has_rows && spec.probe.alone.drops_unmatched()) {
            metrics.note("no row can pass".into());
            return Ok(State::Ended);
        }
        let Some(rows) = spec
            .shared
            .clone()
            .map_or_else(|| building.index(backend, spec), |rows| Ok(Some(rows)))?
        else {
            building.spill(backend, space)?;
            let bits = building.spilled.bits;
            let build =
                std::mem::replace(&mut building.spilled, Divider::new(&spec.build, 0, bits));
            metrics.note(format!("in {} partitions", build.partitions.len()));
            return Ok(State::Divided([build, Divider::new(&spec.probe, 0, bits)]));
        };
        let table = BuildTable::new(backend, spec, rows, spec.is_null_aware && building.has_rows)?;
        spec.publish_bounds(&table.rows);
        metrics.note(format!(
            "{}{}",
            if spec.shared.is_some() { "shared " } else { "" },
            table.rows.index
        ));
        Ok(State::InMemory(table.into()))
    }

    /// `None` if the rows were spilled. A failure leaves them to be given again.
    pub fn probe(&self, backend: &dyn Backend, batch: Batch) -> Result<Option<Box<Probing>>> {
        let Common { spec, metrics, .. } = &*self.common;
        let table = self.with(|state, space| match state {
            State::InMemory(table) => Ok(Some(Arc::clone(table))),
            State::Divided([_, probe]) => metrics
                .time(|| probe.add(backend, space, &batch.picked(&spec.probe.reads)))
                .map(|()| None),
            _ => unreachable!("a join is probed after it is built, and before it is drained"),
        })?;
        let start =
            |table| Probing::start(backend, &self.common, &table, batch, None).map(Box::new);
        metrics.time(|| table.map(start).transpose())
    }

    /// After its last probing row has gone through. A shortage loses nothing.
    pub fn drain(&self, backend: &dyn Backend) -> Result<Drained> {
        let Common { spec, metrics, .. } = &*self.common;
        self.with(|state, space| {
            let mut draining = match std::mem::replace(state, State::Ended) {
                State::InMemory(table) => Draining::of_table(table).into(),
                State::Divided(sides) => Draining::of_partitions(spec, sides).into(),
                State::Draining(draining) => draining,
                State::Building(_) | State::Ended => return Ok(Drained::Done),
            };
            let drained = metrics.time(|| draining.next(backend, &self.common, space));
            if !matches!(drained, Ok(Drained::Done)) {
                *state = State::Draining(draining);
            }
            drained
        })
    }

    /// A table that is being probed stays.
    pub fn spill(&self, backend: &dyn Backend) -> Result<()> {
        self.with(|state, space| {
            let State::Building(building) = state else { return Ok(()) };
            building.input.as_mut().map_or(Ok(()), |input| input.spill(backend))?;
            match self.common.metrics.time(|| building.spill(backend, space)) {
                Err(error) if is_shortage(&error) => Ok(()),
                outcome => outcome,
            }
        })
    }
}
