//! Cutting strings into pieces, and putting a number in the place of each piece.

use warpfold_core::column::check_size;
use warpfold_core::{Buffer, Column, DType, Layout, MAX_ROWS, Result};

use crate::abi::{self, CUT_BYTES, NUMBER_BYTES};
use crate::compiler::Fixed;
use crate::driver::Grid;
use crate::gpu::Gpu;
use crate::rows::offsets_of_sizes;

fn most_number_bytes(strings: &Column) -> usize {
    NUMBER_BYTES * (strings.rows() + strings.string_bytes() / CUT_BYTES)
}

/// Whether a column can hold the numbers of these strings' pieces.
pub(super) fn fit(strings: &Column) -> bool {
    most_number_bytes(strings) <= MAX_ROWS
}

/// Every row has at least one piece, even if it is empty or null.
pub(super) struct Pieces<'a> {
    gpu: &'a Gpu,
    strings: &'a Column,
    number_offsets: Buffer,
    count: usize,
}

impl<'a> Pieces<'a> {
    /// Of one or more strings.
    pub fn of(gpu: &'a Gpu, strings: &'a Column) -> Result<Self> {
        check_size(most_number_bytes(strings), "bytes for the pieces of long keys")?;
        let (offsets, rows) = (strings.row_buffer(), strings.rows());
        let (module, sizes) = (gpu.module(Fixed::LongCut)?, &gpu.pool.allocate(4 * rows)?);
        // SAFETY: there is one more offset than rows, and a size for each row.
        unsafe { module.launch(Grid::over(rows), abi::size_numbers { offsets, rows, sizes })? };
        let number_offsets = offsets_of_sizes(gpu, sizes)?;
        let count = gpu.read::<u32>(&number_offsets.slice(4 * rows, 4))? as usize / NUMBER_BYTES;
        Ok(Self { gpu, strings, number_offsets, count })
    }

    pub fn view(&self) -> abi::Pieces<'_> {
        let (number_offsets, rows) = (&self.number_offsets, self.strings.rows());
        abi::Pieces { number_offsets, rows, count: self.count }
    }

    /// A row for each piece, without a mask. It shares the strings' bytes.
    pub fn column(&self) -> Result<Column> {
        let Layout::Strings { offsets, bytes, span } = self.strings.layout() else {
            unreachable!("only strings are cut")
        };
        let module = self.gpu.module(Fixed::LongCut)?;
        let piece_offsets = self.gpu.pool.allocate(4 * (self.count + 1))?;
        let cut =
            abi::offset_pieces { pieces: self.view(), offsets, piece_offsets: &piece_offsets };
        // SAFETY: the pieces were counted from these offsets, and there is room for one more.
        unsafe { module.launch(Grid::over(self.count + 1), cut)? };
        let layout =
            Layout::Strings { offsets: piece_offsets, bytes: bytes.clone(), span: span.clone() };
        // SAFETY: these are the strings' own offsets, with others in order between them.
        let pieces = unsafe { Column::new(DType::STRING, self.count, layout, None) };
        Ok(pieces.with_string_bound(CUT_BYTES))
    }

    /// The strings and their nulls, with the bytes of these numbers in place of the pieces.
    pub fn replaced_by(self, numbers: &Column) -> Column {
        let Self { strings, number_offsets: offsets, count, .. } = self;
        let (bytes, validity) = (numbers.row_buffer().clone(), strings.validity().cloned());
        let layout = Layout::Strings { offsets, bytes, span: 0..NUMBER_BYTES * count };
        // SAFETY: the offsets ascend from 0 to the end of the span, which is checked to be in the bytes.
        let numbered = unsafe { Column::new(DType::STRING, strings.rows(), layout, validity) };
        numbered.with_string_bound(NUMBER_BYTES * strings.string_bound().div_ceil(CUT_BYTES))
    }
}
