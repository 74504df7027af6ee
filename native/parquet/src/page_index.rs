//! The rows of a row group that may pass a filter, by the statistics of its pages.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use bytes::Bytes;
use parquet::file::metadata::RowGroupMetaData;
use warpfold_core::Result;

use crate::errors::in_column;
use crate::plan::{LeafPlan, Plan, Reading};
use crate::prune::{Claims, Summary};
use crate::request::Filter;
use crate::thrift::{Fault, Parse, STRUCT, TRUE, Thrift};

/// Ascending, and none is empty or touches another.
type Rows = Vec<Range<u64>>;
type Pages = Vec<(Range<u64>, Summary)>;

/// A filtered column that has an index.
struct Indexed<'a> {
    field: usize,
    leaf: &'a LeafPlan,
    /// The offset and length of its pages' statistics, and of their first rows.
    places: [(i64, i32); 2],
}

fn indexed<'a>(plan: &'a Plan, group: &RowGroupMetaData) -> Vec<Indexed<'a>> {
    let (mut fields, mut open) = (BTreeSet::new(), vec![&plan.filter]);
    while let Some(filter) = open.pop() {
        match filter {
            Filter::All(parts) | Filter::Any(parts) => open.extend(parts),
            Filter::IsNull(at) | Filter::IsNotNull(at) | Filter::Within(at, ..) => {
                fields.insert(*at);
            }
        }
    }
    let index = |field: usize| {
        let Reading::Leaf(leaf) = plan.columns[field] else { return None };
        let leaf = &*plan.leaves[leaf];
        let chunk = group.column(leaf.index);
        let statistics = chunk.column_index_offset().zip(chunk.column_index_length())?;
        let rows = chunk.offset_index_offset().zip(chunk.offset_index_length())?;
        Some(Indexed { field, leaf, places: [statistics, rows] })
    };
    fields.into_iter().filter_map(index).collect()
}

/// The bytes that [`rows`] takes.
pub(crate) fn ranges(plan: &Plan, group: &RowGroupMetaData) -> Result<Vec<Range<u64>>> {
    let places = indexed(plan, group).into_iter().flat_map(|column| column.places);
    places.map(|(start, len)| plan.footer.range(start, len.into())).collect()
}

pub(crate) fn rows(plan: &Plan, group: &RowGroupMetaData, parts: &[Bytes]) -> Result<Rows> {
    let rows = group.num_rows().cast_unsigned();
    let mut columns = BTreeMap::new();
    for (Indexed { field, leaf, .. }, parts) in indexed(plan, group).iter().zip(parts.as_chunks().0)
    {
        let pages = pages(plan, leaf, parts, rows);
        columns.insert(*field, pages.map_err(|it| in_column(&leaf.path, it.of("the page index")))?);
    }
    Ok(passing(&plan.filter, rows, &|field, test| match columns.get(&field) {
        Some(pages) => joined(pages.iter().filter(|it| it.1.may_pass(test)).map(|it| it.0.clone())),
        None => joined(Summary::of_column(plan, group, field).may_pass(test).then_some(0..rows)),
    }))
}

fn passing(filter: &Filter, rows: u64, test: &dyn Fn(usize, &Filter) -> Rows) -> Rows {
    let each = |part| passing(part, rows, test);
    match filter {
        Filter::Any(parts) => joined(parts.iter().flat_map(each)),
        Filter::All(parts) => {
            gaps(&joined(parts.iter().flat_map(|it| gaps(&each(it), rows))), rows)
        }
        Filter::IsNull(at) | Filter::IsNotNull(at) | Filter::Within(at, ..) => test(*at, filter),
    }
}

fn joined(ranges: impl IntoIterator<Item = Range<u64>>) -> Rows {
    let mut ranges: Rows = ranges.into_iter().filter(|range| !range.is_empty()).collect();
    ranges.sort_unstable_by_key(|range| range.start);
    ranges.dedup_by(|next, kept| {
        let touches = next.start <= kept.end;
        if touches {
            kept.end = kept.end.max(next.end);
        }
        touches
    });
    ranges
}

fn gaps(ranges: &Rows, rows: u64) -> Rows {
    let starts = [0].into_iter().chain(ranges.iter().map(|range| range.end));
    let ends = ranges.iter().map(|range| range.start).chain([rows]);
    joined(starts.zip(ends).map(|(start, end)| start..end))
}

fn pages(
    plan: &Plan,
    leaf: &LeafPlan,
    [statistics, places]: &[Bytes; 2],
    rows: u64,
) -> Parse<Pages> {
    let mut starts = first_rows(places)?;
    let (mut all_null, mut least, mut most, mut nulls) = (vec![], vec![], vec![], vec![]);
    Thrift::new(statistics).fields(STRUCT, |thrift, id, ty| match id {
        1 => thrift.collect(ty, |_, ty| Ok(ty == TRUE)).map(|list| all_null = list),
        2 => thrift.collect(ty, Thrift::binary).map(|list| least = list),
        3 => thrift.collect(ty, Thrift::binary).map(|list| most = list),
        5 => thrift.collect(ty, Thrift::integer).map(|list| nulls = list),
        _ => thrift.skip(ty),
    })?;
    let count = starts.len();
    starts.push(rows);
    if [all_null.len(), least.len(), most.len()] != [count; 3]
        || starts[0] != 0
        || !starts.is_sorted()
    {
        return Err(Fault::Malformed);
    }
    let page = |at: usize| {
        let (rows, nulls) = (starts[at]..starts[at + 1], nulls.get(at).copied());
        let claims = Claims {
            has_nulls: all_null[at] || nulls != Some(0),
            // A writer that kept no statistics for a page may mark it as all null.
            has_values: !all_null[at] || nulls != Some((rows.end - rows.start).cast_signed()),
            has_nans: true,
            bounds: (!all_null[at]).then_some([least[at], most[at]]),
            is_exact: false,
            is_deprecated: false,
        };
        (rows, Summary::of(&plan.footer, leaf, &claims))
    };
    Ok((0..count).map(page).collect())
}

fn first_rows(offset_index: &[u8]) -> Parse<Vec<u64>> {
    let mut starts = Vec::new();
    Thrift::new(offset_index).fields(STRUCT, |thrift, id, ty| match id {
        1 => thrift.list(ty, |thrift, ty| {
            thrift.fields(ty, |thrift, id, ty| match id {
                3 => thrift.integer(ty).map(|row| starts.push(row.cast_unsigned())),
                _ => thrift.skip(ty),
            })
        }),
        _ => thrift.skip(ty),
    })?;
    Ok(starts)
}
