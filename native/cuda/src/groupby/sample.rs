//! Sampling the keys, and what a sample says about the rows.

use std::cell::Cell;
use std::hash::{BuildHasher, RandomState};

use warpfold_core::{Buffer, Column, Element, Result};

use super::selection::Selection;
use super::thresholds::SAMPLE_ROWS;
use crate::abi::{self, CLASSES, Census, MissTally};
use crate::compiler::Fixed;
use crate::driver::Grid;
use crate::gpu::Gpu;
use crate::keys::GroupingKeys;

/// Differs from call to call, so that no input is always sampled, or hashed, badly.
pub(super) fn fresh_seed() -> u64 {
    RandomState::new().hash_one(0)
}

/// Whether a sample of each column, of INT64s or INT128s, fits half of its width.
pub(super) fn seem_narrow(gpu: &Gpu, columns: &[&Column], selection: &Selection) -> Result<bool> {
    let (module, wide) = (gpu.module(Fixed::Sample)?, &gpu.pool.zeroed(size_of::<u32>())?);
    for &values in columns {
        let (width, seed) = (values.dtype().element().map_or(0, Element::width), fresh_seed());
        let sample = abi::sample_widths { values, width, selection: selection.view(), seed, wide };
        // SAFETY: the selection has rows, all within the column, whose values have this width.
        unsafe { module.launch(Grid::over(SAMPLE_ROWS), sample)? };
    }
    Ok(gpu.read::<u32>(wide)? == 0)
}

/// The groups of a sample, on the device.
pub(super) struct Sample {
    count: usize,
    rows: usize,
    pub census: Buffer,
    /// A row of each group, then zeros up to the size of the sample.
    pub representatives: Buffer,
    counts: Buffer,
    slots: Buffer,
    /// Zeros for the caller, which cost no launch of their own.
    pub spare: Buffer,
    estimate: Cell<Option<Estimate>>,
}

impl Sample {
    /// Queues the work, and does not wait for it.
    pub fn take(
        gpu: &Gpu,
        keys: &GroupingKeys,
        selection: &Selection,
        wanted: usize,
        spare_bytes: usize,
    ) -> Result<Self> {
        let count = wanted.min(selection.count());
        let size = 2 * count;
        let sizes = [size_of::<Census>(), size * 4, size * 4, count * 4, count * 4, spare_bytes];
        let [census, table, counts, representatives, slots, spare] = gpu.zeroed_together(sizes)?;
        let module = gpu.module(Fixed::Sample)?;
        // SAFETY: the selection is within the keys, the table is at most half full, and each list
        // has a word for every sampled row.
        unsafe {
            module.launch(
                Grid::over(count),
                abi::sample_groups {
                    keys: keys.view(),
                    selection: selection.view(),
                    count,
                    seed: fresh_seed(),
                    table: abi::RowTable { slots: &table, size },
                    counts: &counts,
                    census: &census,
                    representatives: &representatives,
                    slots: &slots,
                },
            )?;
        }
        Ok(Self {
            count,
            rows: selection.count(),
            census,
            representatives,
            counts,
            slots,
            spare,
            estimate: Cell::default(),
        })
    }

    /// Where a fold that is queued before the census is read keeps its tally of misses.
    pub fn miss_tally(&self) -> Buffer {
        self.census.slice(std::mem::offset_of!(Census, misses), size_of::<MissTally>())
    }

    /// The word for the alarm of such a fold.
    pub fn alarm(&self) -> Buffer {
        self.census.slice(std::mem::offset_of!(Census, alarm), size_of::<u32>())
    }

    /// Completes the census, and waits for it.
    pub fn estimate(&self, gpu: &Gpu, keys: &GroupingKeys) -> Result<Estimate> {
        let Self { count, rows, census, representatives, counts, slots, estimate, .. } = self;
        if let Some(known) = estimate.get() {
            return Ok(known);
        }
        let module = gpu.module(Fixed::Sample)?;
        // SAFETY: these are the buffers that `take` filled, with the same keys.
        unsafe {
            module.launch(
                Grid::over(*count),
                abi::take_census { keys: keys.view(), counts, representatives, slots, census },
            )?
        };
        let found = Estimate { census: gpu.read(census)?, sampled: *count, rows: *rows };
        estimate.set(Some(found));
        Ok(found)
    }

    /// The representatives, commonest first. Call this once, after [`Self::estimate`].
    pub fn ranked(&self, gpu: &Gpu, groups: usize) -> Result<Buffer> {
        let Self { census, representatives, counts, slots, .. } = self;
        let (module, ranked) = (gpu.module(Fixed::Sample)?, gpu.pool.allocate(groups * 4)?);
        // SAFETY: the census is complete, and has this many groups.
        unsafe {
            module.launch(
                Grid::over(groups),
                abi::rank_groups { counts, representatives, slots, census, ranked: &ranked },
            )?
        };
        Ok(ranked)
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Estimate {
    pub census: Census,
    pub sampled: usize,
    pub rows: usize,
}

impl Estimate {
    pub fn seen(&self) -> usize {
        self.census.groups as usize
    }

    fn share(&self, sampled_rows: u32) -> f64 {
        f64::from(sampled_rows) / self.sampled as f64
    }

    /// The share of rows whose group was not seen. By Good and Turing, about that of the groups
    /// seen just once.
    pub fn unseen(&self) -> f64 {
        self.share(self.census.groups_in_class[0]) * (1.0 - self.sampled as f64 / self.rows as f64)
    }

    /// Chao's estimate, carried on to all the rows. It is low for long-tailed keys.
    pub fn groups(&self) -> usize {
        let [once, twice] = [0, 1].map(|class| f64::from(self.census.groups_in_class[class]));
        let hidden = (once * once / (2.0 * twice + 1.0)).max(1.0);
        let found = hidden * -(-self.unseen() * self.rows as f64 / hidden).exp_m1();
        let runs =
            self.rows as f64 * (1.0 - self.share(self.census.equal_neighbours.saturating_sub(4)));
        ((self.seen() as f64 + found).min(runs) as usize).max(self.seen())
    }

    /// The share of rows in the commonest group.
    pub fn top_share(&self) -> f64 {
        self.share(self.census.top_count)
    }

    /// The chance that two rows picked at random have the same key.
    pub fn collision(&self) -> f64 {
        self.collision_below(CLASSES)
    }

    /// The part of that chance which is due to the classes below this one.
    pub fn collision_below(&self, class: usize) -> f64 {
        let pairs = self
            .classes()
            .take(class)
            .map(|(groups, rows)| rows as f64 * (rows as f64 / groups.max(1) as f64 - 1.0));
        pairs.sum::<f64>() / (self.sampled as f64).powi(2)
    }

    /// How much likelier than that it is for neighbouring rows.
    pub fn clustering(&self) -> f64 {
        (self.share(self.census.equal_neighbours) - self.collision()).max(0.0)
    }

    /// The groups and sampled rows of each class, from the rarest.
    pub fn classes(&self) -> impl DoubleEndedIterator<Item = (usize, usize)> + ExactSizeIterator {
        let Census { groups_in_class, rows_in_class, .. } = self.census;
        (0..CLASSES)
            .map(move |class| (groups_in_class[class] as usize, rows_in_class[class] as usize))
    }
}
