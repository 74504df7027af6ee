//! The planner's thresholds. They affect only the time that a call takes.
//!
//! A time is for one sum over 100 million rows on an H100, unless it says otherwise. A threshold
//! with no time beside it is reasoned, not measured.

/// Sees all but a few rows' groups when there are 5,000 equally common ones. A sample of 4,096
/// rows saves under 5 microseconds.
pub(super) const SAMPLE_ROWS: usize = 1 << 16;
/// A second sample, for when shared memory may hold every group but the first has not seen them all.
pub(super) const SAMPLED_ROWS_PER_GROUP: usize = 128;
pub(super) const LARGEST_SAMPLE: usize = 1 << 20;
/// One for picking hot keys. Zipf keys from 2^24 take 3.8 ms with it and 4.4 without; twice as many
/// rows gain nothing.
pub(super) const FRONT_SAMPLE: usize = 1 << 18;

/// Up to this many rows a call's time is mostly launches and waits, so partitioning cannot pay.
pub(super) const FEW_ROWS: usize = 1 << 21;
/// A fold of this many groups is queued before the sample is read, which saves 24 microseconds.
pub(super) const HOPED_GROUPS: usize = 256;

/// A warp probes again if any of its 32 keys is displaced, so a table should be nearly empty.
pub(super) const SLOTS_PER_GROUP: usize = 160;
pub(super) const FEWEST_SLOTS_PER_GROUP: usize = 3;
pub(super) const MOST_SLOTS: usize = 1 << 15;
/// Each class goes over all the rows, and four take about as long as partitioning.
pub(super) const MOST_CLASSES: usize = 4;
/// Past this share of rows in unseen groups, known groups are only worth folding if they are hot.
pub(super) const MOST_UNSEEN: f64 = 0.05;

/// A group with this share of the rows gets more copies of its states.
pub(super) const HOT_SHARE: f64 = 1.0 / 256.0;
/// Shared memory that is kept for those copies.
pub(super) const HOT_BYTES: usize = 16 << 10;
/// The copies of a retrying state for a group that has every row. A float sum takes 0.60 ms with
/// these, 1.04 with 32, and 0.77 when lanes combine instead.
pub(super) const COPIES_FOR_ALL_ROWS: usize = 512;
/// Lanes combine if more than this many others are expected to want the same retrying cell. With
/// almost none, a float sum takes 0.62 ms alone and 0.98 combining; with a fifth of the rows on one
/// key that has few copies, 3.2 and 0.97. States with a native atomic never gain.
pub(super) const MOST_RIVALS: f64 = 1.0;

/// Below this many groups hashing is at the speed of memory too. At 10,000, indexing takes 0.56 ms
/// and hashing 0.83.
pub(super) const FEWEST_DIRECT_GROUPS: usize = 1024;
/// States up to this size stay in L2, where a million take 1.6 ms against 2.0 for partitioning.
pub(super) const L2_BYTES: usize = 24 << 20;

/// Runs are combined when at least this share of rows has the key of its neighbour, beyond chance.
pub(super) const LEAST_CLUSTERING: f64 = 0.85;
/// A key with this share of the rows would give one block a quarter more work than the others have,
/// so it is folded in front.
pub(super) const HEAVY_SHARE: f64 = 0.002;
/// A front is a pass of its own, so it must take this share of the rows more than skimming would.
pub(super) const LEAST_FRONT_GAIN: f64 = 0.3;

/// The slots for each group of a partition's table. Ten million groups take 3.5 ms with 2, 3.3 with 3
/// and 3.2 with 5, but a single level does best with the fewest partitions.
pub(super) const FEWEST_PARTITION_SLOTS: usize = 2;
pub(super) const SECOND_LEVEL_SLOTS: usize = 3;
pub(super) const MOST_PARTITION_SLOTS: usize = 8;
/// A sample's count of long-tailed keys is low, and a level that is too narrow needs a second.
pub(super) const LONG_TAIL_FACTOR: usize = 6;
/// Rows that are already partitioned are read this many times before a second level, which reads
/// and writes them, pays.
pub(super) const MOST_PARTS: usize = 2;
/// One level makes at most this many partitions for each multiprocessor. Four million groups take
/// 2.3 ms in one wide level, and 2.8 in two.
pub(super) const MOST_WAVES: usize = 7;

/// Scratch may be this many times the input, and [`SPARE_SCRATCH`] more.
pub(super) const SCRATCH_PER_INPUT_BYTE: usize = 3;
pub(super) const SPARE_SCRATCH: usize = 40 << 20;
