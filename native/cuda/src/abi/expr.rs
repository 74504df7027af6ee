//! Expressions.

use warpfold_core::Column;
use warpfold_core::expr::{self, Rounding};

declarations! {
    "expr/numbers.cuh" {
        core_enum Rounding: u32 { HalfUp, HalfEven, TowardZero, Floor }
    }

    "expr/text.cuh" {
        const ANY_CHARACTER: u8 = expr::ANY_CHARACTER;
        const ANY_TEXT: u8 = expr::ANY_TEXT;
    }

    "expr/rows.cuh" {
        struct Operands<'a> {
            start: usize, // A multiple of 32.
            end: usize,
            failure: *mut u64, // Zeroed. The complement of the lowest row that fails, and its error.
            temporaries: *mut u8,
            stride: usize, // The rows of each temporary.
            inputs: [&'a Column; dyn INPUTS],
            input_rows: [usize; dyn INPUTS],
            literals: [u128; dyn LITERALS],
            outputs: [*mut void; dyn OUTPUTS],
        }
    }

    "expr/evaluate.cu" {
        kernel evaluate(#[grid_constant] operands: Operands<'a>);
    }
}
