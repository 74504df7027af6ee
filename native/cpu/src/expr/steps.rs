//! What each primitive does.

use arrow_buffer::bit_chunk_iterator::BitChunks;
use arrow_buffer::i256;
use bytemuck::cast_slice;
use warpfold_core::expr::{Lane, Math, Op};

use super::decimal::{Decimal, binary_to_float};
use super::registers::{Call, Text, with_lane};
use super::{hash, quotient, round_float, text};
use crate::lanes::{Float, Native, convert, element_of, entries, with_native};
use crate::processor::{prefetch_stream, vectorized};
use crate::strings::Strings;

macro_rules! with_integer {
    ($lane:expr, $T:ident => $body:expr) => { with_lane!($lane, [I32 I64 I128 I256], $T => $body) };
}

macro_rules! with_float {
    ($lane:expr, $T:ident => $body:expr) => { with_lane!($lane, [F32 F64], $T => $body) };
}

pub fn run(call: Call) {
    let (op, lane) = (call.step.op, call.step.lane);
    match op {
        Op::Constant(bits) => fill(bits, call),
        Op::Literal => fill(call.program().literals()[call.step.source], call),
        Op::Row => {
            let rows = call.rows.clone();
            call.output().iter_mut().zip(rows).for_each(|(output, row)| *output = row as i32);
        }
        Op::Value => load(call),
        Op::Valid => load_mask(call),
        Op::Argument(_) => unreachable!("the caller writes it"),
        Op::Lookup => look_up(call),
        Op::Search => search(call),
        Op::Convert => convert_lane(call),
        Op::Reinterpret if lane.width() == 4 => call.unary(|bits: i32| bits),
        Op::Reinterpret => call.unary(|bits: i64| bits),
        Op::Select | Op::Branch => with_lane!(lane, [Bool I32 I64 I128 I256 F32 F64 Text], T => {
            call.ternary(|holds: u8, then: T, otherwise: T| if holds != 0 { then } else { otherwise })
        }),
        Op::Add | Op::Subtract | Op::Multiply | Op::Divide | Op::Remainder => match lane.is_float()
        {
            true => float_arithmetic(call),
            false => integer_arithmetic(call),
        },
        Op::And | Op::Or | Op::Xor => with_lane!(lane, [Bool I32 I64 I128 I256], T => match op {
            Op::And => call.binary(|a: T, b: T| a & b),
            Op::Or => call.binary(|a: T, b: T| a | b),
            _ => call.binary(|a: T, b: T| a ^ b),
        }),
        Op::ShiftLeft | Op::ShiftRight => with_integer!(lane, T => {
            let bits = |count: i32| (count as usize & (8 * lane.width() - 1)) as u8;
            match op {
                Op::ShiftLeft => call.binary(|value: T, count| value << bits(count)),
                _ => call.binary(|value: T, count| value >> bits(count)),
            }
        }),
        Op::CountOnes | Op::LeadingZeros => with_lane!(call.lane_of(0), [I32 I64], T => match op {
            Op::CountOnes => call.unary(|value: T| value.count_ones() as i32),
            _ => call.unary(|value: T| value.leading_zeros() as i32),
        }),
        Op::Equal | Op::Less | Op::LessEqual if call.lane_of(0) == Lane::Text => text::run(call),
        Op::Less if call.lane_of(0) == Lane::I64 && none_is_less(&call) => call.output().fill(0_u8),
        Op::Equal | Op::Less | Op::LessEqual => {
            with_lane!(call.lane_of(0), [Bool I32 I64 I128 I256 F32 F64], T => match op {
                Op::Equal => call.test(|a: T, b: T| a == b),
                Op::Less => call.test(|a: T, b: T| a < b),
                _ => call.test(|a: T, b: T| a <= b),
            })
        }
        Op::Math(function) => math(function, call),
        // The C library gives NaN in place of these ones, if the other operand is a signalling NaN.
        Op::Power => call.selected_pairs(|base: f64, exponent: f64| {
            if base == 1.0 || exponent == 0.0 { 1.0 } else { base.powf(exponent) }
        }),
        Op::Atan2 => call.selected_pairs(f64::atan2),
        Op::Quotient(rounding) => quotient::run(rounding, call),
        Op::RoundFloat { half_even } => with_float!(lane, F => {
            let places = call.operand(1)[0];
            round_float::round::<F>(call.operand(0), call.output(), places, half_even);
        }),
        Op::FloatToDecimal { rounds } => with_float!(call.lane_of(0), F => {
            call.selected_pairs(|value: F, places| {
                Decimal::shortest(value).map_or(i256::ZERO, |digits| digits.shifted(places, rounds))
            })
        }),
        Op::DecimalToFloat => with_float!(lane, F => with_lane!(call.lane_of(0), [I64 I128], T => {
            call.binary(|digits: T, exponent| Decimal { digits: digits.to_i128(), exponent }.to_float::<F>())
        })),
        Op::BinaryToFloat => with_float!(lane, F => call.selected_pairs(binary_to_float::<F>)),
        Op::Size
        | Op::Slice
        | Op::Characters
        | Op::Advance
        | Op::Find
        | Op::Like
        | Op::Trim { .. } => text::run(call),
        Op::Murmur3 => hash::run(call, hash::murmur3),
        Op::XxHash64 => hash::run(call, hash::xxhash64),
    }
}

/// A test for overflow seldom holds, and whether any row passes is found sooner than which.
fn none_is_less(call: &Call) -> bool {
    const TRIED_FIRST: usize = 16;
    let pairs = || call.operand::<i64>(0).iter().zip(call.operand::<i64>(1));
    !pairs().take(TRIED_FIRST).any(|(a, b)| a < b)
        && vectorized(
            #[inline(always)]
            || pairs().fold(0, |any, (a, b)| any | -i64::from(a < b)) == 0,
        )
}

fn fill(bits: i128, call: Call) {
    match call.step.lane {
        Lane::Text => call.output().fill(Text::default()),
        Lane::I256 => call.output().fill(i256::from_i128(bits)),
        Lane::F32 => call.output().fill(bits as i32),
        Lane::F64 => call.output().fill(bits as i64),
        lane => {
            with_lane!(lane, [Bool I32 I64 I128], T => call.output().fill(T::from_native(bits)))
        }
    }
}

/// Of strings, or of integers that are narrower than their lane.
fn load(call: Call) {
    let (input, rows, source) = (call.input(), call.rows.clone(), call.step.source);
    if let Some(strings) = Strings::of(input) {
        prefetch_stream(&strings.offsets[rows.clone()]);
        let texts = call.output().iter_mut().zip(rows);
        return texts.for_each(|(text, row)| *text = Text::of(source, strings, row));
    }
    let bytes = entries(input, rows);
    prefetch_stream(bytes);
    with_native!(element_of(input), T => with_lane!(call.step.lane, [I32 I64 I128], L => {
        convert(cast_slice::<u8, T>(bytes), call.output(), L::from_native)
    }));
}

fn load_mask(call: Call) {
    const ONES: u64 = u64::MAX / 0xFF;
    let (rows, mask) = (call.rows.clone(), call.input().validity());
    let Some(mask) = mask else { return call.output().fill(1_u8) };
    let words = BitChunks::new(mask.bits().host(), mask.offset() + rows.start, rows.len());
    for (flags, word) in call.output::<u8>().chunks_mut(64).zip(words.iter_padded()) {
        // Each byte keeps its own bit of eight, which then carries to its top.
        let spread = |bits: u8| {
            (((u64::from(bits) * ONES) & 0x8040_2010_0804_0201) + 0x7F * ONES) >> 7 & ONES
        };
        let spread = word.to_le_bytes().map(|bits| spread(bits).to_le_bytes());
        flags.copy_from_slice(&spread.as_flattened()[..flags.len()]);
    }
}

fn look_up(call: Call) {
    let (input, source) = (call.input(), call.step.source);
    let row = |index: i32| (index as u32 as usize).min(input.rows() - 1);
    if let Some(strings) = Strings::of(input) {
        return call.unary(|index| Text::of(source, strings, row(index)));
    }
    with_native!(element_of(input), T => with_lane!(call.step.lane, [Bool I32 I64 I128 F32 F64], L => {
        let values: &[T] = input.row_buffer().host();
        // A cast would lose a NaN's bits.
        let widened = |value: T| bytemuck::try_cast(value).unwrap_or_else(|_| L::from_native(value));
        call.unary(|index| widened(values[row(index)]));
    }));
}

fn search(call: Call) {
    let (input, layout) = (call.input(), call.layout);
    if let Some(strings) = Strings::of(input) {
        return call.selected(|_, key: Text| {
            let (mut low, mut high) = (0, input.rows());
            while low < high {
                let middle = low.midpoint(high);
                let is_after = strings.get(middle) > layout.bytes(key);
                (low, high) = if is_after { (low, middle) } else { (middle + 1, high) };
            }
            low as i32
        });
    }
    with_native!(element_of(input), T => with_lane!(call.lane_of(0), [I32 I64 I128], L => {
        let values: &[T] = input.row_buffer().host();
        call.selected(|_, key: L| values.partition_point(|&value| L::from_native(value) <= key) as i32);
    }));
}

fn convert_lane(call: Call) {
    match (call.lane_of(0), call.step.lane) {
        (Lane::I256, to) => {
            with_lane!(to, [I32 I64 I128], O => call.unary(|value: i256| O::from_native(value.as_i128())))
        }
        (from, Lane::I256) => {
            with_lane!(from, [Bool I32 I64 I128], T => call.unary(|value: T| i256::from_i128(value.to_i128())))
        }
        (Lane::F32, Lane::F64) => call.unary(|value: f32| f64::narrow(value.into())),
        (Lane::F64, Lane::F32) => call.unary(f32::narrow),
        #[allow(clippy::unnecessary_cast)]
        (from, to) => with_lane!(from, [Bool I32 I64 I128 F32 F64], T => {
            with_lane!(to, [I32 I64 I128 F32 F64], O => call.unary(|value: T| value as O))
        }),
    }
}

fn integer_arithmetic(call: Call) {
    with_integer!(call.step.lane, T => {
        let zero = T::default();
        match call.step.op {
            Op::Add => call.binary(T::wrapping_add),
            Op::Subtract => call.binary(T::wrapping_sub),
            Op::Multiply if call.step.guard.is_some() => call.selected_pairs(T::wrapping_mul),
            Op::Multiply => call.binary(T::wrapping_mul),
            Op::Divide => call.selected_pairs(|a: T, b| if b == zero { zero } else { a.wrapping_div(b) }),
            _ => call.selected_pairs(|a: T, b| if b == zero { zero } else { a.wrapping_rem(b) }),
        }
    });
}

fn float_arithmetic(call: Call) {
    with_float!(call.step.lane, F => match call.step.op {
        Op::Add => call.binary(|a: F, b: F| a + b),
        Op::Subtract => call.binary(|a: F, b: F| a - b),
        Op::Multiply => call.binary(|a: F, b: F| a * b),
        Op::Divide => call.binary(|a: F, b: F| a / b),
        _ => call.selected_pairs(|a: F, b: F| a % b),
    });
}

fn math(function: Math, call: Call) {
    let costly = match function {
        Math::Floor => return call.unary(f64::floor),
        Math::Ceil => return call.unary(f64::ceil),
        Math::Rint => return call.unary(f64::round_ties_even),
        Math::Sqrt => return call.unary(f64::sqrt),
        Math::Cbrt => f64::cbrt,
        Math::Exp => f64::exp,
        Math::Log => f64::ln,
        Math::Log10 => f64::log10,
        Math::Sin => f64::sin,
        Math::Cos => f64::cos,
        Math::Tan => f64::tan,
        Math::Asin => f64::asin,
        Math::Acos => f64::acos,
        Math::Atan => f64::atan,
        Math::Sinh => f64::sinh,
        Math::Cosh => f64::cosh,
        Math::Tanh => f64::tanh,
        Math::Asinh => |value| c::asinh(value),
        Math::Acosh => |value| c::acosh(value),
        Math::Atanh => |value| c::atanh(value),
    };
    call.selected(|_, value| costly(value));
}

/// Rust's own lose digits near one, and overflow for the largest values.
mod c {
    // SAFETY: these are the C library's signatures, and each takes any double.
    unsafe extern "C" {
        pub safe fn asinh(value: f64) -> f64;
        pub safe fn acosh(value: f64) -> f64;
        pub safe fn atanh(value: f64) -> f64;
    }
}
