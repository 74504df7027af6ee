//! The second step of an aggregate: merges the states of each batch's groups, and finishes them.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use warpfold_core::aggregation::{Aggregation, NullPolicy};
use warpfold_core::kind::Kind;
use warpfold_core::rows::Sequence;
use warpfold_core::{Backend, Column, DType, Result};
use warpfold_ops::groupby::{GroupBy, group_by};
use warpfold_ops::rows::gather;
use warpfold_ops::sequence::sequence;
use warpfold_ops::streaming::{SpillSpace, Stream};

use super::protocol::{Context, Metrics, Operator, Poll};
use super::stage::request_of;
use crate::batch::Batch;
use crate::plan::Aggregate;

pub struct Aggregator {
    /// `None` once it has ended.
    input: Option<Box<dyn Operator>>,
    stream: Stream,
    /// Which slots the stream's columns go to.
    filled: Vec<bool>,
    /// Without keys, and until a row has been given: the request, and no rows of its table.
    owed_row: Option<(GroupBy, Vec<Column>)>,
    metrics: Arc<Metrics>,
}

impl Aggregator {
    pub fn new(
        backend: &dyn Backend,
        input: Box<dyn Operator>,
        aggregate: &Aggregate,
        needed: &[bool],
        space: SpillSpace,
        metrics: Arc<Metrics>,
    ) -> Result<Self> {
        let (request, types) = request_of(aggregate)?;
        let mut stream = Stream::new(request.clone(), space)?;
        stream.add(backend, &types)?;
        let mut filled = needed.to_vec();
        filled[..aggregate.keys].fill(true);
        let owed_row = aggregate.is_global.then_some((request, types));
        Ok(Self { input: Some(input), stream, filled, owed_row, metrics })
    }

    fn with_stream<T>(&mut self, step: impl FnOnce(&mut Stream) -> Result<T>) -> Result<T> {
        let outcome = self.metrics.time(|| step(&mut self.stream));
        let spilled = self.stream.spilled();
        self.metrics.spilled_bytes.store(spilled.host + spilled.disk, Relaxed);
        outcome
    }
}

impl Operator for Aggregator {
    fn next(&mut self, context: &mut Context) -> Result<Poll> {
        let backend = context.backend;
        if let Some(input) = &mut self.input {
            match input.next(context)? {
                Poll::Batch(states) => {
                    let columns = states.slots.into_iter().flatten().collect();
                    self.with_stream(|stream| stream.add_states(backend, columns))?;
                }
                Poll::Done => self.input = None,
                other => return Ok(other),
            }
            return Ok(Poll::Pending);
        }
        let columns = match (self.with_stream(|stream| stream.next_batch(backend))?, &self.owed_row)
        {
            (Some(columns), _) if columns[0].rows() == 0 => return Ok(Poll::Pending),
            (Some(columns), _) => columns,
            (None, Some((request, types))) => of_no_rows(backend, request.clone(), types)?,
            (None, None) => return Ok(Poll::Done),
        };
        self.owed_row = None;
        Ok(self.metrics.give(Batch::scattered(columns[0].rows(), &self.filled, columns)))
    }

    fn spill(&mut self, backend: &dyn Backend) -> Result<()> {
        self.input.as_mut().map_or(Ok(()), |input| input.spill(backend))?;
        self.with_stream(|stream| stream.spill(backend))
    }
}

/// Each aggregate gives for no rows what it does for one null, unless it counts that row.
fn of_no_rows(
    backend: &dyn Backend,
    mut request: GroupBy,
    types: &[Column],
) -> Result<Vec<Column>> {
    for (_, aggregation) in &mut request.aggregations {
        if aggregation.kind() == Kind::WideCount {
            *aggregation = Aggregation::wide_count(NullPolicy::Exclude);
        }
    }
    let past_the_end = sequence(backend, DType::INT32, Sequence::Integer { first: 0, step: 0 }, 1)?;
    Ok(group_by(backend, &gather(backend, types, &past_the_end)?, &request)?.columns)
}
