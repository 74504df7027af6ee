//! Queries and their steps.

use warpfold_core::expr::{Field, Zone};
use warpfold_core::{Column, Result, invalid};

use super::expr::read_expr;
use super::item::{Item, unknown};
use super::join::read_join;
use super::split::read_split;
use super::types::read_schema;
use crate::indexed::SharedTable;
use crate::plan::Step;
use crate::query::Query;
use crate::schema::with_times;

/// A query is read inside the one that joins it, and a JVM's thread has little stack.
const MOST_NESTED: usize = 64;

/// Finds a shared table by the number that a plan has for it.
pub type FindShared<'a> = dyn Fn(i64) -> Result<SharedTable> + 'a;

/// `columns` are those of the sources that are tables, in the order in which they are written.
pub fn read_query(item: &Item, columns: &[Column]) -> Result<Query> {
    read_query_with(item, columns, &|number| Err(invalid!("there is no shared table {number}")))
}

pub fn read_query_with(item: &Item, mut columns: &[Column], shared: &FindShared) -> Result<Query> {
    read_nested(item, &mut columns, shared, 0)
}

fn read_nested(
    item: &Item,
    columns: &mut &[Column],
    shared: &FindShared,
    depth: usize,
) -> Result<Query> {
    let (zone, source, steps) = match item.named()? {
        _ if depth > MOST_NESTED => {
            return Err(invalid!("joins nest over {MOST_NESTED} deep, the limit"));
        }
        ("query", [zone, source, steps @ ..]) => (zone, source, steps),
        (name, rest) => return Err(unknown("root", name, rest)),
    };
    let is_join = |step: &Item| matches!(step.named(), Ok(("join", _)));
    let is_only = depth == 0 && !steps.iter().any(is_join);
    let mut query = read_source(source, columns, is_only, shared)?;
    if *zone != Item::Null {
        query = query.with_time_zone(read_zone(zone)?)?;
    }
    steps.iter().try_fold(query, |query, step| match step.named()? {
        ("join", [kind, right, parts @ ..]) => {
            query.join(&read_nested(right, columns, shared, depth + 1)?, read_join(kind, parts)?)
        }
        _ => query.then(read_step(step)?),
    })
}

fn read_source(
    source: &Item,
    columns: &mut &[Column],
    is_only: bool,
    shared: &FindShared,
) -> Result<Query> {
    match source.named()? {
        ("table" | "batch", _) => {
            let (schema, own) = read_table(source, columns, is_only)?;
            Query::of_columns(&schema, &own)
        }
        ("shared", [number]) => Ok(Query::of_shared(&shared(number.number()?)?)),
        ("input", fields) => Query::input(&read_schema(fields)?),
        ("batches", fields) => Query::plain_input(&read_schema(fields)?),
        ("parquet", [path, fields @ ..]) => {
            let schema = (!fields.is_empty()).then(|| read_schema(fields)).transpose()?;
            Query::parquet_as(path.text()?.as_ref(), schema)
        }
        ("split", parts) => read_split(parts),
        (name, rest) => Err(unknown("source", name, rest)),
    }
}

/// A table to index for many joins.
pub struct Sharing<'a> {
    pub schema: Vec<Field>,
    pub columns: Vec<Column>,
    pub keys: Vec<&'a str>,
    pub nulls_equal: bool,
}

pub fn read_sharing<'a>(item: &'a Item, mut columns: &[Column]) -> Result<Sharing<'a>> {
    match item.named()? {
        ("share", [source, nulls_equal, keys @ ..]) => {
            let (schema, own) = read_table(source, &mut columns, true)?;
            let keys = keys.iter().map(Item::text).collect::<Result<_>>()?;
            Ok(Sharing { schema, columns: own, keys, nulls_equal: nulls_equal.flag()? })
        }
        (name, rest) => Err(unknown("root", name, rest)),
    }
}

/// The schema of a `table`, or of a `batch` of the Spark plugin's, and its columns: as many as
/// it names, or all if it is the only source.
fn read_table(
    source: &Item,
    columns: &mut &[Column],
    is_only: bool,
) -> Result<(Vec<Field>, Vec<Column>)> {
    let (name, fields) = source.named()?;
    let schema = read_schema(fields)?;
    let count = if is_only { columns.len() } else { schema.len().min(columns.len()) };
    let own = columns.split_off(..count).unwrap_or_default();
    let own = if name == "batch" { with_times(&schema, own) } else { own.into() };
    Ok((schema, own))
}

/// After the first offset and whether it repeats come each transition and its offset.
fn read_zone(item: &Item) -> Result<Zone> {
    match item.named()? {
        ("zone", [first, repeats, transitions @ ..]) if transitions.len() % 2 == 0 => {
            let transition = |[at, offset]: &[Item; 2]| Ok((at.number()?, offset.number()?));
            let transitions = transitions.as_chunks().0.iter().map(transition);
            Zone::new(first.number()?, &transitions.collect::<Result<Vec<_>>>()?, repeats.flag()?)
        }
        (name, rest) => Err(unknown("zone", name, rest)),
    }
}

fn read_step(item: &Item) -> Result<Step> {
    let all = |items: &[Item]| items.iter().map(read_expr).collect::<Result<Vec<_>>>();
    Ok(match item.named()? {
        ("filter", [condition]) => Step::Filter(read_expr(condition)?),
        ("select", columns) => Step::Select(all(columns)?),
        ("with_column", [name, value]) => Step::WithColumn(name.text()?.into(), read_expr(value)?),
        ("aggregate", [keys, results @ ..]) => {
            Step::Aggregate { keys: all(keys.list()?)?, results: all(results)? }
        }
        ("distinct", []) => Step::Distinct,
        ("order_by", order) => Step::OrderBy(all(order)?),
        ("limit", [rows]) => Step::Limit(rows.number()?),
        (name, rest) => return Err(unknown("step", name, rest)),
    })
}
