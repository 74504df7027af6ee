//! Range frames over groups that are not in order.

use fastrand::Rng;
use warpfold::{
    Aggregation, Bound, Column, DType, Engine, Frame, OrderBy, OverWindow, WindowOrder, Windows,
};

use super::orders::{order_value, sort_groups};
use super::{Workload, interleave, run_keys};
use crate::reference::window::rows_by_group;
use crate::reference::{Key, keys_of};
use crate::support::Nulls::{NoMask, Percent};
use crate::support::{Data, Target, check_error, random_data, sized, succeed};

/// Each group's first row that is out of order, by a comparison with all the rows before it.
fn misplaced_rows(table: &[Data], order: &[WindowOrder]) -> Vec<usize> {
    let columns: Vec<_> = order.iter().map(|by| &table[by.column]).collect();
    let class = |key: &Key| (*key == Key::Null, *key == Key::Nan);
    let is_misplaced = |earlier: &[usize], row: usize| {
        let own = keys_of(&columns, row);
        (0..order.len()).any(|at| {
            let earlier = earlier.iter().map(|&other| keys_of(&columns, other));
            let ties: Vec<_> = earlier.filter(|other| other[..at] == own[..at]).collect();
            let mut alike = ties.iter().filter(|other| class(&other[at]) == class(&own[at]));
            match ties.last() {
                Some(last) if class(&last[at]) != class(&own[at]) => alike.next().is_some(),
                _ if order[at].descending => alike.any(|other| other[at] < own[at]),
                _ => alike.any(|other| other[at] > own[at]),
            }
        })
    };
    let first = |rows: Vec<usize>| {
        (0..rows.len()).find(|&at| is_misplaced(&rows[..at], rows[at])).map(|at| rows[at])
    };
    rows_by_group(table, &[0]).into_iter().filter_map(first).collect()
}

fn request(keys: &[usize], order: &[WindowOrder]) -> Windows {
    let frame =
        Frame { order: order.into(), preceding: Bound::Unbounded, following: Bound::CurrentRow };
    let aggregations = vec![OverWindow::new(0, Aggregation::ROW_NUMBER, frame)];
    Windows { keys: keys.into(), aggregations }
}

/// The row that the refusal names.
fn refused_row(engine: &Engine, table: &[Column], request: &Windows) -> Option<usize> {
    let error = engine.windows(table, request).err()?;
    let message = error.to_string();
    check_error::<()>(Err(error), "InvalidArgument", "is out of order", "an unsorted group");
    message.split(' ').skip_while(|&word| word != "row").nth(1).map(|row| row.parse().unwrap())
}

/// Sorted tables in which one row's order value is replaced by another's.
pub fn unsorted(target: &Target) {
    let orders: [&[DType]; 7] = [
        &[DType::INT8],
        &[DType::UINT64],
        &[DType::FLOAT32],
        &[DType::FLOAT64],
        &[DType::decimal128(-2)],
        &[DType::STRING],
        &[DType::BOOL8, DType::FLOAT64, DType::STRING],
    ];
    for dtypes in orders {
        let mut refusals = 0;
        for seed in 0..sized(60, 12) {
            let (rng, rows) = (&mut Rng::with_seed(seed), 40);
            let mut table = vec![run_keys(rng, rows, 30)];
            for &dtype in dtypes {
                let nulls = if seed % 3 == 0 { NoMask } else { Percent(25) };
                let data = random_data(rng, dtype, rows, nulls);
                table.push(data.map(dtype, |_| order_value(rng, dtype)));
            }
            let order =
                (1..table.len()).map(|column| WindowOrder { column, descending: rng.bool() });
            let order: Vec<_> = order.collect();
            sort_groups(rng, &mut table, &order);
            let (column, to, from) =
                (rng.usize(1..table.len()), rng.usize(..rows), rng.usize(..rows));
            table[column] =
                table[column].take((0..rows).map(|row| if row == to { from } else { row }));
            if seed % 2 == 1 {
                interleave(rng, &mut table, &[0]);
            }
            let wanted = misplaced_rows(&table, &order).first().copied();
            let workload = Workload::new(target.engine(), table, seed as usize % 5, seed % 4 == 3);
            let got = refused_row(target.engine(), &workload.columns, &request(&[0], &order));
            assert_eq!(got, wanted, "{dtypes:?}, seed {seed}");
            refusals += usize::from(got.is_some());
        }
        assert!(refusals > 0, "{dtypes:?}");
    }
}

/// One fall in a long column is found at the edges of warps, blocks and morsels too. It is no fault
/// where a group starts.
pub fn nearly_sorted(target: &Target) {
    let (engine, rows) = (target.engine(), sized(140_000, 3000));
    let falls = [1, 32, 255, 256, 1 << 14, 1 << 15, 1 << 16, (1 << 16) + 1, rows - 1];
    for (fall, descending) in falls.into_iter().zip([false, true].into_iter().cycle()) {
        if fall >= rows {
            continue;
        }
        let sign = if descending { -1 } else { 1 };
        let times = (0..rows).map(|row| sign * (row - if row >= fall { 2 } else { 0 }));
        let keys = (0..rows).map(|row| (row >= fall).into());
        let table = [Data::integers(DType::INT32, keys), Data::integers(DType::INT64, times)];
        let table = table.map(|column| column.upload(engine));
        let order = [WindowOrder { column: 1, descending }];
        assert_eq!(refused_row(engine, &table, &request(&[], &order)), Some(fall as usize));
        assert_eq!(refused_row(engine, &table, &request(&[0], &order)), None, "at {fall}");
    }
}

/// Lists and structs are in order as sorting leaves them, wherever it puts the nulls inside.
pub fn nested_orders(target: &Target) {
    let (engine, rng, rows) = (target.engine(), &mut Rng::with_seed(4), 40);
    let mut field = |rows| {
        let data = random_data(rng, DType::BOOL8, rows, Percent(30));
        data.upload(engine)
    };
    let offsets = Data::integers(DType::INT32, (0..=rows as i128).map(|row| 2 * row));
    let lists = engine.make_list(&offsets.upload(engine), &field(2 * rows));
    let structs = engine.make_struct(rows, &[field(rows), field(rows)]);
    for column in [succeed(lists, "lists"), succeed(structs, "structs")] {
        for (descending, null_smallest) in
            [(false, false), (false, true), (true, false), (true, true)]
        {
            let by = OrderBy { column: 0, descending, null_smallest };
            let sorted = succeed(engine.order_by(std::slice::from_ref(&column), &[by]), "sorting");
            let refusal = |descending| {
                refused_row(
                    engine,
                    &sorted,
                    &request(&[], &[WindowOrder { column: 0, descending }]),
                )
            };
            assert_eq!(refusal(descending), None, "{by:?} of {}", column.type_name());
            assert!(refusal(!descending).is_some(), "{by:?} of {}", column.type_name());
        }
    }
}
