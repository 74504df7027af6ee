//! Grouping and sorting by long strings. Each such key is replaced by an exact INT32 stand-in.
//!
//! The pieces are grouped as any short strings are, so equal pieces get equal numbers. The strings
//! of those numbers are 64 times shorter, and are cut again until they can be grouped themselves.

use std::borrow::Cow;
use std::slice::from_ref;
use std::sync::Arc;

use warpfold_core::expr::{Form, Lane, Term};
use warpfold_core::fold::{Fold, Folded, GroupIds, KeyedFold, Keys, State};
use warpfold_core::rows::SortKey;
use warpfold_core::{Column, DType, Result, Validity};

use super::pieces::Pieces;
use super::{if_room, worth_cutting};
use crate::abi::{self, LONG_VALUE};
use crate::compiler::Fixed;
use crate::copy::{count_nulls, gather};
use crate::driver::Grid;
use crate::expr::computed;
use crate::gpu::Gpu;
use crate::{groupby, sort};

/// About this many bytes are ranked while a fold's threads get through one byte of a tie.
const SORTED_BYTES_A_COMPARED: usize = 4096;

/// Key columns with stand-ins for the long ones. They group as the originals do.
pub(crate) struct ShortKeys<'a> {
    originals: &'a [Column],
    pub columns: Cow<'a, [Column]>,
    /// The place of each stand-in, and a row for each of its numbers.
    replaced: Vec<(usize, Column)>,
}

impl<'a> ShortKeys<'a> {
    pub fn of(gpu: &Gpu, originals: &'a [Column]) -> Result<Self> {
        let mut keys = Self { originals, columns: originals.into(), replaced: Vec::new() };
        for (at, key) in originals.iter().enumerate() {
            let number = || {
                let short = shortened(gpu, key, |pieces| Ok(groups(gpu, pieces)?.ids))?;
                short.map(|short| groups(gpu, &short)).transpose()
            };
            if let Some(GroupIds { ids, representatives }) = if_room(number())? {
                keys.columns.to_mut()[at] = key.with_values(DType::INT32, ids.row_buffer().clone());
                keys.replaced.push((at, representatives));
            }
        }
        Ok(keys)
    }

    /// The same fold, by these keys.
    pub fn in_fold<'b>(&'b self, fold: &KeyedFold<'b>) -> KeyedFold<'b> {
        KeyedFold { keys: Keys { columns: &self.columns, ..fold.keys }, ..*fold }
    }

    /// The result of such a fold, with strings in place of the stand-ins.
    pub fn restore(&self, gpu: &Gpu, mut folded: Folded) -> Result<Folded> {
        for (at, representatives) in &self.replaced {
            let rows = gather(gpu, representatives, &folded.keys[*at])?;
            folded.keys[*at] = gather(gpu, &self.originals[*at], &rows)?;
        }
        Ok(folded)
    }
}

/// Keys that sort as these do, with ranks for the long ones.
pub(crate) fn for_sorting<'a>(gpu: &Gpu, originals: &'a [SortKey]) -> Result<Cow<'a, [SortKey]>> {
    let mut keys = Cow::from(originals);
    for (at, SortKey { column, .. }) in originals.iter().enumerate() {
        if let Some(ranks) = long_ranks(gpu, column)? {
            keys.to_mut()[at].column = ranks;
        }
    }
    Ok(keys)
}

/// Inputs with the same rows for their extremes. One thread compares two strings that start alike,
/// so ranks stand in where that could take longer than sorting them all.
pub(crate) fn for_extremes<'a>(
    gpu: &Gpu,
    originals: &'a [Column],
    states: &[State],
) -> Result<Cow<'a, [Column]>> {
    let mut inputs = Cow::from(originals);
    for &state in states {
        let State::Of { input, fold: Fold::ArgMin | Fold::ArgMax } = state else { continue };
        let column = &inputs[input];
        let limit = LONG_VALUE.max(column.string_bytes() / SORTED_BYTES_A_COMPARED);
        if column.string_bound() > limit
            && if_room(count_longer(gpu, column, limit).map(Some))?.is_some_and(|long| long > 1)
            && let Some(ranks) = long_ranks(gpu, column)?
        {
            inputs.to_mut()[input] = ranks;
        }
    }
    Ok(inputs)
}

fn count_longer(gpu: &Gpu, strings: &Column, limit: usize) -> Result<usize> {
    let (size, rows) = (Term::value_of(&Arc::new(strings.clone())).size(), strings.rows());
    let fits =
        computed(gpu, Form::Bits, size.at_most(&Term::literal(Lane::I32, limit as i128)), rows)?;
    count_nulls(gpu, &Validity::new(fits.row_buffer().clone()), rows)
}

/// INT32s with the order and the nulls of the strings. `None` if they are best left as they are.
fn long_ranks(gpu: &Gpu, column: &Column) -> Result<Option<Column>> {
    // Only a string's last piece is not whole, so strings order as their pieces' ranks do.
    let rank = || {
        let short = shortened(gpu, column, |pieces| ranks(gpu, pieces, true))?;
        short.map(|short| ranks(gpu, &short, false)).transpose()
    };
    Ok(if_room(rank())?.map(|ranks| column.with_values(DType::INT32, ranks.row_buffer().clone())))
}

/// `None` if the column is best left as it is. `number` gives an INT32 for each piece.
fn shortened(
    gpu: &Gpu,
    column: &Column,
    number: impl Fn(&Column) -> Result<Column>,
) -> Result<Option<Column>> {
    let Some(longest) = worth_cutting(gpu, column)? else { return Ok(None) };
    let mut strings = column.clone().with_string_bound(longest);
    while strings.string_bound() > LONG_VALUE && super::pieces::fit(&strings) {
        let pieces = Pieces::of(gpu, &strings)?;
        let numbers = number(&pieces.column()?)?;
        strings = pieces.replaced_by(&numbers);
    }
    Ok(Some(strings))
}

fn groups(gpu: &Gpu, strings: &Column) -> Result<GroupIds> {
    groupby::group_ids(gpu, Keys { columns: from_ref(strings), dropping: 0 })
}

/// For each short string, the number of distinct ones below it.
fn ranks(gpu: &Gpu, strings: &Column, is_big_endian: bool) -> Result<Column> {
    let GroupIds { ids, representatives } = groups(gpu, strings)?;
    let (column, count) = (gather(gpu, strings, &representatives)?, representatives.rows());
    let key = SortKey { column, descending: false, nulls_first: false };
    let order = &sort::sort_order(gpu, &[key])?;
    let (module, ranks) = (gpu.module(Fixed::LongCut)?, gpu.pool.allocate(4 * count)?);
    let invert = abi::invert_order { order, count, is_big_endian, ranks: &ranks };
    // SAFETY: the order has each of the `count` groups once, and there is a rank for each.
    unsafe { module.launch(Grid::over(count), invert)? };
    gather(gpu, &Column::fixed(DType::INT32, ranks, None), &ids)
}
