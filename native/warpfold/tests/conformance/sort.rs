//! Stable sorting against the reference.

use fastrand::Rng;
use warpfold::{Column, DType, Engine, OrderBy};

use crate::reference::sort_order;
use crate::support::{
    Data, Nulls, Target, Value, check, one_of_each_element, random_data, sized, succeed,
    upload_slice,
};

/// `columns` hold `table`.
pub fn check_sort(
    engine: &Engine,
    table: &[Data],
    columns: &[Column],
    order: &[OrderBy],
    what: &str,
) {
    let keys: Vec<_> = order.iter().map(|by| format!("{} {by:?}", table[by.column])).collect();
    let what = format!("{what}, sorting by {}", keys.join(", "));
    let rows = sort_order(table, order);
    let first_key = table[order[0].column].take(rows.iter().copied());
    let wanted = Data::integers(DType::INT32, rows.iter().map(|&row| row as i128));
    check(engine, engine.sort_order(columns, order), &wanted, Some(&first_key), &what);
    for (data, sorted) in table.iter().zip(succeed(engine.order_by(columns, order), &what)) {
        let wanted = data.take(rows.iter().copied());
        check(engine, Ok(sorted), &wanted, None, format_args!("{what}, gathering {data}"));
    }
}

fn any_order(rng: &mut Rng, column: usize) -> OrderBy {
    OrderBy { column, descending: rng.bool(), null_smallest: rng.bool() }
}

pub fn one_key(target: &Target) {
    let engine = target.engine();
    for dtype in one_of_each_element() {
        for (seed, &rows) in sized(&[1, 2, 33, 1025, 4096, 9001][..], &[300]).iter().enumerate() {
            let rng = &mut Rng::with_seed(seed as u64);
            let table = [random_data(rng, dtype, rows, Nulls::Percent(10))];
            let columns = [upload_slice(engine, &table[0], seed, false)];
            for way in (0..4).step_by(sized(1, 3)) {
                let order =
                    [OrderBy { column: 0, descending: way & 1 == 1, null_smallest: way > 1 }];
                check_sort(engine, &table, &columns, &order, &format!("seed {seed}"));
            }
        }
    }
}

pub fn several_keys(target: &Target) {
    let engine = target.engine();
    let keys = [
        (DType::BOOL8, Nulls::NoMask),
        (DType::STRING, Nulls::Percent(5)),
        (DType::FLOAT64, Nulls::Percent(30)),
        (DType::decimal128(0), Nulls::NoMask),
    ];
    for (seed, &rows) in sized(&[100, 5000, 5001, 3000, 140_003][..], &[2500]).iter().enumerate() {
        let rng = &mut Rng::with_seed(seed as u64);
        // Each key has few values, so that the later ones decide.
        let table = keys.map(|(dtype, nulls)| {
            let choices: Vec<_> = (0..rows).map(|_| rng.usize(..20)).collect();
            random_data(rng, dtype, 20, nulls).take(choices.into_iter())
        });
        let columns = table.each_ref().map(|data| upload_slice(engine, data, seed, seed == 3));
        let order = [0, 1, 2, 3].map(|column| any_order(rng, column));
        check_sort(engine, &table, &columns, &order, &format!("seed {seed}"));
    }
}

/// Every string is a prefix of the next, so each byte splits off only one row.
pub fn nested_prefixes(target: &Target) {
    let mut lengths: Vec<_> = (0..sized(2000, 100)).collect();
    Rng::with_seed(0).shuffle(&mut lengths);
    let table =
        [Data::new(DType::STRING, lengths.iter().map(|&len| Value::Text(vec![0; len].into())))];
    let columns = [table[0].upload(target.engine())];
    check_sort(target.engine(), &table, &columns, &[OrderBy::asc(0)], "nested prefixes");
}
