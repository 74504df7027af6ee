//! Skipping row groups and pages by their statistics.

use std::ops::Bound::{self, Excluded, Included, Unbounded};
use std::ops::RangeBounds;

use fastrand::Rng;
use parquet::file::statistics::{Statistics, ValueStatistics};
use warpfold::Engine;
use warpfold::parquet::{Filter, Literal, Request, RowGroup};

use crate::files::{Leaf, file_with, small_pages};
use crate::handmade::{self, Page};
use crate::reading::{batches, everything, footer, rows_in_batches};

const GROUP: i64 = 200;
const ROWS: i64 = 3 * GROUP;

/// The row's number, and a value that falls and has runs of nulls.
fn values(row: i64) -> [Option<i64>; 2] {
    [Some(row), (row / 50 % 3 != 1).then_some(ROWS - row)]
}

/// After those two come a string, and a list of `row % 3` elements.
pub fn sample() -> Vec<u8> {
    let groups = [0, 1, 2].map(|group| {
        let rows = || group * GROUP..(group + 1) * GROUP;
        let number = |at: usize| {
            Leaf::optional(
                &rows().map(|row| Some(values(row)[at]?.to_le_bytes().into())).collect::<Vec<_>>(),
            )
        };
        let mut list = Leaf::default();
        for (row, at) in rows().flat_map(|row| (0..(row % 3).max(1)).map(move |at| (row, at))) {
            list.repetitions.push(at as i16);
            list.definitions.push((row % 3 > 0).into());
            list.values.extend((row % 3 > 0).then(|| row.to_le_bytes().into()));
        }
        [number(0), number(1), Leaf::of_bytes(rows().map(|row| format!("{row:0>99}"))), list]
    });
    let options = small_pages(20)
        .set_dictionary_enabled(false)
        .set_data_page_size_limit(1500)
        .set_write_batch_size(4);
    let schema = "optional int64 a; optional int64 b; required binary s; repeated int64 l;";
    file_with(schema, options, &groups.each_ref().map(|it| &it[..]))
}

pub fn random_filter(rng: &mut Rng, depth: usize) -> Filter {
    let bound = |rng: &mut Rng| {
        let edge = Literal::Integer(rng.i128(0..=30) * 20 + rng.i128(-1..=1));
        [Included(edge.clone()), Excluded(edge), Unbounded][rng.usize(..3)].clone()
    };
    match rng.usize(..if depth == 0 { 5 } else { 9 }) {
        0 => Filter::IsNull(rng.usize(..2)),
        1 => Filter::IsNotNull(rng.usize(..2)),
        2..5 => Filter::Within(rng.usize(..2), bound(rng), bound(rng)),
        5..7 => Filter::All((0..2).map(|_| random_filter(rng, depth - 1)).collect()),
        _ => Filter::Any((0..2).map(|_| random_filter(rng, depth - 1)).collect()),
    }
}

fn passes(filter: &Filter, row: i64) -> bool {
    let integer = |bound: &Bound<Literal>| {
        bound.as_ref().map(|it| if let Literal::Integer(it) = it { *it } else { unreachable!() })
    };
    match filter {
        Filter::All(parts) => parts.iter().all(|part| passes(part, row)),
        Filter::Any(parts) => parts.iter().any(|part| passes(part, row)),
        Filter::IsNull(at) => values(row)[*at].is_none(),
        Filter::IsNotNull(at) => values(row)[*at].is_some(),
        Filter::Within(at, low, high) => {
            values(row)[*at].is_some_and(|it| (integer(low), integer(high)).contains(&it.into()))
        }
    }
}

pub fn skipping_loses_no_row(engine: &Engine) {
    let (file, rng) = (sample(), &mut Rng::with_seed(2));
    let whole = everything(&file).unwrap();
    let (all, mut skipped) = (rows_in_batches(engine, &file, &whole, 1000).unwrap(), 0);
    for _ in 0..150 {
        let filter = random_filter(rng, 2);
        let request =
            Request { filter: filter.clone(), fetch_bytes: rng.usize(..9000), ..whole.clone() };
        let found = rows_in_batches(engine, &file, &request, rng.usize(30..300)).unwrap();
        let numbers: Vec<i64> =
            found.iter().map(|it| it.split(' ').next().unwrap().parse().unwrap()).collect();
        assert!(numbers.is_sorted_by(|a, b| a < b), "{filter:?}");
        assert!(numbers.iter().map(|&row| &all[row as usize]).eq(&found), "{filter:?}");
        assert!((0..ROWS).all(|row| !passes(&filter, row) || numbers.contains(&row)), "{filter:?}");
        skipped += all.len() - found.len();
    }
    assert!(skipped > 150 * all.len() / 4, "only {skipped} rows were skipped");
}

pub fn only_the_needed_bytes_are_asked_for(engine: &Engine) {
    let file = sample();
    let whole = everything(&file).unwrap();
    let read = |request: &Request| {
        let (batches, fetched) = batches(engine, &file, request, 1000).unwrap();
        (batches.iter().map(|batch| batch.rows as i64).sum::<i64>(), fetched)
    };
    assert_eq!(read(&Request::new(Vec::new())), (ROWS, 0));
    assert!(read(&Request::new(whole.fields[..1].into())).1 < file.len() / 10);
    let row = Included(Literal::Integer(390));
    let request = Request { filter: Filter::Within(0, row.clone(), row), fetch_bytes: 0, ..whole };
    let groups = RowGroup::select(&footer(&file).unwrap(), &request, &[]).unwrap();
    assert!(groups.iter().map(RowGroup::index).eq([1]));
    assert!((file.len() / 3..2 * file.len() / 3).contains(&(groups[0].midpoint() as usize)));
    let (rows, fetched) = read(&request);
    assert!(rows == 20 && fetched < groups[0].stored_bytes() as usize * 2 / 3, "{rows} {fetched}");
}

pub fn doubtful_statistics_skip_nothing(_: &Engine) {
    let is_kept = |field, statistics: Statistics, low, high| {
        let pages = [Page::plain(1, &[0; 8])];
        let file = handmade::file_with(field, 1, &pages, |chunk| chunk.set_statistics(statistics));
        let request =
            Request { filter: Filter::Within(0, low, high), ..everything(&file).unwrap() };
        !RowGroup::select(&footer(&file).unwrap(), &request, &[]).unwrap().is_empty()
    };
    let floats = |[least, most]: [f64; 2], nans, low: f64, high: f64| {
        let bounds = ValueStatistics::new(Some(least), Some(most), None, Some(0), false);
        let [low, high] = [low, high].map(|it| Included(Literal::Float(it)));
        is_kept("required double a;", bounds.with_nan_count(nans).into(), low, high)
    };
    assert!(!floats([1.0, 2.0], None, -1.0, 0.5));
    assert!(floats([1.0, 2.0], None, 3.0, f64::NAN), "a NaN is above 3");
    assert!(!floats([1.0, 2.0], Some(0), 3.0, f64::NAN));
    assert!(floats([f64::NAN, 2.0], Some(0), -1.0, 0.5));
    assert!(floats([1.0, f64::NAN], Some(0), -1.0, 0.5));
    assert!(floats([0.0, 2.0], Some(0), -0.0, -0.0));

    let strings = |is_exact, is_deprecated, wanted: &str| {
        let [least, most] = ["ab", "cd"].map(|it| Some(parquet::data_type::ByteArray::from(it)));
        let bounds = ValueStatistics::new(least, most, None, Some(0), is_deprecated);
        let bounds = bounds.with_min_is_exact(is_exact).with_max_is_exact(is_exact);
        let wanted = Included(Literal::Bytes(wanted.into()));
        is_kept("required binary a;", bounds.into(), wanted.clone(), wanted)
    };
    assert!(!strings(true, false, "cde") && strings(false, false, "cde"));
    assert!(!strings(false, false, "é") && strings(true, true, "é"));

    let unsigned = |is_deprecated, least: i32, most: i32, wanted| {
        let bounds = ValueStatistics::new(Some(least), Some(most), None, Some(0), is_deprecated);
        is_kept(
            "required int32 a (UINT_32);",
            bounds.into(),
            Included(Literal::Integer(wanted)),
            Unbounded,
        )
    };
    assert!(
        unsigned(false, 1, -1, 1 << 31) && !unsigned(false, 1, 5, 6) && unsigned(true, 1, 5, 6)
    );
}
