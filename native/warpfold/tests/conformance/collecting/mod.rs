//! The kinds that pick, list or count a group's values, and the arranging of rows under them.

mod arranging;
pub mod cases;
mod large;
pub mod naive;
mod rows;
mod udf;

use fastrand::Rng;
use warpfold::{
    Aggregation, Column, Context, DType, Engine, GroupBy, GroupByOptions, Kind, MAX_DEPTH,
    NanEquality, NullEquality, NullPolicy, OnOverflow,
};

pub use self::arranging::{few_plain_keys, group_counts, key_types, one_giant_group, sanitized};
pub use self::large::large_groups;
use self::naive::{aggregate, result_type};
pub use self::rows::{bad_picks, filter, gather, sort_lists};
pub use self::udf::{udf_failures, udf_in_each_context};
use crate::nested::keys::groups;
use crate::nested::tree::{Tree, Type};
use crate::support::{Data, Target, check_error, extremes, sized, succeed};

const INT: Type = Type::Flat(DType::INT32);
const LONG: Type = Type::Flat(DType::INT64);
const POLICIES: [NullPolicy; 2] = [NullPolicy::Exclude, NullPolicy::Include];
const EQUALITIES: [(NullEquality, NanEquality); 4] = [
    (NullEquality::Unequal, NanEquality::Unequal),
    (NullEquality::Unequal, NanEquality::AllEqual),
    (NullEquality::Equal, NanEquality::Unequal),
    (NullEquality::Equal, NanEquality::AllEqual),
];

/// Rows, the percentage of nulls, and the margin of the slice. A small tile has 4,096 rows.
fn shapes() -> &'static [(usize, u8, usize)] {
    let full = &[(700, 15, 5), (0, 0, 0), (1, 0, 3), (33, 0, 0), (65, 100, 1), (4100, 5, 0)];
    sized(full, &[(70, 15, 5)])
}

/// Calls `test` with some rows in each shape, and a column of them. Every other column of a flat
/// type is a dictionary.
fn for_columns_of(engine: &Engine, ty: &Type, test: impl Fn(&mut Rng, &[Tree], Column)) {
    for (index, &(rows, null_percent, margin)) in shapes().iter().enumerate() {
        let rng = &mut Rng::with_seed(rows as u64);
        let rows = ty.random_rows(rng, rows, null_percent);
        let mut column = ty.upload(engine, rng, &rows, margin);
        if index % 2 == 1 && !column.dtype().is_nested() {
            column = succeed(engine.dictionary_encode(&column), "encoding");
        }
        test(rng, &rows, column);
    }
}

fn check_kinds(engine: &Engine, ty: &Type, kinds: &[Aggregation]) {
    for_columns_of(engine, ty, |rng, rows, column| {
        let key = |_| match rng.usize(..rows.len() / 20 + 3) {
            0 => Tree::Null,
            key => Tree::integer(DType::INT32, key),
        };
        let keys: Vec<_> = rows.iter().map(key).collect();
        let table = [INT.upload(engine, rng, &keys, 1), column];
        let options = GroupByOptions { ignore_null_keys: rng.bool(), ..GroupByOptions::default() };
        let groups = groups(&[&keys], options.ignore_null_keys);
        // A kind with a state of fixed size goes among the others.
        let mut aggregations: Vec<_> = kinds.iter().map(|kind| (1, kind.clone())).collect();
        aggregations.insert(kinds.len() / 2, (0, Aggregation::count(NullPolicy::Include)));
        let request = GroupBy { keys: vec![0], aggregations, options };
        let mut got = succeed(engine.group_by(&table, &request), format_args!("{ty:?}")).columns;

        let sizes: Vec<_> = groups.iter().map(|of| Tree::integer(DType::INT32, of.len())).collect();
        INT.check(engine, Ok(got.remove(1 + kinds.len() / 2)), &sizes, "the sizes");
        let distinct: Vec<_> = groups.iter().map(|group| keys[group[0]].clone()).collect();
        INT.check(engine, Ok(got.remove(0)), &distinct, "the keys");
        for (kind, got) in kinds.iter().zip(got) {
            let of_group = |group: &Vec<usize>| {
                aggregate(kind, group.iter().map(|&row| &rows[row]).collect(), Context::GroupBy)
            };
            let wanted: Vec<_> = groups.iter().map(of_group).collect();
            let what = format!("{kind:?} by key, {} rows", rows.len());
            result_type(kind, ty).check(engine, Ok(got), &wanted, &what);
            if kind.kind() != Kind::MergeHistogram {
                check_reduction(engine, ty, rows, &table[1], kind);
            }
        }
    });
}

fn check_reduction(engine: &Engine, ty: &Type, rows: &[Tree], column: &Column, kind: &Aggregation) {
    // The reference takes time in the square of a set's size.
    if rows.len() < 1000 || *ty == LONG || kind.kind() == Kind::NthElement {
        let wanted = aggregate(kind, rows.iter().collect(), Context::Reduction);
        let what = format!("{kind:?} of {} rows", rows.len());
        result_type(kind, ty).check(engine, engine.reduce(column, kind, None), &[wanted], &what);
    }
}

fn check_type(engine: &Engine, ty: &Type) {
    let mut kinds = Vec::new();
    for nulls in POLICIES {
        kinds.extend([0, -1, 19, -20, i32::MAX, i32::MIN].map(|at| Aggregation::nth(at, nulls)));
        kinds.push(Aggregation::collect_list(nulls));
    }
    kinds.push(Aggregation::collect_set(POLICIES[0], NullEquality::Equal, NanEquality::Unequal));
    kinds
        .extend(EQUALITIES.map(|(nulls, nans)| Aggregation::collect_set(POLICIES[1], nulls, nans)));
    match ty {
        Type::Flat(_) => kinds.push(Aggregation::HISTOGRAM),
        Type::List(_) => {
            kinds.push(Aggregation::MERGE_LISTS);
            kinds.extend(EQUALITIES.map(|(nulls, nans)| Aggregation::merge_sets(nulls, nans)));
        }
        Type::Struct(_) => {}
    }
    check_kinds(engine, ty, &kinds);
    // With no other kind on the column, only row numbers are arranged.
    check_kinds(engine, ty, &POLICIES.map(|nulls| Aggregation::nth(1, nulls)));
}

pub fn flat_types(target: &Target, dtypes: &[DType]) {
    dtypes.iter().for_each(|&dtype| check_type(target.engine(), &Type::Flat(dtype)));
}

pub fn nested_type(target: &Target, index: usize) {
    check_type(target.engine(), &crate::nested::types()[index]);
}

pub fn merged_histograms(target: &Target, dtype: DType) {
    let entry = Type::Struct(vec![Type::Flat(dtype), LONG]);
    let (engine, checked) = (target.engine(), Aggregation::MERGE_HISTOGRAM);
    let counts = Data::integers(DType::INT64, [i64::MAX.into(), 1]);
    let fields = [Data::new(dtype, vec![extremes(dtype)[0].clone(); 2]), counts];
    let entries = succeed(engine.make_struct(2, &fields.map(|of| of.upload(engine))), "entries");
    check_error(engine.reduce(&entries, &checked, None), "Arithmetic", "INT64", "large counts");

    let kind = &checked.with_overflow(OnOverflow::Wrap);
    for_columns_of(engine, &entry, |_, rows, column| {
        check_reduction(engine, &entry, rows, &column, kind)
    });
    check_kinds(engine, &entry.list(), std::slice::from_ref(kind));
}

pub fn refusals(target: &Target) {
    let (engine, rng) = (target.engine(), &mut Rng::with_seed(0));
    let entry = |value: Type, count| Type::Struct(vec![value, count]);
    let sets = Aggregation::merge_sets(NullEquality::Equal, NanEquality::AllEqual);
    let mut refuse = |ty: Type, kind: Aggregation, class, text: &str| {
        for rows in [0, 1] {
            let mut upload = |ty: &Type| ty.upload(engine, rng, &vec![Tree::Null; rows], 0);
            let table = [upload(&INT), upload(&ty)];
            let aggregations = vec![(1, kind.clone())];
            let request = GroupBy { keys: vec![0], aggregations, ..GroupBy::default() };
            check_error(engine.group_by(&table, &request), class, text, "grouping");
            check_error(engine.explain(&table, &request), class, text, "explaining");
        }
    };
    for (ty, kind, text) in [
        (INT, Aggregation::MERGE_LISTS, "MERGE_LISTS of INT32"),
        (entry(INT, INT), sets, "MERGE_SETS of STRUCT<INT32, INT32>"),
        (INT.list(), Aggregation::HISTOGRAM, "HISTOGRAM of LIST<INT32>"),
        (entry(INT, LONG), Aggregation::MERGE_HISTOGRAM, "MERGE_HISTOGRAM of STRUCT<"),
        (entry(INT, INT).list(), Aggregation::MERGE_HISTOGRAM, "MERGE_HISTOGRAM of LIST<"),
        (entry(INT.list(), LONG).list(), Aggregation::MERGE_HISTOGRAM, "MERGE_HISTOGRAM of LIST<"),
    ] {
        refuse(ty, kind, "Unsupported", &format!("group-by does not support {text}"));
    }
    let deepest = (0..MAX_DEPTH).fold(INT, |inner, _| Type::Struct(vec![inner]));
    refuse(deepest, Aggregation::collect_list(POLICIES[0]), "InvalidArgument", "nests 65 deep");
}
