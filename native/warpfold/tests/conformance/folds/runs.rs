//! Reduce-by-key and ragged reductions.

use fastrand::Rng;
use warpfold::{Aggregation, DType, Engine, Family, Kind, RunReduction, RunsRequest};

use super::reduce::{check_fields, expected};
use super::{Sample, cut, samples};
use crate::groupby::kinds_for;
use crate::reference::{Key, canonical_key};
use crate::support::Nulls::{NoMask, Percent};
use crate::support::{
    Data, Target, Value, WRAPPING_PRODUCT, Wanted, check, check_error, one_of_each_element,
    random_data, sized, succeed,
};

fn sums() -> RunsRequest {
    RunsRequest::new(RunReduction::Of(Aggregation::WRAPPING_SUM))
}

fn along(shape: &[usize], dim: usize, reduction: RunReduction) -> RunsRequest {
    RunsRequest { shape: shape.into(), dim, ..RunsRequest::new(reduction) }
}

/// The rows of each result, and its part: `part_of` a line and a place along it, which may be none.
fn parts(
    request: &RunsRequest,
    rows: usize,
    count: usize,
    part_of: impl Fn(usize, usize) -> Option<usize>,
) -> (Vec<Vec<usize>>, Vec<usize>) {
    let shape = if request.shape.is_empty() { vec![rows] } else { request.shape.clone() };
    let (stride, length) = (shape[..request.dim].iter().product::<usize>(), shape[request.dim]);
    let results = stride * count * shape[request.dim + 1..].iter().product::<usize>();
    let mut groups = vec![Vec::new(); results];
    for row in 0..rows {
        let (before, place, after) = (row % stride, row / stride % length, row / stride / length);
        if let Some(part) = part_of(before + stride * after, place) {
            groups[before + stride * (part + count * after)].push(row);
        }
    }
    (groups, (0..results).map(|result| result / stride % count).collect())
}

fn reduced(request: &RunsRequest, data: &Data, groups: &[Vec<usize>]) -> Vec<(DType, Vec<Wanted>)> {
    let data = data.map(data.dtype, |value| match request.nan_substitute {
        Some(by) if Key::of(Some(value)) == Key::Nan => Value::from_float(data.dtype, by),
        _ => value.clone(),
    });
    let count = |rows: &Vec<usize>| {
        let counts =
            |&&row: &&usize| ![Key::Null, Key::Number(0)].contains(&Key::of(data.get(row)));
        Wanted::Exactly(Value::Int(rows.iter().filter(counts).count() as i128))
    };
    match &request.reduction {
        RunReduction::Of(aggregation) => expected(aggregation, &data, groups),
        RunReduction::NonZeroCount => vec![(DType::INT32, groups.iter().map(count).collect())],
    }
}

fn check_runs(engine: &Engine, keys: &Sample, values: &Sample, request: &RunsRequest) {
    let (mut firsts, mut run_of) = (Vec::new(), Vec::new());
    for row in 0..keys.data.rows() {
        if row == 0 || Key::of(keys.data.get(row)) != Key::of(keys.data.get(row - 1)) {
            firsts.push(row);
        }
        run_of.push(firsts.len() - 1);
    }
    let (groups, runs) =
        parts(request, values.data.rows(), firsts.len(), |_, place| Some(run_of[place]));
    let what = format!("{request:?} of {} in {} runs of {}", values.data, firsts.len(), keys.data);
    let [got_keys, got] =
        succeed(engine.reduce_by_key(&keys.column, &values.column, request), &what);
    let wanted = keys.data.take(runs.iter().map(|&run| firsts[run]));
    let wanted = wanted.map(wanted.dtype, |key| canonical_key(wanted.dtype, key));
    check(engine, Ok(got_keys), &wanted, None, format!("{what}: the keys"));
    check_fields(engine, Ok(got), &reduced(request, &values.data, &groups), &what);
}

/// Three keys that take turns, so each has many runs.
fn keys(engine: &Engine, rng: &mut Rng, rows: usize, lengths: &[usize]) -> Sample {
    let runs = cut(rng, rows, lengths).into_iter().zip([7, -1, 4].into_iter().cycle());
    Sample::of(
        engine,
        Data::integers(DType::INT32, runs.flat_map(|(rows, key)| rows.map(move |_| key))),
    )
}

pub fn check_sums(engine: &Engine, rng: &mut Rng, values: &Sample, shape: &[usize], dim: usize) {
    let keys = keys(engine, rng, shape[dim], &[1, 2, 5, 40]);
    check_runs(engine, &keys, values, &along(shape, dim, sums().reduction));
}

fn reductions(dtype: DType) -> Vec<RunReduction> {
    let counts = !matches!(dtype.family(), Family::String | Family::Timestamp | Family::Duration);
    let kinds = kinds_for(dtype).into_iter().map(RunReduction::Of);
    kinds.chain(counts.then_some(RunReduction::NonZeroCount)).collect()
}

fn takes_a_substitute(reduction: &RunReduction) -> bool {
    use Kind::{All, Any, Max, Min, Product, Sum};
    !matches!(reduction, RunReduction::Of(of) if ![Sum, Product, Min, Max, Any, All].contains(&of.kind()))
}

pub fn runs(target: &Target, dtype: DType) {
    let (engine, rng) = (target.engine(), &mut Rng::with_seed(dtype.id() as u64));
    for mut sample in samples(engine, rng, dtype).into_iter().filter(|of| of.data.rows() < 2000) {
        let keys = keys(engine, rng, sample.data.rows(), &[1, 1, 2, 3, 31, 33, 200]);
        for reduction in reductions(dtype) {
            check_runs(engine, &keys, &sample, &RunsRequest::new(reduction));
        }
        if dtype.family() == Family::Float {
            let nan = Value::from_bits(dtype, -1);
            let data =
                sample.data.map(dtype, |value| if rng.u8(..4) == 0 { &nan } else { value }.clone());
            sample = Sample::of(engine, data);
            if sample.data.rows() == 33 {
                sample = sample.encoded(engine);
            }
            for reduction in reductions(dtype).into_iter().filter(takes_a_substitute) {
                let nan_substitute = rng.choice([0.0, -1.0]);
                check_runs(
                    engine,
                    &keys,
                    &sample,
                    &RunsRequest { nan_substitute, ..RunsRequest::new(reduction) },
                );
            }
        }
    }
}

pub fn keys_of_runs(target: &Target) {
    let (engine, rng, rows) = (target.engine(), &mut Rng::with_seed(6), sized(2500, 300));
    let values = Sample::random(engine, rng, DType::INT64, rows, NoMask);
    for dtype in one_of_each_element() {
        for nulls in [NoMask, Percent(30)] {
            let (data, ranges) =
                (random_data(rng, dtype, rows, nulls), cut(rng, rows, &[1, 1, 2, 35]));
            let data = data.take(ranges.iter().flat_map(|run| run.clone().map(|_| run.start)));
            let keys = Sample::of(engine, data);
            check_runs(engine, &keys, &values, &sums());
            if [DType::STRING, DType::FLOAT64].contains(&dtype) {
                check_runs(engine, &keys.encoded(engine), &values, &sums());
            }
        }
    }
}

/// Partial counts are added, not counted again.
pub fn long_runs(target: &Target) {
    let (engine, rng) = (target.engine(), &mut Rng::with_seed(7));
    for (rows, count) in [(33, 22), (257, 171), (1025, 683), (70_001, 46_667)] {
        let keys = keys(engine, rng, rows, &[rows]).column;
        let values =
            Data::integers(DType::INT32, (0..rows as i128).map(|row| row % 3)).upload(engine);
        let got =
            engine.reduce_by_key(&keys, &values, &RunsRequest::new(RunReduction::NonZeroCount));
        check(
            engine,
            got.map(|[_, counts]| counts),
            &Data::integers(DType::INT32, [count]),
            None,
            rows,
        );
    }
    let rows = sized(270_000, 9000);
    let values = Sample::random(engine, rng, DType::INT64, rows, NoMask);
    for lengths in [
        &[[1; 1000].as_slice(), &[3, 300]].concat()[..],
        &[1, 1, 1, 2],
        &[1024],
        &[70_000, 1, 3, 500],
    ] {
        check_runs(engine, &keys(engine, rng, rows, lengths), &values, &sums());
    }
}

fn shapes() -> Vec<Vec<usize>> {
    let long = sized(24_000, 900);
    let shapes: [&[usize]; 8] = [
        &[1, 1],
        &[5, 1, 7],
        &[3, 4, 5, 6],
        &[33, 70],
        &[4, 0, 2],
        &[3, long],
        &[long, 3],
        &[2, 300, 3],
    ];
    shapes.map(Vec::from).into()
}

fn on_arrays(target: &Target, test: impl Fn(&Engine, &mut Rng, &Sample, RunsRequest)) {
    let (engine, rng) = (target.engine(), &mut Rng::with_seed(8));
    let kinds = [WRAPPING_PRODUCT, Aggregation::ARG_MAX, Aggregation::variance(1)];
    for shape in shapes() {
        let rows = shape.iter().product();
        let longs = Sample::random(engine, rng, DType::INT64, rows, NoMask);
        let floats = Sample::random(engine, rng, DType::FLOAT32, rows, Percent(20));
        for dim in 0..shape.len() {
            test(engine, rng, &longs, along(&shape, dim, sums().reduction));
            let kinds =
                kinds.iter().cloned().map(RunReduction::Of).chain([RunReduction::NonZeroCount]);
            for reduction in kinds.take(if rows < 5000 { usize::MAX } else { 0 }) {
                let nan_substitute = takes_a_substitute(&reduction).then_some(2.0);
                test(
                    engine,
                    rng,
                    &floats,
                    RunsRequest { nan_substitute, ..along(&shape, dim, reduction) },
                );
            }
        }
    }
}

pub fn arrays(target: &Target) {
    on_arrays(target, |engine, rng, values, request| {
        for lengths in [&[1, 2, 5][..], &[9000, 70]] {
            let keys = keys(engine, rng, request.shape[request.dim], lengths);
            check_runs(engine, &keys, values, &request);
        }
    });
}

pub fn ragged(target: &Target) {
    on_arrays(target, |engine, rng, Sample { data, column }, request| {
        let others = request.shape.iter().enumerate().filter(|&(dim, _)| dim != request.dim);
        let (lines, length) = (others.map(|(_, size)| size).product(), request.shape[request.dim]);
        let least = rng.usize(..2).min(length);
        let lengths: Vec<_> =
            (0..lines).map(|_| rng.usize(least..length + 3).min(length)).collect();
        let (groups, _) =
            parts(&request, data.rows(), 1, |line, place| (place < lengths[line]).then_some(0));
        let mut wanted = reduced(&request, data, &groups);
        for (wanted, _) in wanted[0].1.iter_mut().zip(&lengths).filter(|(_, length)| **length == 0)
        {
            *wanted = Wanted::Null;
        }
        let lengths = Data::integers(DType::UINT32, lengths.iter().map(|&length| length as i128));
        let got = engine.ragged_reduce(column, &lengths.upload(engine), &request);
        check_fields(engine, got, &wanted, &format!("prefixes, {request:?} of {data}"));
    });
}

pub fn bad_shapes(target: &Target) {
    let engine = target.engine();
    let column = |values: &[i128]| Data::integers(DType::INT64, values.to_vec()).upload(engine);
    let (values, pair) = (column(&[1; 6]), column(&[1, 2]));
    let shapes: [(&[usize], usize, &str); 5] = [
        (&[2, 3], 2, "dim is 2"),
        (&[2, 4], 0, "does not match the 6 values"),
        (&[1 << 63 | 1, 6], 0, "does not match"),
        (&[2, 3, 1, 1, 1], 0, "1 to 4 dimensions"),
        (&[2, 3], 1, "2 keys for lines of 3"),
    ];
    for (shape, dim, text) in shapes {
        let got = engine.reduce_by_key(&pair, &values, &along(shape, dim, sums().reduction));
        check_error(got, "InvalidArgument", text, "reduce-by-key");
    }
    let lengths: [(&[i128], &str); 4] = [
        (&[1, 4], "a length is 4; use 0 to 3"),
        (&[-1, 0], "a length is -1"),
        (&[1 << 32, 1], "a length is 4294967296"),
        (&[1], "1 lengths for 2 lines"),
    ];
    for (lengths, text) in lengths {
        let got =
            engine.ragged_reduce(&values, &column(lengths), &along(&[3, 2], 0, sums().reduction));
        check_error(got, "InvalidArgument", text, "ragged");
    }
}
