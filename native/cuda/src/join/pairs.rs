//! Pairing each probing row with every row of its key, and marking the rows that have had a match.

use std::ops::Range;

use warpfold_core::join::{Pairing, RowMarks};
use warpfold_core::{Buffer, Column, DType, Result, Validity};

use crate::abi;
use crate::compiler::Fixed;
use crate::copy::{mask_bytes, sizes_to_starts, validity};
use crate::driver::Grid;
use crate::gpu::Gpu;

fn view(Pairing { found, lists, places, keeps_unmatched }: &Pairing) -> abi::Pairing<'_> {
    abi::Pairing {
        found,
        probing_rows: found.rows(),
        offsets: &lists.offsets,
        rows: &lists.rows,
        first_place: places.start,
        end_place: places.end,
        keeps_unmatched: *keeps_unmatched,
    }
}

pub(crate) fn count_pairs(gpu: &Gpu, pairing: &Pairing) -> Result<Buffer> {
    let (count, pairing) = (pairing.found.rows() + 1, view(pairing));
    let (module, grid) = (gpu.module(Fixed::JoinPairs)?, Grid::over(count));
    let block_starts = &gpu.pool.allocate(8 * (grid.blocks + 1))?;
    let starts = gpu.pool.allocate(8 * count)?;
    // SAFETY: each valid row has found a list, and there is a word for each block and each start.
    unsafe {
        module.launch(grid, abi::measure_pairs { pairing, block_totals: block_starts })?;
        sizes_to_starts(gpu, block_starts)?;
        module.launch(grid, abi::start_pairs { pairing, block_starts, starts: &starts })?;
    }
    Ok(starts)
}

pub(crate) fn list_pairs(
    gpu: &Gpu,
    pairing: &Pairing,
    starts: &Buffer,
    pairs: Range<u64>,
) -> Result<[Column; 2]> {
    let (first, count) = (pairs.start, (pairs.end - pairs.start) as usize);
    let (probing, listed) = (&gpu.pool.allocate(4 * count)?, &gpu.pool.allocate(4 * count)?);
    let mask = &gpu.pool.allocate(if pairing.keeps_unmatched { mask_bytes(count) } else { 0 })?;
    let (module, pairing) = (gpu.module(Fixed::JoinPairs)?, view(pairing));
    let list = abi::list_pairs { pairing, starts, first, count, probing, listed, mask };
    // SAFETY: the pairs are among those that `starts` counts, and each output is absent or has a
    // place for each.
    unsafe { module.launch(Grid::over(count), list)? };
    let column = |rows: &Buffer, mask| Column::fixed(DType::INT32, rows.clone(), mask);
    Ok([column(probing, None), column(listed, validity(mask.clone()))])
}

struct Marks {
    gpu: Gpu,
    bits: Buffer,
}

pub(crate) fn row_marks(gpu: &Gpu, rows: usize) -> Result<Box<dyn RowMarks>> {
    Ok(Box::new(Marks { gpu: gpu.clone(), bits: gpu.pool.zeroed(mask_bytes(rows))? }))
}

impl RowMarks for Marks {
    fn mark(&self, rows: &Column) -> Result<()> {
        self.gpu.device.bind()?;
        let (module, count) = (self.gpu.module(Fixed::JoinPairs)?, rows.rows());
        let mark = abi::mark_matched { rows, count, marks: &self.bits };
        // SAFETY: each valid row has a bit.
        unsafe { module.launch(Grid::over(count), mark) }
    }

    fn bits(&self) -> Result<Validity> {
        Ok(Validity::new(self.bits.clone()))
    }
}
