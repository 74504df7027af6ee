//! Expressions. All of a program's steps become one kernel, or several if they are very many.

mod source;
mod split;
#[cfg(test)]
mod test_programs;
mod written;

use std::sync::Arc;

use warpfold_core::expr::{Evaluated, Form, Lane, Output, Program, Term};
use warpfold_core::{Buffer, Column, DType, Result};

pub(crate) use self::source::inlined;
use self::split::Kernel;
#[cfg(test)]
pub(crate) use self::test_programs::sources as test_sources;
use self::written::Written;
use crate::abi;
use crate::copy::{join_parts, mask_bytes};
use crate::driver::{BLOCK, Grid};
use crate::forecast::{Forecast, Odds};
use crate::gpu::Gpu;

/// Rows are taken in turns, so that what kernels leave for each other stays within this.
const MOST_TEMPORARY_BYTES: usize = 256 << 20;

pub(crate) fn evaluate(gpu: &Gpu, program: &Program, rows: usize) -> Result<Evaluated> {
    let (stored, failure) = queue(gpu, program, rows)?;
    let failed = if failure.is_empty() { u64::MAX } else { !gpu.read::<u64>(&failure)? };
    if failed != u64::MAX {
        return Ok(Evaluated::Failed {
            row: (failed >> 32) as usize,
            error: failed as u32 as usize,
        });
    }
    let column = |(output, stored): (&Output, Buffer)| match output.form {
        // SAFETY: the kernels have stored each part of each row, as some bytes of an input.
        Form::Text => unsafe { join_parts(gpu, &stored, output.parts.len(), rows, None) },
        form => Ok(Column::fixed(form.dtype(), stored, None)),
    };
    program.outputs().iter().zip(stored).map(column).collect::<Result<_>>().map(Evaluated::Columns)
}

pub(crate) fn forecast(program: &Program, forecast: &mut Forecast) {
    forecast.add(Odds::Sure, Written::of(program).shapes.iter().cloned());
}

/// An array of a kernel's `String` for each of a step's operands that is text, in one buffer. They
/// are some bytes of the program's inputs. An `I32` operand follows in another.
pub(crate) fn operands(
    gpu: &Gpu,
    program: &Program,
    step: usize,
    rows: usize,
) -> Result<Vec<Buffer>> {
    Ok(queue(gpu, &program.operands_of(step), rows)?.0)
}

/// What the kernels store for each output, and their word for a failure if they can have one.
fn queue(gpu: &Gpu, program: &Program, rows: usize) -> Result<(Vec<Buffer>, Buffer)> {
    let Written { kernels, shapes, row_bytes } = &*Written::of(program);
    if let [first, others @ ..] = &shapes[..]
        && !others.is_empty()
    {
        gpu.prepare(first, |forecast| forecast.add(Odds::Sure, others.iter().cloned()));
    }
    let part_bytes = |form| match form {
        Form::Values(dtype) => rows * DType::element(dtype).expect("a fixed width").width(),
        Form::Bits => mask_bytes(rows),
        Form::Text => rows * Lane::Text.width(),
    };
    let allocate =
        |output: &Output| gpu.pool.allocate(part_bytes(output.form) * output.parts.len());
    let stored = program.outputs().iter().map(allocate).collect::<Result<Vec<_>>>()?;
    let target = |&(output, part): &(usize, usize)| {
        let bytes = part_bytes(program.outputs()[output].form);
        stored[output].slice(part * bytes, bytes)
    };
    let failure = gpu.pool.zeroed(if program.error().is_some() { size_of::<u64>() } else { 0 })?;
    let most_rows = MOST_TEMPORARY_BYTES.checked_div(*row_bytes).unwrap_or(rows);
    let stride = most_rows.clamp(1, rows).next_multiple_of(BLOCK);
    let temporaries = gpu.pool.allocate(stride * row_bytes)?;
    for start in (0..rows).step_by(stride) {
        let end = rows.min(start + stride);
        for (Kernel { inputs, literals, outputs, .. }, shape) in kernels.iter().zip(shapes) {
            let (module, nothing) = (gpu.module(shape.clone())?, Column::empty(DType::INT32));
            let inputs = or_one(inputs.iter().map(|&at| &program.inputs()[at]), &nothing);
            let targets: Vec<_> = outputs.iter().map(target).collect();
            let operands = abi::Operands {
                start,
                end,
                failure: &failure,
                temporaries: &temporaries,
                stride,
                inputs: &inputs,
                input_rows: &inputs.iter().map(|input| input.rows()).collect::<Vec<_>>(),
                literals: &or_one(literals.iter().map(|&at| program.literals()[at] as u128), 0),
                outputs: &or_one(&targets, Buffer::EMPTY),
            };
            // SAFETY: the shape was written for these arrays and their columns' types. Each output
            // has a place for every row, and each temporary for every thread: a kernel that has
            // any takes one row for each.
            unsafe {
                module.launch(
                    Grid::over((end - start).div_ceil(32 * shape.rows) * 32),
                    abi::evaluate { operands },
                )?
            };
        }
    }
    Ok((stored, failure))
}

/// The values of a plain column in another form.
pub(crate) fn restated(gpu: &Gpu, column: &Column, form: Form) -> Result<Buffer> {
    let values = Term::value_of(&Arc::new(column.clone()));
    Ok(computed(gpu, form, values, column.rows())?.row_buffer().clone())
}

/// The values of a term that reads only plain columns and literals.
pub(crate) fn computed(gpu: &Gpu, form: Form, term: Term, rows: usize) -> Result<Column> {
    let program = Program::new(&[Output::new(form, term)], &Term::constant(Lane::I32, 0))?;
    match evaluate(gpu, &program, rows)? {
        Evaluated::Columns(mut columns) => Ok(columns.remove(0)),
        Evaluated::Failed { .. } => unreachable!("the program has no error"),
    }
}

/// C++ has no empty arrays.
pub(crate) fn or_one<T>(items: impl IntoIterator<Item = T>, filler: T) -> Vec<T> {
    let items: Vec<_> = items.into_iter().collect();
    if items.is_empty() { vec![filler] } else { items }
}
