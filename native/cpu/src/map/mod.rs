//! Element-wise functions.

pub(crate) mod decimal;
mod rescale;
mod round_float;

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use bytemuck::cast_slice_mut;
use warpfold_core::map::{BitCount, Map, Mapped, NullMap};
use warpfold_core::{Buffer, Column, Element, Result};

use self::decimal::Decimal;
use crate::CpuBackend;
use crate::array::{Array, Bytes};
use crate::lanes::{
    Float, Native, convert, element_of, entries, read, with_native, write_wrapping,
};
use crate::mask::{Mask, is_valid};
use crate::processor::prefetch_stream;
use crate::workers::{MORSEL, pieces};

/// Short, so that the next rows are on their way from memory while these are worked on.
const MAP_BATCH: usize = 128;

/// Evaluates `$body` with `$F` standing for the machine type of a float element.
macro_rules! with_float {
    ($element:expr, $F:ident => $body:expr) => {
        if $element == Element::F32 {
            type $F = f32;
            $body
        } else {
            type $F = f64;
            $body
        }
    };
}

/// Some rows of the input, and where their results go.
struct Morsel<'a> {
    input: &'a Column,
    rows: Range<usize>,
    element: Element,
    output: &'a mut [u8],
}

impl Morsel<'_> {
    /// Calls `work` with the first row, the values and the output of each batch.
    fn batches<L: Native>(self, mut work: impl FnMut(usize, &[L], &mut [u8])) {
        let mut scratch = Vec::new();
        let outputs = self.output.chunks_mut(MAP_BATCH * self.element.width());
        for (rows, output) in pieces(self.rows, MAP_BATCH).zip(outputs) {
            prefetch_stream(entries(self.input, rows.clone()));
            work(rows.start, read(self.input, rows, &mut scratch), output);
        }
    }

    /// For a `function` that gives the output's own element.
    fn apply<L: Native, O: Native>(self, function: impl Fn(L) -> O) {
        self.batches(|_, values, output| convert(values, cast_slice_mut(output), &function));
    }

    /// For a `function` that gives an integer at least as wide as the output.
    fn apply_wrapping<L: Native, O: Native>(self, function: impl Fn(L) -> O) {
        let (width, mut scratch) = (self.element.width(), Vec::new());
        self.batches(|_, values, output| {
            write_wrapping(output, width, &mut scratch, |wide| convert(values, wide, &function));
        });
    }
}

pub fn map(cpu: &CpuBackend, input: &Column, map: Map, element: Element) -> Result<Mapped> {
    let rows = input.rows();
    let mut values = Bytes::for_overwrite(&cpu.memory, rows * element.width())?;
    let first_overflow = AtomicUsize::new(rows);
    let morsels = pieces(0..rows, MORSEL).zip(values.as_mut().chunks_mut(MORSEL * element.width()));
    cpu.workers.each(rows, morsels, |(rows, output)| {
        if let Some(row) = run(map, Morsel { input, rows, element, output }) {
            first_overflow.fetch_min(row, Relaxed);
        }
    });
    let first_overflow = Some(first_overflow.into_inner()).filter(|&row| row < rows);
    Ok(Mapped { values: values.into_buffer(), first_overflow })
}

/// Returns the first row that overflows.
fn run(map: Map, morsel: Morsel) -> Option<usize> {
    let (from, to) = (element_of(morsel.input), morsel.element);
    match map {
        Map::Rescale(rescale) => return rescale::run(rescale, morsel),
        Map::RoundFloat { places, mode } => with_float!(from, F => {
            morsel.batches::<F>(|_, values, output| {
                round_float::round(values, cast_slice_mut(output), places, mode);
            })
        }),
        Map::CountBits(count) => count_bits(count, 8 * from.width() as u32, morsel),
        Map::IntegerToFloat { exponent: 0 } if from.width() <= 8 && from != Element::U64 => {
            with_float!(to, F => morsel.apply(|value: i64| value as F))
        }
        Map::IntegerToFloat { exponent } => with_float!(to, F => {
            morsel.apply(|digits: i128| Decimal { digits, exponent }.to_float::<F>())
        }),
        Map::FloatToInteger if to == Element::U64 => morsel.apply(|value: f64| value as u64),
        Map::FloatToInteger => {
            let (least, most) =
                with_native!(to, T => (i64::from_native(T::MIN), i64::from_native(T::MAX)));
            morsel.apply_wrapping(|value: f64| (value as i64).clamp(least, most));
        }
        Map::FloatToDecimal { places, checked } => {
            return with_float!(from, F => to_decimal::<F>(places, morsel)).filter(|_| checked);
        }
        Map::FloatToFloat => with_float!(to, F => morsel.apply(F::narrow)),
        Map::CanonicalFloat => {
            with_float!(to, F => morsel.apply(|value: f64| F::narrow(value + 0.0)))
        }
        Map::ScaleFloat(scale) => {
            let ([first, second], divides) = (scale.factors(), scale.divides());
            morsel.apply(|x: f64| if divides { x / first / second } else { x * first * second })
        }
        Map::NonZero => {
            with_native!(from, T => morsel.apply(|value: T| u8::from(value != T::default())))
        }
    }
    None
}

/// Returns the first valid row that wraps, or is not finite.
fn to_decimal<F: Float>(places: i32, morsel: Morsel) -> Option<usize> {
    let (mask, width) = (Mask::of(morsel.input), morsel.element.width());
    let unused_bits = 128 - 8 * width;
    let (mut scratch, mut first_overflow) = (Vec::new(), None);
    morsel.batches(|start, values: &[F], output| {
        write_wrapping(output, width, &mut scratch, |wide: &mut [i128]| {
            for ((wide, &value), row) in wide.iter_mut().zip(values).zip(start..) {
                let (digits, wrapped) =
                    Decimal::shortest(value).map_or((0, true), |d| d.cut(places));
                if (wrapped || digits << unused_bits >> unused_bits != digits)
                    && is_valid(mask, row)
                {
                    first_overflow.get_or_insert(row);
                }
                *wide = digits;
            }
        });
    });
    first_overflow
}

fn count_bits(count: BitCount, bits: u32, morsel: Morsel) {
    let own = (u64::MAX >> (64 - bits)).cast_signed();
    match count {
        BitCount::Ones => morsel.apply(|value: i64| (value & own).count_ones()),
        BitCount::LeadingZeros => {
            morsel.apply(|value: i64| (value & own).leading_zeros() - (64 - bits))
        }
        BitCount::TrailingZeros => morsel.apply(|value: i64| (value | !own).trailing_zeros()),
    }
}

pub fn map_nulls(cpu: &CpuBackend, input: &Column, map: NullMap) -> Result<Buffer> {
    match map {
        NullMap::IsNull => by_validity(cpu, input, |_| 0_u8, 1),
        NullMap::RowOr(other) => by_validity(cpu, input, |row| row as i32, other),
    }
}

fn by_validity<T: Native>(
    cpu: &CpuBackend,
    input: &Column,
    if_valid: impl Fn(usize) -> T + Sync,
    if_null: T,
) -> Result<Buffer> {
    let mut values = Array::for_overwrite(&cpu.memory, input.rows())?;
    cpu.workers.fill(&mut values, |rows, values| {
        values.iter_mut().zip(rows.clone()).for_each(|(value, row)| *value = if_valid(row));
        if let Some(mask) = Mask::of(input) {
            mask.each_null(rows, |at| values[at] = if_null);
        }
    });
    Ok(values.into_buffer())
}
