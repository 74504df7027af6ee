//! Checked totals at the edges of their types, in every context.

use fastrand::Rng;
use num_bigint::BigInt;
use warpfold::{
    Aggregation, DType, Engine, GroupBy, GroupByOptions, GroupScan, Kind, NullPolicy, RunReduction,
    RunsRequest, ScanType,
};

use super::reduce::{check_fields, check_reduction, check_segments, expected};
use super::{Sample, rows_of};
use crate::reference::aggregate::{result_type, times};
use crate::reference::numbers::{fits, wrap};
use crate::streaming::in_thirds;
use crate::support::{
    Data, Target, Value, Wanted, check, extremes, range_of, sized, strategies, succeed,
    succeed_or_overflow,
};
use crate::workload::Answer;

/// What one group's total is; the others' are small.
#[derive(Clone, Copy, Debug)]
enum Edge {
    Greatest,
    Least,
    Above,
    Below,
}

const EDGES: [Edge; 4] = [Edge::Greatest, Edge::Above, Edge::Least, Edge::Below];

impl Edge {
    fn total(self, dtype: DType) -> BigInt {
        let (least, greatest) = range_of(dtype).into_inner();
        match self {
            Self::Greatest => greatest.into(),
            Self::Least => least.into(),
            Self::Above => BigInt::from(greatest) + 1,
            Self::Below => BigInt::from(least) - 1,
        }
    }
}

/// Two or more values with this sum. If `wild`, pairs of them lie far apart, so that running sums
/// leave the range and return.
fn terms(rng: &mut Rng, dtype: DType, total: &BigInt, count: usize, wild: bool) -> Vec<i128> {
    let share = i128::try_from(total / count).unwrap();
    let mut terms = vec![share; count];
    terms[0] += i128::try_from(total % count).unwrap();
    let (least, greatest) = range_of(dtype).into_inner();
    for pair in terms.as_chunks_mut::<2>().0.iter_mut().filter(|_| wild) {
        let moved =
            rng.i128(0..=greatest.saturating_sub(pair[0]).min(pair[1].saturating_sub(least)));
        *pair = [pair[0] + moved, pair[1] - moved];
    }
    rng.shuffle(&mut terms);
    terms
}

/// The values group after group, each with a null at its end that hides the type's greatest value.
fn arranged(dtype: DType, groups: &[Vec<i128>]) -> (Data, Data, Vec<std::ops::Range<usize>>) {
    let (mut keys, mut values, mut valid, mut ranges) = (vec![], vec![], vec![], vec![]);
    for (key, group) in (0..).zip(groups) {
        ranges.push(keys.len()..keys.len() + group.len() + 1);
        keys.resize(keys.len() + group.len() + 1, key);
        values.extend(group.iter().copied().chain([extremes(dtype)[3].bits()]));
        valid.extend(group.iter().map(|_| true).chain([false]));
    }
    let values = Data { valid: Some(valid), ..Data::integers(dtype, values) };
    (Data::integers(DType::INT32, keys), values, ranges)
}

/// One total of these groups in each context that folds.
fn check_folds(
    engine: &Engine,
    rng: &mut Rng,
    dtype: DType,
    groups: &[Vec<i128>],
    of: &Aggregation,
) {
    let (keys, values, ranges) = arranged(dtype, groups);
    let what = format!("{:?} of {} groups of {values}", of.kind(), groups.len());
    let mut request =
        GroupBy { keys: vec![0], aggregations: vec![(1, of.clone())], ..GroupBy::default() };
    let mut order: Vec<_> = (0..keys.rows()).collect();
    rng.shuffle(&mut order);
    let table = [&keys, &values].map(|data| data.take(order.iter().copied()));
    let (answer, columns) = (Answer::new(&table, &request), table.map(|data| data.upload(engine)));
    answer.check_each(engine, &columns, &request, strategies(engine), &what);
    let streamed = in_thirds(engine, &columns, &request);
    if let Some(streamed) = succeed_or_overflow(streamed, answer.overflows(), &what) {
        answer.check(engine, &streamed, &format!("{what}, in batches"));
    }

    let sample = Sample::of(engine, values);
    let columns = [keys.upload(engine), sample.column.clone()];
    request.options.keys_sorted = true;
    answer.check_each(engine, &columns, &request, [None], &format!("{what}, sorted"));
    let runs = RunsRequest::new(RunReduction::Of(of.clone()));
    let got = engine.reduce_by_key(&columns[0], &columns[1], &runs).map(|[_, totals]| totals);
    let wanted = expected(of, &sample.data, &rows_of(&ranges));
    check_fields(engine, got, &wanted, &format!("{what}, by runs"));
    if of.kind() != Kind::SumOfSquares {
        check_segments(engine, &sample, &ranges, of);
    }
    if groups.len() == 1 {
        check_reduction(engine, &sample, of);
    }
}

pub fn checked_sums(target: &Target, dtype: DType) {
    let (engine, rng) = (target.engine(), &mut Rng::with_seed(dtype.id() as u64));
    let result = result_type(Kind::Sum, dtype).unwrap();
    let is_signed = *range_of(dtype).start() < 0;
    let shapes = sized(&[(1, 70_000), (7, 900), (3000, 6)][..], &[(1, 900), (300, 3)]);
    for &(groups, rows) in shapes {
        for edge in &EDGES[..if is_signed { 4 } else { 2 }] {
            for wild in [false, true] {
                let (at_edge, small) = (rng.usize(..groups), BigInt::from(1000));
                let group = |at| {
                    let total = if at == at_edge { edge.total(result) } else { small.clone() };
                    terms(rng, dtype, &total, rows, wild)
                };
                let groups: Vec<_> = (0..groups).map(group).collect();
                check_folds(engine, rng, dtype, &groups, &Aggregation::SUM);
            }
        }
    }
    // Terms too small for a look at each, which together carry one that nearly fills the type over.
    let greatest = *range_of(result).end();
    for extra in [0, 1] {
        let mut group = vec![1000; 2000];
        group[rng.usize(..2000)] = greatest - 1999 * 1000 + extra;
        check_folds(engine, rng, dtype, &[group, vec![5, 6]], &Aggregation::SUM);
    }
}

pub fn checked_products(target: &Target) {
    let (engine, rng) = (target.engine(), &mut Rng::with_seed(1));
    // 2^63 - 1, and the neighbours that a double cannot tell from it.
    let greatest = vec![7, 7, 73, 127, 337, 92_737, 649_657];
    let factors = [
        greatest.clone(),
        [greatest, vec![-1]].concat(),
        vec![2; 63],
        vec![-2; 63],
        vec![3, 3, 3, -19, 43, 5419, 77_158_673_929],
        vec![1 << 32, 1 << 32],
        vec![-(1 << 62); 40],
        [vec![1 << 62; 40], vec![0]].concat(),
    ];
    let terms = [
        vec![3_037_000_499, 76_996, 377, 25, 6],
        vec![1 << 31, -(1 << 31)],
        vec![1 << 32],
        vec![i64::MIN.into(), 1],
    ];
    let products = factors.into_iter().map(|group| (Aggregation::PRODUCT, group, 1));
    let squares = terms.into_iter().map(|group| (Aggregation::SUM_OF_SQUARES, group, 0));
    for (of, mut group, neutral) in products.chain(squares) {
        group.resize(sized(5000, 100), neutral);
        rng.shuffle(&mut group);
        check_folds(engine, rng, DType::INT64, std::slice::from_ref(&group), &of);
        check_folds(engine, rng, DType::INT64, &[vec![-3, 4], group, vec![0, 9]], &of);
    }
}

/// The exact result through each valid row.
fn running(kind: Kind, dtype: DType, data: &Data, rows: &[usize]) -> Vec<Wanted> {
    let mut total = BigInt::from(kind == Kind::Product);
    let through = |&row: &usize| {
        let Some(value) = data.get(row).map(Value::bits) else { return Wanted::Null };
        total = if kind == Kind::Sum { &total + value } else { times(total.clone(), value) };
        if fits(dtype, &total) { Wanted::Exactly(wrap(dtype, &total)) } else { Wanted::Overflow }
    };
    rows.iter().map(through).collect()
}

/// Running totals that wander over their whole range, and at one row touch its end or pass it.
pub fn checked_scans(target: &Target, dtype: DType) {
    let (engine, rng) = (target.engine(), &mut Rng::with_seed(dtype.id() as u64));
    let (least, greatest) = range_of(dtype).into_inner();
    let rows = sized(70_000, 6000);
    let mut columns = Vec::new();
    for (at, extra) in [1, 33, rows / 2, rows - 1].into_iter().flat_map(|at| [(at, 0), (at, 1)]) {
        // Unsigned totals cannot fall, so they rise in two steps.
        let total = |row: usize| match least {
            0 => i128::from(row < at) + if row < at { 0 } else { greatest },
            _ if row == at => greatest,
            _ if row.abs_diff(at) == 1 => greatest / 2,
            _ => rng.i128(least / 2 + 1..greatest / 2),
        };
        let totals: Vec<_> = [0].into_iter().chain((0..rows).map(total)).collect();
        let mut terms: Vec<_> = totals.windows(2).map(|pair| pair[1] - pair[0]).collect();
        terms[at] += extra;
        columns.push((Aggregation::SUM, terms));
        if result_type(Kind::Product, dtype).is_some() {
            let mut factors = vec![1; rows];
            (factors[0], factors[at]) = (2, greatest / 2 + extra);
            columns.push((Aggregation::PRODUCT, factors));
        }
    }
    for (of, values) in columns {
        let (keys, data, ranges) = arranged(dtype, &[values, vec![0, 1]]);
        let what = format!("{:?} of {data}", of.kind());
        let table = [keys.upload(engine), Sample::of(engine, data.clone()).column];
        let first = succeed(engine.slice(&table[1], ranges[0].clone()), &what);
        let groups = rows_of(&ranges);
        let mut wanted = running(of.kind(), dtype, &data, &groups[0]);
        let scan = |scan_type| engine.scan(&first, &of, scan_type, NullPolicy::Exclude);
        check_fields(engine, scan(ScanType::Inclusive), &[(dtype, wanted.clone())], &what);
        wanted.insert(0, Wanted::Exactly(Value::Int((of.kind() == Kind::Product).into())));
        wanted.remove(rows);
        check_fields(engine, scan(ScanType::Exclusive), &[(dtype, wanted)], &what);

        let result = result_type(of.kind(), dtype).unwrap();
        let wanted = groups.iter().flat_map(|rows| running(of.kind(), result, &data, rows));
        let scans = [(1, GroupScan::Running(of.clone()))];
        let got = engine.scan_groups(&table, &[0], &GroupByOptions::default(), &scans);
        check_fields(engine, got.map(|got| got[1].clone()), &[(result, wanted.collect())], &what);
    }
}

/// A null list's range may hold anything.
pub fn overflow_under_null_lists(target: &Target) {
    let engine = target.engine();
    let elements = Data::integers(DType::INT8, [100, 100, 100, 27]).upload(engine);
    let shape = warpfold::Shape { dtype: DType::LIST, rows: 2, string_bytes: 0, nullable: true };
    let lists = engine.import_parent(shape, &[elements], &mut |part, _, chunk| {
        match part {
            warpfold::Part::Offsets => chunk.copy_from_slice(bytemuck::cast_slice(&[0, 2, 4])),
            _ => chunk.fill(0b10),
        }
        Ok(())
    });
    let lists = succeed(lists, "making lists");
    let sums = engine.list_reduce(&lists, &Aggregation::SUM, NullPolicy::Exclude, None);
    let wanted = Data { valid: Some(vec![false, true]), ..Data::integers(DType::INT8, [0, 127]) };
    check(engine, sums, &wanted, None, "the sums of lists");
}
