//! How many partitions there are, and how large they and their tables are.

use super::records::RecordShape;
use super::thresholds::*;
use crate::abi::{MOST_CHILDREN, MOST_FOLD_THREADS, TAGS, TableLayout};
use crate::driver::rounded_up;

/// A way to make partitioning take its rarer turns.
#[cfg(feature = "testing")]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Handicap {
    TwoLevels,
    /// Too little room in the partitions, the tables and the result.
    Misled,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct PartitionPlan {
    /// As far as a sample can tell.
    pub groups: usize,
    /// The chance that two rows have the same key.
    pub collision: f64,
    pub longest_string: usize,
    #[cfg(feature = "testing")]
    pub handicap: Option<Handicap>,
}

impl PartitionPlan {
    /// Whether every guess should be the hopeful one, whatever the data.
    pub fn is_misled(&self) -> bool {
        #[cfg(feature = "testing")]
        return self.handicap == Some(Handicap::Misled);
        #[cfg(not(feature = "testing"))]
        false
    }
}

/// What a sketch of all the keys says.
#[derive(Clone, Copy, Debug)]
pub(super) struct GroupCount {
    pub likeliest: usize,
    /// Four deviations above that.
    pub most: usize,
}

pub(super) struct Sizing<'a> {
    pub shape: &'a RecordShape,
    pub plan: PartitionPlan,
    pub rows: usize,
    pub shared_bytes: usize,
    pub multiprocessors: usize,
}

impl Sizing<'_> {
    fn entry_bytes(&self) -> usize {
        4 * self.shape.packing.words() + self.shape.pass.shared_bytes()
    }

    /// The shared memory of each of this many blocks on a multiprocessor.
    fn budget(&self, blocks: usize) -> usize {
        self.shared_bytes / blocks - 1024 * (blocks - 1)
    }

    /// The groups that such a block's table is planned for, leaving room for chance.
    fn groups_per_table(&self, blocks: usize) -> usize {
        let slots = if blocks == 1 { FEWEST_PARTITION_SLOTS } else { SECOND_LEVEL_SLOTS };
        let entries = self.budget(blocks) / (self.entry_bytes() + 4 * slots);
        (entries - 5 * entries.isqrt()).max(1)
    }

    fn second_level_total(&self, groups: usize) -> usize {
        groups.div_ceil(self.groups_per_table(2))
    }

    /// Whether these partitions are too large to fold, or too few to keep the device busy.
    fn needs_splitting(&self, groups: usize, partitions: usize) -> bool {
        groups / partitions > self.groups_per_table(1) || partitions < self.multiprocessors
    }

    pub fn levels(&self) -> usize {
        1 + usize::from(self.needs_splitting(self.plan.groups, MOST_WAVES * self.multiprocessors))
    }

    /// The partitions of the first level.
    pub fn first_level(&self) -> usize {
        #[cfg(feature = "testing")]
        if self.plan.handicap.is_some() {
            return 5;
        }
        let groups = self.plan.groups + self.plan.groups / 8;
        // Whole waves of blocks, so that the fold keeps every multiprocessor busy to the end.
        let waves = groups.div_ceil(self.groups_per_table(1) * self.multiprocessors);
        let partitions = match self.levels() {
            1 => waves.clamp(2, MOST_WAVES) * self.multiprocessors,
            _ => self.second_level_total(groups).isqrt(),
        };
        partitions.min(MOST_CHILDREN)
    }

    /// The children of each of the first level's partitions, once the groups are better known.
    pub fn second_level(&self, groups: usize, parents: usize) -> Option<usize> {
        #[cfg(feature = "testing")]
        if let Some(handicap) = self.plan.handicap {
            return (handicap == Handicap::TwoLevels).then_some(3);
        }
        let total = self.second_level_total(groups).max(2 * self.multiprocessors);
        let children = total.div_ceil(parents).clamp(2, MOST_CHILDREN);
        self.needs_splitting(groups / MOST_PARTS, parents).then_some(children)
    }

    /// The records that this many partitions have room for in all: six deviations above the mean
    /// each, given that a group's rows move together.
    pub fn length(&self, partitions: usize) -> usize {
        if self.plan.is_misled() {
            return self.rows;
        }
        let mean = self.rows as f64 / partitions as f64;
        let deviation = (mean * (1.0 + self.plan.collision * self.rows as f64)).sqrt();
        // In few sizes, so that the pool can hand out the same memory again.
        let eighths = ((48.0 * deviation / mean).ceil() as usize).next_power_of_two().min(4);
        self.rows + self.rows / 8 * eighths
    }

    /// The most bytes that are held at once: the records of both levels, or those of the last with
    /// what its fold writes beside the result.
    pub fn scratch_bytes(&self) -> usize {
        let Self { shape, plan, .. } = self;
        let partitions = [self.first_level(), self.second_level_total(plan.groups)];
        let lengths = partitions.map(|count| self.length(count));
        let (lengths, record) = (&lengths[..self.levels()], 4 * shape.words());
        let is_unpacked = !shape.by_id && !shape.packing.is_plain_value();
        let keys = if is_unpacked { plan.groups * 4 * shape.packing.words() } else { 0 };
        let folding = lengths[lengths.len() - 1] * (record + shape.noted_bytes()) + keys;
        folding.max(lengths.iter().sum::<usize>() * record)
    }

    /// The groups that the result has room for at first.
    pub fn result_capacity(&self, groups: GroupCount) -> usize {
        if self.plan.is_misled() {
            return 1;
        }
        rounded_up(groups.most)
    }

    /// The likeliest number, and the most.
    fn groups_in_each(&self, groups: GroupCount, partitions: usize) -> [usize; 2] {
        if self.plan.is_misled() {
            return [128; 2];
        }
        [groups.likeliest, groups.most].map(|groups| groups.div_ceil(partitions))
    }

    /// The table for partitions that hold this many groups in all, and the threads of its block.
    pub fn table(&self, groups: GroupCount, partitions: usize) -> (TableLayout, usize) {
        let [mean, most] = self.groups_in_each(groups, partitions);
        // With two blocks, one loads while the other clears or writes; few partitions need all the
        // threads that one can have.
        let is_short_work =
            partitions > MOST_WAVES * self.multiprocessors && mean <= self.groups_per_table(2);
        let blocks = 1 + usize::from(is_short_work);
        let parts = mean.div_ceil(self.groups_per_table(blocks)).next_power_of_two().min(TAGS);
        let threads = MOST_FOLD_THREADS / blocks;
        let most = most.div_ceil(parts);
        let fullest = self.budget(blocks) / (self.entry_bytes() + 4 * FEWEST_PARTITION_SLOTS);
        let entries = (most + 5 * most.isqrt() + 4).min(fullest).next_multiple_of(4);
        let most_slots = (self.budget(blocks) - entries * self.entry_bytes()) / 16 * 4;
        let slots = (MOST_PARTITION_SLOTS * entries).min(most_slots);
        let states_at = 4 * slots;
        let keys_at = states_at + entries * self.shape.pass.shared_bytes();
        let (bytes, first_width) = (states_at + entries * self.entry_bytes(), TAGS / parts);
        (TableLayout { entries, slots, states_at, keys_at, bytes, first_width }, threads)
    }
}
