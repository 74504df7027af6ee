//! Queries, their steps and their expressions.

use warpfold_core::dtype::Family;
use warpfold_core::expr::{Field, Mode, Zone};
use warpfold_core::{Column, Result, invalid};

use super::item::{Item, unknown};
use super::split::read_split;
use super::types::{read_schema, read_type};
use crate::expr::{Expr, Frame, Kind, Literal, Scalar};
use crate::plan::Step;
use crate::query::Query;

/// `columns` are those of a source that is a table.
pub fn read_query(item: &Item, columns: &[Column]) -> Result<Query> {
    let (zone, source, steps) = match item.named()? {
        ("query", [zone, source, steps @ ..]) => (zone, source, steps),
        (name, rest) => return Err(unknown("root", name, rest)),
    };
    let source = match source.named()? {
        ("table", fields) => Query::of_columns(&read_schema(fields)?, columns)?,
        ("batch", fields) => read_batch(&read_schema(fields)?, columns)?,
        ("input", fields) => Query::input(&read_schema(fields)?)?,
        ("parquet", [path, fields @ ..]) => {
            let schema = (!fields.is_empty()).then(|| read_schema(fields)).transpose()?;
            Query::parquet_as(path.text()?.as_ref(), schema)?
        }
        ("split", parts) => read_split(parts)?,
        (name, rest) => return Err(unknown("source", name, rest)),
    };
    let start = source.with_time_zone(read_zone(zone)?)?;
    steps.iter().try_fold(start, |query, step| query.then(read_step(step)?))
}

/// A table of the Spark plugin's, whose dates and timestamps are plain integers.
fn read_batch(schema: &[Field], columns: &[Column]) -> Result<Query> {
    let typed = |(column, field): (&Column, &Field)| match field.ty.dtype() {
        time if time.family() == Family::Timestamp
            && time.element() == column.dtype().element() =>
        {
            column.with_dtype(time)
        }
        _ => column.clone(),
    };
    Query::of_columns(schema, &columns.iter().zip(schema).map(typed).collect::<Vec<_>>())
}

/// Null for UTC. After the first offset and whether it repeats come each transition and its offset.
fn read_zone(item: &Item) -> Result<Zone> {
    if *item == Item::Null {
        return Ok(Zone::default());
    }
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

/// It keeps its own stack, since a JVM's thread has little.
pub fn read_expr(root: &Item) -> Result<Expr> {
    let mut open = vec![(read_kind(root)?, Vec::new())];
    loop {
        let ((kind, unread), arguments) = open.pop().expect("the root ends the loop");
        if let [next, rest @ ..] = unread {
            open.extend([((kind, rest), arguments), (read_kind(next)?, Vec::new())]);
            continue;
        }
        let expr = Expr::new(kind, arguments);
        match open.last_mut() {
            Some((_, siblings)) => siblings.push(expr),
            None => return Ok(expr),
        }
    }
}

/// With its arguments.
fn read_kind(item: &Item) -> Result<(Kind, &[Item])> {
    let one = std::slice::from_ref;
    Ok(match item.named()? {
        ("column", [name]) => (Kind::Column(name.text()?.into()), &[]),
        ("literal", [ty, value]) => {
            (Kind::Literal(Literal { ty: read_type(ty, 0)?, scalar: read_scalar(value)? }), &[])
        }
        ("call", [name, arguments @ ..]) => (Kind::Call(name.text()?.into()), arguments),
        ("cast", [ty, value]) => (Kind::Cast(read_type(ty, 0)?), one(value)),
        ("declared", [ty, mode, value]) => {
            (Kind::Declared(read_type(ty, 0)?, read_mode(mode)?), one(value))
        }
        ("alias", [name, value]) => (Kind::Alias(name.text()?.into()), one(value)),
        ("ordered", [descending, nulls_first, value]) => {
            let (descending, nulls_first) = (descending.flag()?, nulls_first.flag()?);
            (Kind::Ordered { descending, nulls_first }, one(value))
        }
        ("over", [keys, frame, arguments @ ..]) if keys.number::<usize>()? < arguments.len() => {
            (Kind::Over { keys: keys.number()?, frame: read_frame(frame)? }, arguments)
        }
        (name, rest) => return Err(unknown("expression", name, rest)),
    })
}

fn read_mode(item: &Item) -> Result<Mode> {
    match item.text()? {
        "ansi" => Ok(Mode::Ansi),
        "legacy" => Ok(Mode::Legacy),
        "try" => Ok(Mode::Try),
        name => Err(unknown("mode", name, &[])),
    }
}

fn read_scalar(item: &Item) -> Result<Scalar> {
    Ok(match item {
        Item::Null => Scalar::Null,
        &Item::Integer(value) => Scalar::Integer(value),
        Item::Float(value) => Scalar::Float(value.to_bits()),
        Item::Bytes(bytes) => Scalar::Bytes(bytes.clone()),
        Item::List(_) => return Err(invalid!("a list cannot be a literal")),
    })
}

fn read_frame(item: &Item) -> Result<Option<Frame>> {
    if *item == Item::Null {
        return Ok(None);
    }
    let bound = |of: &Item| (*of != Item::Null).then(|| of.number()).transpose();
    match item.named()? {
        (name @ ("rows" | "range"), [start, end]) => {
            Ok(Some(Frame { is_range: name == "range", start: bound(start)?, end: bound(end)? }))
        }
        (name, rest) => Err(unknown("frame", name, rest)),
    }
}
