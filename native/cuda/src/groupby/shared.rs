//! Launching the fused fold in shared memory.

use warpfold_core::fold::Keys;
use warpfold_core::{Buffer, Column, Result};

use super::finish::Totals;
use super::packing::Packing;
use super::passes::PassShape;
use super::planner::SharedPass;
use crate::compiler::Program;
use crate::driver::{Argument, Grid, fields};
use crate::gpu::Gpu;

/// One such block on each multiprocessor, so that there are as few tables as can be.
const THREADS: usize = 1024;

/// What the kernel is compiled for. The number of groups is an argument.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct SharedShape {
    pub packing: Packing,
    pub pass: PassShape,
    /// Whether lanes with the same group merge before they touch its states.
    pub combine: bool,
    pub rows_per_thread: usize,
}

impl SharedShape {
    pub fn definitions(&self) -> String {
        format!(
            "{}{}constexpr u32 THREADS = {THREADS}, ROWS_PER_THREAD = {};\nconstexpr bool COMBINE = {};\n",
            self.packing.definitions(),
            self.pass.definitions(),
            self.rows_per_thread,
            self.combine,
        )
    }
}

/// `Layout` in `groupby/fold_shared.cu`.
#[derive(Clone, Copy, Debug)]
pub(super) struct SharedLayout {
    groups: usize,
    slots: usize,
    copies: usize,
    pub cells: usize,
    keys_at: usize,
    states_at: usize,
    pub bytes: usize,
}

impl SharedLayout {
    /// `slots` is a power of two, at least 8 and above `groups`.
    pub fn new(
        groups: usize,
        slots: usize,
        copies: usize,
        key_bytes: usize,
        state_bytes: usize,
    ) -> Self {
        let cells = (groups * copies).next_multiple_of(4);
        let keys_at = slots * size_of::<u16>();
        let states_at = keys_at + ((groups + 1) * key_bytes).next_multiple_of(16);
        Self {
            groups,
            slots,
            copies,
            cells,
            keys_at,
            states_at,
            bytes: states_at + cells * state_bytes,
        }
    }
}

impl Argument for SharedLayout {
    fn append(&self, words: &mut Vec<u64>) {
        let Self { groups, slots, copies, cells, keys_at, states_at, bytes } = *self;
        fields![groups, slots.ilog2() as usize, copies, cells, keys_at, states_at, bytes]
            .append(words);
    }
}

/// Where the kernel lists the rows of unknown groups. The default lists none.
#[derive(Default)]
pub(super) struct Misses {
    count: Buffer,
    rows: Buffer,
}

impl Misses {
    pub fn with_capacity(gpu: &Gpu, capacity: usize) -> Result<Self> {
        let count = gpu.pool.zeroed(if capacity > 0 { size_of::<u32>() } else { 0 })?;
        Ok(Self { count, rows: gpu.pool.allocate(capacity * 4)? })
    }

    /// The rows listed, or `None` if there were too many and the fold was abandoned.
    pub fn read(&self, gpu: &Gpu) -> Result<Option<Buffer>> {
        let count = if self.count.is_empty() { 0 } else { gpu.read::<u32>(&self.count)? as usize };
        Ok((count * 4 <= self.rows.len()).then(|| self.rows.slice(0, count * 4)))
    }
}

impl Argument for Misses {
    fn append(&self, words: &mut Vec<u64>) {
        fields![self.count, self.rows, self.rows.len() / 4].append(words);
    }
}

/// Adds to `totals` the rows whose key is that of one of the `representatives`. The passes were
/// planned for these keys and that many groups.
pub(super) fn fold_shared(
    gpu: &Gpu,
    keys: Keys,
    representatives: &Column,
    passes: Vec<SharedPass>,
    totals: &Totals,
    misses: &Misses,
) -> Result<()> {
    let rows = keys.rows();
    let key_columns: Vec<_> = keys.columns.iter().collect();
    for (index, SharedPass { pass, shape, layout }) in passes.into_iter().enumerate() {
        let blocks = rows.div_ceil(THREADS * shape.rows_per_thread).min(gpu.device.multiprocessors);
        let grid = Grid { blocks, threads: THREADS, shared_bytes: layout.bytes };
        let module = gpu.module(Program::FoldShared(shape))?;
        let misses = if index == 0 { misses } else { &Misses::default() };
        let (keys, totals) =
            (fields![key_columns, keys.drop_nulls], totals.starting_at(pass.first_word));
        // SAFETY: the shape was made from these columns, which all have `rows` rows. The layout and
        // the totals have room for each representative's group.
        unsafe {
            module.launch(
                c"fold_shared",
                grid,
                &[
                    &keys,
                    &pass.columns,
                    &rows,
                    representatives.row_buffer(),
                    &layout,
                    &totals,
                    misses,
                ],
            )?;
        }
    }
    Ok(())
}
