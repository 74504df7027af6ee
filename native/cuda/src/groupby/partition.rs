//! Group-by for many groups: partitions the rows by hash, once or twice, and folds each partition
//! in shared memory.
//!
//! Every size is a guess that the kernels check. A partition with too little room has its level
//! redone with exact sizes, a table that fills up folds its partition in parts, and a result with
//! too little room is written again.

use std::sync::Arc;

use warpfold_core::fold::Keys;
use warpfold_core::{Buffer, Result};

use super::passes::FoldPass;
use super::sample::fresh_seed;
use super::selection::{Marks, Misses, Selection};
use super::sizing::{GroupCount, Sizing};
use super::totals::Totals;
use crate::abi::{
    self, Fan, GlobalStates, Inputs, KeyReader, Plane, Progress, SCATTER_THREADS, WATCH_BITS,
};
use crate::driver::{Grid, Module};
use crate::gpu::Gpu;

/// A bit for each value of the hash bits that are left after the watched ones.
const SKETCH_BITS: usize = 1 << (32 - WATCH_BITS);

struct Partitions {
    records: Buffer,
    sizes: Buffer,
    /// Empty when each has `room`.
    starts: Buffer,
    /// The most records in any.
    room: usize,
}

impl Partitions {
    fn count(&self) -> usize {
        self.sizes.len() / 4
    }

    fn view(&self) -> abi::Partitions<'_> {
        let Self { records, sizes, starts, room } = self;
        abi::Partitions { records, sizes, starts, room: *room }
    }
}

/// The keys to skim. The default is none.
#[derive(Default)]
pub(super) struct Heavy<'a> {
    /// A row of each.
    pub representatives: Buffer,
    /// [`Totals::planes_of`] their zeroed totals.
    pub planes: Vec<Plane<'a>>,
}

/// The records of one pass, partitioned finely enough to fold.
pub(super) struct Partitioned<'a> {
    scatter: Scatter<'a>,
    partitions: Partitions,
    pub groups: GroupCount,
}

struct Scatter<'a> {
    gpu: &'a Gpu,
    module: Arc<Module>,
    sizing: &'a Sizing<'a>,
    seed: u64,
}

impl<'a> Partitioned<'a> {
    /// Rows with a string too long for the packing go to `misses`, and those of the `heavy` keys
    /// to their totals. `None` if a value does not fit its halved place.
    pub fn new(
        gpu: &'a Gpu,
        sizing: &'a Sizing<'a>,
        keys: Keys,
        pass: &FoldPass,
        selection: &Selection,
        (misses, heavy): (&Misses, &Heavy),
    ) -> Result<Option<Self>> {
        let module = gpu.module(sizing.shape.clone())?;
        let scatter = Scatter { gpu, module, sizing, seed: fresh_seed() };
        let (module, seed, tile) = (&scatter.module, scatter.seed, sizing.shape.tile());

        let (parents, mut misses) = (sizing.first_level(), misses.clone());
        let (representatives, mut planes) = (&heavy.representatives, heavy.planes.clone());
        planes.resize(pass.indices.len().max(1), Plane::NONE);
        let (inputs, mut is_repeat) = (Inputs { columns: &pass.inputs(gpu)? }, false);
        let (mut partitions, progress) = scatter.level(parents, |target, progress| {
            let (grid, fan) = (
                scatter.grid(selection.count().div_ceil(tile), parents),
                Fan { seed, partitions: parents, children: parents },
            );
            let sketch = Marks::new(gpu, SKETCH_BITS)?;
            let heavy = abi::Heavy {
                representatives,
                count: representatives.len() / 4,
                folded: std::mem::replace(&mut is_repeat, true),
                totals: GlobalStates { planes: &planes },
            };
            // SAFETY: the shape was made from these columns and the selection is within them. The
            // kernel writes no record past a partition's room, and each heavy key has its totals.
            unsafe {
                module.launch(
                    grid,
                    abi::scatter_rows {
                        reader: KeyReader::of(keys),
                        inputs,
                        selection: selection.view(),
                        fan,
                        target,
                        sketch: &sketch.bits,
                        progress,
                        misses: misses.view(),
                        heavy,
                    },
                )?
            };
            misses = misses.unlisted();
            let watched_groups = progress.slice(std::mem::offset_of!(Progress, watched_groups), 4);
            sketch.count_into(gpu, &watched_groups).map(drop)
        })?;
        if progress.too_wide != 0 {
            return Ok(None);
        }
        let groups = sketched_groups(progress.watched_groups, selection.count());

        if let Some(children) = sizing.second_level(groups.likeliest, parents) {
            let (source, tiles) = (partitions.view(), partitions.room.div_ceil(tile).max(1));
            let (grid, fan) = (
                scatter.grid(parents * tiles, children),
                Fan { seed, partitions: parents * children, children },
            );
            partitions = scatter
                .level(parents * children, |target, progress| {
                    // SAFETY: the source is complete, and the kernel keeps to each partition's room.
                    unsafe {
                        module.launch(
                            grid,
                            abi::scatter_records { source, tiles, fan, target, progress },
                        )
                    }
                })?
                .0;
        }
        Ok(Some(Self { scatter, partitions, groups }))
    }

    /// Writes up to `capacity` groups to `totals` and `keys`, and returns how many there are.
    /// `None` if some keys could not be told apart by their hashes.
    pub fn fold(
        &self,
        pass: &FoldPass,
        totals: &Totals,
        keys: &Buffer,
        capacity: usize,
    ) -> Result<Option<usize>> {
        let Self { scatter: Scatter { gpu, module, sizing, seed }, partitions, groups } = self;
        let (layout, threads) = sizing.table(*groups, partitions.count());
        let grid = Grid { blocks: partitions.count(), threads, shared_bytes: layout.bytes };
        let (planes, progress) = (totals.planes_of(pass), gpu.pool.zeroed(size_of::<Progress>())?);
        let records = partitions.records.len() / (4 * sizing.shape.words());
        let entries = &gpu.pool.allocate(records * sizing.shape.noted_bytes())?;
        // SAFETY: the partitions are complete, the table has more slots than entries, the totals and
        // the keys have room for `capacity` groups, and each record can note its entry if it must.
        unsafe {
            module.launch(
                grid,
                abi::fold_partitions {
                    inputs: Inputs { columns: &pass.inputs(gpu)? },
                    source: partitions.view(),
                    seed: *seed,
                    layout,
                    entries,
                    totals: GlobalStates { planes: &planes },
                    keys,
                    capacity,
                    progress: &progress,
                },
            )?
        };
        let Progress { groups, failed, .. } = gpu.read(&progress)?;
        Ok((failed == 0).then_some(groups as usize))
    }
}

impl Scatter<'_> {
    fn grid(&self, blocks: usize, children: usize) -> Grid {
        Grid {
            blocks,
            threads: SCATTER_THREADS,
            shared_bytes: self.sizing.shape.scatter_bytes(children),
        }
    }

    /// Has `launch` fill this many partitions; twice, if they turn out uneven.
    fn level(
        &self,
        count: usize,
        mut launch: impl FnMut(abi::Partitions, &Buffer) -> Result<()>,
    ) -> Result<(Partitions, Progress)> {
        let (gpu, length) = (self.gpu, self.sizing.length(count));
        let mut attempt = |records: Buffer, starts: Buffer, room: usize| -> Result<_> {
            let [progress, sizes] = gpu.zeroed_together([size_of::<Progress>(), count * 4])?;
            let partitions = Partitions { records, sizes, starts, room };
            launch(partitions.view(), &progress)?;
            Ok((partitions, gpu.read::<Progress>(&progress)?))
        };

        let records = gpu.pool.allocate(length * 4 * self.sizing.shape.words())?;
        let (partitions, progress) = attempt(records, Buffer::default(), length / count)?;
        if progress.overflowed == 0 || progress.too_wide != 0 {
            return Ok((partitions, progress));
        }
        log::debug!("a partition of {count} overflowed; scattering again with exact sizes");
        let sizes: Vec<u32> = gpu.read_all(&partitions.sizes)?;
        let ends = sizes.iter().scan(0, |end, size| {
            *end += size;
            Some(*end)
        });
        let starts = gpu.write_all(&[0].into_iter().chain(ends).collect::<Vec<u32>>())?;
        attempt(partitions.records, starts, sizes.into_iter().max().unwrap_or(0) as usize)
    }
}

fn sketched_groups(bits_set: u32, rows: usize) -> GroupCount {
    let bits = SKETCH_BITS as f64;
    let watched = -bits * (-f64::from(bits_set) / bits).ln_1p();
    let scaled = |watched: f64| ((watched * f64::from(1 << WATCH_BITS)) as usize).min(rows);
    GroupCount { likeliest: scaled(watched), most: scaled(watched + 4.0 * watched.sqrt() + 8.0) }
}
