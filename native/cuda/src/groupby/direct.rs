//! The fused fold for one integer key in a small range.

use warpfold_core::fold::Keys;
use warpfold_core::{Buffer, Column, Element, Result};

use super::passes::{PassShape, StateLayout};
use super::selection::{Marks, Misses, Selection};
use super::shared::{THREADS, tile_definitions};
use super::totals::Totals;
use crate::abi::{self, Mask};
use crate::compiler::{Fixed, Program};
use crate::copy::{mask_bytes, validity};
use crate::driver::Grid;
use crate::gpu::Gpu;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct DirectShape {
    pub key_width: usize,
    pub mask: Mask,
    pub in_shared: bool,
    pub pass: PassShape,
}

impl DirectShape {
    fn rows_per_thread(&self) -> usize {
        self.pass.rows_per_thread(self.key_width.div_ceil(4) + usize::from(self.mask.is_nullable()))
    }
}

impl Program for DirectShape {
    fn file(&self) -> &'static str {
        "groupby/fold_direct.cu"
    }

    fn definitions(&self) -> String {
        let Self { key_width, mask, in_shared, pass } = self;
        let bits = 8 * key_width;
        tile_definitions(pass, self.rows_per_thread(), false)
            + &format!(
                "using KeyInput = Values<u{bits}, Mask::{mask:?}, false>;\nconstexpr bool IN_SHARED = {in_shared};\n"
            )
    }
}

/// A key's index is its distance from `first_key`. The index `range` stands for the null key.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct DirectPlan {
    pub first_key: u64,
    pub range: usize,
    /// Otherwise the states are updated in global memory.
    pub in_shared: bool,
    pub miss_capacity: usize,
}

impl DirectPlan {
    fn cells(&self) -> usize {
        (self.range + 1).next_multiple_of(4)
    }

    /// A bitmap of the indices seen, then the states.
    pub fn shared_bytes(&self, state_bytes: usize) -> usize {
        self.cells().div_ceil(128) * 16
            + if self.in_shared { self.cells() * state_bytes } else { 0 }
    }

    /// Returns the totals by index, and the indices that were seen.
    pub fn fold<'a>(
        &self,
        gpu: &Gpu,
        keys: Keys,
        states: &'a StateLayout<'a>,
        misses: &Misses,
    ) -> Result<(Totals<'a>, Buffer)> {
        let (key, rows, in_shared) = (&keys.columns[0], keys.rows(), self.in_shared);
        let (totals, seen) =
            (Totals::zeroed(gpu, states, self.range + 1)?, Marks::new(gpu, self.range + 1)?);
        let states_at = self.shared_bytes(0);
        let room = if in_shared {
            (gpu.device.shared_bytes - states_at) / self.cells()
        } else {
            usize::MAX
        };
        let mut misses = misses.clone();
        totals.each_pass(gpu, room, |pass, states| {
            let columns = &pass.inputs(gpu)?;
            let shared_bytes = self.shared_bytes(pass.shape.shared_bytes());
            let layout = abi::DirectLayout {
                first_key: self.first_key,
                range: self.range,
                drop_nulls: keys.dropping > 0,
                cells: self.cells(),
                states_at,
                bytes: shared_bytes,
            };
            let shape = DirectShape {
                key_width: width(key),
                mask: Mask::of(key),
                in_shared,
                pass: pass.shape,
            };
            let blocks =
                rows.div_ceil(THREADS * shape.rows_per_thread()).min(gpu.device.multiprocessors);
            let (module, grid) =
                (gpu.module(shape)?, Grid { blocks, threads: THREADS, shared_bytes });
            // SAFETY: the shape was made from these columns, which all have `rows` rows. The layout,
            // the totals and the marks have room for every index.
            unsafe {
                module.launch(
                    grid,
                    abi::fold_direct {
                        key,
                        inputs: abi::Inputs { columns },
                        rows,
                        layout,
                        totals: states,
                        seen: &seen.bits,
                        misses: misses.view(),
                    },
                )?
            };
            misses = misses.unlisted();
            Ok(())
        })?;
        Ok((totals, seen.count(gpu)?.list(gpu, &Selection::All(self.range + 1), false)?.0))
    }

    /// The keys that these indices stand for.
    pub fn keys(&self, gpu: &Gpu, key: &Column, indices: &Buffer) -> Result<Column> {
        let (rows, width) = (indices.len() / 4, width(key));
        let values = gpu.pool.allocate(rows * width)?;
        let mask = gpu.pool.allocate(key.validity().map_or(0, |_| mask_bytes(rows)))?;
        if rows > 0 {
            let module = gpu.module(Fixed::Finish)?;
            // SAFETY: the values, and the mask if there is one, have room for every index.
            unsafe {
                module.launch(
                    Grid::over(rows),
                    abi::keys_of_indices {
                        indices,
                        rows,
                        first_key: self.first_key,
                        null_index: self.range,
                        width,
                        keys: &values,
                        mask: &mask,
                    },
                )?;
            }
        }
        Ok(Column::fixed(key.dtype(), values, validity(mask)))
    }
}

fn width(key: &Column) -> usize {
    key.dtype().element().map_or(0, Element::width)
}
