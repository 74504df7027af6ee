//! Lists and structs in sorts and group-bys.

use std::cmp::Ordering::{self, Greater, Less};

use fastrand::Rng;
use warpfold::{Aggregation, Column, DType, Engine, GroupBy, GroupByOptions, NullPolicy, OrderBy};

use super::tree::{Tree, Type};
use super::{for_columns_of, for_each_column, types};
use crate::support::{Target, one_of_each_element, sized, strategies, succeed};

const INT: Type = Type::Flat(DType::INT32);

fn int(value: usize) -> Tree {
    Tree::integer(DType::INT32, value)
}

fn check_sort(engine: &Engine, ty: &Type, rows: &[Tree], column: &Column, by: OrderBy) {
    let null = if by.null_smallest { Less } else { Greater };
    let mut order: Vec<_> = (0..rows.len()).collect();
    order.sort_by(|&a, &b| {
        let (a, b) = if by.descending { (b, a) } else { (a, b) };
        rows[a].compare(&rows[b], null, false)
    });
    let (table, what) = ([column.clone()], format!("sorting {ty:?} {by:?}"));
    let numbers: Vec<_> = order.iter().copied().map(int).collect();
    INT.check(engine, engine.sort_order(&table, &[by]), &numbers, &what);
    let sorted: Vec<_> = order.iter().map(|&row| rows[row].clone()).collect();
    ty.check(engine, engine.order_by(&table, &[by]).map(|mut got| got.remove(0)), &sorted, &what);
}

pub fn sort(target: &Target) {
    let engine = target.engine();
    for_each_column(engine, |_, ty, rows, column| {
        for way in (0..4).step_by(sized(1, 3)) {
            let by = OrderBy { column: 0, descending: way & 1 == 1, null_smallest: way > 1 };
            check_sort(engine, ty, rows, &column, by);
        }
    });
}

/// Elements without nulls stand for themselves in a key, and others by their ranks.
pub fn lists_of_each_element(target: &Target) {
    let engine = target.engine();
    for dtype in one_of_each_element().into_iter().step_by(sized(1, 5)) {
        for_columns_of(engine, &Type::Flat(dtype).list(), |_, ty, rows, column| {
            check_sort(engine, ty, rows, &column, OrderBy::asc(0));
        });
    }
    let floats = [DType::FLOAT32, DType::FLOAT64].map(|dtype| Type::Flat(dtype).list());
    for_columns_of(engine, &Type::Struct(floats.into()), |rng, ty, rows, column| {
        check_extremes(engine, rng, ty, rows, column);
    });
}

/// A list key spends one, two or four bytes on an element's rank.
pub fn many_distinct_elements(target: &Target) {
    let (engine, rng) = (target.engine(), &mut Rng::with_seed(0));
    let ty = Type::Struct(vec![INT]).list();
    for &distinct in sized(&[256, 257, 65_536, 65_537][..], &[257]) {
        let mut elements: Vec<_> = (0..distinct).map(|at| Tree::Parts(vec![int(at)])).collect();
        rng.shuffle(&mut elements);
        let rows: Vec<_> = elements.chunks(2).map(|pair| Tree::Parts(pair.into())).collect();
        check_sort(engine, &ty, &rows, &ty.upload(engine, rng, &rows, 0), OrderBy::asc(0));
    }
}

/// The rows of each group, in ascending order of the keys.
pub fn groups(keys: &[&[Tree]], ignore_nulls: bool) -> Vec<Vec<usize>> {
    let compare = |&a: &usize, &b: &usize| {
        let each = keys.iter().map(|key| key[a].compare(&key[b], Greater, false));
        each.fold(Ordering::Equal, Ordering::then)
    };
    let kept = |&row: &usize| !ignore_nulls || keys.iter().all(|key| key[row] != Tree::Null);
    let mut rows: Vec<_> = (0..keys[0].len()).filter(kept).collect();
    rows.sort_by(compare);
    rows.chunk_by(|a, b| compare(a, b).is_eq()).map(<[_]>::to_vec).collect()
}

pub fn group_by(target: &Target, key_type: usize) {
    let engine = target.engine();
    let forced: Vec<_> = strategies(engine).collect();
    for_columns_of(engine, &types()[key_type], |rng, ty, rows, column| {
        let flat: Vec<_> = rows.iter().map(|_| INT.random(rng, 10)).collect();
        let encoded = engine.dictionary_encode(&INT.upload(engine, rng, &flat, 1));
        let table = [column, succeed(encoded, "encoding")];
        for way in (0..4).step_by(sized(1, 3)) {
            let (ignore_null_keys, sorted_output) = (way & 1 == 1, way > 1);
            let options = GroupByOptions {
                ignore_null_keys,
                sorted_output,
                keys_sorted: true,
                strategy: rng.choice(&forced).unwrap().clone(),
                ..GroupByOptions::default()
            };
            let what = format!("grouping {ty:?} with {options:?}");
            let counts = [NullPolicy::Include, NullPolicy::Exclude].map(Aggregation::count);
            let aggregations = counts.map(|count| (0, count)).to_vec();
            let request = GroupBy { keys: vec![0, 1], aggregations, options };
            let got = succeed(engine.group_by(&table, &request), &what).columns;

            let mut groups = groups(&[rows, &flat], ignore_null_keys);
            if !sorted_output {
                groups.sort();
            }
            let check = |at: usize, ty: &Type, of_group: &dyn Fn(&[usize]) -> Tree| {
                let wanted: Vec<_> = groups.iter().map(|group| of_group(group)).collect();
                ty.check(engine, Ok(got[at].clone()), &wanted, &format!("{what}: column {at}"));
            };
            check(0, ty, &|group| rows[group[0]].canonical());
            check(1, &INT, &|group| flat[group[0]].clone());
            check(2, &INT, &|group| int(group.len()));
            check(3, &INT, &|group| int(group.iter().filter(|&&r| rows[r] != Tree::Null).count()));
        }
    });
}

pub fn extremes_of_structs(target: &Target) {
    let engine = target.engine();
    for_each_column(engine, |rng, ty, rows, column| {
        if column.dtype() == DType::STRUCT {
            check_extremes(engine, rng, ty, rows, column);
        }
    });
}

fn check_extremes(engine: &Engine, rng: &mut Rng, ty: &Type, rows: &[Tree], column: Column) {
    let keys: Vec<_> = rows.iter().map(|_| int(rng.usize(..=rows.len() / 4))).collect();
    let kinds = [Aggregation::MIN, Aggregation::ARG_MIN, Aggregation::MAX, Aggregation::ARG_MAX];
    let request = GroupBy {
        keys: vec![0],
        aggregations: kinds.map(|kind| (1, kind)).to_vec(),
        options: GroupByOptions { sorted_output: true, ..GroupByOptions::default() },
    };
    let table = [INT.upload(engine, rng, &keys, 0), column];
    let got = succeed(engine.group_by(&table, &request), "extremes").columns;
    for (at, better) in [(1, Less), (3, Greater)] {
        let best_row = |group: &Vec<usize>| {
            let beats = |a: usize, b: usize| rows[a].compare(&rows[b], Less, true) == better;
            let valid = group.iter().copied().filter(|&row| rows[row] != Tree::Null);
            valid.reduce(|best, row| if beats(row, best) { row } else { best })
        };
        let best: Vec<_> = groups(&[&keys], false).iter().map(best_row).collect();
        let wanted = |of_row: &dyn Fn(usize) -> Tree| -> Vec<_> {
            best.iter().map(|row| row.map_or(Tree::Null, of_row)).collect()
        };
        ty.check(engine, Ok(got[at].clone()), &wanted(&|row| rows[row].clone()), "an extreme");
        INT.check(engine, Ok(got[at + 1].clone()), &wanted(&int), "an extreme's row");
    }
}
