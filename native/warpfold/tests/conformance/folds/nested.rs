//! Reductions and scans of lists and structs.

use std::cmp::Ordering::{self, Equal, Greater, Less};

use fastrand::Rng;
use warpfold::{
    Aggregation, DType, NullPolicy, ReplacePolicy, RunReduction, RunsRequest, ScanType,
};

use crate::nested::tree::{Tree, Type};
use crate::nested::types;
use crate::support::{Data, Target, succeed};

const INT: Type = Type::Flat(DType::INT32);
const EXTREMES: [(Aggregation, Ordering); 2] =
    [(Aggregation::MIN, Less), (Aggregation::MAX, Greater)];

fn int(value: usize) -> Tree {
    Tree::integer(DType::INT32, value)
}

/// The first of the best valid rows.
fn best(rows: &[Tree], better: Ordering) -> Tree {
    let valid = rows.iter().filter(|row| **row != Tree::Null);
    let best =
        valid.reduce(|best, row| if row.compare(best, Less, true) == better { row } else { best });
    best.cloned().unwrap_or(Tree::Null)
}

pub fn lists(target: &Target) {
    let (engine, rng) = (target.engine(), &mut Rng::with_seed(9));
    for element in [INT, Type::Flat(DType::STRING), Type::Struct(vec![INT, INT])] {
        for count in [0, 1, 150] {
            let ty = element.clone().list();
            let rows = ty.random_rows(rng, count, 15);
            let column = ty.upload(engine, rng, &rows, 3);
            for nulls in [NullPolicy::Exclude, NullPolicy::Include] {
                let of_list = |list: &Tree| match nulls {
                    NullPolicy::Include if list.parts().contains(&Tree::Null) => Tree::Null,
                    _ => best(list.parts(), Less),
                };
                let got = engine.list_reduce(&column, &Aggregation::MIN, nulls, None);
                element.check(engine, got, &rows.iter().map(of_list).collect::<Vec<_>>(), "minima");
            }
        }
    }
}

/// Extremes of structs, and what any nested type allows.
pub fn structs(target: &Target) {
    let (engine, rng, nulls) = (target.engine(), &mut Rng::with_seed(10), NullPolicy::Exclude);
    for (ty, count) in types().into_iter().take(4).flat_map(|ty| [(ty.clone(), 0), (ty, 90)]) {
        let rows = ty.random_rows(rng, count / 2, 20);
        let rows: Vec<_> = (0..count).map(|row| rows[(row + rng.usize(..2)) / 3].clone()).collect();
        let column = ty.upload(engine, rng, &rows, 2);
        let scan = |of| engine.scan(&column, of, ScanType::Inclusive, nulls);
        for (of, better) in EXTREMES.iter().filter(|_| column.dtype() == DType::STRUCT) {
            ty.check(engine, engine.reduce(&column, of, None), &[best(&rows, *better)], "extreme");
            let running = |row: usize| match rows[row] {
                Tree::Null => Tree::Null,
                _ => best(&rows[..=row], *better),
            };
            let got = engine.scan(&column, of, ScanType::Inclusive, nulls);
            ty.check(engine, got, &(0..count).map(running).collect::<Vec<_>>(), "running extremes");
        }

        let last_valid =
            |row| rows[..=row].iter().rfind(|row| **row != Tree::Null).unwrap_or(&Tree::Null);
        let wanted: Vec<_> = (0..count).map(last_valid).cloned().collect();
        ty.check(engine, engine.fill_nulls(&column, ReplacePolicy::Preceding), &wanted, "filling");

        let runs: Vec<_> = rows.chunk_by(|a, b| a.compare(b, Less, false) == Equal).collect();
        let ranks: Vec<_> =
            (1..).zip(&runs).flat_map(|(rank, run)| vec![int(rank); run.len()]).collect();
        INT.check(engine, scan(&Aggregation::DENSE_RANK), &ranks, "ranks");
        let ones = Data::integers(DType::INT32, vec![1; count]).upload(engine);
        let request = RunsRequest::new(RunReduction::NonZeroCount);
        let [keys, sizes] = succeed(engine.reduce_by_key(&column, &ones, &request), "runs");
        ty.check(
            engine,
            Ok(keys),
            &runs.iter().map(|run| run[0].canonical()).collect::<Vec<_>>(),
            "keys",
        );
        INT.check(
            engine,
            Ok(sizes),
            &runs.iter().map(|run| int(run.len())).collect::<Vec<_>>(),
            "sizes",
        );
    }
}
