//! Strings are any bytes here, and Arrow's Utf8 must be text.

use std::ops::Range;

use arrow_buffer::Buffer;
use warpfold_core::{Backend, invalid};

use super::host::filled;
use crate::Result;

/// Takes and gives the offsets and the bytes of strings. A string that is not UTF-8 is refused if a
/// row shows it. Otherwise it is emptied, because some readers check what lies under a null too.
pub(super) fn checked(
    backend: &dyn Backend,
    [offsets, bytes]: [Buffer; 2],
    shown: Shown,
    name: &str,
) -> Result<[Buffer; 2]> {
    let bounds: &[u32] = offsets.typed_data();
    let (first, last) = (bounds[0] as usize, bounds[bounds.len() - 1] as usize);
    let is_all_text = str::from_utf8(&bytes[first..last])
        .is_ok_and(|text| bounds.iter().all(|&at| text.is_char_boundary(at as usize - first)));
    if is_all_text {
        return Ok([offsets, bytes]);
    }

    let ranges = || bounds.array_windows().map(|&[start, end]| start as usize..end as usize);
    let is_text = |range: &Range<usize>| str::from_utf8(&bytes[range.clone()]).is_ok();
    let mut faults = ranges().enumerate().filter(|(_, range)| !is_text(range));
    if let Some(row) = faults.find_map(|(row, _)| shown(row)) {
        return Err(invalid!(
            "row {row} of column {name:?} holds a string that is not UTF-8; export it with the \
             string format BINARY"
        ));
    }

    let kept = || ranges().map(|range| if is_text(&range) { &bytes[range] } else { &[] });
    let mut end = 0;
    let kept_offsets = filled(backend, offsets.len(), |offsets| {
        for (offset, string) in bytemuck::cast_slice_mut(offsets)[1..].iter_mut().zip(kept()) {
            end += string.len();
            *offset = end as u32;
        }
        Ok(())
    })?;
    let kept_bytes = filled(backend, end, |bytes| {
        bytes.iter_mut().zip(kept().flatten()).for_each(|(slot, &byte)| *slot = byte);
        Ok(())
    })?;
    Ok([kept_offsets, kept_bytes])
}

/// For a row of a child, a row of the exported column that shows it, if any does.
pub(super) type Shown<'a> = &'a dyn Fn(usize) -> Option<usize>;
