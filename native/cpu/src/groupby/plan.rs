//! The choice of strategy, and its thresholds.
//!
//! Times are for an INT64 sum of 20 million rows on 16 cores of a Xeon with 2 MB of L2 each, from
//! `warpfold-bench sweep` and `--strategy`. A threshold with no time beside it is an estimate.

use warpfold_core::fold::{Explanation, KeyedFold};
use warpfold_core::{Column, Result};

use super::buffer::{BufferShape, Record};
use super::groups::{GroupByOperator, ROWS_A_GROUP};
use super::keys::KeyCoding;
use super::partition::Radix;
use super::sample::{Sample, sample};
use super::table::Window;
use crate::states::Accumulators;
use crate::{BATCH, CpuBackend};

/// Each thread indexes keys in a small range, and hashes any others.
const DIRECT: &str = "direct";
/// Each thread has a hash table that stays in cache.
const HASH: &str = "hash";
/// Rows are sorted into radix partitions, each of which has a table that stays in cache.
const PARTITIONED: &str = "partitioned";
/// A small table for each thread takes the keys that come first, as hot keys do. The other rows
/// are partitioned.
const HOT_KEYS: &str = "hot_keys";
/// A run of neighbouring rows with one key is looked up once, and folded in registers.
pub const RUNS: &str = "runs";
/// Tables or partitions over hashes that row comparison confirms, for keys of any size.
const GENERAL: &str = "general";

pub const STRATEGIES: &[&str] = &[DIRECT, HASH, PARTITIONED, HOT_KEYS, RUNS, GENERAL];

/// The most bytes of groups for which a thread's own table beats partitioning. At 40 bytes each,
/// 2^14, 2^15 and 2^16 groups take 12, 15 and 23 ms; partitioned, 2^17 to 2^19 take 23 to 25.
const FRONT_BYTES: usize = 3 << 20;
/// So few groups are never partitioned, which keeps scratch memory apart from the row count.
/// 10,000 take 8 ms hashed and 18 partitioned.
const FEW_GROUPS: usize = 8192;
/// What the tables of so few groups may take in all threads together. A request that needs more is
/// cut into passes, with at least this many bytes of states each; past that it gets fewer threads.
const FEW_GROUPS_BYTES: usize = 32 << 20;
const LEAST_PASS_BYTES: usize = 128;
/// The widest range of keys to index: 1 MB of ids. 10,000 keys take 5 ms indexed and 8 hashed.
const WINDOW_KEYS: u64 = 1 << 18;
/// The least mean length for which runs are combined, as the end of each is a mispredicted branch.
/// Runs of 100 take 6 ms combined and 13 hashed.
pub const RUN_ROWS: usize = 12;
/// The groups of a hot-key front. With nine rows in ten on one key of a million, it takes 15 ms,
/// a front of [`FRONT_BYTES`] 21, and partitioning alone 126, as one thread gets the hot key.
pub const HOT_GROUPS: usize = 4096;
/// The least share of the rows that a hot-key front must take. A row costs it about a sixth of
/// what partitioning does: 100 groups take 3.5 ms, and a million 24.
pub const HOT_SHARE: f64 = 0.2;
/// A front that takes less than this share of a batch is bypassed.
pub const USEFUL_SHARE: f64 = 0.125;
/// While bypassed, one batch in this many is examined for repeated keys.
pub const BYPASS_BATCHES: usize = 64;
/// The bytes of groups to aim for in a partition.
const PARTITION_BYTES: usize = 128 << 10;
const MOST_PARTITION_BITS: u32 = 10;
/// The least partitions for each thread, to even out their work.
const PARTITIONS_A_THREAD: usize = 8;
/// A block has this many rows for each partition, within the bounds that follow.
const SEGMENT_ROWS: usize = 64;
const BLOCK_ROWS: (usize, usize) = (1 << 15, 1 << 16);
/// A thread's buffer grows by this fraction of the most that it may expect.
const SLABS: usize = 8;
pub const MOST_SLICE_BITS: u32 = 6;
/// The fronts and the buffers may each take this much beyond their share of the input's size.
const SPARE_BYTES: usize = 16 << 20;

/// What a fold's sizes are measured against.
struct Sizes {
    rows: usize,
    threads: usize,
    /// A group's key, row, slots and states.
    group_bytes: usize,
    state_bytes: usize,
    record_bytes: usize,
    input_bytes: usize,
    free_bytes: usize,
}

pub struct Plan {
    strategy: &'static str,
    /// The strategy, or on the general path the one whose settings it has.
    flow: &'static str,
    is_forced: bool,
    pub sample: Sample,
    sizes: Sizes,
    pub window: Window,
}

impl Plan {
    pub fn coding<'a>(cpu: &CpuBackend, fold: &KeyedFold<'a>) -> KeyCoding<'a> {
        match fold.strategy {
            Some(GENERAL) => KeyCoding { keys: fold.keys, packing: None },
            _ => KeyCoding::new(cpu, fold.keys),
        }
    }

    pub fn new(operator: &GroupByOperator) -> Result<Self> {
        Ok(Self::from_sample(operator, sample(operator.memory(), &operator.coding)?))
    }

    pub fn from_sample(
        GroupByOperator { cpu, fold, coding, needs }: &GroupByOperator,
        sample: Sample,
    ) -> Self {
        let rows = fold.keys.rows();
        let state_bytes = Accumulators::new(&cpu.memory, fold.inputs, fold.states).bytes_a_group();
        let bytes = |column: &Column| column.row_buffer().len() + column.string_bytes();
        let sizes = Sizes {
            rows,
            threads: cpu.workers.threads_for(rows),
            group_bytes: 8 * coding.words() + 24 + state_bytes,
            state_bytes,
            record_bytes: Record::new(coding, needs).bytes,
            input_bytes: fold.keys.columns.iter().chain(fold.inputs).map(bytes).sum(),
            free_bytes: cpu.memory.free_bytes(),
        };
        let (window, is_packed) = (window(&sample), coding.packing.is_some());
        let forced = fold.strategy.filter(|_| is_packed);
        let flow = match forced {
            Some(DIRECT) if window.is_none() => HASH,
            Some(forced) => forced,
            None => choose(&sample, &sizes, window, is_packed),
        };
        let window = window.filter(|_| flow == DIRECT).unwrap_or_default();
        let strategy = if is_packed { flow } else { GENERAL };
        Self { strategy, flow, is_forced: forced.is_some(), sample, sizes, window }
    }

    /// For few groups, the bytes that each may take in all threads together.
    fn group_allowance(&self) -> Option<usize> {
        // Arrays grow by doubling.
        let groups = Some(self.sample.groups).filter(|&groups| groups <= FEW_GROUPS)?;
        Some(FEW_GROUPS_BYTES / (2 * groups + 2))
    }

    /// The bytes of a group's states in each pass, if the request is too wide for one.
    pub fn room_of_a_pass(&self) -> Option<usize> {
        let Sizes { threads, group_bytes, state_bytes, .. } = self.sizes;
        let room = (self.group_allowance()? / threads).saturating_sub(group_bytes - state_bytes);
        Some(room.max(LEAST_PASS_BYTES)).filter(|&room| room < state_bytes)
    }

    pub fn threads(&self) -> usize {
        let Sizes { threads, group_bytes, .. } = self.sizes;
        self.group_allowance().map_or(threads, |bytes| (bytes / group_bytes).clamp(1, threads))
    }

    /// The least mean length for which a batch's runs are combined, if any are.
    pub fn run_rows(&self) -> Option<usize> {
        (self.flow == RUNS).then_some(if self.is_forced { 1 } else { RUN_ROWS / 2 })
    }

    /// The groups that a front may hold at first, and the most that it may grow to when keys
    /// turn out to repeat.
    pub fn front_groups(&self) -> (usize, usize) {
        let Sizes { rows, threads, group_bytes, input_bytes, free_bytes, .. } = self.sizes;
        // Arrays grow by doubling.
        let affordable = (input_bytes / 2 + SPARE_BYTES).min(free_bytes / 2) / 2;
        let cached = 2 * self.sizes.cached_groups();
        let runs = 2 * rows / threads / (self.sample.run_length as usize).max(1);
        let (first, most) = match self.flow {
            PARTITIONED if self.is_forced => (0, 0),
            PARTITIONED => (0, cached),
            HOT_KEYS => (HOT_GROUPS, cached),
            RUNS => (cached.max(runs), cached.max(runs)),
            _ => (cached, cached),
        };
        let most = most.min(affordable / threads / group_bytes);
        (first.min(most), most)
    }

    /// The bytes that the buffers of one slice may take, so that scratch memory stays within three
    /// times the input.
    pub fn buffer_allowance(&self) -> usize {
        self.sizes.input_bytes / 2 * 5 + SPARE_BYTES
    }

    /// The slices to start with, as a power of two.
    pub fn slice_bits(&self) -> u32 {
        let buffered_share = match self.flow {
            PARTITIONED => 1.0,
            HOT_KEYS => 1.0 - self.sample.hot_share,
            _ => return 0,
        };
        let Sizes { rows, record_bytes, group_bytes, free_bytes, .. } = self.sizes;
        let buffered = (buffered_share * (rows * record_bytes) as f64) as usize;
        let result_bytes = self.sample.groups * (group_bytes - 24);
        let room = free_bytes.saturating_sub(result_bytes).max(free_bytes / 8);
        let slices =
            (buffered + buffered / SLABS).div_ceil(room.min(self.buffer_allowance()).max(1));
        slices.next_power_of_two().ilog2().min(MOST_SLICE_BITS)
    }

    pub fn buffer_shape(&self, slice_bits: u32) -> BufferShape {
        let Sizes { rows, threads, group_bytes, .. } = self.sizes;
        // A sample cannot count the rare keys behind hot ones, nor those that it missed altogether.
        let groups = self.sample.groups.max(if self.flow == PARTITIONED { 0 } else { rows / 16 });
        let partitions = (groups >> slice_bits) * group_bytes / PARTITION_BYTES;
        let bits = partitions.max(PARTITIONS_A_THREAD * threads).next_power_of_two().ilog2();
        let radix = Radix { slice_bits, bits: bits.min(MOST_PARTITION_BITS) };
        let share = (rows / threads) >> slice_bits;
        let block_rows = (SEGMENT_ROWS << radix.bits).clamp(BLOCK_ROWS.0, BLOCK_ROWS.1);
        let block_rows = block_rows.min((share / SLABS + 1).next_multiple_of(BATCH));
        BufferShape { radix, block_rows, slab_blocks: (share / SLABS / block_rows).max(1) }
    }

    /// The name of what ran, given whether any row was partitioned.
    pub fn strategy(&self, buffered: bool) -> &'static str {
        match self.strategy {
            DIRECT | HASH if buffered => PARTITIONED,
            planned => planned,
        }
    }

    pub fn explain(&self) -> Explanation {
        let Sample { rows, distinct, groups, run_length, hot_share, .. } = self.sample;
        let finding = match self.flow {
            _ if self.is_forced => "a strategy was forced".into(),
            DIRECT => format!("they lie in a range of {} that is indexed", self.window.len),
            HASH => "each thread's table will stay in cache".into(),
            RUNS => format!("they come in runs of about {run_length:.0} rows"),
            HOT_KEYS => format!("a few of them hold {:.0}% of the rows", 100.0 * hot_share),
            _ => "that is too many for a table in each thread".into(),
        };
        let mut reason = format!("{rows} sampled rows hold {distinct} keys, and {finding}");
        if self.strategy == GENERAL {
            reason += "; the keys are not packed into words, so rows are compared";
        }
        if self.slice_bits() > 0 {
            reason += &format!("; memory calls for {} slices", 1 << self.slice_bits());
        }
        Explanation { strategy: self.strategy, estimated_groups: groups, reason }
    }
}

impl Sizes {
    /// The most groups for which a table in each thread is the faster way.
    fn cached_groups(&self) -> usize {
        // Merging every thread's groups should cost less than folding the rows.
        let merged = self.rows / self.threads / if self.threads > 1 { ROWS_A_GROUP } else { 1 };
        (FRONT_BYTES / self.group_bytes).min(merged).max(FEW_GROUPS)
    }
}

fn choose(sample: &Sample, sizes: &Sizes, window: Option<Window>, is_packed: bool) -> &'static str {
    // Clearing a window much longer than a thread's rows costs more than it saves.
    let is_narrow = |window: Window| window.len <= (sizes.rows / sizes.threads).max(BATCH);
    if is_packed && sample.run_length >= RUN_ROWS as f64 {
        RUNS
    } else if sample.groups <= sizes.cached_groups() {
        if window.is_some_and(is_narrow) { DIRECT } else { HASH }
    } else if sample.hot_share >= HOT_SHARE {
        HOT_KEYS
    } else {
        PARTITIONED
    }
}

/// The range of the sampled keys, with a margin, if it is small.
pub fn window(sample: &Sample) -> Option<Window> {
    let (least, most) = sample.range?;
    let span = Some(most.abs_diff(least)).filter(|&span| span < WINDOW_KEYS)?;
    let margin = span / 32 + 8;
    let first = least.cast_unsigned().wrapping_sub(margin);
    Some(Window { first, len: (span + 2 * margin + 1) as usize })
}

/// The partitions in which to merge this many groups of tables that buffered nothing.
pub fn merge_radix(groups: usize, slice_bits: u32) -> Radix {
    const GROUPS_A_PARTITION: usize = 4096;
    let bits = (groups / GROUPS_A_PARTITION).next_power_of_two().ilog2();
    Radix { slice_bits, bits: bits.min(MOST_PARTITION_BITS) }
}
