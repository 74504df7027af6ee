//! Inputs on which libraries have gone wrong, with answers that every context must agree on.

use warpfold::{
    Aggregation, Bound, Column, DType, Engine, Frame, NullPolicy, OverWindow, RunReduction,
    RunsRequest,
};

use super::calls::{CONTEXTS, group_by, name_of, run_on};
use crate::support::{Data, Target, Value, Wanted, sized, strategies, succeed};

/// Takes all the rows as one group in each context that has the kind, on each group-by strategy,
/// and as one run. A scan's answer is its last valid row.
fn check_everywhere(engine: &Engine, data: &Data, aggregation: &Aggregation, wanted: &Wanted) {
    let rows = data.rows();
    let keys = Data::integers(DType::INT32, vec![7; rows]).upload(engine);
    let table = [keys, data.upload(engine)];
    let check = |got: &Column, place: &str| {
        let what = format!("{aggregation:?} of {data} in a {place}");
        let got = Data::download(engine, got, &what);
        let last = (0..got.rows()).rev().find_map(|row| got.get(row));
        assert!(wanted.accepts(last), "{what}: got {last:?}, wanted {wanted:?}");
    };
    let kinds = std::slice::from_ref(aggregation);
    let offsets = Data::integers(DType::INT32, [0, rows as i128]).upload(engine);
    let all = Frame { order: vec![], preceding: Bound::Unbounded, following: Bound::Unbounded };
    let over = |kind: &Aggregation| OverWindow::new(1, kind.clone(), all.clone());
    for context in CONTEXTS.into_iter().filter(|&of| aggregation.kind().is_allowed_in(of)) {
        let got = run_on(engine, &table, &offsets, over, context, kinds);
        check(&succeed(got, name_of(context))[0], name_of(context));
    }
    for strategy in strategies(engine).flatten() {
        let mut request = group_by(kinds);
        request.options.strategy = Some(strategy.clone());
        check(&succeed(engine.group_by(&table, &request), &strategy).columns[1], &strategy);
    }
    let request = RunsRequest::new(RunReduction::Of(aggregation.clone()));
    check(&succeed(engine.reduce_by_key(&table[0], &table[1], &request), "a run")[1], "run");
}

fn doubles(values: impl Iterator<Item = Option<f64>> + Clone) -> Data {
    let value = |value: Option<f64>| Value::from_float(DType::FLOAT64, value.unwrap_or(-1.0));
    let valid = Some(values.clone().map(|value| value.is_some()).collect());
    Data { valid, ..Data::new(DType::FLOAT64, values.map(value)) }
}

/// In every order, and with each value filling more than a warp or a tile.
pub fn extremes_with_nan(target: &Target) {
    let values = [Some(7.5), Some(f64::NAN), Some(f64::INFINITY), None];
    let least = Wanted::Exactly(Value::from_float(DType::FLOAT64, 7.5));
    for permutation in (0..24).step_by(sized(1, 7)) {
        let (mut rest, mut choices) = (values.to_vec(), permutation);
        let mut order = Vec::new();
        for left in (1..=4).rev() {
            order.push(rest.remove(choices % left));
            choices /= left;
        }
        for repeats in [1, if permutation % 5 == 0 { sized(4100, 300) } else { 33 }] {
            let data = doubles(order.iter().flat_map(|&value| std::iter::repeat_n(value, repeats)));
            check_everywhere(target.engine(), &data, &Aggregation::MIN, &least);
            check_everywhere(target.engine(), &data, &Aggregation::MAX, &Wanted::AnyNan);
        }
    }
}

/// The sum-of-squares formula gives -4294967296 for the three values.
pub fn variance_far_from_zero(target: &Target) {
    // A mean near 4e12 is known only to 2^-11, and is rounded again with each value.
    for (repeats, error) in [(1, 4e-4), (11, 1e-2), (sized(3000, 100), 1e-2)] {
        let values = [4e12 + 1.0, 4e12 + 3.0, 4e12 + 8.0].map(Some);
        let data = doubles(values.into_iter().cycle().take(3 * repeats));
        let m2 = 26.0 * repeats as f64;
        let variance = m2 / (3 * repeats - 1) as f64;
        for (aggregation, exact) in [
            (Aggregation::variance(1), variance),
            (Aggregation::standard_deviation(1), variance.sqrt()),
            (Aggregation::M2, m2),
        ] {
            let wanted = Wanted::Between(exact * (1.0 - error), exact * (1.0 + error));
            check_everywhere(target.engine(), &data, &aggregation, &wanted);
        }
    }
}

/// The counts of a group's parts are added, and not counted again.
pub fn counts_of_long_runs(target: &Target) {
    let counts = [(33, 22), (257, 171), (1025, 683), (70_001, 46_667)];
    for &(rows, count) in &counts[..sized(4, 3)] {
        let valid = Some((0..rows).map(|row| row % 3 != 0).collect());
        let ones = Data { valid, ..Data::integers(DType::INT64, vec![1; rows]) };
        let nulls = NullPolicy::Exclude;
        for kind in [Aggregation::count(nulls), Aggregation::wide_count(nulls), Aggregation::SUM] {
            check_everywhere(target.engine(), &ones, &kind, &Wanted::Exactly(Value::Int(count)));
        }
    }
}
