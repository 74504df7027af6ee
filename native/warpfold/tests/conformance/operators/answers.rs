//! Comparing a call that may fail with the reference's answer for each row.

use warpfold::{Column, DType, Engine, Family, OnOverflow, Result};

use crate::reference::operators::Answer;
use crate::support::{Data, Wanted, check_error, check_wanted, succeed};

/// In each mode the call must name the first row that fails, and succeed without such rows.
/// `call` is given the rows to take from its operands, if not all.
pub fn check_answers(
    engine: &Engine,
    (dtype, answers): (DType, &[Answer]),
    operands: &[&Data],
    what: &str,
    call: impl Fn(Option<&[usize]>, OnOverflow) -> Result<Column>,
) {
    let has = |test: fn(&Answer) -> bool| answers.iter().any(test);
    let modes: &[_] = match dtype.family() {
        // Whether such a decimal fits is open too.
        Family::Decimal if has(|answer| matches!(answer, Answer::Open)) => &[OnOverflow::Wrap],
        _ if has(|answer| matches!(answer, Answer::Wraps(_))) => {
            &[OnOverflow::Fail, OnOverflow::Wrap]
        }
        _ => &[OnOverflow::Fail],
    };
    for &mode in modes {
        let problem = |row: usize| match answers[row] {
            Answer::DividesByZero => Some(format!("row {row} divides by zero")),
            Answer::Wraps(_) if mode == OnOverflow::Fail => {
                Some(format!("row {row} does not fit {dtype}"))
            }
            _ => None,
        };
        let rows: Vec<_> = (0..answers.len()).filter(|&row| problem(row).is_none()).collect();
        let mut got = call(None, mode);
        if let Some(first) = (0..answers.len()).find_map(problem) {
            check_error(got, "Arithmetic", &first, what);
            got = call(Some(&rows), mode);
        }
        let got = Data::download(engine, &succeed(got, what), what);
        let wanted = rows.iter().enumerate().map(|(at, &row)| match &answers[row] {
            Answer::Is(wanted) => wanted.clone(),
            Answer::Wraps(value) => Wanted::Exactly(value.clone()),
            _ => Wanted::Exactly(got.values[at].clone()),
        });
        check_wanted(&got, dtype, &wanted.collect::<Vec<_>>(), what, |at| {
            format!(" from {:?}", operands.iter().map(|of| of.get(rows[at])).collect::<Vec<_>>())
        });
    }
}
