//! The planner's thresholds, with what was measured on an H100 over 100 million rows. They affect
//! only the time that a call takes.

/// Sees all but a few rows' groups when there are 5,000 equally common ones.
pub(super) const SAMPLE_ROWS: usize = 1 << 16;
/// For when shared memory may hold every group, but the first sample has not seen them all.
pub(super) const LARGEST_SAMPLE: usize = 1 << 20;
pub(super) const SAMPLED_ROWS_PER_GROUP: usize = 128;
/// For picking hot keys. Zipf keys from 2^24 take 3.8 ms with this, and 4.4 with the first sample.
pub(super) const FRONT_SAMPLE: usize = 1 << 18;

/// Up to this many rows a call's time is launches and waits, so a fold is queued before the sample
/// is read, on the chance that there are at most [`HOPED_GROUPS`].
pub(super) const FEW_ROWS: usize = 1 << 21;
pub(super) const HOPED_GROUPS: usize = 256;

/// A warp probes again if any of its 32 keys is displaced, so a table should be nearly empty.
pub(super) const SLOTS_PER_GROUP: usize = 64;
pub(super) const FEWEST_SLOTS_PER_GROUP: usize = 3;
pub(super) const MOST_SLOTS: usize = 1 << 15;
pub(super) const MOST_CLASSES: usize = 4;
/// Past this share of rows in unseen groups, known groups are only worth folding if they are hot.
pub(super) const MOST_UNSEEN: f64 = 0.05;

/// A group with this share of the rows gets more copies of its states.
pub(super) const HOT_SHARE: f64 = 1.0 / 256.0;
/// Shared memory that is kept for those copies.
pub(super) const HOT_BYTES: usize = 16 << 10;
/// The copies for a group that has every row, of a state that retries.
pub(super) const COPIES_FOR_ALL_ROWS: usize = 512;
/// Lanes combine if more than this many others are expected to want the same retrying cell.
pub(super) const MOST_RIVALS: f64 = 1.0;

/// Below this many groups, hashing is as fast as indexing.
pub(super) const FEWEST_DIRECT_GROUPS: usize = 1024;
/// States up to this size stay in L2.
pub(super) const L2_BYTES: usize = 24 << 20;

/// Runs are combined when at least this share of rows has the key of its neighbour, beyond chance.
pub(super) const LEAST_CLUSTERING: f64 = 0.85;
/// A key with this share of the rows would hold up its partition, so it is folded in front.
pub(super) const HEAVY_SHARE: f64 = 0.002;

pub(super) const PARTITION_SLOTS_PER_GROUP: usize = 3;
/// One level makes at most this many partitions for each multiprocessor.
pub(super) const MOST_WAVES: usize = 4;
/// A partition is folded in at most this many parts before a second level pays.
pub(super) const MOST_PARTS: usize = 1;

/// Scratch may be this many times the input, and [`SPARE_SCRATCH`] more.
pub(super) const SCRATCH_PER_INPUT_BYTE: usize = 3;
pub(super) const SPARE_SCRATCH: usize = 32 << 20;
