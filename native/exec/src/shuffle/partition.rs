//! Arranging a table's rows by their partitions.

use std::ops::Range;
use std::slice::from_ref;

use warpfold_core::aggregation::{Aggregation, NullPolicy};
use warpfold_core::dtype::Family;
use warpfold_core::expr::{Expr, Lane, Term, Type};
use warpfold_core::rows::{Parted, Partition};
use warpfold_core::{Backend, Column, DType, Element, MAX_ROWS, Result, invalid};
use warpfold_ops::evaluate::compute;
use warpfold_ops::groupby::{GroupBy, GroupByOptions, group_by};
use warpfold_ops::groups::Arrangement;
use warpfold_ops::table_rows;
use warpfold_ops::transfer::on_host;

use crate::plan::HASH_SEED;

/// How a row's partition is found.
#[derive(Clone, Copy, Debug)]
pub enum Route<'a> {
    /// As in Spark, by the Murmur3 hash of these columns, none of which is a list. A DECIMAL64
    /// stands for a decimal of up to 18 digits, and a DECIMAL128 for a longer one.
    Hash(&'a [Column]),
    /// By the remainder of these INT32s, of which none is null.
    Numbers(&'a Column),
}

#[derive(Debug)]
pub struct Partitioned {
    /// The rows of each partition keep their order.
    pub columns: Vec<Column>,
    /// The number and the rows of each partition that has any, ascending.
    pub parts: Vec<(usize, Range<usize>)>,
}

pub fn partition(
    backend: &dyn Backend,
    table: &[Column],
    route: Route,
    partitions: usize,
) -> Result<Partitioned> {
    if !(1..=MAX_ROWS).contains(&partitions) {
        return Err(invalid!("partitions is {partitions}; use 1 to {MAX_ROWS}"));
    }
    let rows = table_rows(table)?;
    if rows == 0 || partitions == 1 {
        let parts = (rows > 0).then_some((0, 0..rows)).into_iter().collect();
        return Ok(Partitioned { columns: table.into(), parts });
    }
    let numbers = number_rows(backend, route, partitions)?;
    if numbers.rows() != rows {
        return Err(invalid!("the keys have {} rows where the table has {rows}", numbers.rows()));
    }
    let by = Partition { numbers: numbers.clone(), groups: partitions, kept_rows: rows };
    let Parted { columns, starts } = Arrangement::new(by).arrange_all(backend, table)?;
    let parts = match starts {
        Some(starts) => {
            let starts = on_host(backend, &starts.slice(0, 4 * partitions))?;
            let start = |at: usize| starts.host::<u32>().get(at).map_or(rows, |&row| row as usize);
            let all = (0..partitions).map(|at| (at, start(at)..start(at + 1)));
            all.filter(|(_, rows)| !rows.is_empty()).collect()
        }
        None => find_parts(backend, &numbers)?,
    };
    Ok(Partitioned { columns, parts })
}

fn number_rows(backend: &dyn Backend, route: Route, partitions: usize) -> Result<Column> {
    let remainder = |value: &Term| {
        let (value, divisor) = (value.to(Lane::I32), Term::literal(Lane::I32, partitions as i128));
        let rest = value % &divisor;
        let number = rest.is_negative().select(&(&rest + divisor), &rest);
        let ty = Type::of_dtype(Partition::number_type(partitions));
        let number = number.to(ty.lane().expect("it is an integer"));
        Expr::of_term(ty, number)
    };
    match route {
        Route::Numbers(numbers)
            if numbers.dtype() != DType::INT32 || numbers.null_count(backend)? > 0 =>
        {
            Err(invalid!("the numbers of the partitions must be INT32 without nulls"))
        }
        Route::Numbers(numbers) => {
            compute(backend, from_ref(numbers), |of| Ok(remainder(of[0].term())))
        }
        Route::Hash(keys) => {
            let unscaled = |key: &Column| match (key.dtype().family(), key.dtype().element()) {
                (Family::Decimal, Some(Element::I64)) => key.with_dtype(DType::INT64),
                _ => key.clone(),
            };
            let keys: Vec<_> = keys.iter().map(unscaled).collect();
            compute(backend, &keys, |of| Ok(remainder(Expr::murmur3(of, HASH_SEED)?.term())))
        }
    }
}

fn find_parts(backend: &dyn Backend, numbers: &Column) -> Result<Vec<(usize, Range<usize>)>> {
    let aggregations = vec![(0, Aggregation::count(NullPolicy::Include))];
    let request = GroupBy { keys: vec![0], aggregations, options: GroupByOptions::default() };
    let counted = group_by(backend, from_ref(numbers), &request)?.columns;
    let numbers = on_host(backend, counted[0].row_buffer())?;
    let sizes = on_host(backend, counted[1].row_buffer())?;
    let number = |bytes: &[u8]| bytes.iter().rfold(0, |high, &byte| high << 8 | usize::from(byte));
    let numbers = numbers.host::<u8>().chunks(numbers.len() / counted[0].rows()).map(number);
    let mut sized: Vec<_> = numbers.zip(sizes.host::<u32>()).collect();
    sized.sort_unstable();
    let mut end = 0;
    let part = |(number, &size): (usize, &u32)| {
        end += size as usize;
        (number, end - size as usize..end)
    };
    Ok(sized.into_iter().map(part).collect())
}
