//! Element-wise functions: rounding, casts and bit counts.

use std::fmt::Write;

use num_bigint::BigUint;
use warpfold_core::aggregation::RoundMode;
use warpfold_core::map::{BitCount, Map, Mapped, QuotientLimits, Rescale};
use warpfold_core::{Buffer, Column, Element, Error, Result};

use crate::compiler::{Program, type_name};
use crate::driver::{Argument, BLOCK, Grid};
use crate::gpu::Gpu;
use crate::overflow::first_row;
use crate::positional::{Positional, fields};

/// With 16, rounding floats takes 8% longer on an H100; 64 gains nothing.
const BYTES_PER_THREAD: usize = 32;
/// The exponents in `POWERS_OF_TEN`, either way.
const POWER_RANGE: i32 = 400;

/// Named as its template is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Function {
    Rescale,
    RoundFloat,
    FloatToDecimal,
    DecimalToFloat,
    CountOnes,
    CountLeadingZeros,
    CountTrailingZeros,
    ToFloat,
    FloatToInteger,
    CanonicalFloat,
    ScaleFloat,
    NonZero,
}

/// What a map's kernel is compiled for. Places, modes and scales are arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct MapShape {
    function: Function,
    input: Element,
    output: Element,
}

impl MapShape {
    pub fn new(map: Map, input: Element, output: Element) -> Self {
        let function = match map {
            Map::Rescale(_) => Function::Rescale,
            Map::RoundFloat { .. } => Function::RoundFloat,
            Map::CountBits(BitCount::Ones) => Function::CountOnes,
            Map::CountBits(BitCount::LeadingZeros) => Function::CountLeadingZeros,
            Map::CountBits(BitCount::TrailingZeros) => Function::CountTrailingZeros,
            Map::IntegerToFloat { exponent: 0 } if input != Element::I128 => Function::ToFloat,
            Map::IntegerToFloat { .. } => Function::DecimalToFloat,
            Map::FloatToInteger => Function::FloatToInteger,
            Map::FloatToDecimal { .. } => Function::FloatToDecimal,
            Map::FloatToFloat => Function::ToFloat,
            Map::CanonicalFloat => Function::CanonicalFloat,
            Map::ScaleFloat(_) => Function::ScaleFloat,
            Map::NonZero => Function::NonZero,
        };
        Self { function, input, output }
    }

    fn rows_per_thread(self) -> usize {
        (BYTES_PER_THREAD / self.input.width().max(self.output.width())).min(8)
    }
}

impl Program for MapShape {
    fn file(&self) -> &'static str {
        "map/map.cu"
    }

    fn definitions(&self) -> String {
        use Function::*;
        let (table, file) = match self.function {
            Rescale => (String::new(), "round/rescale.cuh"),
            RoundFloat | FloatToDecimal | DecimalToFloat => (powers_of_ten(), "round/floats.cuh"),
            CountOnes | CountLeadingZeros | CountTrailingZeros => (String::new(), "map/bits.cuh"),
            ToFloat | FloatToInteger | CanonicalFloat | ScaleFloat | NonZero => {
                (String::new(), "map/convert.cuh")
            }
        };
        format!(
            "{table}#include \"{file}\"\nusing In = {};\nusing Out = {};\nusing Function = {:?}<In, Out>;\n\
             constexpr u32 THREADS = {}, ROWS_PER_THREAD = {};\n",
            type_name(self.input),
            type_name(self.output),
            self.function,
            BLOCK,
            self.rows_per_thread(),
        )
    }
}

pub(crate) fn map(gpu: &Gpu, input: &Column, map: Map, output: Element) -> Result<Mapped> {
    let element =
        input.dtype().element().ok_or_else(|| Error::Internal(format!("{map:?} of strings")))?;
    let shape = MapShape::new(map, element, output);
    let module = gpu.module(shape)?;
    let rows = input.rows();
    let values = gpu.pool.allocate(rows * output.width())?;
    let is_checked = matches!(
        map,
        Map::Rescale(Rescale { limits: Some(_), .. }) | Map::FloatToDecimal { checked: true, .. }
    );
    let overflow = gpu.pool.zeroed(if is_checked { size_of::<u32>() } else { 0 })?;
    let function = function_fields(map, input, element, &overflow);
    let blocks = rows.div_ceil(BLOCK * shape.rows_per_thread());
    let grid = Grid { blocks, threads: BLOCK, shared_bytes: 0 };
    // SAFETY: both buffers have `rows` elements of the types that the kernel was compiled for, and
    // the fields are those of its function.
    unsafe {
        module.launch(
            grid,
            Positional(c"map_values", &[input.row_buffer(), &values, &rows, &&function[..]]),
        )?
    };
    Ok(Mapped { values, first_overflow: first_row(gpu, &overflow)? })
}

fn function_fields(map: Map, input: &Column, element: Element, overflow: &Buffer) -> Vec<u64> {
    let mut words = Vec::new();
    match map {
        Map::Rescale(Rescale { divisor, remainder, multiplier, limits }) => {
            let largest = if element == Element::I128 { u128::MAX } else { u64::MAX.into() };
            let QuotientLimits { positive, negative } =
                limits.unwrap_or(QuotientLimits { positive: 0, negative: 0 });
            fields![
                divisor,
                largest / divisor,
                multiplier,
                remainder as u64,
                positive,
                negative,
                overflow,
                input
            ]
            .append(&mut words);
        }
        Map::RoundFloat { places, mode } => {
            words.extend(exact_scale(places));
            words.push((mode == RoundMode::HalfEven).into());
        }
        Map::IntegerToFloat { exponent } => words.extend(exact_scale(exponent)),
        Map::FloatToDecimal { places, .. } => {
            fields![i64::from(places) as u64, overflow, input].append(&mut words);
        }
        Map::ScaleFloat(scale) => {
            words.extend(scale.factors().map(f64::to_bits));
            words.push(scale.divides().into());
        }
        // A struct without fields still takes a byte.
        _ => words.push(0),
    }
    words
}

/// `ExactScale` in `round/decimal_form.cuh`.
pub(crate) fn exact_scale(exponent: i32) -> [u64; 2] {
    const LARGEST_EXACT: u32 = 22;
    let digits = exponent.unsigned_abs();
    let factor = if digits <= LARGEST_EXACT { 10_u128.pow(digits) as f64 } else { f64::NAN };
    [i64::from(exponent) as u64, factor.to_bits()]
}

/// The table that `round/decimal_form.cuh` describes.
pub(crate) fn powers_of_ten() -> String {
    const BITS: u64 = 256;
    let mut table = format!(
        "constexpr i32 POWER_RANGE = {POWER_RANGE};\n__device__ const u64 POWERS_OF_TEN[] = {{\n"
    );
    for exponent in -POWER_RANGE..=POWER_RANGE {
        let power = BigUint::from(10_u8).pow(exponent.unsigned_abs());
        let two_to = |exponent: u64| BigUint::from(1_u8) << exponent;
        let (numerator, denominator) = match exponent {
            ..0 => (two_to(BITS - 1 + power.bits()), power),
            _ => (&power << BITS, two_to(power.bits())),
        };
        for word in ((numerator + &denominator - 1_u8) / denominator).iter_u64_digits() {
            // Writing to a string cannot fail.
            let _ = write!(table, "{word:#x},");
        }
        table.push('\n');
    }
    table + "};\n"
}
