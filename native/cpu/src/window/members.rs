//! Counts, places and lists of the frames' rows.

use std::ops::Range;

use warpfold_core::frames::{Frames, ListedFrames, Members, Place};
use warpfold_core::rows::GatheredLists;
use warpfold_core::{Column, DType, Result};

use super::marks::ValidRows;
use super::reader::{FrameBatch, FrameIndex};
use crate::array::Array;
use crate::gather::join_ranges;
use crate::rows::set_bits;
use crate::workers::{MORSEL, pieces};
use crate::{BATCH, CpuBackend, mask};

pub fn locate_in_frames(
    cpu: &CpuBackend,
    frames: &Frames,
    members: Members,
    place: Place,
) -> Result<Column> {
    let rows = frames.rows;
    let valid = ValidRows::new(cpu, members.mask, rows)?;
    let listed =
        if matches!(place, Place::Nth(_)) { member_rows(cpu, members, rows)? } else { None };
    let answer = |row: usize, frame: Range<usize>| {
        let frame = Some(frame).filter(|frame| frame.len() >= members.minimum)?;
        match place {
            Place::Count => Some(valid.among(frame).len()),
            Place::RowNumber => Some((row + 1).wrapping_sub(frame.start)),
            Place::Nth(index) => {
                let own = valid.among(frame);
                let member =
                    if index < 0 { own.end } else { own.start }.checked_add_signed(index as isize);
                let member = member.filter(|member| own.contains(member))?;
                Some(listed.as_ref().map_or(member, |listed| listed[member] as usize))
            }
            Place::Shifted { offset, defaults } => {
                let target = row.checked_add_signed(offset as isize);
                target.filter(|target| frame.contains(target)).or(defaults.then_some(rows + row))
            }
        }
    };
    let mut answers = Array::<u32>::for_overwrite(&cpu.memory, rows)?;
    let mut bits = Array::<u8>::zeroed(&cpu.memory, rows.div_ceil(8))?;
    let morsels =
        pieces(0..rows, MORSEL).zip(answers.chunks_mut(MORSEL).zip(bits.chunks_mut(MORSEL / 8)));
    cpu.workers.each(rows, morsels, |(rows, (answers, bits))| {
        let (first, mut batch) = (rows.start, FrameBatch::default());
        for rows in pieces(rows, BATCH) {
            batch.read(frames, rows.clone());
            for (row, frame) in rows.zip(batch.iter()) {
                let (at, found) = (row - first, answer(row, frame));
                answers[at] = found.unwrap_or(0) as u32;
                bits[at / 8] |= u8::from(found.is_some()) << (at % 8);
            }
        }
    });
    let validity =
        place.is_nullable(members).then(|| warpfold_core::Validity::new(bits.into_buffer()));
    Ok(Column::fixed(DType::INT32, answers.into_buffer(), validity))
}

pub fn list_frames(cpu: &CpuBackend, frames: &Frames, members: Members) -> Result<ListedFrames> {
    let index = FrameIndex::new(cpu, frames)?;
    let (reader, rows) = (index.reader(), frames.rows);
    let valid = ValidRows::new(cpu, members.mask, rows)?;
    let listed = member_rows(cpu, members, rows)?;
    let has_enough = |row| reader.at(row).len() >= members.minimum;
    let range = |row| if has_enough(row) { valid.among(reader.at(row)) } else { 0..0 };
    let copy = |_, range: Range<usize>, target: &mut [u32]| match &listed {
        Some(listed) => target.copy_from_slice(&listed[range]),
        None => target.iter_mut().zip(range).for_each(|(target, row)| *target = row as u32),
    };
    let (offsets, element_rows) = join_ranges(cpu, rows, range, ListedFrames::ITEMS, copy)?;
    let validity = (members.minimum > 0).then(|| mask::build(cpu, rows, has_enough)).transpose()?;
    Ok(ListedFrames { lists: GatheredLists { offsets, element_rows }, validity })
}

/// The row of each number of [`ValidRows`]; `None` if all rows are members.
fn member_rows(cpu: &CpuBackend, members: Members, rows: usize) -> Result<Option<Array<u32>>> {
    members.mask.map(|mask| set_bits(cpu, mask, rows, 0)).transpose()
}
