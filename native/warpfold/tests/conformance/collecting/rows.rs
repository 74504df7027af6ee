//! Gathering, filtering, and sorting the elements of lists.

use std::cmp::Ordering::{Greater, Less};

use fastrand::Rng;
use warpfold::{Column, DType, Result};

use super::{INT, for_columns_of};
use crate::nested::tree::{Tree, Type};
use crate::support::Nulls::{NoMask, Percent};
use crate::support::{
    Data, Target, Value, check, check_error, extremes, random_data, sized, upload_slice,
};

fn types() -> impl Iterator<Item = Type> {
    let flat = [DType::INT64, DType::STRING].map(Type::Flat);
    flat.into_iter().chain(crate::nested::types().into_iter().step_by(4)).take(sized(usize::MAX, 1))
}

fn only(table: Result<Vec<Column>>) -> Result<Column> {
    table.map(|mut columns| columns.remove(0))
}

pub fn gather(target: &Target) {
    let engine = target.engine();
    let index_types = [DType::INT32, DType::INT8, DType::UINT8, DType::INT64, DType::UINT64];
    for ty in types() {
        for_columns_of(engine, &ty, |rng, rows, column| {
            let count = rows.len() as i128;
            for (dtype, picks) in
                index_types.into_iter().zip([300, 0, 40, 1, 33]).chain([(DType::INT8, 70)])
            {
                let near =
                    (0..picks).map(|_| Value::from_bits(dtype, rng.i128(-count - 2..count + 2)));
                let mut indices = Data::new(dtype, near);
                indices.values.extend(extremes(dtype).into_iter().take(picks));
                indices.valid = Percent(10).mask(rng, indices.rows());
                let pick = |at| {
                    let index = indices.get(at)?.bits();
                    rows.get(usize::try_from(if index < 0 { index + count } else { index }).ok()?)
                };
                let wanted: Vec<_> =
                    (0..indices.rows()).map(|at| pick(at).cloned().unwrap_or(Tree::Null)).collect();
                let picks = upload_slice(engine, &indices, 5, rng.bool());
                let got = engine.gather(std::slice::from_ref(&column), &picks);
                ty.check(engine, only(got), &wanted, &format!("gathering by {indices}"));
            }
        });
    }
}

pub fn filter(target: &Target) {
    let engine = target.engine();
    for ty in types() {
        for_columns_of(engine, &ty, |rng, rows, column| {
            for nulls in [NoMask, Percent(30), Percent(100)] {
                let mask = random_data(rng, DType::BOOL8, rows.len(), nulls);
                let kept = (0..rows.len()).filter(|&row| mask.get(row) == Some(&Value::Int(1)));
                let wanted: Vec<_> = kept.map(|row| rows[row].clone()).collect();
                let mask = upload_slice(engine, &mask, 3, rng.bool());
                let got = engine.filter(std::slice::from_ref(&column), &mask);
                ty.check(engine, only(got), &wanted, "filtering");
            }
        });
    }
    // Enough rows for several threads, and several blocks of marks.
    let (rng, rows) = (&mut Rng::with_seed(0), sized(100_000, 3000));
    let numbers = Data::integers(DType::INT32, 0..rows as i128);
    let mask = random_data(rng, DType::BOOL8, rows, Percent(10));
    let wanted = numbers.take((0..rows).filter(|&row| mask.get(row) == Some(&Value::Int(1))));
    let got = engine.filter(&[numbers.upload(engine)], &mask.upload(engine));
    check(engine, only(got), &wanted, None, "filtering many rows");
}

pub fn sort_lists(target: &Target) {
    let engine = target.engine();
    for ty in
        [Type::Flat(DType::FLOAT64)].into_iter().chain(types().skip(1).take(2)).map(Type::list)
    {
        for_columns_of(engine, &ty, |_, rows, column| {
            for (descending, null_smallest) in
                [(false, false), (false, true), (true, false), (true, true)]
            {
                let sorted = |row: &Tree| {
                    let mut row = row.clone();
                    if let Tree::Parts(elements) = &mut row {
                        elements.sort_by(|a, b| {
                            let (a, b) = if descending { (b, a) } else { (a, b) };
                            a.compare(b, if null_smallest { Less } else { Greater }, false)
                        });
                    }
                    row
                };
                let wanted: Vec<_> = rows.iter().map(sorted).collect();
                ty.check(
                    engine,
                    engine.sort_lists(&column, descending, null_smallest),
                    &wanted,
                    "sorting",
                );
            }
        });
    }
}

pub fn bad_picks(target: &Target) {
    let (engine, rng) = (target.engine(), &mut Rng::with_seed(0));
    let mut column = |dtype, rows| random_data(rng, dtype, rows, NoMask).upload(engine);
    let (table, flags) = ([column(DType::INT32, 3)], column(DType::BOOL8, 2));
    for (result, text) in [
        (engine.gather(&table, &column(DType::FLOAT64, 1)), "are FLOAT64; use integers"),
        (engine.gather(&table, &flags), "are BOOL8"),
        (engine.gather(&[], &table[0]), "at least one column"),
        (engine.filter(&table, &table[0]), "the mask is INT32"),
        (engine.filter(&table, &flags), "the mask has 2 rows where the table has 3"),
    ] {
        check_error(result, "InvalidArgument", text, "picking rows");
    }
    let sorted = engine.sort_lists(&INT.upload(engine, rng, &[], 0), false, false);
    check_error(sorted, "Unsupported", "listSortRows does not take INT32", "sorting");
}
