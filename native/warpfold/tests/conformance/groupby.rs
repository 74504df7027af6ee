//! Group-by against the reference, on every strategy.

use fastrand::Rng;
use warpfold::{Aggregation, BitwiseOp, DType, GroupBy, GroupByOptions, Kind, NullPolicy};

use crate::case_file::AGGREGATIONS;
use crate::reference::aggregate::result_type;
use crate::support::Nulls::{NoMask, Percent};
use crate::support::{
    Data, Nulls, Target, Value, WRAPPING_PRODUCT, check_error, sized, strategies, upload_all,
};
use crate::workload::{Pattern, Spread, Workload, check_group_by};

const COUNT_ALL: Aggregation = Aggregation::count(NullPolicy::Include);

pub fn kinds_for(dtype: DType) -> Vec<Aggregation> {
    let all = AGGREGATIONS.into_iter().map(|(_, aggregation)| aggregation);
    all.filter(|aggregation| result_type(aggregation.kind(), dtype).is_some()).collect()
}

fn dropping_nulls(ignore_null_keys: bool) -> GroupByOptions {
    GroupByOptions { ignore_null_keys, ..GroupByOptions::default() }
}

/// The commonest requests, which take turns: a plain sum, a wide one, and states with no cheap atomic.
fn common(seed: u64) -> Workload {
    let (key, value, pattern) = match seed % 3 {
        0 => (DType::INT32, (DType::INT64, NoMask, vec![Aggregation::SUM]), Pattern::Dense),
        1 => {
            (DType::INT64, (DType::decimal128(-4), NoMask, vec![Aggregation::SUM]), Pattern::Sparse)
        }
        _ => {
            let kinds = vec![Aggregation::SUM, Aggregation::PRODUCT, Aggregation::MIN, COUNT_ALL];
            (DType::INT64, (DType::FLOAT64, Percent(10), kinds), Pattern::Sparse)
        }
    };
    Workload {
        seed,
        keys: vec![(key, NoMask)],
        values: vec![value],
        pattern,
        ..Workload::default()
    }
}

pub fn group_counts(target: &Target, spread: Spread) {
    let counts = [1, 2, 4, 31, 32, 33, 100, 128, 129, 513, 1000, 2049, 5000, 20_000];
    for (index, &groups) in sized(&counts[..], &[1, 33, 5000]).iter().enumerate() {
        for turn in 0..3 {
            let rows = sized(70_001, 3001).max(groups * sized(4, 1));
            Workload { rows, groups, spread, ..common(3 * index as u64 + turn) }
                .check(target.engine());
        }
    }
    let (rows, groups) = sized((330_000, 200_000), (9000, 8000));
    Workload { rows, groups, spread, ..common(spread as u64) }.check(target.engine());
}

pub fn misleading_samples(target: &Target, spread: Spread) {
    for (seed, groups) in (0..sized(6, 3)).zip([100_000, 60_000, 3000, 3000, 300, 60_000]) {
        let rows = sized(310_000, 9000);
        Workload { rows, groups, spread, ..common(seed) }.check(target.engine());
    }
}

/// Wide integers that all fit half their width, or all but one. A null may hide any value.
pub fn narrow_values(target: &Target) {
    let (engine, rng) = (target.engine(), &mut Rng::with_seed(0));
    let kinds = vec![Aggregation::SUM, Aggregation::MIN, Aggregation::MAX];
    for (dtype, half) in [(DType::INT64, 1 << 31), (DType::decimal128(-2), 1 << 63)] {
        for (seed, stray) in (0..).zip([half - 1, half, -half - 1]) {
            let (rows, values) = (sized(150_001, 3001), vec![(dtype, Percent(10), kinds.clone())]);
            let workload = Workload { seed, rows, groups: rows / 9, values, ..Workload::default() };
            let (mut table, request) = (workload.table(), workload.request());
            let valid: Vec<_> = (0..rows).filter(|&row| table[1].get(row).is_some()).collect();
            for &row in &valid {
                let values = [-half, half - 1, -1, rng.i128(-half..half)];
                table[1].values[row] = Value::Int(values[rng.usize(..4)]);
            }
            table[1].values[valid[rng.usize(..valid.len())]] = Value::Int(stray);
            let what = format!("{dtype} with one {stray}");
            check_group_by(engine, &table, &upload_all(engine, &table), &request, &what);
        }
    }
}

/// Around the most groups that one table in a GPU's shared memory holds.
pub fn full_tables(target: &Target) {
    for groups in (sized(9500, 10_400)..11_000).step_by(sized(250, 1000)) {
        let values = vec![(DType::INT64, NoMask, vec![Aggregation::MAX])];
        let (rows, keys) = (groups * sized(60, 2), vec![(DType::INT64, NoMask)]);
        let of_tables = strategies(target.engine()).flatten().filter(|of| of.starts_with("shared"));
        Workload { seed: groups as u64, rows, groups, keys, values, ..Workload::default() }
            .check_each(target.engine(), of_tables.map(Some).chain([None]));
    }
}

pub fn row_counts(target: &Target) {
    let powers = sized(&[1, 5, 6, 8, 10, 11, 12, 13, 16][..], &[1, 5, 10]);
    for (seed, rows) in
        (0..).zip(powers.iter().flat_map(|power| (1 << power) - 1..=(1 << power) + 1))
    {
        for (turn, groups) in [(0, 3), (1, rows.min(9000))] {
            Workload { rows, groups, ..common(seed + seed / 3 + turn) }.check(target.engine());
        }
    }
}

pub fn key_patterns(target: &Target) {
    use Pattern::{Dense, From, HighBits, Wrapping};
    let patterns = [Dense, Wrapping, HighBits, From(0), From(12), From(32), From(64)];
    for dtype in [DType::INT32, DType::INT64, DType::decimal128(0)] {
        for (seed, pattern) in (0..).zip(patterns) {
            for &groups in sized(&[5, 900, 12_000][..], &[200]) {
                let (rows, keys) = (sized(25_000, 600), vec![(dtype, NoMask)]);
                Workload { seed, rows, groups, pattern, keys, ..Workload::default() }
                    .check(target.engine());
            }
        }
    }
}

/// A strategy that indexes by key has states for keys that no row has, and those must not show.
pub fn dense_keys_with_gaps(target: &Target) {
    let rounds = [
        (DType::INT64, NoMask, false),
        (DType::FLOAT64, Percent(5), false),
        (DType::INT8, Percent(5), true),
    ];
    for (seed, (dtype, null_keys, dropped)) in (0..).zip(rounds) {
        let (keys, options) = (vec![(DType::INT32, null_keys)], dropping_nulls(dropped));
        let values = vec![(dtype, Percent(20), kinds_for(dtype))];
        let (spread, pattern) = (Spread::Skewed, Pattern::Dense);
        Workload {
            seed,
            groups: 900,
            spread,
            pattern,
            keys,
            values,
            options,
            ..Workload::default()
        }
        .check(target.engine());
    }
}

/// Runs a workload with no mask on its keys, with null keys kept, and with them dropped.
fn with_null_keys(target: &Target, base: &Workload, dtypes: &[DType]) {
    let rounds: &[(Nulls, bool, usize, Pattern)] = &[
        (NoMask, false, 40, Pattern::Sparse),
        (Percent(10), false, 40, Pattern::Sparse),
        (Percent(10), true, 700, Pattern::Sparse),
        (NoMask, false, 300, Pattern::Dense),
        (NoMask, false, 9000, Pattern::Sparse),
        (Percent(1), false, 9000, Pattern::Dense),
        (Percent(60), false, 5, Pattern::Dense),
        (Percent(0), true, 5, Pattern::HighBits),
        (Percent(100), false, 50, Pattern::Sparse),
        (Percent(100), true, 50, Pattern::Sparse),
    ];
    for (seed, &(nulls, dropped, groups, pattern)) in (0..sized(u64::MAX, 3)).zip(rounds) {
        let keys = dtypes.iter().map(|&dtype| (dtype, nulls)).collect();
        let (rows, options) = (sized(3001, 900).max(2 * groups), dropping_nulls(dropped));
        Workload { seed, rows, groups, pattern, keys, options, ..base.clone() }
            .check(target.engine());
    }
}

pub fn key_types(target: &Target, dtypes: &[DType]) {
    dtypes.iter().for_each(|&dtype| with_null_keys(target, &Workload::default(), &[dtype]));
}

pub fn string_keys(target: &Target, lengths: &[usize]) {
    for &longest in lengths.iter().step_by(sized(1, 2)) {
        with_null_keys(target, &Workload { longest, ..Workload::default() }, &[DType::STRING]);
    }
    let (rows, groups) = sized((200_000, 150_000), (2000, 1500));
    let (keys, longest) = (vec![(DType::STRING, Percent(2))], lengths[lengths.len() - 2]);
    Workload { seed: 1, rows, groups, longest, keys, ..Workload::default() }.check(target.engine());
}

pub fn several_keys(target: &Target, dtypes: &[DType]) {
    with_null_keys(target, &Workload::default(), dtypes);
    let (rows, groups) = sized((70_000, 30_000), (2000, 1500));
    let keys = dtypes.iter().zip([Percent(2), NoMask].into_iter().cycle());
    let keys = keys.map(|(&dtype, nulls)| (dtype, nulls)).collect();
    Workload { rows, groups, keys, ..Workload::default() }.check(target.engine());
}

pub fn every_kind(target: &Target, dtypes: &[DType]) {
    let rounds = [
        (Percent(20), 150, Spread::Uniform, 9000),
        (NoMask, 3, Spread::Uniform, 9000),
        (NoMask, 150, Spread::Clustered, 9000),
        (Percent(10), 20, Spread::Skewed, 70_000),
        (Percent(50), 6000, Spread::Uniform, 12_000),
        (Percent(0), 1, Spread::Uniform, 3000),
        (Percent(100), 9, Spread::Uniform, 3000),
    ];
    for &dtype in dtypes {
        for (seed, (nulls, groups, spread, rows)) in (0..sized(u64::MAX, 2)).zip(rounds) {
            let (rows, values) = (sized(rows, 900), vec![(dtype, nulls, kinds_for(dtype))]);
            Workload { seed, rows, groups, spread, values, ..Workload::default() }
                .check(target.engine());
        }
        let table = [DType::INT64, dtype].map(|dtype| Data::new(dtype, []).upload(target.engine()));
        for (_, refused) in AGGREGATIONS.into_iter().filter(|(_, a)| !kinds_for(dtype).contains(a))
        {
            let text = format!("{} of {dtype}", refused.kind().name());
            let request =
                GroupBy { keys: vec![0], aggregations: vec![(1, refused)], ..GroupBy::default() };
            check_error(target.engine().group_by(&table, &request), "Unsupported", &text, &text);
        }
    }
}

/// Alone, a kind shares no state: a sum stays narrow, and a count reads no value.
pub fn each_kind_alone(target: &Target) {
    let count = Aggregation::count(NullPolicy::Exclude);
    let requests = [
        (DType::INT8, Aggregation::SUM),
        (DType::UINT32, Aggregation::SUM),
        (DType::FLOAT64, Aggregation::SUM),
        (DType::decimal32(-1), Aggregation::SUM),
        (DType::decimal128(0), Aggregation::SUM),
        (DType::decimal128(0), Aggregation::MAX),
        (DType::FLOAT32, Aggregation::MIN),
        (DType::INT64, WRAPPING_PRODUCT),
        (DType::INT64, Aggregation::WRAPPING_SUM),
        (DType::decimal128(0), Aggregation::WRAPPING_SUM),
        (DType::INT64, Aggregation::SUM_OVERFLOW),
        (DType::FLOAT64, Aggregation::ARG_MAX),
        (DType::INT32, Aggregation::bitwise(BitwiseOp::And)),
        (DType::STRING, count),
        (DType::STRING, COUNT_ALL),
    ];
    for (dtype, aggregation) in requests {
        for (seed, groups) in (0..sized(3, 1)).zip([150, 2, 4000]) {
            let (rows, values) =
                (sized(20_000, 900), vec![(dtype, Percent(10), vec![aggregation.clone()])]);
            Workload { seed, rows, groups, values, ..Workload::default() }.check(target.engine());
        }
    }
}

pub fn forty_columns(target: &Target) {
    let columns = [
        (DType::INT64, NoMask, vec![Aggregation::SUM]),
        (DType::FLOAT64, Percent(10), vec![Aggregation::MEAN, Aggregation::MAX]),
        (DType::decimal128(-2), Percent(30), vec![Aggregation::MEAN]),
        (DType::INT16, NoMask, vec![Aggregation::MIN, COUNT_ALL]),
    ];
    let values: Vec<_> = columns.into_iter().cycle().take(40).collect();
    for (seed, groups) in (0..sized(3, 1)).zip([6, 300, 4000]) {
        let (rows, values) = (sized(9000, 500), values.clone());
        Workload { seed, rows, groups, values, ..Workload::default() }.check(target.engine());
    }
}

/// The same request, with masks on different columns.
pub fn some_masks(target: &Target) {
    let counts = [NullPolicy::Exclude, NullPolicy::Include].map(Aggregation::count);
    for masks in [0b00_0001, 0b01_0110, 0b10_1010, 0b11_1101, 0b01_1000] {
        let nulls = |bit: u64| if masks >> bit & 1 == 1 { Percent(40) } else { NoMask };
        let keys = vec![(DType::INT64, nulls(5)), (DType::INT16, nulls(4))];
        let values = vec![
            (DType::INT64, nulls(3), vec![Aggregation::SUM, Aggregation::MEAN]),
            (DType::FLOAT64, nulls(2), vec![Aggregation::standard_deviation(1)]),
            (DType::STRING, nulls(1), vec![Aggregation::MAX]),
            (DType::INT8, nulls(0), counts.to_vec()),
        ];
        let (seed, options) = (masks, dropping_nulls(masks % 2 == 0));
        Workload { seed, rows: 1000, groups: 300, keys, values, options, ..Workload::default() }
            .check(target.engine());
    }
}

pub fn distinct_keys(target: &Target) {
    with_null_keys(
        target,
        &Workload { values: Vec::new(), ..Workload::default() },
        &[DType::INT64],
    );
}

pub fn dictionaries(target: &Target) {
    let pairs = [
        (DType::STRING, DType::INT64),
        (DType::INT64, DType::FLOAT32),
        (DType::FLOAT64, DType::decimal128(-1)),
        (DType::decimal128(0), DType::STRING),
    ];
    for (key, value) in pairs {
        let rounds = [(10, 40), (10, 3000), (100, 5), (0, 2)];
        for (seed, (percent, groups)) in (1..sized(u64::MAX, 2)).zip(rounds) {
            let workload = Workload {
                seed,
                rows: sized(9000, 900),
                groups,
                longest: 40,
                keys: vec![(key, Percent(percent))],
                values: vec![(value, Percent(percent), kinds_for(value))],
                dictionaries: vec![0, 1],
                ..Workload::default()
            };
            workload.check(target.engine());
        }
    }
}

pub fn output_order(target: &Target) {
    for (seed, groups) in (0..sized(3, 1)).zip([50, 1, 7000]) {
        let base = Workload { seed, rows: sized(70_000, 900), groups, ..Workload::default() };
        for keys_sorted in [false, true] {
            let keys = vec![(DType::FLOAT64, Percent(5)), (DType::STRING, Percent(5))];
            let options =
                GroupByOptions { sorted_output: true, keys_sorted, ..GroupByOptions::default() };
            Workload { keys, options, ..base.clone() }.check(target.engine());
        }
        // Keys that are wrongly said to be sorted still come back in order of their first rows.
        for spread in [Spread::Clustered, Spread::Uniform] {
            let options = GroupByOptions { keys_sorted: true, ..dropping_nulls(seed == 2) };
            let keys = vec![(DType::INT64, Percent(1))];
            Workload { keys, spread, options, ..base.clone() }.check(target.engine());
        }
    }
}

pub fn bad_requests(target: &Target) {
    let engine = target.engine();
    let table = [3, 3, 2].map(|rows| Data::integers(DType::INT32, 0..rows).upload(engine));
    let good = GroupBy { keys: vec![0], ..GroupBy::default() };
    let refuse = |table, request: &GroupBy, class, text| {
        check_error(engine.group_by(table, request), class, text, format_args!("{request:?}"));
    };
    refuse(&table[..], &good, "InvalidArgument", "column 2 has 2 rows");
    refuse(&[], &good, "InvalidArgument", "at least one column");
    refuse(&table[..2], &GroupBy::default(), "InvalidArgument", "at least one key");
    let options = GroupByOptions { strategy: Some("guess".into()), ..GroupByOptions::default() };
    refuse(&table[..2], &GroupBy { options, ..good.clone() }, "InvalidArgument", "guess");
    let aggregations = vec![(1, Aggregation::MERGE_M2)];
    refuse(&table[..2], &GroupBy { aggregations, ..good.clone() }, "Unsupported", "M2 of INT32");
    let rank = Aggregation::from_wire(Kind::Rank.id(), &[], &[]).unwrap();
    refuse(&table[..2], &GroupBy { aggregations: vec![(1, rank)], ..good }, "Unsupported", "RANK");
}
