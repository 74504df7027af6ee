//! Values as a file stores them, without their nulls.

use parquet::basic::Type as Physical;
use parquet::schema::types::ColumnDescriptor;
use warpfold_core::column::check_size;
use warpfold_core::{Backend, Result};

use crate::host::HostBuffer;

#[derive(Default)]
pub(crate) struct Values {
    /// `None` for byte arrays. A boolean takes a byte.
    pub width: Option<usize>,
    pub count: usize,
    pub bytes: HostBuffer,
    /// For byte arrays, `count + 1` `u32`s that ascend from 0; or none, if there are no values.
    pub offsets: HostBuffer,
}

pub(crate) fn width_of(column: &ColumnDescriptor) -> Option<usize> {
    match column.physical_type() {
        Physical::BOOLEAN => Some(1),
        Physical::INT32 | Physical::FLOAT => Some(4),
        Physical::INT64 | Physical::DOUBLE => Some(8),
        Physical::INT96 => Some(12),
        Physical::FIXED_LEN_BYTE_ARRAY => Some(column.type_length().max(0) as usize),
        Physical::BYTE_ARRAY => None,
    }
}

impl Values {
    pub fn new(width: Option<usize>) -> Self {
        Self { width, ..Self::default() }
    }

    pub fn get(&self, at: usize) -> &[u8] {
        let range = match self.width {
            Some(width) => at * width..(at + 1) * width,
            None => {
                let offsets = self.offsets.typed::<u32>();
                offsets[at] as usize..offsets[at + 1] as usize
            }
        };
        &self.bytes.typed()[range]
    }

    /// Appends values of a fixed width, and lends their bytes to be written.
    pub fn grow(&mut self, backend: &dyn Backend, count: usize) -> Result<&mut [u8]> {
        let width = self.width.expect("a fixed width");
        self.count += count;
        self.bytes.grow_for_overwrite(backend, count.saturating_mul(width))
    }

    /// Appends values that take `total` bytes. With a fixed width, each has it.
    pub fn extend<'a>(
        &mut self,
        backend: &dyn Backend,
        total: usize,
        values: impl ExactSizeIterator<Item = &'a [u8]>,
    ) -> Result<()> {
        let (start, count) = (self.bytes.len(), values.len());
        let mut ends = [].iter_mut();
        if self.width.is_none() {
            check_size(start + total, "string bytes")?;
            let first = usize::from(self.offsets.len() == 0);
            ends = self.offsets.grow::<u32>(backend, first + count)?[first..].iter_mut();
        }
        let (bytes, mut at) = (self.bytes.grow_for_overwrite::<u8>(backend, total)?, 0);
        for value in values {
            bytes[at..at + value.len()].copy_from_slice(value);
            at += value.len();
            if let Some(end) = ends.next() {
                *end = (start + at) as u32;
            }
        }
        self.count += count;
        Ok(())
    }

    /// Appends the values at these places of `source`.
    pub fn gather(&mut self, backend: &dyn Backend, source: &Self, places: &[u32]) -> Result<()> {
        fn of_width<const WIDTH: usize>(source: &[u8], places: &[u32], into: &mut [u8]) {
            let (source, slots) = (source.as_chunks::<WIDTH>().0, into.as_chunks_mut().0);
            slots.iter_mut().zip(places).for_each(|(slot, &at)| *slot = source[at as usize]);
        }
        let copy = match self.width {
            Some(4) => Some(of_width::<4> as fn(&[u8], &[u32], &mut [u8])),
            Some(8) => Some(of_width::<8> as _),
            _ => None,
        };
        if let Some(copy) = copy {
            let room = self.grow(backend, places.len());
            return room.map(|room| copy(source.bytes.typed(), places, room));
        }
        let values = || places.iter().map(|&at| source.get(at as usize));
        self.extend(backend, values().map(<[u8]>::len).sum(), values())
    }

    pub fn copied(&self, backend: &dyn Backend) -> Result<Self> {
        let mut copy = Self { count: self.count, ..Self::new(self.width) };
        copy.bytes.append::<u8>(backend, self.bytes.typed())?;
        copy.offsets.append::<u32>(backend, self.offsets.typed())?;
        Ok(copy)
    }

    /// The same values as byte arrays.
    pub fn into_arrays(mut self, backend: &dyn Backend) -> Result<Self> {
        if let Some(width) = self.width.take() {
            check_size(self.bytes.len(), "string bytes")?;
            let offsets = self.offsets.grow::<u32>(backend, self.count + 1)?.iter_mut();
            offsets.enumerate().for_each(|(at, offset)| *offset = (at * width) as u32);
        }
        Ok(self)
    }
}
