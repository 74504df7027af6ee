//! The operations of the case files that collect values or pick rows.

use warpfold::{
    Aggregation, AggregationStage, Column, DType, Engine, GroupBy, GroupByOptions, HostColumn,
    NanEquality, NullEquality, NullPolicy, RegressionStatistic, Result, TieBreak,
};

use crate::case_file::{call, index};

pub const OPERATIONS: [&str; 3] = ["collect", "gather", "filter"];

pub fn execute(engine: &Engine, table: &[Column], words: &[String]) -> Result<Vec<Column>> {
    let words: Vec<_> = words.iter().map(String::as_str).collect();
    match words[..] {
        ["gather", column] => engine.gather(table, &table[index(column)]),
        ["filter", column] => engine.filter(table, &table[index(column)]),
        ["collect", keys, word, ref merges @ ..] => {
            let (name, column) = call(word).expect(word);
            let (keys, mut table) = (keys.split(',').map(index).collect(), table.to_vec());
            let fields: Vec<_> = column.split(',').map(|at| table[index(at)].clone()).collect();
            table.push(match &fields[..] {
                [values] => values.clone(),
                _ => engine.make_struct(table[0].rows(), &fields)?,
            });
            let mut first = aggregation(name)?;
            let merge = match merges {
                ["final"] => {
                    first = first.in_stage(AggregationStage::Partial)?;
                    Some(first.in_stage(AggregationStage::Final)?)
                }
                _ => merges.first().map(|merge| aggregation(merge)).transpose()?,
            };
            let mut result = of_last_column(engine, &table, keys, first)?;
            if let Some(merge) = merge {
                result = of_last_column(engine, &result, vec![0], merge)?;
            }
            exploded(engine, result)
        }
        _ => panic!("what is {words:?}?"),
    }
}

fn of_last_column(
    engine: &Engine,
    table: &[Column],
    keys: Vec<usize>,
    aggregation: Aggregation,
) -> Result<Vec<Column>> {
    // The kinds that need whole groups sort them unasked.
    let sorted_output = !aggregation.kind().needs_whole_groups();
    let options = GroupByOptions { sorted_output, ..GroupByOptions::default() };
    let request = GroupBy { keys, aggregations: vec![(table.len() - 1, aggregation)], options };
    Ok(engine.group_by(table, &request)?.columns)
}

fn aggregation(name: &str) -> Result<Aggregation> {
    use NullPolicy::{Exclude, Include};
    let position = || name.rsplit('_').next().and_then(|at| at.parse().ok()).expect(name);
    let fractions: Vec<f64> = name.split('_').filter_map(|word| word.parse().ok()).collect();
    let ties = if name.ends_with("_last") { TieBreak::Last } else { TieBreak::First };
    Ok(match name.trim_end_matches("_last") {
        "min_by" => Aggregation::min_by(ties),
        "max_by" => Aggregation::max_by(ties),
        "mode" => Aggregation::mode(ties),
        "correlation" => Aggregation::CORRELATION,
        "regr_slope" => Aggregation::regression(RegressionStatistic::Slope),
        "regr_r2" => Aggregation::regression(RegressionStatistic::R2),
        "regr_sxx" => Aggregation::regression(RegressionStatistic::Sxx),
        _ if name.starts_with("top_") => Aggregation::top_k(position())?,
        _ if name.starts_with("bottom_") => Aggregation::bottom_k(position())?,
        _ if name.starts_with("approx_nunique_") => Aggregation::approx_nunique(fractions[0])?,
        _ if name.starts_with("approx_quantile_") => Aggregation::approx_quantile(100, &fractions)?,
        "collect_list" => Aggregation::collect_list(Exclude),
        "collect_list_all" => Aggregation::collect_list(Include),
        "collect_set" => {
            Aggregation::collect_set(Exclude, NullEquality::Unequal, NanEquality::Unequal)
        }
        "collect_set_equal" => {
            Aggregation::collect_set(Include, NullEquality::Equal, NanEquality::AllEqual)
        }
        "histogram" => Aggregation::HISTOGRAM,
        "merge_lists" => Aggregation::MERGE_LISTS,
        "merge_sets" => Aggregation::merge_sets(NullEquality::Unequal, NanEquality::Unequal),
        "merge_histogram" => Aggregation::MERGE_HISTOGRAM,
        _ if name.starts_with("nth_valid_") => Aggregation::nth(position(), Exclude),
        _ => Aggregation::nth(position(), Include),
    })
}

/// If the last column has lists, a row for each element, with a column for each of its fields.
fn exploded(engine: &Engine, mut table: Vec<Column>) -> Result<Vec<Column>> {
    let Some(lists) = table.pop_if(|last| last.dtype() == DType::LIST) else { return Ok(table) };
    let host = engine.download(&lists)?;
    let owners = (0..host.rows())
        .flat_map(|row| host.element_rows(row).unwrap_or_default().map(move |_| row as i32));
    let owners =
        engine.upload(&HostColumn::from_values(DType::INT32, &owners.collect::<Vec<_>>()))?;
    let mut elements = engine.children(&lists)?;
    if elements[0].dtype() == DType::STRUCT {
        elements = engine.children(&elements[0])?;
    }
    Ok([engine.gather(&table, &owners)?, elements].concat())
}
