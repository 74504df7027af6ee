//! Expected results of expressions.

use std::sync::Arc;

use rayon::prelude::*;
use warpfold::DType;

use super::column::ExpectedColumn;
use crate::data::Values;
use crate::expressions::{DOUBLES, Expression, NAMES, WANTED};

/// The rows of the result, and its columns.
pub fn of(expression: Expression, rows: usize) -> (usize, Vec<ExpectedColumn>) {
    let [a, b, c] = DOUBLES;
    match expression {
        Expression::Product => {
            let product =
                move |row| Some(a.double(row) * (1.0 - b.double(row)) * (1.0 + c.double(row)));
            (rows, vec![ExpectedColumn::exactly(DType::FLOAT64, product)])
        }
        Expression::Filter(bound) => {
            let kept: Vec<_> =
                (0..rows).into_par_iter().filter(|&row| a.double(row) < bound.into()).collect();
            let first = Arc::new(kept);
            let second = Arc::clone(&first);
            (
                first.len(),
                vec![
                    ExpectedColumn::exactly(DType::FLOAT64, move |at| Some(b.double(first[at]))),
                    ExpectedColumn::integers(DType::INT64, move |at| {
                        Values::Longs.unscaled(second[at])
                    }),
                ],
            )
        }
        Expression::Like => {
            let has = |row| Some(u8::from(format!("id{:010}", NAMES.id(row)).contains(WANTED)));
            (rows, vec![ExpectedColumn::exactly(DType::BOOL8, has)])
        }
    }
}
