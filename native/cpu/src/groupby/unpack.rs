//! Key columns from packed words, which spares a random read of the input for each group.

use std::slice::ChunksExact;
use std::sync::Arc;

use bytemuck::cast_slice_mut;
use warpfold_core::{Buffer, Column, Element, Layout, Memory, Result};

use super::packed::{Field, PackedColumn, Piece, bias};
use crate::array::{Array, Bytes};
use crate::lanes::with_width;
use crate::mask;

type Keys<'a> = ChunksExact<'a, u64>;

impl PackedColumn<'_> {
    /// One row for each of `keys`.
    pub fn unpack(&self, memory: &Arc<Memory>, keys: Keys) -> Result<Column> {
        let (dtype, rows) = (self.column.dtype(), keys.len());
        let layout = match dtype.element() {
            Some(element) => Layout::Fixed(self.values(memory, element, keys.clone())?),
            None => self.strings(memory, keys.clone())?,
        };
        let flag = self.field(Piece::NullFlag);
        let validity =
            flag.map(|flag| mask::collect(memory, rows, keys.map(|key| flag.read(key) == 0)));
        // SAFETY: any offsets are the running totals of the unpacked strings' lengths.
        Ok(unsafe { Column::new(dtype, rows, layout, validity.transpose()?) })
    }

    fn field(&self, piece: Piece) -> Option<Field> {
        self.fields.iter().copied().find(|field| field.piece == piece)
    }

    fn values(&self, memory: &Arc<Memory>, element: Element, keys: Keys) -> Result<Buffer> {
        let mut values = Bytes::for_overwrite(memory, keys.len() * element.width())?;
        let (low, high, bias) = (self.fields[0], self.field(Piece::Value(64)), bias(element));
        with_width!(element.width(), T => {
            for (value, key) in cast_slice_mut::<_, T>(&mut values).iter_mut().zip(keys) {
                let high = high.filter(|_| size_of::<T>() > 8).map_or(0, |high| high.read(key));
                *value = (i128::from(high) << 64 | i128::from(low.read(key) ^ bias)) as T;
            }
        });
        Ok(values.into_buffer())
    }

    fn strings(&self, memory: &Arc<Memory>, keys: Keys) -> Result<Layout> {
        let (length, flag) = (self.field(Piece::Length), self.field(Piece::NullFlag));
        let length = |key: &[u64]| match (length, self.stride) {
            (Some(length), _) => length.read(key) as usize,
            (_, Some(stride)) if flag.is_none_or(|flag| flag.read(key) == 0) => stride,
            _ => 0,
        };
        let words = &self.fields[..self.fields.partition_point(Field::holds_bytes)];
        let total = keys.clone().map(length).sum();
        // Whole words are written, and the next string overwrites the excess.
        let mut bytes = Bytes::for_overwrite(memory, total + 8 * words.len())?;
        let mut offsets = Array::<u32>::for_overwrite(memory, keys.len() + 1)?;
        offsets[0] = 0;
        let (mut written, target) = (0, &mut *bytes);
        for (end, key) in offsets[1..].iter_mut().zip(keys) {
            for (word, target) in words.iter().zip(target[written..].as_chunks_mut().0) {
                *target = word.read(key).to_le_bytes();
            }
            written += length(key);
            *end = written as u32;
        }
        let bytes = bytes.into_buffer().slice(0, total);
        Ok(Layout::Strings { offsets: offsets.into_buffer(), bytes, span: 0..total })
    }
}

impl Field {
    fn holds_bytes(&self) -> bool {
        matches!(self.piece, Piece::Bytes(_))
    }
}
