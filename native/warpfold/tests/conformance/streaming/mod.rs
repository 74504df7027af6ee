//! A group-by over batches, which must give what one call does however they are cut or spilled.

mod spilling;
mod waiting;

use fastrand::Rng;
use warpfold::{
    Aggregation, Column, DType, Engine, GroupBy, GroupByOptions, HostColumn, Kind, NanEquality,
    NullEquality, NullPolicy, QuantileMethod, Sequence, SpillOptions, StreamingGroupBy,
};

pub use self::spilling::{
    dictionary_past_the_limit, memory_follows_groups, one_group_past_the_budget, past_the_limit,
    spill_places,
};
pub use self::waiting::{
    gives_up_on_what_never_fits, outlasts_a_shortage, stops_waiting_when_told, waits_only_so_long,
};
use crate::accuracy::{self, hard_for_moments, hard_for_sums, reproducible_request};
use crate::groupby::kinds_for;
use crate::nested::tree::{Tree, Type};
use crate::support::{Data, Nulls, Target, check_error, sized, succeed, upload_slice};
use crate::workload::{Answer, Spread, Workload, with_structs};

/// How a table is fed: in this many batches, and with this budget, which must make it spill.
#[derive(Clone, Copy, Debug)]
pub struct Feed(pub usize, pub Option<usize>);

/// Cuts at random, so some batches may be empty. A spilled result is taken in batches.
fn streamed(
    engine: &Engine,
    rows: usize,
    batch: impl Fn(std::ops::Range<usize>) -> Vec<Column>,
    request: &GroupBy,
    feed @ Feed(batches, memory_budget): Feed,
) -> Vec<Column> {
    let (what, rng) = (format!("{feed:?} of {request:?}"), &mut Rng::with_seed(batches as u64));
    let mut cuts: Vec<_> = (1..batches).map(|_| rng.usize(..=rows)).chain([0, rows]).collect();
    cuts.sort();
    let options = SpillOptions { memory_budget, ..SpillOptions::default() };
    let mut stream = succeed(StreamingGroupBy::new(engine, request.clone(), options), &what);
    cuts.windows(2).for_each(|cut| succeed(stream.add(&batch(cut[0]..cut[1])), &what));
    assert_eq!(stream.rows(), rows as u64, "{what}");
    if memory_budget.is_none() {
        return succeed(stream.finish(), &what);
    }
    let parts: Vec<_> = std::iter::from_fn(|| succeed(stream.next_batch(), &what)).collect();
    assert!(parts.len() > 1, "{what} was not divided");
    let column = |at: usize| parts.iter().map(|part| part[at].clone()).collect::<Vec<_>>();
    (0..parts[0].len()).map(|at| succeed(engine.concatenate(&column(at)), &what)).collect()
}

/// For the case files, whose tables have fields in place of structs.
pub fn in_thirds(
    engine: &Engine,
    table: &[Column],
    request: &GroupBy,
) -> warpfold::Result<Vec<Column>> {
    let (table, request) = with_structs(engine, table, request)?;
    let mut stream = StreamingGroupBy::new(engine, request, SpillOptions::default())?;
    for third in 0..3 {
        let part = |column: &Column| {
            engine.slice(column, column.rows() * third / 3..column.rows() * (third + 1) / 3)
        };
        stream.add(&table.iter().map(part).collect::<Result<Vec<_>, _>>()?)?;
    }
    stream.finish()
}

/// Batches differ in whether they are dictionaries, and in whether they have masks.
pub fn check_with_reference(engine: &Engine, table: &[Data], request: &GroupBy, feeds: &[Feed]) {
    let answer = Answer::new(table, request);
    let batch = |rows: std::ops::Range<usize>| {
        let upload = |data: &Data| {
            let mut data = data.take(rows.clone());
            data.valid.take_if(|valid| !valid.contains(&false));
            upload_slice(engine, &data, rows.start % 2 * 3, rows.start % 3 == 1)
        };
        table.iter().map(upload).collect()
    };
    for &feed in feeds {
        let got = streamed(engine, table[0].rows(), batch, request, feed);
        answer.check(engine, &got, &format!("{feed:?}"));
    }
}

/// For the kinds and keys whose one call other tests check.
fn check_with_one_call(engine: &Engine, table: &[Column], request: &GroupBy, feeds: &[Feed]) {
    let wanted = succeed(engine.group_by(table, request), "one call").columns;
    let batch = |rows: std::ops::Range<usize>| {
        table.iter().map(|column| succeed(engine.slice(column, rows.clone()), "slicing")).collect()
    };
    for &feed in feeds {
        let got = streamed(engine, table[0].rows(), batch, request, feed);
        assert_eq!(got.len(), wanted.len());
        for (at, (got, wanted)) in got.iter().zip(&wanted).enumerate() {
            let kind = at.checked_sub(request.keys.len()).map(|at| &request.aggregations[at]);
            let what = format!("{feed:?}, column {at}, {kind:?}");
            assert_eq!(
                (got.type_name(), got.rows()),
                (wanted.type_name(), wanted.rows()),
                "{what}"
            );
            let [got, wanted] =
                [got, wanted].map(|column| Tree::rows_of(&succeed(engine.download(column), &what)));
            got.iter().zip(&wanted).for_each(|(got, wanted)| assert_eq!(got, wanted, "{what}"));
        }
    }
}

pub fn every_kind(target: &Target, dtypes: &[DType]) {
    let rounds = [
        (3000, 150, Spread::Uniform, [Feed(40, None), Feed(3, Some(20_000))]),
        (300, 9, Spread::Clustered, [Feed(1, None), Feed(9, None)]),
        (0, 1, Spread::Uniform, [Feed(1, None), Feed(2, None)]),
    ];
    for &dtype in dtypes {
        for (seed, (rows, groups, spread, feeds)) in (0..sized(3, 1)).zip(rounds) {
            let values = vec![(dtype, Nulls::Percent(20), kinds_for(dtype))];
            let workload = Workload { seed, rows, groups, spread, values, ..Workload::default() };
            let feeds = sized(&feeds[..], &[Feed(2, None)]);
            check_with_reference(target.engine(), &workload.table(), &workload.request(), feeds);
        }
    }
}

/// One group's values are in order as they stand, so its list could be the batch's own buffer.
pub fn keeps_no_batch(target: &Target) {
    let engine = &target.own_engine(|_| {});
    let aggregations = vec![(0, Aggregation::collect_list(NullPolicy::Exclude))];
    let request = GroupBy { keys: vec![0], aggregations, ..GroupBy::default() };
    let mut stream =
        succeed(StreamingGroupBy::new(engine, request, Default::default()), "starting");
    let sevens = engine.sequence(DType::INT64, Sequence::Integer { first: 7, step: 0 }, 100_000);
    let batch = [succeed(sevens.and_then(|sevens| engine.slice(&sevens, 0..2)), "the batch")];
    succeed(stream.add(&batch), "adding");
    drop(batch);
    assert!(engine.memory().live_bytes() < 100_000, "{} bytes", engine.memory().live_bytes());
}

pub fn moments(target: &Target) {
    let kinds = [
        Aggregation::variance(1),
        Aggregation::standard_deviation(2),
        Aggregation::M2,
        Aggregation::SKEWNESS,
        Aggregation::KURTOSIS,
    ];
    let aggregations = kinds.map(|kind| (1, kind)).to_vec();
    let request = GroupBy { keys: vec![0], aggregations, ..GroupBy::default() };
    let table = accuracy::table(0, 48, Spread::Uniform, &[(DType::FLOAT64, hard_for_moments)]);
    check_with_reference(
        target.engine(),
        &table,
        &request,
        &[Feed(2, None), Feed(sized(70, 3), None)],
    );

    let engine = target.engine();
    let table = accuracy::partial_moments(1, 48, Spread::Uniform);
    let batch = |rows: std::ops::Range<usize>| {
        let columns: Vec<_> =
            table.iter().map(|data| data.take(rows.clone()).upload(engine)).collect();
        vec![columns[0].clone(), succeed(engine.make_struct(rows.len(), &columns[1..]), "a struct")]
    };
    let request = accuracy::merge_request();
    let got = streamed(engine, table[0].rows(), batch, &request, Feed(5, None));
    Answer::new(&table, &request).check(engine, &got, "merging moments");
}

pub fn reproducible_sums(target: &Target, dtype: DType) {
    let table = accuracy::table(0, 240, Spread::Uniform, &[(dtype, hard_for_sums)]);
    let feeds = [Feed(2, None), Feed(45, None), Feed(4, Some(30_000))];
    let feeds = &feeds[..sized(3, 1)];
    check_with_reference(target.engine(), &table, &reproducible_request(), feeds);
}

pub fn group_order(target: &Target) {
    let options = [(true, false, false), (false, true, true), (false, false, true)];
    for (seed, (sorted_output, keys_sorted, ignore_null_keys)) in (0..).zip(options) {
        let workload = Workload {
            seed,
            rows: sized(9000, 900),
            groups: sized(4000, 400),
            keys: vec![(DType::FLOAT64, Nulls::Percent(2)), (DType::STRING, Nulls::Percent(2))],
            options: GroupByOptions {
                sorted_output,
                keys_sorted,
                ignore_null_keys,
                ..Default::default()
            },
            ..Workload::default()
        };
        // The last is so small that partitions are spilled again.
        let feeds = [Feed(3, Some(sized(100_000, 30_000))), Feed(4, None), Feed(2, Some(7000))];
        let feeds = &feeds[..sized(3, 1)];
        check_with_reference(target.engine(), &workload.table(), &workload.request(), feeds);
    }
}

fn trees(engine: &Engine, ty: &Type, seed: u64) -> Column {
    let rng = &mut Rng::with_seed(seed);
    let rows = ty.random_rows(rng, sized(900, 200), 10);
    ty.upload(engine, rng, &rows, 3)
}

pub fn nested_keys(target: &Target, seed: u64) {
    let (engine, types) = (target.engine(), crate::nested::types());
    let ty = &types[seed as usize];
    let table = [(ty, seed), (&types[3], 8), (&Type::Flat(DType::FLOAT64), 9)];
    let table = table.map(|(ty, seed)| trees(engine, ty, seed));
    let kinds = [Aggregation::MIN, Aggregation::ARG_MAX, Aggregation::count(NullPolicy::Exclude)];
    let aggregations = kinds.map(|kind| (1, kind)).into_iter().chain([(2, Aggregation::SUM)]);
    let options = GroupByOptions {
        sorted_output: true,
        reproducible_sums: true,
        ignore_null_keys: seed % 2 == 1,
        ..GroupByOptions::default()
    };
    let request = GroupBy { keys: vec![0], aggregations: aggregations.collect(), options };
    let feeds = [Feed(5, None), Feed(3, Some(sized(9000, 1500)))];
    check_with_one_call(engine, &table, &request, &feeds);
}

fn whole_groups(engine: &Engine, ty: &Type, mut kinds: Vec<Aggregation>) {
    for nulls in [NullPolicy::Exclude, NullPolicy::Include] {
        kinds.extend(
            [0, -1, 1, -2, 9, -10, i32::MAX, i32::MIN].map(|at| Aggregation::nth(at, nulls)),
        );
        kinds.push(Aggregation::collect_list(nulls));
        kinds.push(Aggregation::collect_set(nulls, NullEquality::Equal, NanEquality::Unequal));
    }
    let (values, rng) = (trees(engine, ty, 1), &mut Rng::with_seed(2));
    let keys = (0..values.rows()).map(|row| rng.i128(0..=row as i128 / 10));
    let table = [Data::integers(DType::INT32, keys).upload(engine), values];
    let aggregations = kinds.into_iter().map(|kind| (1, kind)).collect();
    let request = GroupBy { keys: vec![0], aggregations, ..GroupBy::default() };
    let feeds = [Feed(3, None), Feed(3, Some(150_000))];
    check_with_one_call(engine, &table, &request, &feeds[..sized(2, 1)]);
}

pub fn whole_groups_of_floats(target: &Target) {
    let quantiles = Aggregation::quantile(QuantileMethod::Nearest, &[0.9, 0.1]).unwrap();
    let mut kinds = vec![Aggregation::HISTOGRAM, Aggregation::MEDIAN, quantiles];
    kinds.extend([NullPolicy::Exclude, NullPolicy::Include].map(Aggregation::nunique));
    whole_groups(target.engine(), &Type::Flat(DType::FLOAT64), kinds);
}

/// Each of four groups has the numbers below 10,000 that leave its remainder, in rising batches.
pub fn digests(target: &Target) {
    let (engine, rows) = (target.engine(), 10_000);
    let batch = |rows: std::ops::Range<usize>| {
        let column = |of: fn(i128) -> i128| {
            Data::integers(DType::INT32, rows.clone().map(|row| of(row as i128))).upload(engine)
        };
        vec![column(|row| row % 4), column(|row| row)]
    };
    let aggregations = vec![(1, Aggregation::tdigest(200).unwrap())];
    let request = GroupBy { keys: vec![0], aggregations, ..GroupBy::default() };
    let percentiles = [0.0, 0.1, 0.5, 0.99, 1.0];
    let asked = succeed(engine.upload(&HostColumn::from_values(DType::FLOAT64, &percentiles)), "");
    for feed in [Feed(sized(40, 2), None), Feed(3, Some(9000))] {
        let digests = &streamed(engine, rows, batch, &request, feed)[1];
        let got = engine.approx_percentile(digests, &asked).and_then(|got| engine.download(&got));
        let got = succeed(got, "percentiles").children()[0].values::<f64>();
        assert_eq!(got.len(), 4 * percentiles.len());
        for (got, percentile) in got.into_iter().zip(percentiles.into_iter().cycle()) {
            assert!((got / rows as f64 - percentile).abs() < 0.005, "{got} at {percentile}");
        }
    }
}

pub fn whole_groups_of_lists(target: &Target) {
    let sets = Aggregation::merge_sets(NullEquality::Unequal, NanEquality::AllEqual);
    let kinds = vec![Aggregation::MERGE_LISTS, sets];
    whole_groups(target.engine(), &Type::Flat(DType::STRING).list(), kinds);
}

fn stream_of<'a>(engine: &'a Engine, kinds: &[Aggregation]) -> StreamingGroupBy<'a> {
    let aggregations = kinds.iter().map(|kind| (0, kind.clone())).collect();
    let request = GroupBy { keys: vec![0], aggregations, ..GroupBy::default() };
    succeed(StreamingGroupBy::new(engine, request, SpillOptions::default()), "starting")
}

/// One batch, added until its group has more rows than an INT32 counts.
pub fn past_int32(target: &Target) {
    let (engine, sevens) = (target.engine(), Sequence::Integer { first: 7, step: 0 });
    let batch = [succeed(engine.sequence(DType::INT8, sevens, 1 << 24), "a batch")];
    let mut stream = stream_of(engine, &[Aggregation::count(NullPolicy::Include)]);
    (0..sized(128, 1)).for_each(|_| succeed(stream.add(&batch), "adding"));
    match stream.rows() {
        ..0x8000_0000 => assert_eq!(succeed(stream.finish(), "counting")[1].dtype(), DType::INT32),
        _ => check_error(stream.finish(), "SizeOverflow", "use wideCount", "a count"),
    }
}

pub fn misuse(target: &Target) {
    let engine = target.engine();
    let ints = || succeed(engine.upload(&HostColumn::from_values(DType::INT32, &[2, 2])), "");
    let text = || succeed(engine.upload(&HostColumn::from_strings(["a", "b"])), "");
    let keyless = StreamingGroupBy::new(engine, GroupBy::default(), SpillOptions::default());
    check_error(keyless, "InvalidArgument", "at least one key", "no key");

    let aggregations = vec![(0, Aggregation::from_wire(Kind::HostUdf.id(), &[], &[]).unwrap())];
    let request = GroupBy { keys: vec![0], aggregations, ..GroupBy::default() };
    let unmergeable = StreamingGroupBy::new(engine, request, SpillOptions::default());
    check_error(unmergeable, "Unsupported", "HOST_UDF", "a user's aggregation");

    let mut stream = stream_of(engine, &[Aggregation::SUM]);
    check_error(stream.finish(), "InvalidState", "needs a batch", "no batch");
    check_error(stream.add(&[]), "InvalidArgument", "at least one column", "no column");
    check_error(stream.add(&[text()]), "Unsupported", "SUM of STRING", "strings");
    succeed(stream.add(&[ints()]), "after a refusal");
    let other_type = "column 0 is STRING in this batch and INT32 in the first";
    check_error(stream.add(&[text()]), "InvalidArgument", other_type, "another type");
    check_error(stream.add(&[ints(), ints()]), "InvalidArgument", "2 columns", "more columns");
    succeed(stream.add(&[ints()]), "after a refusal");
    let sums = succeed(stream.finish(), "finishing");
    assert_eq!(succeed(engine.download(&sums[1]), "").values::<i64>(), [8]);
    check_error(stream.add(&[ints()]), "InvalidState", "finished", "a late batch");
    check_error(stream.finish(), "InvalidState", "already been finished", "twice");
}

pub fn sanitized(target: &Target) {
    let values = vec![(DType::decimal128(0), Nulls::Percent(5), vec![Aggregation::MEAN])];
    let workload = Workload { rows: 300, groups: 3, values, ..Workload::default() };
    let feeds = [Feed(2, Some(600))];
    check_with_reference(target.engine(), &workload.table(), &workload.request(), &feeds);
}
