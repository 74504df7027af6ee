//! The operations of the case files that collect values or pick rows.

use warpfold::{
    Aggregation, Column, DType, Engine, GroupBy, HostColumn, NanEquality, NullEquality, NullPolicy,
    Result,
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
            let keys = keys.split(',').map(index).collect();
            let mut result = by_key(engine, table, keys, index(column), name)?;
            for merge in merges {
                result = by_key(engine, &result, vec![0], result.len() - 1, merge)?;
            }
            exploded(engine, result)
        }
        _ => panic!("what is {words:?}?"),
    }
}

fn by_key(
    engine: &Engine,
    table: &[Column],
    keys: Vec<usize>,
    column: usize,
    name: &str,
) -> Result<Vec<Column>> {
    use NullPolicy::{Exclude, Include};
    let position = || name.rsplit('_').next().and_then(|at| at.parse().ok()).expect(name);
    let aggregation = match name {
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
    };
    let request = GroupBy { keys, aggregations: vec![(column, aggregation)], ..GroupBy::default() };
    Ok(engine.group_by(table, &request)?.columns)
}

/// If the last column has lists, a row for each element, with a column for each of its fields.
fn exploded(engine: &Engine, mut table: Vec<Column>) -> Result<Vec<Column>> {
    let Some(lists) = table.pop_if(|last| last.dtype() == DType::LIST) else { return Ok(table) };
    let host = engine.download(&lists)?;
    let owners =
        (0..host.rows()).flat_map(|row| host.element_rows(row).unwrap().map(move |_| row as i32));
    let owners =
        engine.upload(&HostColumn::from_values(DType::INT32, &owners.collect::<Vec<_>>()))?;
    let mut elements = engine.children(&lists)?;
    if elements[0].dtype() == DType::STRUCT {
        elements = engine.children(&elements[0])?;
    }
    Ok([engine.gather(&table, &owners)?, elements].concat())
}
