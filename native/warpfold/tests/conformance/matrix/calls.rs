//! One way to call any context.

use warpfold::Context::{self, *};
use warpfold::{
    Aggregation, Column, Engine, GroupByOptions, GroupScan, Kind, NullPolicy, OverWindow, Result,
    ScanType, Windows,
};

use super::inputs::Sample;

pub const CONTEXTS: [Context; 6] =
    [GroupBy, Reduction, SegmentedReduction, Scan, GroupByScan, Window];

pub fn name_of(context: Context) -> &'static str {
    match context {
        GroupBy => "group-by",
        Reduction => "reduction",
        SegmentedReduction => "segmented reduction",
        Scan => "scan",
        GroupByScan => "group-by scan",
        Window => "window",
    }
}

/// Of column 1 by column 0.
pub fn group_by(kinds: &[Aggregation]) -> warpfold::GroupBy {
    let aggregations = kinds.iter().map(|kind| (1, kind.clone())).collect();
    let options = GroupByOptions { sorted_output: true, ..GroupByOptions::default() };
    warpfold::GroupBy { keys: vec![0], aggregations, options }
}

/// An odd number of rows has no minimum of periods.
pub fn over(sample: &Sample, aggregation: &Aggregation) -> OverWindow {
    let frame = sample.frame(matches!(aggregation.kind(), Kind::CollectList | Kind::CollectSet));
    let min_periods = usize::from(sample.trees.len().is_multiple_of(2));
    OverWindow { min_periods, ..OverWindow::new(1, aggregation.clone(), frame) }
}

/// A result for each of `kinds`, all from one call if the context allows that.
pub fn run(
    engine: &Engine,
    sample: &Sample,
    context: Context,
    kinds: &[Aggregation],
) -> Result<Vec<Column>> {
    run_on(engine, &sample.table, &sample.offsets, |kind| over(sample, kind), context, kinds)
}

/// The table has the keys and then the values.
pub fn run_on(
    engine: &Engine,
    table: &[Column; 2],
    offsets: &Column,
    over: impl Fn(&Aggregation) -> OverWindow,
    context: Context,
    kinds: &[Aggregation],
) -> Result<Vec<Column>> {
    let (values, nulls, each) = (&table[1], NullPolicy::Exclude, kinds.iter());
    match context {
        GroupBy => Ok(engine.group_by(table, &group_by(kinds))?.columns.split_off(1)),
        Reduction => each.map(|kind| engine.reduce(values, kind, None)).collect(),
        SegmentedReduction => {
            each.map(|kind| engine.segmented_reduce(values, offsets, kind, nulls, None)).collect()
        }
        Scan => each.map(|kind| engine.scan(values, kind, ScanType::Inclusive, nulls)).collect(),
        GroupByScan => {
            let scans: Vec<_> = each.map(|kind| (1, GroupScan::Running(kind.clone()))).collect();
            Ok(engine.scan_groups(table, &[0], &GroupByOptions::default(), &scans)?.split_off(1))
        }
        Window => engine
            .windows(table, &Windows { keys: vec![0], aggregations: each.map(over).collect() }),
    }
}
