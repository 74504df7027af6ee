//! The interpreter of expressions. A thread takes a run of rows through every step in turn, so
//! that the values between steps stay in its cache.

mod bounds;
pub(crate) mod decimal;
mod hash;
mod quotient;
mod registers;
mod round_float;
mod steps;
mod stores;
mod text;

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use warpfold_core::Result;
use warpfold_core::expr::{Evaluated, Op, Program};

use self::bounds::Narrowed;
use self::registers::{Registers, RowLayout, typed};
use crate::CpuBackend;
use crate::array::Bytes;
use crate::workers::{MORSEL, pieces};

/// A row with this many steps costs about what a row of other work does.
const STEPS_IN_A_ROW: usize = 16;
const LEAST_MORSEL: usize = 1024;

pub fn evaluate(cpu: &CpuBackend, program: &Program, rows: usize) -> Result<Evaluated> {
    let (interpreter, narrowed) = (Interpreter::new(program, rows), Narrowed::of(program, rows));
    let narrow = narrowed.as_ref().map(|of| (of, Interpreter::new(&of.program, rows)));
    let weight = program.steps().len().div_ceil(STEPS_IN_A_ROW);
    let morsel = (MORSEL / weight.next_power_of_two()).max(LEAST_MORSEL);
    let allocate = |output| Bytes::for_overwrite(&cpu.memory, stores::bytes(output, rows));
    let mut stored = program.outputs().iter().map(allocate).collect::<Result<Vec<_>>>()?;
    let mut chunks: Vec<_> = (stored.iter_mut().zip(program.outputs()))
        .map(|(bytes, output)| bytes.chunks_mut(stores::bytes(output, morsel)))
        .collect();
    let morsels = pieces(0..rows, morsel)
        .map(|rows| (rows, chunks.iter_mut().filter_map(Iterator::next).collect::<Vec<_>>()));
    let first_failed = AtomicU64::new(u64::MAX);
    cpu.workers.try_each(rows.saturating_mul(weight), morsels, |(rows, mut targets)| {
        if (rows.start as u64) < first_failed.load(Relaxed) >> 32
            && let Some((row, error)) =
                run_morsel(cpu, &interpreter, narrow.as_ref(), rows, &mut targets)?
        {
            first_failed.fetch_min((row as u64) << 32 | error as u64, Relaxed);
        }
        Ok(())
    })?;
    let failed = first_failed.into_inner();
    if failed != u64::MAX {
        return Ok(Evaluated::Failed {
            row: (failed >> 32) as usize,
            error: failed as u32 as usize,
        });
    }
    let outputs = program.outputs().iter().zip(stored);
    let columns = outputs
        .map(|(output, bytes)| stores::column(cpu, &interpreter.layout, output, bytes, rows));
    columns.collect::<Result<_>>().map(Evaluated::Columns)
}

/// Each run of rows goes to the narrow program if that suits it. Returns as [`Interpreter::run`].
fn run_morsel(
    cpu: &CpuBackend,
    general: &Interpreter,
    narrow: Option<&(&Narrowed, Interpreter)>,
    morsel: Range<usize>,
    targets: &mut [&mut [u8]],
) -> Result<Option<(usize, usize)>> {
    let mut registers = [None, None];
    let run = narrow.map_or(morsel.len(), |(_, narrow)| narrow.layout.run);
    for rows in pieces(morsel.clone(), run) {
        let narrow = narrow.filter(|(narrowed, _)| narrowed.suits(&rows)).map(|(_, of)| of);
        let (interpreter, own) =
            (narrow.unwrap_or(general), &mut registers[usize::from(narrow.is_some())]);
        let own = match own {
            Some(own) => own,
            none => none.insert(interpreter.registers(cpu)?),
        };
        if let failed @ Some(_) = interpreter.run(own, rows, (morsel.start, targets), &|_, _, _| {})
        {
            return Ok(failed);
        }
    }
    Ok(None)
}

/// Writes an [`Op::Argument`] for some rows.
type Arguments<'a> = dyn Fn(usize, Range<usize>, &mut [u8]) + 'a;

pub(crate) struct Interpreter<'a> {
    program: &'a Program,
    layout: RowLayout<'a>,
    /// Each part of each output, as its step and then those two, ascending.
    stores: Vec<(usize, usize, usize)>,
}

impl<'a> Interpreter<'a> {
    pub fn new(program: &'a Program, rows: usize) -> Self {
        let mut stores = Vec::new();
        for (output, of) in program.outputs().iter().enumerate() {
            stores.extend(of.parts.iter().enumerate().map(|(part, &step)| (step, output, part)));
        }
        stores.sort_unstable();
        Self { program, layout: RowLayout::new(program, rows), stores }
    }

    /// A thread's own, with the values that are the same for every row.
    pub fn registers(&self, cpu: &CpuBackend) -> Result<Registers<'_>> {
        let mut registers = Registers::new(&cpu.memory, &self.layout)?;
        for at in (0..self.program.steps().len()).filter(|&at| self.layout.is_hoisted(at)) {
            steps::run(registers.call(at, 0..self.layout.run));
        }
        Ok(registers)
    }

    /// Stops at the first row that fails, and returns that and its error. The targets start at row
    /// `first`.
    pub fn run(
        &self,
        registers: &mut Registers,
        rows: Range<usize>,
        (first, targets): (usize, &mut [&mut [u8]]),
        arguments: &Arguments,
    ) -> Option<(usize, usize)> {
        let Self { program, layout, .. } = self;
        for rows in pieces(rows, layout.run) {
            let mut stores = self.stores.iter().peekable();
            for (at, step) in program.steps().iter().enumerate() {
                if let Op::Argument(number) = step.op {
                    arguments(number, rows.clone(), registers.call(at, rows.clone()).output());
                } else if layout.prepare(at, &rows) {
                    steps::run(registers.call(at, rows.clone()));
                }
                if program.error() == Some(at)
                    && let Some((place, error)) =
                        stores::first_error(typed(registers.values(at, &rows)))
                {
                    return Some((rows.start + place, error));
                }
                while let Some(&(_, output, part)) = stores.next_if(|store| store.0 == at) {
                    let of = &program.outputs()[output];
                    let [start, end] =
                        [rows.start, rows.end].map(|row| stores::bytes(of, row - first));
                    let values = registers.values(at, &rows);
                    stores::store(of, part, step.lane, values, &mut targets[output][start..end]);
                }
            }
        }
        None
    }
}
