//! Reading row groups in order, from bytes that the caller supplies.
//!
//! A backend that decodes pages itself gets as many whole row groups as a batch may hold. The host
//! takes the others, and those that went wrong there: it gives their rows, or says what is wrong.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;
use warpfold_core::{Backend, Error, MAX_ROWS, Result, invalid};

use crate::errors::in_file;
use crate::gathering::Gathering;
use crate::page_index;
use crate::piecemeal::Piecemeal;
use crate::plan::Plan;
use crate::row_group::{Batch, RowGroup, Sieve, Step};

impl RowGroup {
    /// As [`RowGroupReader::new`], of this one alone.
    pub fn reader(&self) -> Result<RowGroupReader> {
        RowGroupReader::new(vec![self.clone()])
    }
}

/// After an error it holds no memory, and each later call returns that error.
pub struct RowGroupReader {
    plan: Arc<Plan>,
    state: Result<State>,
    rows_read: u64,
}

#[derive(Default)]
struct State {
    /// Those that have not been begun.
    groups: VecDeque<RowGroup>,
    /// The rows of the first of them that may pass the filter, once its page index has told.
    wanted: Option<Vec<Range<u64>>>,
    /// So many of them are the host's.
    left_to_host: usize,
    piecemeal: Option<Piecemeal>,
    gathering: Option<Gathering>,
    asked: Option<Vec<Range<u64>>>,
    supplied: Option<Vec<Bytes>>,
}

impl RowGroupReader {
    /// Of one or more row groups from one [`RowGroup::select`]. Refuses a codec that we lack, and a
    /// chunk that lies outside the file.
    pub fn new(run: Vec<RowGroup>) -> Result<Self> {
        let plan = run.first().map(|group| Arc::clone(&group.plan));
        let plan = plan.filter(|plan| run.iter().all(|group| Arc::ptr_eq(plan, &group.plan)));
        let plan = plan.ok_or_else(|| invalid!("a reader takes row groups of one selection"))?;
        let check = |group: &RowGroup| {
            (0..plan.leaves.len()).try_for_each(|leaf| group.chunk(leaf, 1.0).map(drop))
        };
        in_file(plan.footer.name(), || run.iter().try_for_each(check))?;
        Ok(Self { plan, state: Ok(State { groups: run.into(), ..State::default() }), rows_read: 0 })
    }

    /// A batch has at most `most_rows`, as given when it was begun. All that it allocates is counted
    /// in the backend's ledger, except for host memory under the GPU backend.
    pub fn next(&mut self, backend: &dyn Backend, most_rows: usize) -> Result<Step> {
        self.next_through(backend, most_rows, None)
    }

    /// The same, without the rows that a sieve drops. Only the CPU backend heeds one.
    pub fn next_through(
        &mut self,
        backend: &dyn Backend,
        most_rows: usize,
        sieve: Option<Sieve>,
    ) -> Result<Step> {
        let sieve = sieve.filter(|_| backend.page_decoder().is_none());
        self.guarded(|state, read| {
            if let Some(asked) = &state.asked {
                return Ok(Step::Needs(asked.clone()));
            }
            let step = state.step(backend, most_rows.clamp(1, MAX_ROWS), sieve, read)?;
            if let Step::Needs(ranges) = &step {
                state.asked = Some(ranges.clone());
            }
            Ok(step)
        })
    }

    /// Takes the bytes of each range of the last [`Step::Needs`], in order.
    pub fn supply(&mut self, parts: Vec<Bytes>) -> Result<()> {
        self.guarded(|state, _| {
            let asked = state.asked.as_deref().unwrap_or_default();
            let lengths = asked.iter().map(|range| range.end - range.start);
            if !lengths.eq(parts.iter().map(|part| part.len() as u64)) {
                return Err(invalid!("the bytes supplied are not those of {asked:?}"));
            }
            if state.asked.take().is_some() {
                state.supplied = Some(parts);
            }
            Ok(())
        })
    }

    /// The rows that it has given, and that a sieve has dropped.
    pub fn rows_read(&self) -> u64 {
        self.rows_read
    }

    fn guarded<T>(&mut self, call: impl FnOnce(&mut State, &mut u64) -> Result<T>) -> Result<T> {
        let state = self.state.as_mut().map_err(|error| error.clone())?;
        in_file(self.plan.footer.name(), || call(state, &mut self.rows_read))
            .inspect_err(|error| self.state = Err(error.clone()))
    }
}

impl State {
    fn step(
        &mut self,
        backend: &dyn Backend,
        most_rows: usize,
        sieve: Option<Sieve>,
        read: &mut u64,
    ) -> Result<Step> {
        loop {
            if let Some(piecemeal) = &mut self.piecemeal {
                piecemeal.supply(self.supplied.take().unwrap_or_default());
                match piecemeal.step(backend, most_rows, sieve, read)? {
                    Step::Done => self.piecemeal = None,
                    step => return Ok(step),
                }
            }
            if let Some(needs) = self.gather(backend)? {
                return Ok(Step::Needs(needs));
            }
            if let Some(needs) = self.find_wanted()? {
                return Ok(Step::Needs(needs));
            }
            if self.join_gathering(backend, most_rows) {
                continue;
            }
            if let Some(gathering) = self.gathering.take() {
                let Some(batch) = self.finish(backend, gathering)? else { continue };
                *read += batch.rows as u64;
                return Ok(Step::Batch(batch));
            }
            let Some((group, wanted)) = self.groups.pop_front().zip(self.wanted.take()) else {
                return Ok(Step::Done);
            };
            self.left_to_host = self.left_to_host.saturating_sub(1);
            self.piecemeal = Some(Piecemeal::new(group, wanted)?);
        }
    }

    /// Hands the gathering what has come for it, and says what else it needs.
    fn gather(&mut self, backend: &dyn Backend) -> Result<Option<Vec<Range<u64>>>> {
        while let Some(gathering) = &mut self.gathering
            && let Some(needs) = gathering.needs()?
        {
            // The fields that are left may all be constants.
            let Some(chunks) = self.supplied.take().or(needs.is_empty().then(Vec::new)) else {
                return Ok(Some(needs));
            };
            if let Err(error) = gathering.take(backend, &chunks) {
                let groups = self.gathering.take().map(|gathering| gathering.groups);
                self.leave_to_host(groups.unwrap_or_default(), Some(error))?;
            }
        }
        Ok(None)
    }

    /// Settles which rows of the next row group are wanted, or says what it needs for that.
    fn find_wanted(&mut self) -> Result<Option<Vec<Range<u64>>>> {
        let Some(group) = self.groups.front().filter(|_| self.wanted.is_none()) else {
            return Ok(None);
        };
        let indexes = page_index::ranges(&group.plan, group.metadata())?;
        self.wanted = Some(match self.supplied.take() {
            Some(parts) => page_index::rows(&group.plan, group.metadata(), &parts)?,
            None if indexes.is_empty() => std::iter::once(0..group.rows()).collect(),
            None => return Ok(Some(indexes)),
        });
        Ok(None)
    }

    /// Whether the next row group went to the backend's decoder.
    fn join_gathering(&mut self, backend: &dyn Backend, most_rows: usize) -> bool {
        let suits = |group: &mut RowGroup| {
            let has_room = |gathering: &Gathering| gathering.has_room_for(group);
            backend.page_decoder().is_some()
                && self.left_to_host == 0
                && self.wanted.as_ref().and_then(|rows| rows.first()) == Some(&(0..group.rows()))
                && self.gathering.as_ref().map_or(group.rows() <= most_rows as u64, has_room)
        };
        let Some(group) = self.groups.pop_front_if(suits) else { return false };
        let fields = group.plan.columns.len();
        self.gathering.get_or_insert_with(|| Gathering::new(fields, most_rows)).push(group);
        self.wanted = None;
        true
    }

    /// `None` if its row groups have been left to the host.
    fn finish(&mut self, backend: &dyn Backend, gathering: Gathering) -> Result<Option<Batch>> {
        let groups = gathering.groups.clone();
        match gathering.finish(backend, backend.page_decoder().expect("it began the gathering")) {
            Ok(Some(batch)) => Ok(Some(batch)),
            outcome => self.leave_to_host(groups, outcome.err()).map(|()| None),
        }
    }

    /// The host would meet a fault of the file again, and then reports it after the rows before it.
    fn leave_to_host(&mut self, groups: Vec<RowGroup>, cause: Option<Error>) -> Result<()> {
        use Error::{Arithmetic, File, SizeOverflow, Unsupported};
        let is_the_files = |error: &Error| {
            matches!(error, File(_) | Unsupported(_) | Arithmetic(_) | SizeOverflow(_))
        };
        cause.filter(|error| !is_the_files(error)).map_or(Ok(()), Err)?;
        (self.left_to_host, self.wanted) = (groups.len(), None);
        groups.into_iter().rev().for_each(|group| self.groups.push_front(group));
        Ok(())
    }
}
