//! Gather maps against nested loops, on every strategy.

use std::cmp::Ordering::Less;
use std::collections::HashMap;

use fastrand::Rng;
use warpfold::{
    Column, DType, Engine, Error, HashJoin, HostColumn, JoinStrategy, MapKind, NO_MATCH,
    NullEquality, Sequence,
};

use crate::nested::tree::{Tree, Type};
use crate::nested::types;
use crate::support::{RAMP, Target, check_error, one_of_each_element, sized, succeed, times};

const KINDS: [MapKind; 3] = [MapKind::Inner, MapKind::Left, MapKind::Full];

fn has_null(tree: &Tree) -> bool {
    *tree == Tree::Null || tree.parts().iter().any(has_null)
}

fn read(engine: &Engine, map: &Column) -> Vec<i32> {
    assert!(map.validity().is_none());
    engine.download(map).unwrap().values()
}

fn ints(engine: &Engine, values: &[i32]) -> Column {
    engine.upload(&HostColumn::from_values(DType::INT32, values)).unwrap()
}

/// `partners` has the right's rows for each of the left's, in order.
pub fn check_maps(
    engine: &Engine,
    left: &[Column],
    (right, right_rows): (&HashJoin, usize),
    partners: &[Vec<i32>],
    what: &str,
) {
    for kind in KINDS {
        let (mut wanted, mut is_alone) = ([Vec::new(), Vec::new()], vec![true; right_rows]);
        let mut add = |left, right| [wanted[0].push(left), wanted[1].push(right)];
        for (own, row) in partners.iter().zip(0..) {
            for &other in own {
                add(row, other);
                is_alone[other as usize] = false;
            }
            if own.is_empty() && kind != MapKind::Inner {
                add(row, NO_MATCH);
            }
        }
        for row in (0..right_rows).filter(|&row| kind == MapKind::Full && is_alone[row]) {
            add(NO_MATCH, row as i32);
        }
        let maps = succeed(engine.join_maps(left, right, kind), what);
        assert!(maps.map(|map| read(engine, &map)) == wanted, "{kind:?} join of {what}");
        assert_eq!(engine.join_row_count(left, right, kind), Ok(wanted[0].len() as u64), "{what}");
    }
}

fn check_keys(engine: &Engine, rng: &mut Rng, types: &[Type], used: &mut Vec<JoinStrategy>) {
    let shapes = [(300, 200, 15), (70, 90, 0), (0, 5, 20), (5, 0, 20), (1, 1, 0), (40, 30, 100)];
    for &(left_rows, right_rows, null_percent) in sized(&shapes[..], &shapes[..1]) {
        let keys: Vec<_> = types
            .iter()
            .map(|ty| ty.random_rows(rng, left_rows + right_rows, null_percent))
            .collect();
        let mut upload = |rows: std::ops::Range<usize>| -> Vec<_> {
            let column = |(ty, key): (&Type, &Vec<Tree>)| {
                let margin = rng.usize(..3);
                let column = ty.upload(engine, rng, &key[rows.clone()], margin);
                let is_encoded = matches!(ty, Type::Flat(_)) && rng.u8(..3) == 0;
                if is_encoded { engine.dictionary_encode(&column).unwrap() } else { column }
            };
            types.iter().zip(&keys).map(column).collect()
        };
        let (left, right) = (upload(0..left_rows), upload(left_rows..left_rows + right_rows));
        for nulls in [NullEquality::Equal, NullEquality::Unequal] {
            let is_match = |a: usize, b: usize| {
                keys.iter().all(|key| {
                    key[a].compare(&key[b], Less, false).is_eq()
                        && (nulls == NullEquality::Equal || !has_null(&key[a]))
                })
            };
            let partners_of = |a| {
                (0..right_rows as i32).filter(|&b| is_match(a, left_rows + b as usize)).collect()
            };
            let partners: Vec<Vec<_>> = (0..left_rows).map(partners_of).collect();
            let what = format!("{left_rows} and {right_rows} rows of {types:?}, nulls {nulls:?}");
            for strategy in [None].into_iter().chain(JoinStrategy::ALL.map(Some)) {
                let table = succeed(engine.hash_join_by(&right, nulls, strategy), &what);
                used.extend(table.strategy());
                check_maps(
                    engine,
                    &left,
                    (&table, right_rows),
                    &partners,
                    &format!("{what}, {strategy:?}"),
                );
            }
            let rows = |is_empty| {
                (0..left_rows as i32)
                    .filter(|&a| partners[a as usize].is_empty() == is_empty)
                    .collect::<Vec<_>>()
            };
            assert_eq!(
                read(engine, &succeed(engine.semi_join_map(&left, &right, nulls), &what)),
                rows(false),
                "{what}"
            );
            assert_eq!(
                read(engine, &succeed(engine.anti_join_map(&left, &right, nulls), &what)),
                rows(true),
                "{what}"
            );
        }
    }
}

pub fn flat_keys(target: &Target) {
    let (rng, mut used) = (&mut Rng::with_seed(1), Vec::new());
    for dtype in [one_of_each_element(), times(), vec![DType::BOOL8, DType::decimal32(-2)]].concat()
    {
        check_keys(target.engine(), rng, &[Type::Flat(dtype)], &mut used);
    }
    assert!(JoinStrategy::ALL.iter().all(|strategy| used.contains(strategy)));
}

pub fn several_keys(target: &Target) {
    let (rng, mut used) = (&mut Rng::with_seed(2), Vec::new());
    for dtypes in [
        &[DType::INT8, DType::UINT8][..],
        &[DType::INT16, DType::INT32, DType::BOOL8],
        &[DType::INT64, DType::FLOAT64],
        &[DType::STRING, DType::FLOAT32],
        &[DType::BOOL8; 6],
    ] {
        let types: Vec<_> = dtypes.iter().copied().map(Type::Flat).collect();
        check_keys(target.engine(), rng, &types, &mut used);
    }
    assert!(JoinStrategy::ALL.iter().all(|strategy| used.contains(strategy)));
}

pub fn nested_keys(target: &Target) {
    let (rng, byte) = (&mut Rng::with_seed(3), Type::Flat(DType::INT8));
    for ty in types().into_iter().chain([Type::Struct(vec![byte.clone(), byte.clone()])]) {
        check_keys(target.engine(), rng, &[ty, Type::Flat(DType::BOOL8)], &mut Vec::new());
    }
}

/// Many threads build and probe, buckets overflow, and each span gets the table meant for it.
pub fn long_columns(target: &Target) {
    use JoinStrategy::{Bitmap, Direct, General, Hash};
    let (engine, rng, rows) = (target.engine(), &mut Rng::with_seed(4), sized(140_000, 9000));
    let cases =
        [(1, None, Direct), (50, None, Bitmap), (1 << 40, None, Hash), (7, Some(General), General)];
    for ((stride, forced, strategy), is_unique) in
        cases.into_iter().flat_map(|of| [(of, true), (of, false)])
    {
        let mut keys: Vec<_> = (0..2 * rows as i64).map(|key| (key - 1000) * stride).collect();
        rng.shuffle(&mut keys);
        let left: Vec<_> = (0..rows + 77).map(|_| keys[rng.usize(..2 * rows)]).collect();
        let right: Vec<_> =
            (0..rows).map(|row| keys[if is_unique { row } else { rng.usize(..rows) }]).collect();
        let mut lists = HashMap::<_, Vec<_>>::new();
        right.iter().zip(0..).for_each(|(key, row)| lists.entry(key).or_default().push(row));
        let partners: Vec<_> =
            left.iter().map(|key| lists.get(key).cloned().unwrap_or_default()).collect();

        let [left, right] = [&left, &right]
            .map(|keys| [engine.upload(&HostColumn::from_values(DType::INT64, keys)).unwrap()]);
        let table = engine.hash_join_by(&right, NullEquality::Unequal, forced).unwrap();
        assert_eq!(table.strategy(), Some(strategy));
        check_maps(engine, &left, (&table, rows), &partners, strategy.name());
        let distinct = engine.distinct_join_map(&left, &table);
        if is_unique {
            let wanted = partners.iter().map(|own| own.first().copied().unwrap_or(NO_MATCH));
            assert!(read(engine, &distinct.unwrap()).into_iter().eq(wanted));
        } else {
            check_error(distinct, "InvalidArgument", "said to be distinct", "repeated keys");
        }
    }
}

/// Too large for a GPU's cache, so that it partitions the rows first.
pub fn large_tables(target: &Target) {
    let (engine, rows) = (target.engine(), sized(4_400_000, 9000));
    // The last thousand rows repeat the first.
    let (period, is_valid) = (rows - 1000, |row: usize| row % 1000 != 7);
    for (stride, strategy) in [(4, JoinStrategy::Direct), (1 << 33, JoinStrategy::Hash)] {
        let key = |row: usize| ((row % period * 7919 % period) as i64 - 99) * stride;
        let upload = |keys: HostColumn| [engine.upload(&keys).unwrap()];
        let right = HostColumn::from_values(DType::INT64, &(0..rows).map(key).collect::<Vec<_>>());
        let table = engine
            .hash_join(&upload(right.with_validity(is_valid)), NullEquality::Unequal)
            .unwrap();
        assert_eq!(table.strategy(), Some(strategy));
        let sought: Vec<_> = (0..period).step_by(3).collect();
        let left: Vec<_> = sought.iter().map(|&row| key(row) + i64::from(row % 5 == 0)).collect();
        let left = upload(HostColumn::from_values(DType::INT64, &left));
        let [_, found] = engine.join_maps(&left, &table, MapKind::Inner).unwrap();
        let wanted = sought.iter().filter(|&row| row % 5 != 0).flat_map(|&row| [row, row + period]);
        let wanted = wanted.filter(|&row| row < rows && is_valid(row)).map(|row| row as i32);
        assert!(read(engine, &found).into_iter().eq(wanted), "{strategy:?}");
    }
}

pub fn refusals(target: &Target) {
    let engine = &target.own_engine(|settings| settings.memory_limit = Some(64 << 20));
    let same =
        [engine.sequence(DType::INT32, Sequence::Integer { first: 7, step: 0 }, 100_000).unwrap()];
    let table = engine.hash_join(&same, NullEquality::Unequal).unwrap();
    for kind in KINDS {
        assert_eq!(engine.join_row_count(&same, &table, kind), Ok(10_000_000_000));
        let refusal = "10000000000 joined rows pass a column's limit of 2147483647";
        assert_eq!(
            engine.join_maps(&same, &table, kind).unwrap_err(),
            Error::SizeOverflow(refusal.into())
        );
    }
    let longs = engine.sequence(DType::INT64, RAMP, 3).unwrap();
    for (left, text) in [
        (vec![longs], "key 0 is INT64 on one side and INT32 on the other"),
        (vec![ints(engine, &[1]); 2], "one side has 2 key columns where the other has 1"),
    ] {
        check_error(engine.join_maps(&left, &table, MapKind::Inner), "InvalidArgument", text, text);
    }
    let uneven = [ints(engine, &[1]), ints(engine, &[1, 2])];
    check_error(
        engine.hash_join(&uneven, NullEquality::Equal),
        "InvalidArgument",
        "has 2 rows",
        "uneven",
    );
}
