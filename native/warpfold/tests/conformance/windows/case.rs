//! The `window` operation of the case files.

use warpfold::{Aggregation, Bound, Family, Frame, NullPolicy, OverWindow, WindowOrder, Windows};

use crate::case_file::{aggregation_named, call, dtype, index};

pub fn parse(keys: &str, bounds: [&str; 2], words: &[&str]) -> Option<Windows> {
    let keys = keys.split(',').filter(|&key| key != "-").map(index).collect();
    let mut frame =
        Frame { order: Vec::new(), preceding: bound(bounds[0])?, following: bound(bounds[1])? };
    let (mut aggregations, mut min_periods) = (Vec::new(), 1);
    for word in words {
        let (name, arguments) = call(word)?;
        let arguments: Vec<i32> =
            arguments.split(',').map(|word| word.parse().ok()).collect::<Option<_>>()?;
        let column = arguments[0] as usize;
        match name {
            "asc" | "desc" => frame.order.push(WindowOrder { column, descending: name == "desc" }),
            "min_periods" => min_periods = column,
            _ => {
                let aggregation = aggregation(name, arguments.get(1).copied())?;
                let defaults = arguments.get(2).map(|&defaults| defaults as usize);
                aggregations.push(OverWindow {
                    column,
                    aggregation,
                    defaults,
                    frame: frame.clone(),
                    min_periods,
                });
            }
        }
    }
    Some(Windows { keys, aggregations })
}

fn bound(word: &str) -> Option<Bound> {
    Some(match word.split_once(':') {
        None if word == "unbounded" => Bound::Unbounded,
        None if word == "current" => Bound::CurrentRow,
        None => Bound::rows(word.parse().ok()?),
        Some(("column", column)) => Bound::PerRow(index(column)),
        Some((name, value)) => match dtype(name) {
            dtype if dtype.family() == Family::Float => {
                Bound::Float { dtype, value: value.parse().ok()? }
            }
            dtype => Bound::Integer { dtype, value: value.parse().ok()? },
        },
    })
}

fn aggregation(name: &str, offset: Option<i32>) -> Option<Aggregation> {
    Some(match name {
        "row_number" => Aggregation::ROW_NUMBER,
        "median" => Aggregation::MEDIAN,
        "variance" => Aggregation::variance(offset.unwrap_or(1) as u32),
        "lead" => Aggregation::lead(offset?),
        "lag" => Aggregation::lag(offset?),
        "nth" => Aggregation::nth(offset?, NullPolicy::Include),
        "nth_valid" => Aggregation::nth(offset?, NullPolicy::Exclude),
        _ => aggregation_named(name)?,
    })
}
