//! Which way a fold goes. The conformance tests check each way's answers in full.

use std::collections::BTreeMap;

use warpfold_core::backend::Grouping;
use warpfold_core::fold::{Folded, KeyedFold, Keys, Output, State};
use warpfold_core::{Buffer, Column, DType, Memory};

use super::hash;
use crate::CpuBackend;

const ROWS: u64 = 400_000;

fn mix(number: u64) -> u64 {
    hash::finish(hash::combine(0, number))
}

/// The rows of each key, as a request and as its answer.
struct Counting {
    cpu: CpuBackend,
    keys: [Column; 1],
    counts: BTreeMap<u64, u64>,
}

impl Counting {
    fn new(key: impl Fn(u64) -> u64) -> Self {
        let (keys, mut counts): (Vec<_>, BTreeMap<_, _>) =
            ((0..ROWS).map(key).collect(), [].into());
        keys.iter().for_each(|&key| *counts.entry(key).or_default() += 1);
        let keys = [Column::fixed(DType::INT64, Buffer::from_host(keys.into()), None)];
        Self { cpu: CpuBackend::new(4, Memory::new(1 << 30)).unwrap(), keys, counts }
    }

    fn fold(&self) -> KeyedFold<'_> {
        KeyedFold {
            keys: Keys { columns: &self.keys, dropping: 0 },
            inputs: &[],
            states: &[State::Rows],
            outputs: &const { [Output::value(0, DType::INT64)] },
            strategy: None,
        }
    }

    fn check(&self, folded: &Folded) {
        let [keys, counts] =
            [&folded.keys[0], &folded.outputs[0]].map(|c| c.row_buffer().host::<u64>());
        assert_eq!(keys.len(), self.counts.len());
        assert!(
            keys.iter().copied().zip(counts.iter().copied()).collect::<BTreeMap<_, _>>()
                == self.counts
        );
    }
}

#[test]
fn each_spread_of_keys_gets_its_strategy_and_a_fair_estimate() {
    type Key = fn(u64) -> u64;
    let spreads: [(&str, Key); 5] = [
        ("direct", |row| (mix(row) % 300).wrapping_sub(100)),
        ("hash", |row| mix(mix(row) % 3000)),
        ("partitioned", |row| mix(row) % 150_000),
        ("hot_keys", |row| if mix(row).is_multiple_of(2) { 7 } else { mix(row) }),
        ("runs", |row| mix(row / 50)),
    ];
    for (strategy, key) in spreads {
        let counting = Counting::new(key);
        let explained = counting.cpu.explain(&counting.fold()).unwrap();
        let ratio = explained.estimated_groups as f64 / counting.counts.len() as f64;
        assert!(explained.strategy == strategy && (0.7..1.4).contains(&ratio), "{explained}");
        let folded = counting.cpu.fold_by_key(&counting.fold()).unwrap();
        assert_eq!(folded.strategy, strategy);
        counting.check(&folded);
    }
}

#[test]
fn keys_may_start_or_stop_repeating() {
    for repeating_half in [0, 1] {
        let is_repeating = |row| 2 * row / ROWS == repeating_half;
        let mut counting =
            Counting::new(|row| if is_repeating(row) { mix(row) % 5 } else { mix(row) });
        // One thread meets enough batches to reconsider a bypassed front.
        counting.cpu = CpuBackend::new(1, Memory::new(1 << 30)).unwrap();
        counting.check(&counting.cpu.fold_by_key(&counting.fold()).unwrap());
    }
}

#[test]
fn runs_are_folded_in_input_order_unless_a_key_has_two() {
    let orders: [fn(u64) -> u64; 4] =
        [|row| row / 7, |row| ROWS - row, |row| mix(row / 3), |row| row / (ROWS / 5 * 3)];
    for key in orders {
        let counting = Counting::new(key);
        let folded = counting.cpu.fold_runs(&counting.fold()).unwrap().expect("one run a key");
        counting.check(&folded);
        let mut in_order: Vec<_> = (0..ROWS).map(key).collect();
        in_order.dedup();
        assert!(folded.keys[0].row_buffer().host::<u64>() == in_order);
    }
    // The second run is near, in another share, or too late in its share to be looked up.
    for repeated_at in [5, ROWS / 2 + 1, ROWS / 8] {
        let counting = Counting::new(|row| if row == repeated_at { 0 } else { row });
        assert!(counting.cpu.fold_runs(&counting.fold()).unwrap().is_none(), "at {repeated_at}");
    }
}
