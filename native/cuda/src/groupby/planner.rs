//! Chooses a strategy from what a sample says. A choice affects only the time that a call takes.

use warpfold_core::Element;
use warpfold_core::fold::Keys;

use super::direct::DirectPlan;
use super::packing::Packing;
use super::passes::StateLayout;
use super::records::MOST_HEAVY;
use super::runs::Runs;
use super::sample::Estimate;
use super::shared::{KnownPlan, table_capacity};
#[cfg(feature = "testing")]
use super::sizing::Handicap;
use super::sizing::PartitionPlan;
use super::states::DeviceState;
use super::strategy::Strategy;
use super::thresholds::*;
use super::totals::Totals;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Plan {
    Known(KnownPlan),
    Direct(DirectPlan),
    Runs,
    Skimmed { heavy: usize, rest: PartitionPlan },
    Partitioned(PartitionPlan),
    General,
}

#[derive(Clone, Debug)]
pub(super) struct Choice {
    pub plan: Plan,
    pub strategy: Strategy,
    /// A clause that follows "because".
    pub reason: &'static str,
}

pub(super) struct Planner<'a> {
    pub keys: Keys<'a>,
    pub states: &'a StateLayout<'a>,
    pub shared_bytes: usize,
    pub estimate: Estimate,
    /// Whether the request suits the skimming of [`Self::heavy_keys`].
    pub may_skim: bool,
}

impl Planner<'_> {
    /// For all the rows of a table.
    pub fn choose(&self) -> Choice {
        let choice = |plan, strategy, reason| Choice { plan, strategy, reason };
        let estimate = &self.estimate;
        if let Some(plan) = self.worthwhile_direct(true) {
            return choice(
                Plan::Direct(plan),
                Strategy::Direct,
                "the keys are integers in a range that fits shared memory",
            );
        }
        let worth_a_table = estimate.seen() <= HOPED_GROUPS.max(estimate.rows / 16);
        if let Some(plan) = self
            .all_known(self.packing(), 1)
            .filter(|_| worth_a_table && estimate.unseen() <= MOST_UNSEEN)
        {
            return match plan.classes {
                1 => choice(
                    Plan::Known(plan),
                    Strategy::Shared,
                    "the sampled groups fit shared memory",
                ),
                _ if self.is_clustered() && self.runs_take_little_scratch() => self.runs(),
                _ => choice(
                    Plan::Known(plan),
                    Strategy::SharedSplit,
                    "the sampled groups fit the shared memory of a few blocks",
                ),
            };
        }
        if self.is_clustered() {
            return self.runs();
        }
        if let Some(plan) = self.worthwhile_direct(false) {
            return choice(
                Plan::Direct(plan),
                Strategy::DirectGlobal,
                "the keys are integers in a range whose states fit L2",
            );
        }
        if let Some(plan) = self.worthwhile_skimming() {
            return choice(
                plan,
                Strategy::Skimmed,
                "a handful of many groups hold many of the rows",
            );
        }
        match self.front().filter(|_| self.has_heavy_key() && estimate.rows > FEW_ROWS) {
            Some((plan, _)) => choice(
                Plan::Known(plan),
                Strategy::HotKeys,
                "a few of many groups hold many of the rows",
            ),
            None => self.choose_for_rest(),
        }
    }

    /// For any selection of rows.
    pub fn choose_for_rest(&self) -> Choice {
        match self.estimate.rows {
            ..=FEW_ROWS => Choice {
                plan: Plan::General,
                strategy: Strategy::General,
                reason: "there are few rows for so many groups",
            },
            _ => Choice {
                plan: self.partitioned(),
                strategy: Strategy::Partitioned,
                reason: "the groups do not fit shared memory",
            },
        }
    }

    /// The strategy's plan, or the general one if it cannot take these keys.
    pub fn force(&self, strategy: Strategy) -> Choice {
        let known = |packing, classes, combine| {
            self.all_known(packing, classes)
                .map(|plan| Plan::Known(KnownPlan { combine: Some(combine), ..plan }))
        };
        let plan = match strategy {
            Strategy::Shared => known(self.packing(), 1, false),
            Strategy::SharedCombining => known(self.packing(), 1, true),
            Strategy::SharedSplit => known(self.packing(), 2, false),
            Strategy::SharedHashed => known(None, 1, false),
            #[cfg(feature = "testing")]
            Strategy::SharedMisled => self.all_known(self.packing(), 1).map(|plan| {
                Plan::Known(KnownPlan {
                    combine: Some(false),
                    miss_capacity: Some(self.estimate.rows / 2),
                    ..plan
                })
            }),
            Strategy::HotKeys => self
                .front()
                .map(|(plan, _)| Plan::Known(KnownPlan { combine: Some(false), ..plan })),
            Strategy::Skimmed => self.skimming(),
            Strategy::Direct => self.direct(true).map(Plan::Direct),
            Strategy::DirectGlobal => self.direct(false).map(Plan::Direct),
            Strategy::Runs => Some(Plan::Runs),
            Strategy::Partitioned | Strategy::PartitionedById | Strategy::Sliced => {
                Some(self.partitioned())
            }
            #[cfg(feature = "testing")]
            Strategy::PartitionedTwice => Some(self.handicapped(Handicap::TwoLevels)),
            #[cfg(feature = "testing")]
            Strategy::PartitionedMisled => Some(self.handicapped(Handicap::Misled)),
            Strategy::General => Some(Plan::General),
        };
        match plan {
            Some(plan) => Choice { plan, strategy, reason: "it was asked for" },
            None => Choice {
                plan: Plan::General,
                strategy: Strategy::General,
                reason: "the strategy asked for does not suit these keys",
            },
        }
    }

    /// The size of a second sample, if one would let shared memory take more of the rows.
    pub fn larger_sample(&self) -> Option<usize> {
        let estimate = &self.estimate;
        let capacity = MOST_CLASSES * self.capacity(self.packing().as_ref());
        let wanted = match estimate.groups() {
            groups if groups <= capacity => (groups * SAMPLED_ROWS_PER_GROUP).min(LARGEST_SAMPLE),
            _ if self.has_heavy_key() && self.worthwhile_skimming().is_none() => FRONT_SAMPLE,
            _ => 0,
        };
        let wanted = wanted.min(estimate.rows / 32);
        let helps = estimate.unseen() > 0.0
            && wanted >= 2 * estimate.sampled
            && self.worthwhile_direct(true).is_none();
        helps.then_some(wanted)
    }

    fn packing(&self) -> Option<Packing> {
        Packing::new(self.keys.columns, self.estimate.census.longest_string as usize)
    }

    fn capacity(&self, packing: Option<&Packing>) -> usize {
        table_capacity(packing, self.states, self.shared_bytes)
    }

    fn is_clustered(&self) -> bool {
        self.estimate.clustering() >= LEAST_CLUSTERING
    }

    fn has_heavy_key(&self) -> bool {
        self.estimate.top_share() > HEAVY_SHARE
    }

    fn runs(&self) -> Choice {
        Choice {
            plan: Plan::Runs,
            strategy: Strategy::Runs,
            reason: "most rows have the key of the row before",
        }
    }

    fn partitioned(&self) -> Plan {
        Plan::Partitioned(self.partitions(self.estimate.collision()))
    }

    #[cfg(feature = "testing")]
    fn handicapped(&self, handicap: Handicap) -> Plan {
        let handicap = Some(handicap);
        Plan::Partitioned(PartitionPlan { handicap, ..self.partitions(self.estimate.collision()) })
    }

    fn partitions(&self, collision: f64) -> PartitionPlan {
        let (groups, longest_string) =
            (self.estimate.groups(), self.estimate.census.longest_string);
        // For equally common keys this product is about 1.
        let is_long_tailed = collision * groups as f64 > 1.5;
        let groups =
            (groups * if is_long_tailed { LONG_TAIL_FACTOR } else { 1 }).min(self.estimate.rows);
        PartitionPlan {
            groups,
            collision,
            longest_string: longest_string as usize,
            #[cfg(feature = "testing")]
            handicap: None,
        }
    }

    /// The first class whose groups may be heavy.
    fn heavy_class(&self) -> usize {
        ((HEAVY_SHARE * self.estimate.sampled as f64) as usize + 1).next_power_of_two().ilog2()
            as usize
    }

    /// How many of the commonest groups to skim, and the partitions for the rest.
    pub fn heavy_keys(&self) -> Option<(usize, PartitionPlan)> {
        let heavy = self.estimate.classes().skip(self.heavy_class()).map(|(groups, _)| groups);
        let heavy = Some(heavy.sum::<usize>().min(MOST_HEAVY)).filter(|&heavy| heavy > 0)?;
        Some((heavy, self.partitions(self.estimate.collision_below(self.heavy_class()))))
    }

    fn skimming(&self) -> Option<Plan> {
        let (heavy, rest) = self.heavy_keys().filter(|_| self.may_skim)?;
        Some(Plan::Skimmed { heavy, rest })
    }

    /// If it takes every heavy key, and nearly as many rows as a front would.
    fn worthwhile_skimming(&self) -> Option<Plan> {
        let Estimate { rows, sampled, .. } = self.estimate;
        let heavy = self.estimate.classes().skip(self.heavy_class());
        let (groups, skimmed) = heavy.fold((0, 0), |sum, class| (sum.0 + class.0, sum.1 + class.1));
        let gain = self.front().map_or(0.0, |(_, share)| share - skimmed as f64 / sampled as f64);
        self.skimming()
            .filter(|_| groups <= MOST_HEAVY && gain < LEAST_FRONT_GAIN && rows > FEW_ROWS)
    }

    /// Room for this share of the rows, with a margin for chance.
    fn miss_capacity(&self, share: f64) -> usize {
        let Estimate { rows, sampled, .. } = self.estimate;
        let margin = (6.0 * (share * sampled as f64).sqrt() + 32.0) / sampled as f64;
        (((share + margin) * rows as f64) as usize).min(rows)
    }

    /// The commonest `groups` of the sample.
    fn known(&self, packing: Option<Packing>, groups: usize) -> KnownPlan {
        let estimate = &self.estimate;
        let is_hot = |&(groups, rows): &(usize, usize)| {
            rows as f64 >= groups as f64 * estimate.sampled as f64 * HOT_SHARE
        };
        KnownPlan {
            packing,
            groups,
            hot: estimate
                .classes()
                .rev()
                .take_while(is_hot)
                .map(|(groups, _)| groups)
                .sum::<usize>()
                .min(groups),
            classes: 1,
            top_share: estimate.top_share(),
            clustering: estimate.clustering(),
            combine: None,
            miss_capacity: None,
        }
    }

    /// Every sampled group, in as few classes as hold them.
    fn all_known(&self, packing: Option<Packing>, fewest_classes: usize) -> Option<KnownPlan> {
        let miss_capacity = Some(self.miss_capacity(self.estimate.unseen()));
        let plan = KnownPlan { miss_capacity, ..self.known(packing, self.estimate.seen()) };
        let mut plans =
            (fewest_classes..=MOST_CLASSES).map(|classes| KnownPlan { classes, ..plan.clone() });
        plans.find(|plan| plan.fits(self.states, self.shared_bytes))
    }

    /// The commonest of the groups that were sampled more than twice, and their share of the rows.
    fn front(&self) -> Option<(KnownPlan, f64)> {
        let packing = self.packing();
        let capacity = self.capacity(packing.as_ref());
        let (mut groups, mut sampled, mut covered) = (0, 0, 0);
        for (class, (in_class, rows)) in self.estimate.classes().enumerate().skip(2).rev() {
            if groups + in_class > capacity {
                break;
            }
            (groups, sampled) = (groups + in_class, sampled + rows);
            // By Good and Turing, the rows of groups that only just made the cut do not count.
            covered = sampled - in_class * ((1 << (class - 1)) + 1);
        }
        let share = covered as f64 / self.estimate.sampled as f64;
        (groups > 0).then(|| (self.known(packing, groups), share))
    }

    /// Whether shared memory can take nearly all the rows.
    pub fn has_few_groups(&self) -> bool {
        self.estimate.unseen() <= MOST_UNSEEN && self.all_known(self.packing(), 1).is_some()
    }

    fn runs_take_little_scratch(&self) -> bool {
        let Estimate { census, sampled, rows } = self.estimate;
        let runs = (sampled - census.equal_neighbours as usize) * (rows / sampled);
        Runs::scratch_bytes(rows, runs) <= SPARE_SCRATCH
    }

    fn worthwhile_direct(&self, in_shared: bool) -> Option<DirectPlan> {
        let busy = || {
            self.states
                .states
                .iter()
                .map(|&(state, _)| state)
                .filter(|&state| state != DeviceState::SumOfLarge)
        };
        let suits_the_states = match in_shared {
            // There is one copy of each state, which colliding lanes would retry.
            true => {
                !busy().any(DeviceState::retries)
                    || !(self.has_heavy_key() || self.estimate.clustering() > 0.1)
            }
            // Each state costs an atomic in L2, and two cost more than partitioning.
            false => busy().count() <= 1 && !self.has_heavy_key(),
        };
        self.direct(in_shared)
            .filter(|_| suits_the_states && self.estimate.groups() >= FEWEST_DIRECT_GROUPS)
    }

    /// The sampled range of keys and a little more, if there is one and it fits.
    fn direct(&self, in_shared: bool) -> Option<DirectPlan> {
        let [key] = self.keys.columns else { return None };
        let element = key
            .dtype()
            .element()
            .filter(|&element| !element.is_float() && element != Element::I128)?;
        let (least, greatest) =
            (!self.estimate.census.least_complement, self.estimate.census.greatest);
        let margin = greatest.checked_sub(least)? / 1024 + 16;
        let largest = u64::MAX >> (64 - 8 * element.width());
        let (first, last) =
            (least.saturating_sub(margin), greatest.saturating_add(margin).min(largest));
        let range = usize::try_from(last - first).ok().filter(|&span| span < L2_BYTES)? + 1;
        // The census has each key's ordered bits, in which a sign is flipped.
        let first_key = if element.is_unsigned() { first } else { first ^ (largest / 2 + 1) };
        let plan =
            DirectPlan { first_key, range, in_shared, miss_capacity: self.miss_capacity(0.0) };
        let global_bytes = Totals::bytes(self.states, range);
        (plan.shared_bytes(self.states.widest_input()) <= self.shared_bytes
            && (in_shared || global_bytes <= L2_BYTES))
            .then_some(plan)
    }
}
