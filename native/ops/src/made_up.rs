//! Made-up columns for a [`DryRun`](warpfold_core::dry_run::DryRun), stored as the real ones are.

use warpfold_core::dry_run::{FEW_VALUES, MADE_UP_ROWS};
use warpfold_core::{Backend, Column, DType, Element, Layout, Result, Validity};

use crate::derive::Derive;
use crate::transfer::{Part, Shape, import};

/// Longer strings take no other program.
const LONGEST_STRING: usize = 100;

/// All that a backend's choice of programs takes from a column, but for its values.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ColumnForm {
    pub dtype: DType,
    pub has_mask: bool,
    pub is_dictionary: bool,
    pub string_bytes: usize,
    pub children: Vec<Self>,
}

impl ColumnForm {
    pub fn of(column: &Column) -> Self {
        let values = match column.layout() {
            Layout::Dictionary { values, .. } => values,
            _ => column,
        };
        Self {
            dtype: column.dtype(),
            has_mask: column.validity().is_some(),
            is_dictionary: column.is_dictionary(),
            string_bytes: values.likely_string_bound(),
            children: column.stored_children().iter().map(Self::of).collect(),
        }
    }

    /// Its values count from 1, so that joins match and little divides by zero.
    pub fn made_up(&self, backend: &dyn Backend) -> Result<Column> {
        let mask = self.has_mask.then(|| first_rows(backend, MADE_UP_ROWS - 1, MADE_UP_ROWS));
        let mask = mask.transpose()?;
        if !self.is_dictionary {
            return Ok(self.counting(backend, MADE_UP_ROWS)?.with_validity(mask));
        }
        let values = self.counting(backend, FEW_VALUES)?.into();
        let indices: [i32; MADE_UP_ROWS] = std::array::from_fn(|row| (row % FEW_VALUES) as i32);
        let indices = backend.upload(size_of_val(&indices), &mut |at, chunk| {
            chunk.copy_from_slice(&bytemuck::cast_slice(&indices)[at..][..chunk.len()]);
            Ok(())
        })?;
        let layout = Layout::Dictionary { indices, values };
        // SAFETY: each index is below the number of values, which are distinct and ascend.
        Ok(unsafe { Column::new(self.dtype, MADE_UP_ROWS, layout, mask) })
    }

    fn counting(&self, backend: &dyn Backend, rows: usize) -> Result<Column> {
        let (dtype, length) = (self.dtype, self.string_bytes.clamp(1, LONGEST_STRING));
        let value = |row: usize| match (dtype.element(), row + 1) {
            _ if dtype == DType::BOOL8 => vec![(row % FEW_VALUES) as u8],
            (Some(Element::F32), number) => (number as f32).to_le_bytes().into(),
            (Some(Element::F64), number) => (number as f64).to_le_bytes().into(),
            (Some(element), number) => (number as u128).to_le_bytes()[..element.width()].into(),
            (None, _) if length == 1 => (row % FEW_VALUES + 1).to_string().into_bytes(),
            (None, number) => format!("{number:0length$}").into_bytes(),
        };
        let values: Vec<u8> = (0..rows).flat_map(value).collect();
        let step = if dtype == DType::STRING { length } else { 1 };
        let offsets: Vec<_> = (0..=rows).map(|row| (row * step) as i32).collect();
        let children = self.children.iter().map(|child| child.made_up(backend));
        let children = children.collect::<Result<Vec<_>>>()?;
        let shape = Shape { dtype, rows, string_bytes: rows * length, nullable: false };
        import(backend, shape, &children, &mut |part, at, chunk| {
            let bytes =
                if part == Part::Offsets { bytemuck::cast_slice(&offsets) } else { &*values };
            chunk.copy_from_slice(&bytes[at..][..chunk.len()]);
            Ok(())
        })
    }
}

/// A set bit for each of the first so many rows.
pub fn first_rows(backend: &dyn Backend, count: usize, rows: usize) -> Result<Validity> {
    let bits = backend.upload(rows.div_ceil(8), &mut |at, chunk| {
        for (byte, at) in chunk.iter_mut().zip(at..) {
            *byte = ((1_u16 << count.saturating_sub(8 * at).min(8)) - 1) as u8;
        }
        Ok(())
    })?;
    Ok(Validity::new(bits))
}
