//! Result columns from finished states.

use std::ops::Range;
use std::sync::Arc;

use bytemuck::cast_slice_mut;
use warpfold_core::fold::{Formula, LARGE_SHIFT, Output, may_have_wrapped};
use warpfold_core::{Column, Element, Memory, Result};

use super::Accumulators;
use super::aggregates::power_of_two;
use super::moments::Spread;
use super::reproducible::Bins;
use crate::array::Bytes;
use crate::lanes::{Float, convert, with_width};
use crate::workers::pieces;
use crate::{BATCH, mask};

/// One row for each of `ids`.
pub fn output_column(
    memory: &Arc<Memory>,
    states: &Accumulators,
    ids: Range<usize>,
    output: &Output,
) -> Result<Column> {
    if states.0.iter().any(|states| states.may_have_wrapped()) {
        return Err(may_have_wrapped());
    }
    let element = output.dtype.element().expect("outputs have a fixed width");
    let mut values = Bytes::for_overwrite(memory, ids.len() * element.width())?;
    for (ids, values) in pieces(ids.clone(), BATCH).zip(values.chunks_mut(BATCH * element.width()))
    {
        evaluate(output.formula, states, ids, element, values);
    }
    let validity = output.valid_count.map(|count| {
        let (counts, null_up_to) = (&states.0[count], output.null_up_to());
        let counts = pieces(ids.clone(), BATCH).flat_map(|ids| counts.integers(ids));
        mask::collect(memory, ids.len(), counts.map(|n| n.wrap_to_i128() > null_up_to.into()))
    });
    Ok(Column::fixed(output.dtype, values.into_buffer(), validity.transpose()?))
}

fn evaluate(
    formula: Formula,
    states: &Accumulators,
    ids: Range<usize>,
    element: Element,
    output: &mut [u8],
) {
    let integers = |state: usize| states.0[state].integers(ids.clone()).into_iter();
    let floats = |state: usize| states.0[state].floats(ids.clone());
    let bins = |state: usize| Some(&states.0[state].states::<Bins>()?[ids.clone()]);
    match formula {
        Formula::State(state) if element == Element::F32 && bins(state).is_some() => {
            let totals: Vec<_> =
                bins(state).into_iter().flatten().map(|b| b.total().for_f32()).collect();
            write_floats(&totals, element, output);
        }
        Formula::Moment { moments, moment } if element.is_float() => {
            let spreads = states.0[moments].states::<Spread>().expect("a state of moments");
            let values: Vec<_> = spreads[ids].iter().map(|spread| spread.float(moment)).collect();
            write_floats(&values, element, output);
        }
        Formula::State(state) if element.is_float() => {
            write_floats(&floats(state), element, output)
        }
        Formula::State(state) if element.width() == 8 => {
            states.0[state].write_wrapped(ids, cast_slice_mut(output));
        }
        Formula::State(state) | Formula::Moment { moments: state, .. } => {
            write_integers(integers(state).map(|value| value.wrap_to_i128()), element, output);
        }
        Formula::FloatMean { sum, large_sum, count } => {
            let (mut means, counts) = (floats(sum), floats(count));
            let (large_sums, bins) = (large_sum.map(floats), bins(sum));
            let large = |at: usize| match bins {
                Some(bins) => Some(bins[at].total().to_f64(-LARGE_SHIFT)),
                None => Some(large_sums.as_ref()?[at]),
            };
            for (at, mean) in means.iter_mut().enumerate() {
                *mean = match (!mean.is_finite()).then(|| large(at)).flatten() {
                    Some(large) => large / counts[at] * power_of_two(LARGE_SHIFT),
                    None => *mean / counts[at],
                };
            }
            write_floats(&means, element, output);
        }
        Formula::IntegerMean { sum, count, cut } => {
            // A group that counted nothing is null.
            let counts = integers(count).map(|count| count.wrap_to_i128().max(1) as u64);
            let means = integers(sum).zip(counts).map(|(sum, count)| sum.divide(count, cut));
            write_integers(means, element, output);
        }
        Formula::Wraps { sum } => {
            write_integers(integers(sum).map(|sum| sum.wraps().into()), element, output);
        }
        Formula::Overflows { sum, element: range } => {
            let bits = 8 * range.width() as u32;
            write_integers(integers(sum).map(|sum| (!sum.fits(bits)).into()), element, output);
        }
    }
}

fn write_integers(values: impl Iterator<Item = i128>, element: Element, output: &mut [u8]) {
    with_width!(element.width(), T => {
        let output: &mut [T] = cast_slice_mut(output);
        output.iter_mut().zip(values).for_each(|(output, value)| *output = value as T);
    });
}

fn write_floats(values: &[f64], element: Element, output: &mut [u8]) {
    match element {
        Element::F32 => convert(values, cast_slice_mut(output), f32::narrow),
        _ => convert(values, cast_slice_mut(output), f64::narrow),
    }
}
