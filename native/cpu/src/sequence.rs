//! Ramps.

use warpfold_core::rows::Sequence;
use warpfold_core::{Buffer, Element, Result};

use crate::CpuBackend;
use crate::array::Array;
use crate::lanes::{Float, Native, with_native};

pub fn sequence(
    cpu: &CpuBackend,
    sequence: Sequence,
    output: Element,
    rows: usize,
) -> Result<Buffer> {
    match sequence {
        Sequence::Integer { first, step } => with_native!(output, T => generate(cpu, rows, |row| {
            T::from_native(first.wrapping_add(step.wrapping_mul(row as i128)))
        })),
        Sequence::Float { first, step } => {
            let value = |row: usize| (row as f64).mul_add(step, first);
            match output {
                Element::F32 => generate(cpu, rows, |row| f32::narrow(value(row))),
                _ => generate(cpu, rows, |row| f64::narrow(value(row))),
            }
        }
    }
}

fn generate<T: Native>(
    cpu: &CpuBackend,
    rows: usize,
    value: impl Fn(usize) -> T + Sync,
) -> Result<Buffer> {
    let mut values = Array::zeroed(&cpu.memory, rows)?;
    cpu.workers.fill(&mut values, |rows, values| {
        values.iter_mut().zip(rows).for_each(|(output, row)| *output = value(row));
    });
    Ok(values.into_buffer())
}
