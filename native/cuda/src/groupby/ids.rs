//! The general path: numbers the groups, for keys of any kind, and folds by number.

use warpfold_core::{Buffer, Column, Result};

use super::passes::{PassShape, StateLayout};
use super::selection::Selection;
use super::totals::Totals;
use crate::abi::{self, KeyColumn, KeyTable, Numbering};
use crate::compiler::{Fixed, Program};
use crate::driver::Grid;
use crate::gpu::Gpu;
use crate::keys::GroupingKeys;

/// The scratch that [`find_groups`] takes for each row.
pub(super) const BYTES_PER_ROW: usize = 16;

pub(super) struct Groups {
    /// A row of each group.
    pub representatives: Buffer,
    /// The group of each position, or -1 if its row is dropped.
    pub ids: Buffer,
}

impl Groups {
    pub fn count(&self) -> usize {
        self.representatives.len() / 4
    }
}

pub(super) fn find_groups(gpu: &Gpu, keys: &GroupingKeys, selection: &Selection) -> Result<Groups> {
    let count = selection.count();
    let (module, grid) = (gpu.module(Fixed::GroupIds)?, Grid::over(count));
    // Half full at most, so probing always ends, and soon.
    let size = 2 * count;
    let [groups, slots] = gpu.zeroed_together([4, size * 4])?;
    let (representatives, ids) = (gpu.pool.allocate(count * 4)?, gpu.pool.allocate(count * 4)?);
    // SAFETY: the selection is within the keys, the count and the table start out zeroed, and each
    // output has a word for every position.
    unsafe {
        module.launch(
            grid,
            abi::find_groups {
                keys: keys.view(),
                selection: selection.view(),
                table: abi::RowTable { slots: &slots, size },
                groups: &groups,
                representatives: &representatives,
                ids: &ids,
            },
        )?;
        module.launch(grid, abi::resolve_ids { ids: &ids, count })?;
    }
    Ok(Groups {
        representatives: representatives.slice(0, gpu.read::<u32>(&groups)? as usize * 4),
        ids,
    })
}

/// The consecutive positions that a thread merges by itself. Runs of 100 narrow rows fold in 0.29 ms
/// with 8, and in 0.34 with 4.
fn span(pass: &PassShape) -> usize {
    if pass.rows_per_thread(1) > 4 { 8 } else { 4 }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct FoldById(pub PassShape);

impl Program for FoldById {
    fn file(&self) -> &'static str {
        "groupby/fold_by_id.cu"
    }

    fn definitions(&self) -> String {
        self.0.definitions() + &format!("constexpr u32 SPAN = {};\n", span(&self.0))
    }
}

pub(super) fn fold_by_id<'a>(
    gpu: &Gpu,
    states: &'a StateLayout<'a>,
    selection: &Selection,
    numbering: Numbering,
    groups: usize,
) -> Result<Totals<'a>> {
    let totals = Totals::zeroed(gpu, states, groups)?;
    if groups == 0 || states.states.is_empty() {
        return Ok(totals);
    }

    totals.each_pass(gpu, usize::MAX, |pass, states| {
        let grid = Grid::over(selection.count().div_ceil(span(&pass.shape)));
        let (inputs, selection) = (abi::Inputs { columns: &pass.inputs(gpu)? }, selection.view());
        let module = gpu.module(FoldById(pass.shape))?;
        // SAFETY: the shape was made from these columns, the selection is within them, and the
        // totals have room for every id.
        unsafe { module.launch(grid, abi::fold_by_id { inputs, selection, numbering, states }) }
    })?;
    Ok(totals)
}

pub(crate) fn hash_keys(gpu: &Gpu, keys: &[Column], seed: u64, bits: u32) -> Result<Buffer> {
    let (rows, bits) = (keys[0].rows(), bits as usize);
    let columns = &gpu.write_structs(keys.iter().map(KeyColumn::ascending))?;
    let (keys, buckets) = (KeyTable { columns, count: keys.len() }, gpu.pool.allocate(rows)?);
    let (module, grid) = (gpu.module(Fixed::GroupIds)?, Grid::over(rows));
    // SAFETY: the keys have `rows` rows, and the output a byte for each.
    unsafe { module.launch(grid, abi::hash_keys { keys, rows, seed, bits, buckets: &buckets })? };
    Ok(buckets)
}
