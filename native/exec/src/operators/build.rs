//! Making the operators of a plan.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use warpfold_core::{Backend, Memory, Result};
use warpfold_ops::streaming::SpillSpace;
use warpfold_parquet::{WriteOptions, Writer};

use super::aggregate::Aggregator;
use super::collect::Collect;
use super::early_filter::EarlyFilter;
use super::join::Joiner;
use super::limit::Limit;
use super::pipeline::Pipeline;
use super::protocol::{Metrics, Operator};
use super::scan::Unopened;
use super::sort::Sort;
use super::source::Slicer;
use super::stage::{Filter, Fold, Stage};
use super::window::Window;
use super::write::Write;
use crate::plan::{Detail, Op, Planned, Source};

/// What becomes of a plan's result.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Output {
    #[default]
    Batches,
    /// One batch, even if it has no rows.
    Whole,
    /// A file, which gets its name only when it is complete. There are no batches.
    Parquet(PathBuf, WriteOptions),
}

/// Where operators spill: to the host while this ledger has room, and then to the folder.
pub struct Spilling {
    pub host: Arc<Memory>,
    /// `None` keeps them off the disk.
    pub directory: Option<PathBuf>,
}

/// `plan` runs from the result down to the sources, and there are metrics for each. Only a dry
/// run has [`Filter::kept_eighths`].
pub fn build(
    backend: &dyn Backend,
    plan: &[Planned],
    metrics: &[Arc<Metrics>],
    Spilling { host, directory }: &Spilling,
    output: &Output,
    kept_eighths: Option<usize>,
) -> Result<Box<dyn Operator>> {
    // The plan's ledger is their only budget.
    let space = || match directory.clone() {
        Some(directory) => SpillSpace::new(usize::MAX, Duration::ZERO, Arc::clone(host), directory),
        None => SpillSpace::without_disk(usize::MAX, Arc::clone(host)),
    };
    // A build side comes after its probe side, which waits here.
    let (mut chain, mut probe_sides) = (Chain::default(), Vec::new());
    for (Planned { op, needed, reads, detail, .. }, metrics) in plan.iter().zip(metrics).rev() {
        let (needed, metrics) = (needed.clone(), Arc::clone(metrics));
        if matches!(op, Op::Source(_)) {
            probe_sides.push(std::mem::take(&mut chain));
        }
        let operator: Box<dyn Operator> = match op {
            Op::Source(Source::Table(table)) => Box::new(Slicer::of_table(table, needed, metrics)),
            Op::Source(Source::Shared(rows)) => {
                Box::new(Slicer::of_table(&rows.batch.columns(), needed, metrics))
            }
            Op::Source(_) | Op::Join(_) => match detail {
                &Detail::Input(input) => Box::new(Slicer::of_input(input, needed, metrics)),
                Detail::Scan(scan) => {
                    chain.scan =
                        Some(Unopened { scan: scan.clone(), needed: needed.into(), metrics });
                    continue;
                }
                Detail::Join(spec) => {
                    let join =
                        Joiner::new(backend, Arc::clone(spec), chain.take(), space(), metrics);
                    chain = probe_sides.pop().expect("a join has two sides");
                    chain.stages.push(Stage::Join(join.into()));
                    continue;
                }
                Detail::None => unreachable!("these were planned in detail"),
            },
            Op::Filter(condition, _) => {
                if let Some(scan) = chain.scan.as_ref().filter(|_| chain.stages.is_empty()) {
                    chain.early_filter = EarlyFilter::new(condition, &scan.needed);
                }
                let (condition, kept_few) = (condition.clone(), false.into());
                let filter = Filter { condition, needed, metrics, kept_few, kept_eighths };
                chain.stages.push(Stage::Filter(filter));
                continue;
            }
            Op::Project(operands) => {
                let operands = operands.iter().zip(needed).map(|(of, is)| is.then(|| of.clone()));
                chain.stages.push(Stage::Project(operands.collect(), metrics));
                continue;
            }
            Op::Aggregate(aggregate) => {
                let filter = match chain.stages.pop_if(|last| matches!(last, Stage::Filter(_))) {
                    Some(Stage::Filter(filter)) => Some(filter),
                    _ => None,
                };
                let fold = Fold::new(backend, aggregate, filter, Arc::clone(&metrics))?;
                chain.stages.push(Stage::Fold(fold.into()));
                Box::new(Aggregator::new(
                    backend,
                    chain.take(),
                    aggregate,
                    &needed,
                    space(),
                    metrics,
                )?)
            }
            Op::Window(request) => {
                Box::new(Window::new(chain.take(), request.clone(), needed, metrics))
            }
            Op::Sort(order, limit) => {
                Box::new(Sort::new(chain.take(), reads.clone(), order, *limit, space(), metrics))
            }
            &Op::Limit(rows) => Box::new(Limit::new(chain.take(), rows, metrics)),
        };
        chain.last = Some(operator);
    }
    let (last, schema) = (chain.take(), &plan[0].slots);
    Ok(match output {
        Output::Batches => last,
        Output::Whole => Box::new(Collect::new(last, schema.clone())),
        Output::Parquet(path, options) => {
            Box::new(Write::new(last, Writer::create(path, schema, options)?))
        }
    })
}

/// An operator or a scan, and the stages that have been put on it so far.
#[derive(Default)]
struct Chain {
    last: Option<Box<dyn Operator>>,
    scan: Option<Unopened>,
    early_filter: Option<EarlyFilter>,
    stages: Vec<Stage>,
}

impl Chain {
    fn take(&mut self) -> Box<dyn Operator> {
        let Self { last, scan, early_filter, stages } = std::mem::take(self);
        match last {
            Some(last) if stages.is_empty() => last,
            last => Box::new(Pipeline::new(scan, early_filter, last, stages)),
        }
    }
}
