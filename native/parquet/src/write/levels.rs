//! Taking a column apart into the levels and rows of one of its leaves.

use warpfold_core::{Backend, Buffer, Column, DType, Result};
use warpfold_ops::nested::children;
use warpfold_ops::transfer::compact;

use crate::host::HostBuffer;

/// An entry's `row` of the node that has been reached; this, once a null or an empty list ended it.
const ENDED: u32 = u32::MAX;

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(super) struct Entry {
    row: u32,
    pub repetition: i16,
    pub definition: i16,
}

pub(super) struct Shredded {
    entries: HostBuffer,
    /// In its compact form.
    pub leaf: Column,
}

impl Shredded {
    pub fn entries(&self) -> &[Entry] {
        self.entries.typed()
    }

    /// The leaf's rows that are written: those that are valid, and under no null.
    pub fn rows(&self) -> impl Iterator<Item = usize> {
        self.entries().iter().filter(|entry| entry.row != ENDED).map(|entry| entry.row as usize)
    }
}

/// `path` has the child to take at each list or struct.
pub(super) fn shred(backend: &dyn Backend, column: &Column, path: &[usize]) -> Result<Shredded> {
    let mut entries = HostBuffer::zeroed::<Entry>(backend, column.rows())?;
    entries.typed_mut::<Entry>().iter_mut().zip(0..).for_each(|(entry, row)| entry.row = row);
    let (mut node, mut lists) = (compact(backend, column)?, 0);
    for &child in path {
        define(backend, &node, entries.typed_mut())?;
        if node.dtype() == DType::LIST {
            lists += 1;
            let offsets = download(backend, node.row_buffer())?;
            entries = expand(backend, entries.typed(), offsets.typed(), lists)?;
        }
        node = compact(backend, &children(backend, &node)?[child])?;
    }
    define(backend, &node, entries.typed_mut())?;
    Ok(Shredded { entries, leaf: node })
}

pub(super) fn download(backend: &dyn Backend, buffer: &Buffer) -> Result<HostBuffer> {
    let mut bytes = HostBuffer::default();
    bytes.reserve(backend, buffer.len())?;
    backend.download(buffer, &mut |_, chunk| bytes.append(backend, chunk))?;
    Ok(bytes)
}

fn define(backend: &dyn Backend, node: &Column, entries: &mut [Entry]) -> Result<()> {
    let bits = node.validity().map(|mask| download(backend, mask.bits())).transpose()?;
    let bits = bits.as_ref().map(HostBuffer::typed::<u8>);
    for entry in entries.iter_mut().filter(|entry| entry.row != ENDED) {
        match bits.is_none_or(|bits| bits[entry.row as usize / 8] >> (entry.row % 8) & 1 == 1) {
            true => entry.definition += 1,
            false => entry.row = ENDED,
        }
    }
    Ok(())
}

/// An entry for each element of each list, which is the `depth`th from the top.
fn expand(
    backend: &dyn Backend,
    lists: &[Entry],
    offsets: &[u32],
    depth: i16,
) -> Result<HostBuffer> {
    let mut entries = HostBuffer::default();
    for &list in lists {
        let row = list.row as usize;
        let rows = if list.row == ENDED { 0..0 } else { offsets[row]..offsets[row + 1] };
        let slots = entries.grow::<Entry>(backend, rows.len().max(1))?;
        slots[0].row = ENDED;
        slots[0].definition = list.definition;
        for (slot, row) in slots.iter_mut().zip(rows) {
            *slot = Entry { row, repetition: depth, definition: list.definition + 1 };
        }
        slots[0].repetition = list.repetition;
    }
    Ok(entries)
}
