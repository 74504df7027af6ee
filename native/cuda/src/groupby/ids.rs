//! Finding the groups of a selection of rows, for keys of any kind.

use bytemuck::{Pod, Zeroable};
use warpfold_core::fold::Keys;
use warpfold_core::{Buffer, Column, DType, Result};

use crate::compiler::Program;
use crate::driver::{Argument, Grid, fields};
use crate::gpu::Gpu;
use crate::keys::KeyTable;

/// `Selection` in `groupby/selection.cuh`. It is never empty.
#[derive(Clone, Debug)]
pub(super) enum Selection {
    All {
        rows: usize,
    },
    /// `count` rows spread over `rows`, which is no fewer.
    Sample {
        count: usize,
        rows: usize,
    },
    /// Row numbers as `u32`s.
    Listed(Buffer),
}

impl Selection {
    pub fn count(&self) -> usize {
        match self {
            Self::All { rows: count } | Self::Sample { count, .. } => *count,
            Self::Listed(rows) => rows.len() / 4,
        }
    }
}

impl Argument for Selection {
    fn append(&self, words: &mut Vec<u64>) {
        let (listed, sampled_from) = match self {
            Self::All { .. } => (0, 0),
            Self::Sample { rows, .. } => (0, *rows),
            Self::Listed(rows) => (rows.address(), 0),
        };
        fields![listed, self.count(), sampled_from].append(words);
    }
}

/// `Census` in `groupby/group_ids.cu`. All but `groups` are kept for samples only.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Census {
    pub groups: u32,
    pub repeated_groups: u32,
    /// Rows whose next row has the same key.
    pub equal_neighbours: u32,
    pub longest_string: u32,
}

pub(super) struct Groups {
    pub census: Census,
    /// INT32: a row of each group.
    pub representatives: Column,
    /// The group of each selected row, or -1 if it is dropped. Empty for a sample.
    pub ids: Buffer,
}

pub(super) fn find_groups(gpu: &Gpu, keys: Keys, selection: &Selection) -> Result<Groups> {
    let count = selection.count();
    let is_sample = matches!(selection, Selection::Sample { .. });
    let (module, grid) = (gpu.module(Program::GroupIds)?, Grid::over(count));
    let key_table = KeyTable::for_grouping(gpu, keys.columns)?;
    // Half full at most, so probing always ends, and soon.
    let slot_count = 2 * count;
    let cleared = gpu.pool.zeroed(size_of::<Census>() + slot_count * 4)?;
    let slots = cleared.slice(size_of::<Census>(), slot_count * 4);
    let representatives = gpu.pool.allocate(count * 4)?;
    let ids = gpu.pool.allocate(if is_sample { 0 } else { count * 4 })?;
    // SAFETY: the selection is within the keys, the census and the table start out zeroed, and
    // each output is absent or has a word for every selected row.
    unsafe {
        let table = fields![slots, slot_count];
        module.launch(
            c"find_groups",
            grid,
            &[&key_table, &keys.drop_nulls, selection, &table, &cleared, &representatives, &ids],
        )?;
        if !is_sample {
            module.launch(c"resolve_ids", grid, &[&ids, &count])?;
        }
    }
    let census: Census = gpu.read(&cleared)?;
    let representatives =
        Column::fixed(DType::INT32, representatives.slice(0, census.groups as usize * 4), None);
    Ok(Groups { census, representatives, ids })
}
