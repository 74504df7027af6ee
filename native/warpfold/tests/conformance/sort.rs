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

/// Several tiles of a radix pass, and too many rows to place by counting.
fn rows_for_radix() -> usize {
    sized(70_001, 9001)
}

fn check_all_keys(engine: &Engine, rng: &mut Rng, table: &[Data], what: &str) {
    let offset = rng.usize(..9);
    let columns: Vec<_> =
        table.iter().map(|key| upload_slice(engine, key, offset, false)).collect();
    let order: Vec<_> = (0..table.len()).map(|column| any_order(rng, column)).collect();
    let wanted = Data::integers(DType::INT32, sort_order(table, &order).iter().map(|&r| r as i128));
    let what = format!("{what} from row {offset}, sorting {} first, {order:?}", table[0]);
    check(engine, engine.sort_order(&columns, &order), &wanted, None, what);
}

/// Only some bits vary, so digits are skipped and words narrowed at different points.
pub fn varying_bits(target: &Target) {
    let (engine, rng) = (target.engine(), &mut Rng::with_seed(0));
    let masks = [
        0xFF_0000_00FF,
        0,
        1,
        0x1FF << 20,
        0xFFFF_FFFF,
        0x1_FFFF_FFFF,
        0xFF00_00FF_0000_FF01,
        1 << 63 | 1,
        u64::MAX,
    ];
    for &mask in sized(&masks[..], &masks[..2]) {
        for dtype in sized(&[DType::INT64, DType::UINT64, DType::FLOAT64][..], &[DType::INT64]) {
            let fixed = rng.u64(..) & !mask;
            let value = |_| Value::from_bits(*dtype, (rng.u64(..) & mask | fixed).into());
            let key = Data::new(*dtype, (0..rows_for_radix()).map(value));
            check_all_keys(engine, rng, &[key], &format!("bits {mask:#x}"));
        }
    }
}

/// Keys of few values each, packed into one word, across words, and into too many for radix.
pub fn packed_keys(target: &Target) {
    let (engine, rng) = (target.engine(), &mut Rng::with_seed(0));
    let fixed: Vec<_> = one_of_each_element().into_iter().filter(|t| *t != DType::STRING).collect();
    for &count in sized(&[2, 2, 3, 3, 4, 5, 7, 9, 30][..], &[2, 30]) {
        let mut key = |_| {
            let nulls =
                [Nulls::NoMask, Nulls::Percent(30), Nulls::Percent(30), Nulls::Percent(100)];
            let (dtype, nulls) = (*rng.choice(&fixed).unwrap(), rng.choice(nulls).unwrap());
            let picks: Vec<_> = (0..rows_for_radix()).map(|_| rng.usize(..5)).collect();
            random_data(rng, dtype, 5, nulls).take(picks.into_iter())
        };
        let table: Vec<_> = (0..count).map(&mut key).collect();
        check_all_keys(engine, rng, &table, &format!("{count} keys"));
    }
}

/// Strings up to and past the longest that are packed, which differ late or only in length.
pub fn string_lengths(target: &Target) {
    let (engine, rng) = (target.engine(), &mut Rng::with_seed(0));
    for &longest in sized(&[0, 1, 7, 8, 9, 16, 23, 31, 32, 33][..], &[3, 33]) {
        let mut string = |_| {
            let mut bytes = vec![0; rng.usize(..=longest)];
            rng.choice(&mut bytes).into_iter().for_each(|byte| *byte = rng.u8(..) & 0x81);
            Value::Text(bytes.into())
        };
        let mut key = Data::new(DType::STRING, (0..rows_for_radix()).map(&mut string));
        key.valid = Nulls::Percent(5).mask(rng, key.rows()).filter(|_| longest % 2 == 1);
        check_all_keys(engine, rng, &[key], &format!("up to {longest} bytes"));
    }
}

/// Around the sizes at which the method changes or a tile fills, and more tiles than run at once.
pub fn row_counts(target: &Target) {
    let (engine, rng) = (target.engine(), &mut Rng::with_seed(0));
    let counts = [255, 256, 257, 2896, 2897, 5631, 5632, 5633, 8191, 8192, 8193, 3_000_000];
    for &rows in sized(&counts[..], &[257]) {
        let key = random_data(rng, DType::INT64, rows, Nulls::NoMask);
        check_all_keys(engine, rng, &[key], &format!("{rows} rows"));
    }
}
