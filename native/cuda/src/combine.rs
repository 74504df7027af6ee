//! Functions of several columns, row by row.

use warpfold_core::combine::{Combination, MOST_INPUTS, NEGATIVE_INFINITY, POSITIVE_INFINITY};
use warpfold_core::fold::{BIN_BITS, KEPT_BINS, LARGE_SHIFT};
use warpfold_core::{Column, DType, Element, Result};

use crate::compiler::Program;
use crate::copy::{mask_bytes, validity};
use crate::driver::Grid;
use crate::gpu::Gpu;
use crate::positional::Positional;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Combine;

impl Program for Combine {
    fn file(&self) -> &'static str {
        "map/combine.cu"
    }

    fn definitions(&self) -> String {
        format!(
            "constexpr u32 MOST_INPUTS = {MOST_INPUTS}, BIN_BITS = {BIN_BITS}, KEPT_BINS = {KEPT_BINS};\n\
         constexpr u32 POSITIVE_INFINITY = {POSITIVE_INFINITY}, NEGATIVE_INFINITY = {NEGATIVE_INFINITY};\n\
         constexpr i32 LARGE_SHIFT = {LARGE_SHIFT};\n"
        )
    }
}

/// `Function` in `map/combine.cu`.
enum Function {
    Add,
    FloatMean,
    IntegerMean,
    Unwrapped,
    Overflows,
    Variance,
    Deviation,
    LowestBin,
    Infinities,
    Digit,
    Realigned,
    BinTotal,
    Cut,
}

fn function_and_parameter(combination: Combination) -> (Function, i64) {
    match combination {
        Combination::Add { constant } => (Function::Add, constant),
        Combination::FloatMean => (Function::FloatMean, 0),
        Combination::IntegerMean => (Function::IntegerMean, 0),
        Combination::Unwrapped => (Function::Unwrapped, 0),
        Combination::Overflows { bits } => (Function::Overflows, bits.into()),
        Combination::Variance { ddof, root: false } => (Function::Variance, ddof.into()),
        Combination::Variance { ddof, root: true } => (Function::Deviation, ddof.into()),
        Combination::LowestBin => (Function::LowestBin, 0),
        Combination::Infinities => (Function::Infinities, 0),
        Combination::Digit { bin } => (Function::Digit, bin.into()),
        Combination::Realigned { bin } => (Function::Realigned, bin.into()),
        Combination::BinTotal { shift } => (Function::BinTotal, shift.into()),
        Combination::Cut { keep } => (Function::Cut, keep),
    }
}

pub(crate) fn combine(
    gpu: &Gpu,
    inputs: &[Column],
    combination: Combination,
    dtype: DType,
) -> Result<Column> {
    let width_of = |dtype: DType| dtype.element().map_or(0, Element::width);
    let (rows, width) = (inputs[0].rows(), width_of(dtype));
    let values = gpu.pool.allocate(rows * width)?;
    let makes_nulls = matches!(combination, Combination::Variance { .. });
    let mask = gpu.pool.allocate(if makes_nulls { mask_bytes(rows) } else { 0 })?;
    let describe = |input: &Column| [input.row_buffer().address(), width_of(input.dtype()) as u64];
    let mut inputs: Vec<u64> = inputs.iter().flat_map(describe).collect();
    inputs.resize(2 * MOST_INPUTS, 0);
    let (function, parameter) = function_and_parameter(combination);
    let (function, parameter) = (function as u64, parameter as u64);
    let (module, grid) = (gpu.module(Combine)?, Grid::over(rows));
    // SAFETY: the inputs and outputs have `rows` rows of the given widths, or are absent.
    unsafe {
        module.launch(
            grid,
            Positional(
                c"combine",
                &[&&inputs[..], &rows, &function, &parameter, &values, &width, &mask],
            ),
        )?
    };
    Ok(Column::fixed(dtype, values, validity(mask)))
}
