//! Reductions of a column and of its segments.

use std::ops::Range;

use fastrand::Rng;
use warpfold::{
    Aggregation, Context, DType, Engine, GroupBy, GroupByOptions, Kind, NullPolicy, Result,
};

use super::{Sample, cut, fields_of, rows_of, samples};
use crate::case_file::AGGREGATIONS;
use crate::reference::aggregate::{result_type, results};
use crate::reference::numbers::cast;
use crate::support::Nulls::{NoMask, Percent};
use crate::support::{
    Data, Target, Value, WRAPPING_PRODUCT, Wanted, any_overflow, check, check_error, check_wanted,
    sized, succeed, succeed_or_overflow, upload_slice,
};

/// The type and the rows of each field of the result.
pub fn expected(
    aggregation: &Aggregation,
    data: &Data,
    groups: &[Vec<usize>],
) -> Vec<(DType, Vec<Wanted>)> {
    results(aggregation, std::slice::from_ref(data), groups, &GroupByOptions::default())
}

#[track_caller]
pub fn check_fields(
    engine: &Engine,
    got: Result<warpfold::Column>,
    wanted: &[(DType, Vec<Wanted>)],
    what: &str,
) {
    let overflows = wanted.iter().any(|(_, rows)| any_overflow(rows));
    let Some(got) = succeed_or_overflow(got, overflows, what) else { return };
    let fields = fields_of(engine, got);
    assert_eq!(fields.len(), wanted.len(), "{what}: the number of fields");
    for (field, (dtype, rows)) in fields.iter().zip(wanted) {
        check_wanted(&Data::download(engine, field, what), *dtype, rows, what, |_| String::new());
    }
}

pub fn check_reduction(engine: &Engine, sample: &Sample, aggregation: &Aggregation) {
    let (Sample { data, column }, kind) = (sample, aggregation.kind());
    let mut wanted = expected(aggregation, data, &[(0..data.rows()).collect()]);
    let flag = &mut wanted.last_mut().unwrap().1[0];
    if matches!((&*flag, kind), (Wanted::Null, Kind::Any | Kind::All | Kind::SumOverflow)) {
        *flag = Wanted::Exactly(Value::Int((kind == Kind::All).into()));
    }
    let got = engine.reduce(column, aggregation, result_type(kind, data.dtype));
    check_fields(engine, got, &wanted, &format!("{aggregation:?} of {data}"));
}

pub fn check_segments(
    engine: &Engine,
    Sample { data, column }: &Sample,
    ranges: &[Range<usize>],
    aggregation: &Aggregation,
) {
    let bounds = [ranges[0].start].into_iter().chain(ranges.iter().map(|range| range.end));
    let offsets = Data::integers(DType::INT32, bounds.map(|bound| bound as i128));
    let offsets = upload_slice(engine, &offsets, ranges.len() % 2, false);
    let to = result_type(aggregation.kind(), data.dtype);
    let mut wanted = expected(aggregation, data, &rows_of(ranges));
    for nulls in [NullPolicy::Exclude, NullPolicy::Include] {
        for (range, wanted) in ranges.iter().zip(&mut wanted[0].1) {
            if nulls == NullPolicy::Include && range.clone().any(|row| data.get(row).is_none()) {
                *wanted = Wanted::Null;
            }
        }
        let what = format!("{aggregation:?} of {} segments of {data}, {nulls:?}", ranges.len());
        let got = engine.segmented_reduce(column, &offsets, aggregation, nulls, to);
        check_fields(engine, got, &wanted, &what);
    }
}

/// Every kind with a state of fixed size: its answers where it is allowed, and else its refusal.
pub fn reductions(target: &Target, dtype: DType) {
    let (engine, rng) = (target.engine(), &mut Rng::with_seed(dtype.id() as u64));
    let samples = samples(engine, rng, dtype);
    let one_segment = Data::integers(DType::INT32, [0, 1]).upload(engine);
    for (_, aggregation) in &AGGREGATIONS {
        let (kind, one_row) = (aggregation.kind(), &samples[1].column);
        let allowed = |context| kind.is_allowed_in(context) && result_type(kind, dtype).is_some();
        let refusal = format!("reduction does not support {} of {dtype}", kind.name());
        if allowed(Context::Reduction) {
            samples.iter().for_each(|sample| check_reduction(engine, sample, aggregation));
        } else {
            check_error(
                engine.reduce(one_row, aggregation, None),
                "Unsupported",
                &refusal,
                "reduce",
            );
        }
        if !allowed(Context::SegmentedReduction) {
            let got = engine.segmented_reduce(
                one_row,
                &one_segment,
                aggregation,
                NullPolicy::Exclude,
                None,
            );
            check_error(got, "Unsupported", &format!("segmented {refusal}"), "segments");
            continue;
        }
        for sample in &samples {
            let ranges = cut(rng, sample.data.rows(), &[0, 1, 1, 2, 3, 31, 33, 200]);
            check_segments(engine, sample, &ranges, aggregation);
            // Leaves rows out at both ends.
            if let [_, inner @ .., _] = &ranges[..]
                && !inner.is_empty()
            {
                check_segments(engine, sample, inner, aggregation);
            }
        }
    }
}

/// More rows than one task or span has, in segments that end on, before and after their edges.
pub fn long_segments(target: &Target) {
    let (engine, rng, rows) = (target.engine(), &mut Rng::with_seed(2), sized(140_000, 9000));
    let longs = Sample::random(engine, rng, DType::INT64, rows, NoMask);
    let floats = Sample::random(engine, rng, DType::FLOAT64, rows, Percent(5));
    let encoded = Sample::random(engine, rng, DType::INT16, rows, Percent(5)).encoded(engine);
    let lengths: [&[usize]; 7] = [
        &[1],
        &[32],
        &[1024, 0],
        &[65_536],
        &[1023, 1, 2, 0, 0],
        &[rows - 40, 1],
        &[3, 0, 70_000, 1],
    ];
    for lengths in lengths {
        let mut ranges = cut(rng, rows, lengths);
        ranges.extend(vec![rows..rows; 3 * usize::from(lengths.contains(&0))]);
        check_segments(engine, &longs, &ranges, &Aggregation::WRAPPING_SUM);
        if lengths.len() > 1 {
            check_segments(engine, &floats, &ranges, &WRAPPING_PRODUCT);
            check_segments(engine, &encoded, &ranges, &Aggregation::MAX);
        }
    }
}

/// A whole column of several tasks or spans.
pub fn long_column(target: &Target, dtype: DType) {
    let (engine, rng) = (target.engine(), &mut Rng::with_seed(11));
    let sample = Sample::random(engine, rng, dtype, sized(140_000, 9000), Percent(5));
    let kinds =
        [Aggregation::MEAN, Aggregation::variance(1), Aggregation::ARG_MIN, WRAPPING_PRODUCT];
    for aggregation in kinds.iter().filter(|of| result_type(of.kind(), dtype).is_some()) {
        check_reduction(engine, &sample, aggregation);
    }
    let encoded = sample.encoded(engine);
    [Aggregation::MIN, Aggregation::ARG_MAX]
        .iter()
        .for_each(|of| check_reduction(engine, &encoded, of));
}

/// Where nothing is lost on the way, each numeric type gives the same number.
pub fn conversions(target: &Target) {
    let engine = target.engine();
    let dtypes =
        [DType::INT16, DType::UINT64, DType::FLOAT32, DType::decimal64(-2), DType::decimal128(-1)];
    let number = |value, dtype| cast(DType::INT32, &Value::Int(value), dtype);
    let answers = [
        (Aggregation::SUM, 12),
        (Aggregation::PRODUCT, 42),
        (Aggregation::MEAN, 4),
        (Aggregation::MAX, 7),
    ];
    for from in dtypes {
        let column = Data::new(from, [2, 7, 3].map(|value| number(value, from))).upload(engine);
        for (aggregation, answer) in
            answers.iter().filter(|(of, _)| result_type(of.kind(), from).is_some())
        {
            for to in dtypes {
                let what = format!("{aggregation:?} of {from} as {to}");
                let wanted = Data::new(to, [number(*answer, to)]);
                check(engine, engine.reduce(&column, aggregation, Some(to)), &wanted, None, what);
            }
        }
    }
}

/// A reduction that needs the whole column gives what a group-by of one group does.
pub fn whole_groups(target: &Target) {
    let (engine, rng) = (target.engine(), &mut Rng::with_seed(3));
    let sample = Sample::random(engine, rng, DType::INT32, 1500, Percent(10));
    let table = [Data::integers(DType::INT32, vec![0; 1500]).upload(engine), sample.column];
    let kinds: [(Kind, &[i64]); 4] = [
        (Kind::Median, &[]),
        (Kind::NUnique, &[1]),
        (Kind::NthElement, &[-2, 0]),
        (Kind::CollectList, &[0]),
    ];
    for (kind, parameters) in kinds {
        let aggregation = Aggregation::from_wire(kind.id(), parameters, &[]).unwrap();
        let request = GroupBy {
            keys: vec![0],
            aggregations: vec![(1, aggregation.clone())],
            ..GroupBy::default()
        };
        let values = |column: warpfold::Column| {
            let elements = succeed(engine.children(&column), kind.name()).pop();
            Data::download(engine, &elements.unwrap_or(column), kind.name())
        };
        let wanted =
            values(succeed(engine.group_by(&table, &request), kind.name()).columns.remove(1));
        let got = values(succeed(engine.reduce(&table[1], &aggregation, None), kind.name()));
        assert_eq!((got.dtype, got.values), (wanted.dtype, wanted.values), "{}", kind.name());
    }
}

/// A fault anywhere among many offsets is found, and named.
pub fn bad_offsets(target: &Target) {
    let (engine, count) = (target.engine(), sized(70_000, 3000));
    let values = Data::integers(DType::INT64, vec![1; count]).upload(engine);
    let refused = |offsets: Data, text: &str| {
        let offsets = offsets.upload(engine);
        let got = engine.segmented_reduce(
            &values,
            &offsets,
            &Aggregation::WRAPPING_SUM,
            NullPolicy::Exclude,
            None,
        );
        check_error(got, "InvalidArgument", text, "bad offsets");
    };
    let with = |at: usize, value: i32| {
        let offsets =
            (0..=count).map(|index| if index == at { value.into() } else { index as i128 });
        Data::integers(DType::INT32, offsets)
    };
    for at in [1, 32, 256, 2049, count - 1] {
        refused(with(at, i32::MIN), &format!("offset {at} is below"));
        refused(with(at, i32::MAX), &format!("offset {} is below", at + 1));
    }
    refused(with(0, -1), "from -1 to");
    refused(with(count, count as i32 + 1), &format!("use 0 to {count}"));
    refused(Data::integers(DType::INT64, [0, 1]), "must be INT32");
    refused(
        Data { valid: Some(vec![true, false]), ..Data::integers(DType::INT32, [0, 1]) },
        "nulls",
    );
}
