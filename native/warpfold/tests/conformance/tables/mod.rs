//! Repeating, searching and dropping duplicates, of flat and nested rows.

pub mod cases;

use std::cmp::Ordering;

use fastrand::Rng;
use warpfold::{
    Column, DType, Engine, Keep, NullEquality, NullPolicy, OrderBy, Result, SearchSide, Sequence,
};

use crate::nested::tree::{Tree, Type};
use crate::support::{Data, RAMP, Target, check, check_error, sized, succeed, upload_slice};

type Row = Vec<Tree>;

/// Calls `test` with the types of a table, its rows, and a name for them.
fn for_each_table(test: impl Fn(&mut Rng, &[Type], Vec<Row>, &str)) {
    let flat = |types: &[DType]| types.iter().copied().map(Type::Flat).collect::<Vec<_>>();
    let nested = crate::nested::types();
    let tables = [
        flat(&[DType::BOOL8, DType::STRING, DType::FLOAT64]),
        vec![nested[3].clone(), nested[1].clone()],
        flat(&[DType::INT32]),
        flat(&[DType::FLOAT32]),
        flat(&[DType::UINT64, DType::decimal128(-2)]),
        vec![nested[0].clone()],
        vec![nested[4].clone(), nested[5].clone()],
    ];
    let shapes = sized(&[(700, 15), (0, 0), (1, 0), (33, 0), (65, 100)][..], &[(40, 15)]);
    for types in &tables[..sized(tables.len(), 2)] {
        for &(rows, nulls) in shapes {
            let rng = &mut Rng::with_seed(rows as u64);
            let mut row = |_| types.iter().map(|ty| ty.random(rng, nulls)).collect::<Row>();
            let pool: Vec<_> = (0..=rows / 2).map(&mut row).collect();
            let table = (0..rows).map(|_| rng.choice(&pool).unwrap().clone()).collect();
            test(rng, types, table, &format!("{rows} rows of {types:?}"));
        }
    }
}

fn column_of(rows: &[Row], at: usize) -> Vec<Tree> {
    rows.iter().map(|row| row[at].clone()).collect()
}

/// Slices, of which some are dictionaries.
fn upload(engine: &Engine, rng: &mut Rng, types: &[Type], rows: &[Row]) -> Vec<Column> {
    let column = |(at, ty): (usize, &Type)| {
        let column = ty.upload(engine, rng, &column_of(rows, at), 3);
        let encodes = matches!(ty, Type::Flat(_)) && rng.u8(..3) == 0;
        if encodes { succeed(engine.dictionary_encode(&column), "encoding") } else { column }
    };
    types.iter().enumerate().map(column).collect()
}

fn check_rows(engine: &Engine, types: &[Type], got: Result<Vec<Column>>, rows: &[Row], what: &str) {
    let columns = succeed(got, what);
    assert_eq!(columns.len(), types.len(), "{what}");
    for (at, (ty, column)) in types.iter().zip(columns).enumerate() {
        ty.check(engine, Ok(column), &column_of(rows, at), what);
    }
}

fn compare(a: &Row, b: &Row, order: &[OrderBy]) -> Ordering {
    let by_key = |by: &OrderBy| {
        let null = if by.null_smallest { Ordering::Less } else { Ordering::Greater };
        let ascending = a[by.column].compare(&b[by.column], null, false);
        if by.descending { ascending.reverse() } else { ascending }
    };
    order.iter().map(by_key).fold(Ordering::Equal, Ordering::then)
}

pub fn repeat(target: &Target) {
    let engine = target.engine();
    for_each_table(|rng, types, rows, what| {
        let table = upload(engine, rng, types, &rows);
        let repeated = |counts: &[usize]| -> Vec<_> {
            rows.iter().zip(counts).flat_map(|(row, &count)| vec![row.clone(); count]).collect()
        };
        for count in [0, 1, 3] {
            check_rows(
                engine,
                types,
                engine.repeat_rows(&table, count),
                &repeated(&vec![count; rows.len()]),
                what,
            );
        }
        let counts: Vec<_> =
            rows.iter().map(|_| rng.choice([0, 0, 0, 1, 2, 40]).unwrap()).collect();
        let dtype = rng.choice([DType::INT8, DType::INT32, DType::UINT64]).unwrap();
        let data = Data::integers(dtype, counts.iter().map(|&count| count as i128));
        let got = engine.repeat_rows_by(&table, &upload_slice(engine, &data, 3, rng.bool()));
        check_rows(engine, types, got, &repeated(&counts), what);
    });
    let most = [Data::integers(DType::INT32, [i32::MAX.into(); 3]).upload(engine)];
    check_error(engine.repeat_rows(&most, 1 << 30), "SizeOverflow", "3221225472 rows", "a count");
    check_error(
        engine.repeat_rows_by(&most, &most[0]),
        "SizeOverflow",
        "6442450941 rows",
        "counts",
    );
}

pub fn search(target: &Target) {
    let engine = target.engine();
    for_each_table(|rng, types, mut rows, what| {
        let key = |column| OrderBy { column, descending: rng.bool(), null_smallest: rng.bool() };
        let order: Vec<_> = (0..types.len()).rev().map(key).collect();
        let sought = rows.split_off(rows.len() * 2 / 3);
        let values = upload(engine, rng, types, &sought);
        if let Some(row) = rows.windows(2).position(|of| compare(&of[0], &of[1], &order).is_gt()) {
            let got = engine.search_sorted(
                &upload(engine, rng, types, &rows),
                &values,
                &order,
                SearchSide::Lower,
            );
            check_error(got, "InvalidArgument", &format!("belongs before row {row};"), what);
        }
        rows.sort_by(|a, b| compare(a, b, &order));
        let table = upload(engine, rng, types, &rows);
        for (side, counted) in
            [(SearchSide::Lower, Ordering::Less), (SearchSide::Upper, Ordering::Equal)]
        {
            let place = |value| {
                rows.iter().filter(|row| compare(row, value, &order) <= counted).count() as i128
            };
            let wanted = Data::integers(DType::INT32, sought.iter().map(place));
            check(engine, engine.search_sorted(&table, &values, &order, side), &wanted, None, what);
        }
    });
}

/// Tables just at and around the sizes at which a search takes another pass.
pub fn search_sizes(target: &Target) {
    let engine = target.engine();
    for &rows in sized(&[1, 15, 16, 17, 255, 256, 4096, 65_535, 65_536, 1 << 20][..], &[16]) {
        let table = [succeed(engine.sequence(DType::INT64, RAMP, rows), rows)];
        let values =
            engine.sequence(DType::INT64, Sequence::Integer { first: -1, step: 1 }, rows + 3);
        let values = [succeed(values, rows)];
        for (side, first) in [(SearchSide::Lower, -1), (SearchSide::Upper, 0)] {
            let places = (first..).take(rows + 3).map(|place: i128| place.clamp(0, rows as i128));
            let got = engine.search_sorted(&table, &values, &[OrderBy::asc(0)], side);
            check(engine, got, &Data::integers(DType::INT32, places), None, rows);
        }
    }
}

fn has_null(tree: &Tree) -> bool {
    *tree == Tree::Null || tree.parts().iter().any(has_null)
}

pub fn duplicates(target: &Target) {
    let engine = target.engine();
    for_each_table(|rng, types, rows, what| {
        let table = upload(engine, rng, types, &rows);
        for (keys, nulls) in [1, types.len()].into_iter().flat_map(|keys| {
            [NullEquality::Equal, NullEquality::Unequal].map(|nulls| (keys, nulls))
        }) {
            let what = &format!("{what}, {keys} keys, {nulls:?}");
            let order: Vec<_> = (0..keys).map(OrderBy::asc).collect();
            let equals = |row: usize| match nulls == NullEquality::Unequal
                && rows[row][..keys].iter().any(has_null)
            {
                true => vec![row],
                false => (0..rows.len())
                    .filter(|&of| compare(&rows[of], &rows[row], &order).is_eq())
                    .collect(),
            };
            let equals: Vec<_> = (0..rows.len()).map(equals).collect();
            for keep in [Keep::First, Keep::Last, Keep::None] {
                let stays = |&row: &usize| match keep {
                    Keep::First => equals[row][0] == row,
                    Keep::Last => equals[row].last() == Some(&row),
                    Keep::None => equals[row].len() == 1,
                };
                let kept: Vec<_> =
                    (0..rows.len()).filter(stays).map(|row| rows[row].clone()).collect();
                let got =
                    engine.drop_duplicates(&table, &(0..keys).collect::<Vec<_>>(), keep, nulls);
                check_rows(engine, types, got, &kept, what);
            }
            let distinct = (0..rows.len()).filter(|&row| equals[row][0] == row).count();
            assert_eq!(engine.distinct_row_count(&table[..keys], nulls), Ok(distinct), "{what}");
            if (keys, nulls) == (1, NullEquality::Equal) {
                let valid = distinct - usize::from(rows.iter().any(|row| row[0] == Tree::Null));
                assert_eq!(
                    engine.distinct_count(&table[0], NullPolicy::Include),
                    Ok(distinct),
                    "{what}"
                );
                assert_eq!(
                    engine.distinct_count(&table[0], NullPolicy::Exclude),
                    Ok(valid),
                    "{what}"
                );
            }
        }
    });
}
