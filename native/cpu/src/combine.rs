//! Functions of several columns, row by row.

use std::ops::Range;

use bytemuck::cast_slice_mut;
use warpfold_core::combine::{Combination, MOST_INPUTS, NEGATIVE_INFINITY, POSITIVE_INFINITY};
use warpfold_core::fold::{BIN_BITS, KEPT_BINS, LARGE_SHIFT};
use warpfold_core::{Column, DType, Element, Result};

use crate::array::Bytes;
use crate::lanes::{Float, Native, read, with_width};
use crate::states::{BinTotal, Int192, power_of_two};
use crate::workers::{MORSEL, pieces};
use crate::{BATCH, CpuBackend, mask};

const FRACTION_BITS: u32 = f64::MANTISSA_DIGITS - 1;

pub fn combine(
    cpu: &CpuBackend,
    inputs: &[Column],
    combination: Combination,
    dtype: DType,
) -> Result<Column> {
    let (rows, element) = (inputs[0].rows(), dtype.element().expect("a fixed-width result"));
    let mut values = Bytes::for_overwrite(&cpu.memory, rows * element.width())?;
    let morsels = pieces(0..rows, MORSEL).zip(values.chunks_mut(MORSEL * element.width()));
    cpu.workers.each(rows, morsels, |(rows, values)| {
        let mut integers: [Vec<i128>; MOST_INPUTS] = Default::default();
        let mut floats: [Vec<f64>; MOST_INPUTS] = Default::default();
        for (rows, output) in pieces(rows, BATCH).zip(values.chunks_mut(BATCH * element.width())) {
            let batch = Batch {
                integers: lanes(inputs, &rows, &mut integers),
                floats: lanes(inputs, &rows, &mut floats),
            };
            batch.evaluate(combination, Output { element, bytes: output });
        }
    });
    let validity = match combination {
        Combination::Variance { ddof, .. } => {
            let counts: &[i64] = inputs[1].row_buffer().host();
            Some(mask::build(cpu, rows, |row| counts[row] > ddof.into())?)
        }
        _ => None,
    };
    Ok(Column::fixed(dtype, values.into_buffer(), validity))
}

/// The inputs that are floats, or those that are not, as `L` is. The others have no values.
fn lanes<'a, L: Native>(
    inputs: &'a [Column],
    rows: &Range<usize>,
    scratch: &'a mut [Vec<L>; MOST_INPUTS],
) -> [&'a [L]; MOST_INPUTS] {
    let mut inputs = inputs.iter();
    let is_alike = |input: &&Column| {
        input.dtype().element().is_some_and(Element::is_float) == L::ELEMENT.is_float()
    };
    scratch.each_mut().map(|scratch| {
        inputs.next().filter(is_alike).map_or(&[][..], |input| read(input, rows.clone(), scratch))
    })
}

struct Batch<'a> {
    integers: [&'a [i128]; MOST_INPUTS],
    floats: [&'a [f64]; MOST_INPUTS],
}

impl Batch<'_> {
    fn evaluate(&self, combination: Combination, output: Output) {
        let integer = |input: usize, row: usize| *self.integers[input].get(row).unwrap_or(&0);
        let float = |input: usize, row: usize| self.floats[input][row];
        let total = |sum, row| Int192::with_wraps(integer(sum, row), integer(sum + 1, row) as i64);
        match combination {
            Combination::Add { constant } => {
                output.integers(|row| integer(0, row) + integer(1, row) + i128::from(constant));
            }
            Combination::FloatMean => output.floats(|row| {
                let count = integer(2, row) as i64 as f64;
                match float(0, row) / count {
                    mean if mean.is_finite() => mean,
                    _ => float(1, row) / count * power_of_two(LARGE_SHIFT),
                }
            }),
            Combination::IntegerMean => {
                output.integers(|row| total(1, row).divide(integer(0, row).max(1) as u64, false));
            }
            Combination::Unwrapped => output.integers(|row| {
                let wraps = (float(1, row) - integer(0, row) as i64 as f64) * power_of_two(-64);
                // A NaN becomes 0.
                integer(0, row) + (i128::from(wraps.round().clamp(-2.0, 2.0) as i8) << 64)
            }),
            Combination::Overflows { bits } => {
                output.integers(|row| (!total(0, row).fits(bits)).into());
            }
            Combination::Variance { ddof, root } => output.floats(|row| {
                let variance = float(0, row) / (integer(1, row) - i128::from(ddof)) as i64 as f64;
                if root { variance.sqrt() } else { variance }
            }),
            Combination::LowestBin => output.integers(|row| {
                let highest_bin = (fixed_point(float(0, row)).1 + FRACTION_BITS) / BIN_BITS;
                highest_bin.saturating_sub(KEPT_BINS - 1).into()
            }),
            Combination::Infinities => output.integers(|row| infinities(float(0, row)).into()),
            Combination::Digit { bin } => {
                output.integers(|row| digit(float(0, row), integer(1, row) as i32 + bin as i32));
            }
            Combination::Realigned { bin } => output.integers(|row| {
                let old_bin = integer(1, row) - integer(0, row) + i128::from(bin);
                let is_kept = (0..KEPT_BINS.into()).contains(&old_bin);
                if is_kept { integer(2 + old_bin as usize, row) } else { 0 }
            }),
            Combination::BinTotal { shift } => {
                let is_narrow = output.element == Element::F32;
                output.floats(|row| {
                    let total = BinTotal {
                        sums: std::array::from_fn(|bin| integer(2 + bin, row)),
                        lowest_bit: integer(0, row) as i32 * BIN_BITS as i32,
                        infinities: integer(1, row) as u32,
                    };
                    if is_narrow { total.for_f32() } else { total.to_f64(-shift) }
                });
            }
            Combination::Cut { keep } => output.integers(|row| {
                let (start, end) = (integer(0, row), integer(1, row));
                let cut = if keep < 0 { end } else { start } + i128::from(keep);
                cut.clamp(start, end) << i32::BITS | start
            }),
        }
    }
}

/// The significand, and the place of its lowest bit above that of 2^-1074.
fn fixed_point(value: f64) -> (u64, u32) {
    let bits = value.abs().to_bits();
    let place = ((bits >> FRACTION_BITS) as u32).saturating_sub(1);
    (bits - (u64::from(place) << FRACTION_BITS), place)
}

fn digit(value: f64, bin: i32) -> i128 {
    let (significand, place) = fixed_point(value);
    let digit = match place as i32 - bin * BIN_BITS as i32 {
        shift @ 0.. => significand.unbounded_shl(shift.unsigned_abs()),
        shift => significand.unbounded_shr(shift.unsigned_abs()),
    };
    let digit = i128::from(digit % (1 << BIN_BITS));
    if value < 0.0 { -digit } else { digit }
}

fn infinities(value: f64) -> u32 {
    match value {
        f64::INFINITY => POSITIVE_INFINITY,
        f64::NEG_INFINITY => NEGATIVE_INFINITY,
        _ if value.is_nan() => POSITIVE_INFINITY | NEGATIVE_INFINITY,
        _ => 0,
    }
}

struct Output<'a> {
    element: Element,
    bytes: &'a mut [u8],
}

impl Output<'_> {
    fn integers(self, of_row: impl Fn(usize) -> i128) {
        with_width!(self.element.width(), T => self.write(|row| of_row(row) as T));
    }

    fn floats(self, of_row: impl Fn(usize) -> f64) {
        match self.element {
            Element::F32 => self.write(|row| f32::narrow(of_row(row))),
            _ => self.write(|row| f64::narrow(of_row(row))),
        }
    }

    fn write<T: bytemuck::Pod>(self, of_row: impl Fn(usize) -> T) {
        let values: &mut [T] = cast_slice_mut(self.bytes);
        values.iter_mut().enumerate().for_each(|(row, value)| *value = of_row(row));
    }
}
