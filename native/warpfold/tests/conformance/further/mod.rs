//! The kinds that have stages, against a naive reference, however their rows are divided.

pub mod approximate;
pub mod naive;
pub mod running;

use fastrand::Rng;
use warpfold::{
    Aggregation, AggregationStage, Column, DType, Engine, GroupBy, GroupByOptions, Kind,
    LeadingRows, OrderBy, SpillOptions, StreamingGroupBy, TieBreak,
};

use crate::nested::tree::{Tree, Type};
use crate::support::{Data, Target, Value, any_value, check, check_error, sized, succeed};

/// Of column 1 by column 0.
fn request(of: &Aggregation) -> GroupBy {
    let options = GroupByOptions { sorted_output: true, ..GroupByOptions::default() };
    GroupBy { keys: vec![0], aggregations: vec![(1, of.clone())], options }
}

fn grouped(engine: &Engine, table: &[Column], of: &Aggregation) -> Vec<Column> {
    succeed(engine.group_by(table, &request(of)), format_args!("{of:?}")).columns
}

fn batches(engine: &Engine, table: &[Column], count: usize) -> Vec<Vec<Column>> {
    let cut = |at: usize| table[0].rows() * at / count;
    let part = |at, column| succeed(engine.slice(column, cut(at)..cut(at + 1)), "slicing");
    (0..count).map(|at| table.iter().map(|column| part(at, column)).collect()).collect()
}

fn joined(engine: &Engine, tables: &[Vec<Column>]) -> Vec<Column> {
    let parts = |at: usize| tables.iter().map(|table| table[at].clone()).collect::<Vec<_>>();
    (0..2).map(|at| succeed(engine.concatenate(&parts(at)), "joining")).collect()
}

fn streamed(engine: &Engine, batches: &[Vec<Column>], of: &Aggregation) -> Vec<Column> {
    let stream = StreamingGroupBy::new(engine, request(of), SpillOptions::default());
    let mut stream = succeed(stream, "starting");
    batches.iter().for_each(|batch| succeed(stream.add(batch), format_args!("adding to {of:?}")));
    succeed(stream.finish(), format_args!("finishing {of:?}"))
}

fn staged(of: &Aggregation, stage: AggregationStage) -> Aggregation {
    succeed(of.in_stage(stage), "staging")
}

/// The result in one call, in a stream, and from states that are merged in a tree and in a chain.
fn every_way(
    engine: &Engine,
    table: &[Column],
    of: &Aggregation,
    count: usize,
) -> [(&'static str, Column); 4] {
    use AggregationStage::{Final, Merge, Partial};
    let [partial, merge, last] = [Partial, Merge, Final].map(|stage| staged(of, stage));
    let batches = batches(engine, table, count);
    let states: Vec<_> = batches.iter().map(|batch| grouped(engine, batch, &partial)).collect();
    let merged = |states: &[Vec<Column>]| grouped(engine, &joined(engine, states), &merge);
    let mut level = states.clone();
    while level.len() > 2 {
        level = level.chunks(2).map(merged).collect();
    }
    let chain = states.into_iter().reduce(|so_far, next| merged(&[so_far, next])).unwrap();
    [
        ("at once", grouped(engine, table, of)),
        ("streamed", streamed(engine, &batches, of)),
        ("in a tree", streamed(engine, &level, &last)),
        ("in a chain", grouped(engine, &chain, &last)),
    ]
    .map(|(way, mut columns)| (way, columns.remove(1)))
}

fn trees_of(engine: &Engine, column: &Column) -> Vec<Tree> {
    Tree::rows_of(&succeed(engine.download(column), "downloading"))
}

/// INT32 keys in any order, and each one's rows. Groups have these sizes.
fn keys_of(engine: &Engine, rng: &mut Rng, sizes: &[usize]) -> (Column, Vec<Vec<usize>>) {
    let mut keys: Vec<_> = (0..).zip(sizes).flat_map(|(key, &size)| vec![key; size]).collect();
    rng.shuffle(&mut keys);
    let mut groups = vec![Vec::new(); sizes.len()];
    keys.iter().enumerate().for_each(|(row, &key)| groups[key as usize].push(row));
    (Data::integers(DType::INT32, keys).upload(engine), groups)
}

/// From one row to more than a block holds, and perhaps to more than a thread's share.
fn sizes(has_giant: bool) -> Vec<usize> {
    let giant = has_giant.then_some(sized(70_000, 9000));
    [1, 1, 2, 3, 8, 9, 31, 33, 65, 257, 600, 4100].into_iter().chain(giant).collect()
}

/// Drawn from a pool, so that some values are common and many tie.
fn random_rows(rng: &mut Rng, ty: &Type, rows: usize) -> Vec<Tree> {
    let mut draw = |_| match ty {
        Type::Flat(dtype) if rng.u8(..20) > 0 => Tree::Leaf(*dtype, any_value(rng, *dtype)),
        _ => ty.random(rng, 15),
    };
    let pool: Vec<_> = (0..rows / 5).map(&mut draw).collect();
    let pick = |_| {
        let among = if rng.u8(..8) == 0 { 40 } else { pool.len() };
        pool[rng.usize(..among)].clone()
    };
    (0..rows).map(pick).collect()
}

fn check_kinds(engine: &Engine, ty: &Type, kinds: &[Aggregation], has_giant: bool) {
    check_rows(engine, ty, kinds, has_giant, |rng, count| random_rows(rng, ty, count));
}

fn check_rows(
    engine: &Engine,
    ty: &Type,
    kinds: &[Aggregation],
    has_giant: bool,
    make_rows: impl Fn(&mut Rng, usize) -> Vec<Tree>,
) {
    let rng = &mut Rng::with_seed(7);
    let (keys, groups) = keys_of(engine, rng, &sizes(has_giant));
    let rows = make_rows(rng, keys.rows());
    let table = [keys, ty.upload(engine, rng, &rows, 3)];
    let check = |of: &Aggregation, way: &str, got: &Column, wanted: &[Tree]| {
        let got: Vec<_> = trees_of(engine, got).iter().map(naive::with_one_nan).collect();
        assert_eq!(got.len(), wanted.len(), "{of:?} of {ty:?} {way}");
        for (group, (got, wanted)) in got.iter().zip(wanted).enumerate() {
            assert_eq!(got, wanted, "{of:?} of {ty:?} {way}, group {group}");
        }
    };
    for of in kinds {
        let answer = |own: &Vec<usize>| {
            let own: Vec<_> = own.iter().map(|&row| &rows[row]).collect();
            naive::with_one_nan(&naive::aggregate(of, &own))
        };
        let wanted: Vec<_> = groups.iter().map(answer).collect();
        for (way, got) in every_way(engine, &table, of, 3) {
            check(of, way, &got, &wanted);
        }
        let state = succeed(
            engine.reduce(&table[1], &staged(of, AggregationStage::Partial), None),
            "a state",
        );
        let got = engine.reduce(&state, &staged(of, AggregationStage::Final), None);
        check(of, "reduced", &succeed(got, "reducing"), &[answer(&(0..rows.len()).collect())]);
    }
}

fn nested() -> [Type; 2] {
    let [float, text] = [DType::FLOAT32, DType::STRING].map(Type::Flat);
    [Type::Struct(vec![float.clone(), text]), float.list()]
}

fn selections() -> Vec<Aggregation> {
    let limits = [Aggregation::top_k(5), Aggregation::bottom_k(40), Aggregation::top_k(i32::MAX)];
    let modes = [TieBreak::First, TieBreak::Last].map(Aggregation::mode);
    limits.into_iter().map(Result::unwrap).chain(modes).collect()
}

pub fn selections_of(target: &Target, dtype: DType, has_giant: bool) {
    let mut kinds = selections();
    let quantiles = Aggregation::approx_quantile(i32::MAX, &[0.5, 0.0, 1.0, 0.5, 0.999]);
    kinds.extend(dtype.element().map(|_| quantiles.unwrap()));
    check_kinds(target.engine(), &Type::Flat(dtype), &kinds, has_giant);
}

pub fn nested_selections(target: &Target, which: usize) {
    check_kinds(target.engine(), &nested()[which], &selections(), false);
}

/// Their rows are not arranged. Some are dropped, and in some groups all values tie or are null.
pub fn few_large_groups(target: &Target) {
    let (engine, rng, ty) = (target.engine(), &mut Rng::with_seed(4), Type::Flat(DType::FLOAT64));
    let (keys, groups) = keys_of(engine, rng, &[20_000, 1, 500, 500, 9000, 3000]);
    let mut rows: Vec<_> = (0..keys.rows())
        .map(|_| Value::from_float(DType::FLOAT64, rng.f64() - 0.5))
        .map(|value| Tree::Leaf(DType::FLOAT64, value))
        .collect();
    groups[2].iter().for_each(|&row| rows[row] = Tree::Null);
    groups[3].iter().for_each(|&row| rows[row] = rows[groups[3][0]].clone());
    groups[4][..30].iter().for_each(|&row| rows[row] = ty.random(rng, 10));
    let mut keys = Data::download(engine, &keys, "the keys");
    groups[5].iter().for_each(|&row| keys.valid.as_mut().unwrap()[row] = false);
    let table = [keys.upload(engine), ty.upload(engine, rng, &rows, 2)];
    let counting = Aggregation::approx_nunique(0.05);
    for of in [Aggregation::top_k(3), Aggregation::bottom_k(1), counting].map(Result::unwrap) {
        let mut request = request(&of);
        request.options.ignore_null_keys = true;
        let got =
            trees_of(engine, &succeed(engine.group_by(&table, &request), "grouping").columns[1]);
        let mut answer = |own: &Vec<usize>| {
            let own: Vec<_> = own.iter().map(|&row| rows[row].clone()).collect();
            match of.kind() {
                Kind::ApproxNUnique => {
                    let count = engine.reduce(&ty.upload(engine, rng, &own, 0), &of, None);
                    trees_of(engine, &succeed(count, "reducing")).remove(0)
                }
                _ => naive::with_one_nan(&naive::aggregate(&of, &own.iter().collect::<Vec<_>>())),
            }
        };
        assert_eq!(got, groups[..5].iter().map(&mut answer).collect::<Vec<_>>(), "{of:?}");
    }
}

/// A third of the types to order by.
fn orders(third: usize) -> impl Iterator<Item = Type> {
    let flat = [DType::BOOL8, DType::INT32, DType::UINT64, DType::FLOAT32, DType::FLOAT64];
    flat.into_iter()
        .chain([DType::decimal128(-1), DType::STRING])
        .map(Type::Flat)
        .chain(nested())
        .skip(3 * third)
        .take(3)
}

pub fn extremes_by(target: &Target, third: usize, ties: TieBreak) {
    let kinds = [Aggregation::min_by(ties), Aggregation::max_by(ties)];
    let values = [Type::Flat(DType::INT64), nested()[1].clone(), Type::Flat(DType::STRING)];
    for (order, value) in orders(third).zip(&values) {
        check_kinds(target.engine(), &Type::Struct(vec![value.clone(), order]), &kinds, false);
    }
}

/// Structs of integers without null fields become one number, unless their ranges are too wide.
pub fn extremes_by_packed_orders(target: &Target) {
    let kinds = [Aggregation::min_by(TieBreak::First), Aggregation::max_by(TieBreak::Last)];
    let (narrow, cents) = ([DType::INT8, DType::INT16], DType::decimal32(-2));
    for fields in [&narrow[..], &[cents, DType::INT8], &[DType::INT64], &[DType::INT64, cents]] {
        let order = Type::Struct(fields.iter().copied().map(Type::Flat).collect());
        let ty = Type::Struct(vec![Type::Flat(DType::INT64), order.clone()]);
        let pair = |rng: &mut Rng, row: usize| {
            let order = if row.is_multiple_of(9) { Tree::Null } else { order.random(rng, 0) };
            Tree::Parts(vec![Tree::Leaf(DType::INT64, Value::Int(row as i128)), order])
        };
        let rows = |rng: &mut Rng, count| (0..count).map(|row| pair(rng, row)).collect();
        check_rows(target.engine(), &ty, &kinds, false, rows);
    }
}

pub fn leading_rows(target: &Target, third: usize) {
    use std::cmp::Ordering::{Greater, Less};
    let (engine, rng) = (target.engine(), &mut Rng::with_seed(3));
    let (keys, groups) = keys_of(engine, rng, &sizes(false));
    for ty in orders(third) {
        let rows = random_rows(rng, &ty, keys.rows());
        let table = [keys.clone(), ty.upload(engine, rng, &rows, 1)];
        for choice in 0..8 {
            let [descending, null_smallest, dense] = [1, 2, 4].map(|bit| choice & bit != 0);
            let (k, has_keys) = ([1, 3, 100][choice % 3], choice != 5);
            let compare = |&a: &usize, &b: &usize| {
                let order =
                    rows[a].compare(&rows[b], if null_smallest { Less } else { Greater }, false);
                if descending { order.reverse() } else { order }
            };
            let mut wanted = Vec::new();
            for mut own in if has_keys { groups.clone() } else { vec![groups.concat()] } {
                own.sort_by(compare);
                let start = wanted.len();
                for (before, ties) in own.chunk_by(|a, b| compare(a, b).is_eq()).enumerate() {
                    if k > if dense { before } else { wanted.len() - start } {
                        wanted.extend(ties.iter().map(|&row| row as i128));
                    }
                }
            }
            wanted.sort_unstable();
            let order = OrderBy { column: 1, descending, null_smallest };
            let keys = if has_keys { vec![0] } else { vec![] };
            let request = LeadingRows { keys, ignore_null_keys: false, order, k, dense };
            let (got, wanted) =
                (engine.leading_rows(&table, &request), Data::integers(DType::INT32, wanted));
            check(engine, got, &wanted, None, format_args!("{request:?} of {ty:?}"));
        }
    }
    let keys =
        Data { valid: Some(vec![false, true, true]), ..Data::integers(DType::INT32, [1; 3]) };
    let table = [keys.upload(engine), Data::integers(DType::INT32, [0, 2, 1]).upload(engine)];
    let order = OrderBy::asc(1);
    let request = LeadingRows { keys: vec![0], ignore_null_keys: true, order, k: 1, dense: false };
    let wanted = Data::integers(DType::INT32, [2]);
    check(engine, engine.leading_rows(&table, &request), &wanted, None, "a null key");
    let none = engine.leading_rows(&table, &LeadingRows { k: 0, ..request });
    check_error(none, "InvalidArgument", "k is 0; use at least 1", "no rows");
}

/// One launch of each kernel that these kinds have to themselves.
pub fn sanitized(target: &Target) {
    let (engine, rng, ty) = (target.engine(), &mut Rng::with_seed(2), Type::Flat(DType::INT64));
    let rows = random_rows(rng, &ty, 9000);
    let (column, all) = (ty.upload(engine, rng, &rows, 0), rows.iter().collect::<Vec<_>>());
    let reduced =
        |of: &Aggregation| trees_of(engine, &succeed(engine.reduce(&column, of, None), "reducing"));
    for of in [Aggregation::mode(TieBreak::First), Aggregation::top_k(5).unwrap()] {
        assert_eq!(reduced(&of), [naive::aggregate(&of, &all)], "{of:?}");
    }
    let count = approximate::long(&reduced(&Aggregation::approx_nunique(0.05).unwrap())[0]);
    assert!((count as usize).abs_diff(naive::distinct_count(&all)) < count as usize / 5, "{count}");
    running::check_weighted(engine, 6000, &running::WEIGHTINGS[1..2]);
}
