//! The planner's choices for made-up censuses of 100 million rows. These need no GPU.

use bytemuck::Zeroable;
use warpfold_core::fold::{Fold, KeyedFold, Keys, State, Total};
use warpfold_core::{Column, DType};

use super::passes::StateLayout;
use super::planner::{Choice, Plan, Planner};
use super::sample::Estimate;
use super::strategy::Strategy;
use crate::abi::Census;

const ROWS: usize = 100_000_000;

/// Each pair is a number of groups, and how often each of them was sampled. The keys are spread
/// over their whole type.
fn estimate(spectrum: &[(u32, u32)]) -> Estimate {
    let mut census = Census::zeroed();
    (census.least_complement, census.greatest) = (u64::MAX, u64::MAX);
    for &(groups, count) in spectrum {
        let class = count.next_power_of_two().ilog2() as usize;
        census.groups += groups;
        census.groups_in_class[class] += groups;
        census.rows_in_class[class] += groups * count;
        census.top_count = census.top_count.max(count);
    }
    Estimate { census, sampled: census.rows_in_class.iter().sum::<u32>() as usize, rows: ROWS }
}

/// A sample of a million equally common groups.
fn a_million() -> Estimate {
    estimate(&[(61_380, 1), (2012, 2), (44, 3)])
}

fn within(span: u64, mut estimate: Estimate) -> Estimate {
    estimate.census.greatest = span;
    estimate
}

/// For one sum of INT64s by one INT64 key.
fn choose(estimate: Estimate) -> Choice {
    let columns = [Column::empty(DType::INT64)];
    let keys = Keys { columns: &columns, dropping: 0 };
    let states = [State::Of { input: 0, fold: Fold::Sum(Total::Int64) }];
    let fold = KeyedFold { keys, inputs: &columns, states: &states, outputs: &[], strategy: None };
    let (states, shared_bytes) = (&StateLayout::new(&fold), 226 << 10);
    Planner { keys, states, shared_bytes, estimate, may_skim: true }.choose()
}

#[test]
fn the_strategy_follows_the_number_and_range_of_the_keys() {
    let choices = [
        (estimate(&[(100, 655)]), Strategy::Shared),
        (estimate(&[(10_000, 100)]), Strategy::Shared),
        (estimate(&[(20_000, 50)]), Strategy::SharedSplit),
        (within(9999, estimate(&[(10_000, 6)])), Strategy::Direct),
        (within(999_999, a_million()), Strategy::DirectGlobal),
        (a_million(), Strategy::Partitioned),
        (Estimate { rows: 1_000_000, ..a_million() }, Strategy::General),
    ];
    for (estimate, wanted) in choices {
        assert_eq!(choose(estimate).strategy, wanted, "{estimate:?}");
    }
}

#[test]
fn the_estimate_of_equally_common_groups_is_close() {
    assert!((900_000..1_100_000).contains(&a_million().groups()), "{}", a_million().groups());
    assert_eq!(estimate(&[(100, 655)]).groups(), 100);
}

#[test]
fn clustered_keys_are_combined_in_runs() {
    let mut clustered = estimate(&[(65_536, 1)]);
    clustered.census.equal_neighbours = 64_880;
    assert_eq!(choose(clustered).strategy, Strategy::Runs);
}

#[test]
fn one_hot_key_is_skimmed_from_evenly_spread_partitions() {
    // Half of the rows on one key; the other groups that were sampled twice or more are no commoner
    // than those that were not.
    let choice = choose(estimate(&[(1, 131_072), (114_970, 1), (7535, 2), (344, 3)]));
    let Plan::Skimmed { heavy: 1, rest } = choice.plan else { panic!("{choice:?}") };
    assert!(rest.collision < 1e-6 && rest.groups < 2_000_000, "{rest:?}");
}

#[test]
fn a_front_for_many_hot_keys_has_room_for_any_number_of_misses() {
    let choice = choose(estimate(&[(40, 3277), (114_970, 1), (7535, 2), (344, 3)]));
    let Plan::Known(plan) = &choice.plan else { panic!("{choice:?}") };
    assert_eq!((choice.strategy, plan.hot, plan.miss_capacity), (Strategy::HotKeys, 40, None));
}
