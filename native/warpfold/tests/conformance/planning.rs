//! Inputs large enough to be sampled: what the planner says of them, and how it recovers.

use std::collections::HashMap;

use fastrand::Rng;
use warpfold::{Aggregation, Column, DType, Engine, GroupBy, GroupByOptions, HostColumn};

use crate::support::{Data, Target, check_error, sized, strategies, succeed};

/// A grouped sum whose answer is cheap enough to find for millions of rows.
struct LongSum {
    table: [Column; 2],
    /// In order of each key's first row.
    wanted: Vec<(i64, i128)>,
}

impl LongSum {
    fn new(engine: &Engine, keys: impl Iterator<Item = i64>) -> Self {
        let keys: Vec<_> = keys.collect();
        let values: Vec<_> = (0..keys.len() as i64).map(scattered).collect();
        let (mut places, mut wanted) = (HashMap::new(), Vec::new());
        for (&key, &value) in keys.iter().zip(&values) {
            let place = *places.entry(key).or_insert_with(|| {
                wanted.push((key, 0));
                wanted.len() - 1
            });
            wanted[place].1 += i128::from(value);
        }
        let hosts = [keys, values].map(|values| HostColumn::from_values(DType::INT64, &values));
        Self { table: hosts.map(|host| succeed(engine.upload(&host), "uploading")), wanted }
    }

    fn request(options: GroupByOptions) -> GroupBy {
        GroupBy { keys: vec![0], aggregations: vec![(1, Aggregation::WIDE_SUM)], options }
    }

    fn check(
        &self,
        engine: &Engine,
        strategies: impl IntoIterator<Item = Option<String>>,
        keys_sorted: bool,
    ) {
        let ordered = |mut groups: Vec<_>| {
            if !keys_sorted {
                groups.sort_unstable_by_key(|&(key, _)| key);
            }
            groups
        };
        let (rows, wanted) = (self.table[0].rows(), ordered(self.wanted.clone()));
        for strategy in strategies {
            let what = format!("{rows} rows in {} groups, forcing {strategy:?}", wanted.len());
            let request =
                Self::request(GroupByOptions { strategy, keys_sorted, ..Default::default() });
            let grouped = succeed(engine.group_by(&self.table, &request), &what);
            let what = format!("{what}, ran {}", grouped.strategy);
            let [keys, sums] =
                [0, 1].map(|at| succeed(engine.download(&grouped.columns[at]), &what));
            let got = ordered(keys.values().into_iter().zip(sums.values()).collect());
            assert_eq!(got.len(), wanted.len(), "{what}: the number of groups");
            assert_eq!(got.iter().zip(&wanted).find(|(got, wanted)| got != wanted), None, "{what}");
        }
    }
}

/// Distinct numbers stay distinct, and spread over all 64 bits.
fn scattered(number: i64) -> i64 {
    number.wrapping_mul(0x5851_F42D_4C95_7F2D)
}

/// Enough rows that a thread or a block comes back for more, many times.
pub fn millions_of_rows(target: &Target) {
    let engine = &target.own_engine(|settings| settings.threads = Some(2));
    let rows: i64 = sized(5_000_003, 20_003);
    for (groups, stride) in [(4, 1), (100, 1 << 40), (3000, 1), (rows / 16, 1 << 20)] {
        let keys = (0..rows).map(|row| (scattered(row) >> 20).rem_euclid(groups) * stride);
        LongSum::new(engine, keys).check(engine, strategies(engine), false);
    }
}

#[derive(Clone, Copy)]
pub enum Misleading {
    /// A few keys lie just outside a dense range, and a few as far from it as can be.
    Strays,
    /// A sample sees mostly the common keys, of very many.
    Zipf,
    /// Every other row has one of a few keys, all of whose rows go to one partition.
    SwollenPartitions,
    HighBits,
    LowBits,
    /// Runs of a few dense keys give way to keys that are all different.
    ChangeHalfWay,
}

pub fn misleading(target: &Target, input: Misleading) {
    let (engine, rng) = (target.engine(), &mut Rng::with_seed(input as u64));
    let rows: i64 = sized(1_200_007, 20_007);
    for groups in [700, rows / 5] {
        let strays = [-1, groups, 3 * groups, i64::MIN, i64::MAX, -groups];
        let key = |row: i64| match input {
            Misleading::Strays if row % (rows / 7) == 1234 => strays[(row * 7 / rows % 6) as usize],
            Misleading::Strays => rng.i64(0..groups),
            Misleading::Zipf => scattered((groups as f64 * 100.0).powf(rng.f64()) as i64),
            Misleading::SwollenPartitions if rng.bool() => scattered(rng.i64(0..=groups / 5000)),
            Misleading::SwollenPartitions => scattered(rng.i64(0..rows)),
            Misleading::HighBits => rng.i64(0..groups).reverse_bits(),
            Misleading::LowBits => scattered(1) << 32 | rng.i64(0..groups),
            Misleading::ChangeHalfWay if row < rows / 2 => row * groups / rows,
            Misleading::ChangeHalfWay => scattered(row),
        };
        LongSum::new(engine, (0..rows).map(key)).check(engine, strategies(engine), false);
    }
}

/// The hint is true, or false in one row: a key comes back, or the order breaks with a new key.
pub fn sorted_hints(target: &Target) {
    let (engine, rows) = (target.engine(), sized(400_003, 9003));
    for (run, step) in [(3, 1), (5000, -1)] {
        let key = |row: i64| row / run * step;
        for (odd_row, odd_key) in [(0, key(0)), (rows - 1, key(0)), (8192, key(1)), (77, i64::MIN)]
        {
            let keys = (0..rows).map(|row| if row == odd_row { odd_key } else { key(row) });
            LongSum::new(engine, keys).check(engine, strategies(engine), true);
        }
    }
}

pub fn less_free_memory_than_the_input(target: &Target) {
    const ROWS: i64 = 8_000_000;
    const INPUT_BYTES: usize = 16 * ROWS as usize;
    let limit = INPUT_BYTES + INPUT_BYTES * 3 / 4;
    let engine = &target.own_engine(|settings| settings.memory_limit = Some(limit));
    let rng = &mut Rng::with_seed(0);
    let sum = LongSum::new(engine, (0..ROWS).map(|_| scattered(rng.i64(0..ROWS / 16))));
    let before = engine.memory().live_bytes();
    sum.check(engine, [None], false);
    assert_eq!(engine.memory().live_bytes(), before);
}

pub fn explain(target: &Target) {
    let (engine, rng) = (&target.own_engine(|_| {}), &mut Rng::with_seed(0));
    let (rows, request) = (sized(1_000_000, 8000), LongSum::request(GroupByOptions::default()));
    for (groups, stride) in [(1, 1), (100, 1), (100, scattered(1)), (rows / 4, scattered(1))] {
        let sum = LongSum::new(engine, (0..rows).map(|_| rng.i64(0..groups).wrapping_mul(stride)));
        let before = engine.memory().live_bytes();
        let said = succeed(engine.explain(&sum.table, &request), "explaining");
        let what = format!("{groups} groups, {said}");
        let ratio = said.estimated_groups as f64 / sum.wanted.len() as f64;
        assert!((0.25..=4.0).contains(&ratio) && !said.reason.is_empty(), "{what}");
        let ran = succeed(engine.group_by(&sum.table, &request), &what).strategy;
        assert_eq!(said.strategy, ran, "{what}");
        assert_eq!(engine.memory().live_bytes(), before, "{what}");
    }
}

pub fn explain_without_a_plan(target: &Target) {
    let (engine, request) = (target.engine(), LongSum::request(GroupByOptions::default()));
    let empty = |dtype| [DType::INT64, dtype].map(|dtype| Data::new(dtype, []).upload(engine));
    let said = succeed(engine.explain(&empty(DType::INT64), &request), "explaining");
    assert_eq!((said.strategy, said.estimated_groups), ("none", 0));
    let refused = engine.explain(&empty(DType::STRING), &request);
    check_error(refused, "Unsupported", "WIDE_SUM of STRING", "explaining");
}
