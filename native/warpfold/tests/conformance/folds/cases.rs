//! The operations of the case files that reduce and scan.

use warpfold::{
    Aggregation, Column, DType, Engine, GroupByOptions, GroupScan, NullPolicy, ReplacePolicy,
    Result, RunReduction, RunsRequest, ScanType,
};

use crate::case_file::{aggregation_named, call, dtype, index};
use crate::support::Data;

pub const OPERATIONS: [&str; 6] = ["reduce", "segmented", "scan", "fill", "groupscan", "runs"];

fn aggregation(name: &str) -> Aggregation {
    let scans = [
        ("rank", Aggregation::RANK),
        ("dense_rank", Aggregation::DENSE_RANK),
        ("percent_rank", Aggregation::PERCENT_RANK),
        ("ewma_half", Aggregation::ewma(0.5).unwrap()),
    ];
    let scan = scans.into_iter().find(|(known, _)| *known == name).map(|(_, scan)| scan);
    scan.or_else(|| aggregation_named(name)).expect(name)
}

fn policy(name: &str) -> Option<ReplacePolicy> {
    match name {
        "preceding" => Some(ReplacePolicy::Preceding),
        "following" => Some(ReplacePolicy::Following),
        _ => None,
    }
}

pub fn execute(engine: &Engine, table: &[Column], words: &[String]) -> Result<Vec<Column>> {
    let has = |option| words.iter().any(|word| word == option);
    let option = |name| words.iter().find_map(|word| word.strip_prefix(name));
    let nulls = if has("include_nulls") { NullPolicy::Include } else { NullPolicy::Exclude };
    let to = option("as=").map(dtype);
    if words[0] == "groupscan" {
        let scan = |word: &String| {
            let (name, column) = call(word).expect(word);
            let scan = policy(name)
                .map_or_else(|| GroupScan::Running(aggregation(name)), GroupScan::FillNulls);
            (index(column), scan)
        };
        let scans: Vec<_> = words[2..].iter().map(scan).collect();
        return engine.scan_groups(table, &[index(&words[1])], &GroupByOptions::default(), &scans);
    }
    let (name, column) = call(&words[1]).expect(&words[1]);
    let column = &table[index(column)];
    let result = match words[0].as_str() {
        "reduce" => engine.reduce(column, &aggregation(name), to),
        "segmented" => {
            let offsets = words[2].split(',').map(|offset| offset.parse().expect(offset));
            let offsets = Data::integers(DType::INT32, offsets).upload(engine);
            engine.segmented_reduce(column, &offsets, &aggregation(name), nulls, to)
        }
        "scan" => {
            let scan_type =
                if has("exclusive") { ScanType::Exclusive } else { ScanType::Inclusive };
            engine.scan(column, &aggregation(name), scan_type, nulls)
        }
        "fill" => engine.fill_nulls(column, policy(name).expect(name)),
        _ => {
            let reduction = match name {
                "count_non_zero" => RunReduction::NonZeroCount,
                _ => RunReduction::Of(aggregation(name)),
            };
            let nan_substitute = option("nan=").map(|value| value.parse().expect(value));
            let request = RunsRequest { nan_substitute, ..RunsRequest::new(reduction) };
            return engine.reduce_by_key(&table[index(&words[2])], column, &request).map(Vec::from);
        }
    };
    Ok(super::fields_of(engine, result?))
}
