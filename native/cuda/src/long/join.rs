//! Finding long strings among others. Each piece is replaced by the row that it finds in a table of
//! the held strings' pieces. One that finds none gets a number that no held piece has.

use std::borrow::Cow;
use std::slice::from_ref;
use std::sync::Arc;

use warpfold_core::expr::{Form, Lane, Term};
use warpfold_core::fold::Keys;
use warpfold_core::join::{JoinPlan, JoinStrategy, JoinTable, Shortened};
use warpfold_core::{Buffer, Column, DType, Result};

use super::pieces::Pieces;
use super::{if_room, longest, worth_cutting};
use crate::expr::computed;
use crate::gpu::Gpu;
use crate::{arrange, join};

const GENERAL: JoinPlan = JoinPlan { strategy: JoinStrategy::General, least: 0, span: 0 };

pub(crate) fn build_table(gpu: &Gpu, keys: Keys, plan: JoinPlan) -> Result<JoinTable> {
    let build = || {
        let Some((key, pieces, columns)) = shorten_one(gpu, keys.columns)? else { return Ok(None) };
        let rest = build_table(gpu, Keys { columns: &columns, ..keys }, plan)?;
        Ok(Some(Box::new(Shortened { key, pieces, rest })))
    };
    let Some(shortened) = if_room(build())? else { return join::build_table(gpu, keys, plan) };
    let table = JoinTable::new(plan, keys.columns, shortened.rest.distinct, Default::default());
    Ok(JoinTable { shortened: Some(shortened), ..table })
}

pub(crate) fn look_up(gpu: &Gpu, table: &JoinTable, columns: &[Column]) -> Result<Column> {
    match table.shortened.as_deref() {
        Some(Shortened { key, pieces, rest }) => {
            look_up(gpu, rest, &with_numbers(gpu, columns, *key, pieces)?)
        }
        None => join::look_up(gpu, table, &truncated(gpu, columns, &table.keys)?),
    }
}

pub(crate) fn number_rows(gpu: &Gpu, keys: Keys, distinct: &[Column]) -> Result<Buffer> {
    let number = || {
        if !keys.columns.iter().all(super::pieces::fit) {
            return Ok(None);
        }
        let Some((key, pieces, distinct)) = shorten_one(gpu, distinct)? else { return Ok(None) };
        let columns = &with_numbers(gpu, keys.columns, key, &pieces)?;
        number_rows(gpu, Keys { columns, ..keys }, &distinct).map(Some)
    };
    if_room(number())?.map_or_else(|| arrange::number_rows(gpu, keys, distinct), Ok)
}

/// The place of the first long column, a table of its pieces, and the columns with it shortened.
fn shorten_one(gpu: &Gpu, columns: &[Column]) -> Result<Option<(usize, JoinTable, Vec<Column>)>> {
    for (key, column) in columns.iter().enumerate() {
        let Some(longest) = worth_cutting(gpu, column)? else { continue };
        let strings = column.clone().with_string_bound(longest);
        let pieces = Pieces::of(gpu, &strings)?;
        let held = [pieces.column()?];
        let table = join::build_table(gpu, Keys { columns: &held, dropping: 0 }, GENERAL)?;
        let mut columns = columns.to_vec();
        columns[key] = pieces.replaced_by(&join::look_up(gpu, &table, &held)?);
        return Ok(Some((key, table, columns)));
    }
    Ok(None)
}

/// The columns with one shortened by a table of other strings' pieces.
fn with_numbers(
    gpu: &Gpu,
    columns: &[Column],
    key: usize,
    table: &JoinTable,
) -> Result<Vec<Column>> {
    let pieces = Pieces::of(gpu, &columns[key])?;
    let found = join::look_up(gpu, table, from_ref(&pieces.column()?))?;
    let mut columns = columns.to_vec();
    columns[key] = pieces.replaced_by(&found);
    Ok(columns)
}

/// A string that is longer than all the held ones matches none, and nor do enough of its first bytes.
fn truncated<'a>(gpu: &Gpu, columns: &'a [Column], held: &[Column]) -> Result<Cow<'a, [Column]>> {
    let mut short = Cow::from(columns);
    for (at, (column, held)) in columns.iter().zip(held).enumerate() {
        let truncate = || {
            let Some(own) = worth_cutting(gpu, column)? else { return Ok(None) };
            let kept = longest(gpu, held)? + 1;
            if own <= kept {
                return Ok(None);
            }
            let [start, end] = [0, kept].map(|place| Term::literal(Lane::I32, place as i128));
            let text = Term::value_of(&Arc::new(column.clone())).slice(&start, &end);
            let layout = computed(gpu, Form::Text, text, column.rows())?.layout().clone();
            let validity = column.validity().cloned();
            // SAFETY: the layout is that of a STRING with as many rows.
            Ok(Some(unsafe { Column::new(DType::STRING, column.rows(), layout, validity) }))
        };
        if let Some(strings) = if_room(truncate())? {
            short.to_mut()[at] = strings;
        }
    }
    Ok(short)
}
