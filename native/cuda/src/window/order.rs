//! Checking that an order column is sorted within its groups.

use warpfold_core::rows::SortKey;
use warpfold_core::{Column, Result, Segments};

use crate::abi::{self, FirstRow, KeyColumn, Offsets};
use crate::compiler::Fixed;
use crate::driver::Grid;
use crate::gpu::Gpu;
use crate::overflow::first_row;

pub(crate) fn first_out_of_order(
    gpu: &Gpu,
    column: &Column,
    groups: &Segments,
    descending: bool,
) -> Result<Option<usize>> {
    let module = gpu.module(Fixed::Order)?;
    let (rows, found) = (column.rows(), gpu.pool.zeroed(size_of::<u32>())?);
    let order = SortKey { column: column.clone(), descending, nulls_first: false };
    // SAFETY: the column has `rows` rows, which the groups' offsets cover.
    unsafe {
        module.launch(
            Grid::over(rows),
            abi::check_order {
                order: KeyColumn::of(&order),
                groups: Offsets::of(groups),
                rows,
                out_of_order: FirstRow { complement: &found },
            },
        )?
    };
    first_row(gpu, &found)
}
