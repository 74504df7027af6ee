//! The reference workloads: each one's name, data and operation.

use warpfold::{Aggregation, DType, NullPolicy, RegressionStatistic, RoundMode, TieBreak};

use crate::data::{DOUBLES, Key, Spelling, Spread, UNIFORM, Values};
use crate::expressions::Expression;
use crate::folds;
use crate::joins::Lookup;
use crate::operation::Operation;
use crate::rolling::{Framing, Rolling, Statistic};
use crate::runs::RunLengths;

pub const FULL_ROWS: usize = 100_000_000;

pub struct Case {
    pub name: String,
    pub rows: usize,
    pub operation: Operation,
}

/// The most centroids in a t-digest.
const DELTA: i32 = 100;

const LONGS: Values = Values::Longs;
const NULLABLE_DOUBLES: Values = Values::Doubles { stream: 3, tenth_null: true };
const DECIMALS_64: Values = decimals_64(4);
pub const DECIMALS_128: Values =
    Values::Decimals { stream: 4, dtype: DType::decimal128(Values::DECIMAL_SCALE) };

pub const fn decimals_64(stream: u64) -> Values {
    Values::Decimals { stream, dtype: DType::decimal64(Values::DECIMAL_SCALE) }
}

/// Every case. All but the `small/` ones have `rows` rows.
pub fn all(rows: usize) -> Vec<Case> {
    let mut cases = Vec::new();
    for (size, rows) in [("10k", 10_000), ("1m", 1_000_000)] {
        let key =
            Key { spelling: Spelling::Sparse, spread: Spread::Uniform { stream: 1 }, ids: 100 };
        let name = format!("small/sum_sparse_100_rows_{size}");
        cases.push(Case { name, rows, operation: sum(key, LONGS) });
    }
    let columns = column_cases().map(|(name, operation)| (name.to_owned(), operation));
    let folds = folds::cases().into_iter().map(|(name, fold)| (name, Operation::Fold(fold)));
    let expressions = Expression::ALL.map(|of| (of.name(), Operation::Expression(of)));
    let shuffle = Operation::Partition { key: Key::sparse(UNIFORM, rows as u64), partitions: 200 };
    let large = columns
        .into_iter()
        .chain(expressions)
        .chain(folds)
        .chain([("shuffle/partition_200".into(), shuffle)])
        .chain(Lookup::cases(rows as u64).map(|(name, join)| (name, Operation::Join(join))))
        .chain(rolling_cases())
        .chain(group_by_cases(rows as u64))
        .chain(kind_cases(rows as u64));
    cases.extend(large.map(|(name, operation)| Case { name, rows, operation }));
    cases
}

fn column_cases() -> [(&'static str, Operation); 5] {
    use RoundMode::{HalfEven, HalfUp};
    let round = |values, places, mode| Operation::Round { values, places, mode };
    [
        ("round/float64_2_half_up", round(DOUBLES, 2, HalfUp)),
        ("round/int64_minus2_half_even", round(LONGS, -2, HalfEven)),
        ("round/decimal64_2_half_up", round(DECIMALS_64, 2, HalfUp)),
        ("round/decimal128_2_half_even", round(DECIMALS_128, 2, HalfEven)),
        ("bits/popcount_int64", Operation::PopCount(LONGS)),
    ]
}

fn rolling_cases() -> [(String, Operation); 6] {
    use Statistic::{Max, Median, Sum};
    let case = |(statistic, width): (Statistic, usize)| {
        let rolling = Rolling { statistic, framing: Framing::Fixed, width };
        (format!("rolling/{}_{width}", statistic.name()), Operation::Rolling(rolling))
    };
    [(Sum, 10), (Max, 10), (Sum, 1000), (Max, 1000), (Median, 100), (Median, 10_000)].map(case)
}

fn group_by_cases(rows: u64) -> Vec<(String, Operation)> {
    use Spelling::{Dense, Sparse, Text};
    // A shortened run draws from no more keys than it has rows.
    let key = |spelling, spread, ids: u64| Key { spelling, spread, ids: ids.min(rows) };
    let first = |spelling, ids| key(spelling, Spread::Uniform { stream: 1 }, ids);
    let second = |spelling, ids| key(spelling, Spread::Uniform { stream: 6 }, ids);
    let runs = |spelling| key(spelling, Spread::Runs(RunLengths::All(100)), rows.div_ceil(100));
    let mut cases = Vec::new();
    let mut add = |name: &str, operation| cases.push((format!("groupby/{name}"), operation));

    for (size, ids) in [
        ("4", 4),
        ("100", 100),
        ("10k", 10_000),
        ("1m", 1_000_000),
        ("10m", 10_000_000),
        ("100m", 100_000_000),
    ] {
        add(&format!("sum_dense_{size}"), sum(first(Dense, ids), LONGS));
        add(&format!("sum_sparse_{size}"), sum(first(Sparse, ids), LONGS));
    }

    add(
        "sum_skew90_1m",
        sum(key(Sparse, Spread::Skewed { common: 1, one_in: 10 }, 1_000_000), LONGS),
    );
    add("sum_clustered_1m", sum(runs(Sparse), LONGS));
    let aggregations = vec![(LONGS, Aggregation::SUM)];
    let presorted = Operation::GroupBy { keys: vec![runs(Dense)], aggregations, keys_sorted: true };
    add("sum_presorted_1m", presorted);

    for (size, ids) in [("100", 100), ("1m", 1_000_000)] {
        let seven = SEVEN_AGGREGATIONS.map(|aggregation| (NULLABLE_DOUBLES, aggregation));
        add(&format!("seven_aggs_nullable_{size}"), group_by([first(Sparse, ids)], seven));
        let moments = [Aggregation::MEAN, Aggregation::standard_deviation(1)].map(|a| (DOUBLES, a));
        add(&format!("mean_std_{size}"), group_by([first(Sparse, ids)], moments));
        add(&format!("sum_decimal128_{size}"), sum(first(Sparse, ids), DECIMALS_128));
        add(&format!("sum_string_{size}"), sum(first(Text(10), ids), LONGS));
        let distinct = Aggregation::nunique(NullPolicy::Exclude);
        let digest = Aggregation::tdigest(DELTA).expect("delta is positive");
        for (kind, request) in [
            ("median", (DOUBLES, Aggregation::MEDIAN)),
            ("nunique", (LONGS, distinct)),
            ("tdigest", (DOUBLES, digest)),
        ] {
            add(&format!("{kind}_{size}"), group_by([first(Sparse, ids)], [request]));
        }
        let collected = [(LONGS, Aggregation::collect_list(NullPolicy::Exclude))];
        add(&format!("collect_list_{size}"), group_by([first(Sparse, ids)], collected));
    }

    let two_keys = [first(Dense, 1000), second(Sparse, 1000)];
    add("sum_two_keys_1m", group_by(two_keys, [(LONGS, Aggregation::SUM)]));

    let sums = (10..=13).map(|stream| (decimals_64(stream), Aggregation::SUM));
    let means = (14..=16).map(|stream| (Values::doubles(stream), Aggregation::MEAN));
    let report = sums.chain(means).chain([(LONGS, Aggregation::count(NullPolicy::Include))]);
    add("report_8_aggs_6", group_by([first(Text(1), 3), second(Text(1), 2)], report));
    cases
}

fn kind_cases(rows: u64) -> Vec<(String, Operation)> {
    let doubles = [DOUBLES, Values::doubles(14)];
    let of_pairs = [
        ("correlation", doubles, Aggregation::CORRELATION),
        ("regr_slope", doubles, Aggregation::regression(RegressionStatistic::Slope)),
        ("min_by", [LONGS, DOUBLES], Aggregation::min_by(TieBreak::First)),
        ("min_by_last", [LONGS, DOUBLES], Aggregation::min_by(TieBreak::Last)),
    ];
    let of_values = [
        ("mode", LONGS, Ok(Aggregation::mode(TieBreak::First))),
        ("top_10", LONGS, Aggregation::top_k(10)),
        ("approx_nunique", LONGS, Aggregation::approx_nunique(0.05)),
        ("approx_median", DOUBLES, Aggregation::approx_quantile(10_000, &[0.5])),
    ];
    let mut cases = Vec::new();
    for (size, ids) in [("100", 100), ("1m", 1_000_000)] {
        let key = Key::sparse(UNIFORM, rows.min(ids));
        let mut add = |kind, operation| cases.push((format!("kinds/{kind}_{size}"), operation));
        for (kind, pair, aggregation) in of_pairs.clone() {
            add(kind, Operation::OfPairs { key, pair, aggregation });
        }
        for (kind, values, aggregation) in of_values.clone() {
            add(kind, group_by([key], [(values, aggregation.expect("its parameters are valid"))]));
        }
    }
    cases
}

const SEVEN_AGGREGATIONS: [Aggregation; 7] = [
    Aggregation::SUM,
    Aggregation::MIN,
    Aggregation::MAX,
    Aggregation::PRODUCT,
    Aggregation::SUM_OF_SQUARES,
    Aggregation::count(NullPolicy::Exclude),
    Aggregation::count(NullPolicy::Include),
];

pub fn sum(key: Key, values: Values) -> Operation {
    group_by([key], [(values, Aggregation::SUM)])
}

fn group_by(
    keys: impl Into<Vec<Key>>,
    aggregations: impl IntoIterator<Item = (Values, Aggregation)>,
) -> Operation {
    let aggregations = aggregations.into_iter().collect();
    Operation::GroupBy { keys: keys.into(), aggregations, keys_sorted: false }
}
