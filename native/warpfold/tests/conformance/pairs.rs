//! Covariance and correlation, in each context that has them.

use warpfold::{
    Aggregation, Column, DType, Engine, GroupBy, GroupByOptions, HostColumn, RunReduction,
    RunsRequest, SpillOptions, StreamingGroupBy,
};

use crate::accuracy::{SPREADS, hard_for_moments, table};
use crate::reference::groups;
use crate::reference::pairs::of_pairs;
use crate::support::{Data, Target, Wanted, check_wanted, sized, strategies, succeed, upload_all};

const KINDS: [Aggregation; 4] = [
    Aggregation::covariance(0),
    Aggregation::covariance(1),
    Aggregation::CORRELATION,
    Aggregation::CO_MOMENTS,
];

fn request(kinds: &[Aggregation], strategy: Option<String>) -> GroupBy {
    let options = GroupByOptions { sorted_output: true, strategy, ..GroupByOptions::default() };
    GroupBy {
        keys: vec![0],
        aggregations: kinds.iter().map(|of| (1, of.clone())).collect(),
        options,
    }
}

/// `results` has a column for each of the kinds.
fn check_all(engine: &Engine, results: &[Column], wanted: &[Vec<Vec<Wanted>>], what: &str) {
    assert_eq!(results.len(), wanted.len(), "{what}");
    for (kind, (result, groups)) in results.iter().zip(wanted).enumerate() {
        let fields = Some(succeed(engine.children(result), what)).filter(|of| !of.is_empty());
        for (at, field) in fields.unwrap_or(vec![result.clone()]).iter().enumerate() {
            let what = format!("field {at} of kind {kind}, {what}");
            let wanted: Vec<_> = groups.iter().map(|fields| fields[at].clone()).collect();
            let got = Data::download(engine, field, &what);
            check_wanted(&got, field.dtype(), &wanted, &what, |_| String::new());
        }
    }
}

pub fn hard_values(target: &Target) {
    let engine = target.engine();
    let other = |rng: &mut _, group, nth| hard_for_moments(rng, group / 3, nth);
    for (seed, (count, spread)) in (0..sized(4, 1)).zip(SPREADS) {
        let data = table(
            seed,
            count,
            spread,
            &[(DType::FLOAT64, hard_for_moments), (DType::FLOAT64, other)],
        );
        let (rows, columns) = (data[0].rows(), upload_all(engine, &data));
        let table = [columns[0].clone(), succeed(engine.make_struct(rows, &columns[1..]), "pairs")];
        let wanted = |groups: &[Vec<usize>]| {
            let pair =
                |&row: &usize| Some([data[1].get(row)?.float()?, data[2].get(row)?.float()?]);
            let pairs: Vec<Vec<_>> =
                groups.iter().map(|rows| rows.iter().filter_map(pair).collect()).collect();
            KINDS.map(|kind| pairs.iter().map(|pairs| of_pairs(&kind, pairs)).collect())
        };
        let (by_key, batches) =
            (wanted(&groups(&data, &request(&[], None))), [0, 1, rows / 3, rows]);
        for strategy in strategies(engine) {
            let (what, request) = (format!("seed {seed}, {strategy:?}"), request(&KINDS, strategy));
            check_all(
                engine,
                &succeed(engine.group_by(&table, &request), &what).columns[1..],
                &by_key,
                &what,
            );

            let mut stream =
                succeed(StreamingGroupBy::new(engine, request, SpillOptions::default()), &what);
            for &[start, end] in batches.array_windows() {
                let batch = table.each_ref().map(|of| succeed(engine.slice(of, start..end), &what));
                succeed(stream.add(&batch), &what);
            }
            check_all(
                engine,
                &succeed(stream.finish(), &what)[1..],
                &by_key,
                &format!("streamed, {what}"),
            );
        }
        let numbers: Vec<_> = (0..rows).collect();
        let runs = numbers.chunk_by(|&a, &b| data[0].get(a) == data[0].get(b));
        let of_runs = KINDS.map(|kind| {
            let request = RunsRequest::new(RunReduction::Of(kind));
            let [_, result] = succeed(engine.reduce_by_key(&table[0], &table[1], &request), "runs");
            result
        });
        let runs: Vec<_> = runs.map(Vec::from).collect();
        check_all(engine, &of_runs, &wanted(&runs), &format!("runs, seed {seed}"));
        let reduced = KINDS.map(|kind| succeed(engine.reduce(&table[1], &kind, None), "reducing"));
        check_all(
            engine,
            &reduced,
            &wanted(&[(0..rows).collect()]),
            &format!("reduced, seed {seed}"),
        );
    }
}

/// The pairs of each group, then its covariance of a population and its correlation.
pub fn known_answers(target: &Target) {
    let far = [1e9 + 1.0, 1e9 + 2.0, 1e9 + 4.0];
    let near =
        |value: f64| Wanted::Between(value - 1e-14 * value.abs(), value + 1e-14 * value.abs());
    let cases: [(&[f64], &[f64], Wanted, Wanted); 9] = [
        (&far, &far, near(14.0 / 9.0), Wanted::Between(1.0 - 1e-15, 1.0)),
        (
            &far,
            &[-4e12, -4e12 - 2.0, -4e12 - 1.0],
            near(-1.0 / 3.0),
            near(-(3.0_f64 / 28.0).sqrt()),
        ),
        (&[0.1; 3], &[1.0, 2.0, 4.7], near(0.0), Wanted::Null),
        (&[3.0], &[5.0], near(0.0), Wanted::Null),
        (&[f64::NAN], &[1.0], Wanted::AnyNan, Wanted::Null),
        (&[1.0, f64::INFINITY], &[1.0, 2.0], Wanted::AnyNan, Wanted::AnyNan),
        // The product of the M2s overflows, and then underflows.
        (&[1e100, 3e100], &[2e100, 0.0], near(-1e200), near(-1.0)),
        (&[1e-100, 3e-100], &[0.0, 2e-100], near(1e-200), near(1.0)),
        (&[1e-200, 3e-200], &[0.0, 2e130], near(1e-70), Wanted::AnyFloatOrNull),
    ];
    let engine = target.engine();
    let keys: Vec<_> = (0_i64..).zip(&cases).flat_map(|(key, of)| vec![key; of.0.len()]).collect();
    let sides = [cases.each_ref().map(|of| of.0), cases.each_ref().map(|of| of.1)];
    let fields = sides.map(|side| HostColumn::from_values(DType::FLOAT64, &side.concat()));
    let table = [
        HostColumn::from_values(DType::INT64, &keys),
        HostColumn::from_fields(keys.len(), fields.into()),
    ];
    let table = table.map(|host| succeed(engine.upload(&host), "uploading"));
    let wanted = [
        cases.iter().map(|of| vec![of.2.clone()]).collect(),
        cases.iter().map(|of| vec![of.3.clone()]).collect(),
    ];
    for strategy in strategies(engine) {
        let what = format!("forcing {strategy:?}");
        let request = request(&[Aggregation::covariance(0), Aggregation::CORRELATION], strategy);
        check_all(
            engine,
            &succeed(engine.group_by(&table, &request), &what).columns[1..],
            &wanted,
            &what,
        );
    }
}
