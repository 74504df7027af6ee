//! A guess at how small a program's inputs are, and the cheaper program for rows that bear it out.

use std::ops::Range;

use warpfold_core::expr::{Lane, Op, Program};
use warpfold_core::{Column, Element};

use crate::processor::{prefetch_stream, vectorized};

/// Fewer rows do not repay the second program.
const LEAST_ROWS: usize = 2048;
const SAMPLED_ROWS: usize = 256;
/// Other rows may have this many more bits than the sampled ones.
const SPARE_BITS: u32 = 3;
/// Testing a row's input costs about as much as a step of this many bytes.
const TEST_BYTES: usize = 4;

pub struct Narrowed {
    pub program: Program,
    /// Inputs, each with a power of two.
    bounds: Vec<(Column, i64)>,
}

impl Narrowed {
    /// `None` if it would save nothing.
    pub fn of(program: &Program, rows: usize) -> Option<Self> {
        let is_wide = |lane| matches!(lane, Lane::I128 | Lane::I256);
        let may_gain =
            program.error().is_some() || program.steps().iter().any(|of| is_wide(of.lane));
        if rows < LEAST_ROWS || !may_gain {
            return None;
        }
        let mut bounds = vec![None; program.inputs().len()];
        for step in program.steps().iter().filter(|step| step.op == Op::Value) {
            bounds[step.source] = guess(&program.inputs()[step.source]);
        }
        let narrow = program.within(&bounds);
        let bounded = program.inputs().iter().zip(bounds);
        let bounds: Vec<_> = bounded.filter_map(|(of, bound)| Some((of.clone(), bound?))).collect();
        let saves = bytes_a_row(&narrow) + TEST_BYTES * bounds.len() < bytes_a_row(program);
        saves.then_some(Self { program: narrow, bounds })
    }

    pub fn suits(&self, rows: &Range<usize>) -> bool {
        self.bounds.iter().all(|(input, bound)| {
            spread(input, rows.clone()).is_some_and(|spread| spread < bound.cast_unsigned())
        })
    }
}

/// What the steps write for each row.
fn bytes_a_row(program: &Program) -> usize {
    let steps = program.steps().iter().zip(program.uniform());
    steps.filter(|(_, is_uniform)| !is_uniform).map(|(step, _)| step.lane.width()).sum()
}

fn guess(input: &Column) -> Option<i64> {
    let bits = u64::BITS - spread(input, 0..SAMPLED_ROWS)?.leading_zeros() + SPARE_BITS;
    (bits < i64::BITS - 1).then(|| 1 << bits)
}

/// Below a power of two just if each value lies from its negative up to it. `None` for another type.
fn spread(input: &Column, rows: Range<usize>) -> Option<u64> {
    let values = input.row_buffer();
    Some(match input.dtype().element()? {
        Element::I64 => {
            let values = &values.host::<i64>()[rows];
            prefetch_stream(values);
            // The highest bit that differs from the next is the highest that is not the sign.
            let own = |value: i64| (value ^ value << 1).cast_unsigned();
            vectorized(
                #[inline(always)]
                || values.iter().fold(0, |all, &value| all | own(value)) >> 1,
            )
        }
        Element::I128 => {
            let values = &values.host::<i128>()[rows];
            prefetch_stream(values);
            let all = values.iter().fold(0, |all, value| all | (value ^ value >> 127));
            u64::try_from(all).unwrap_or(u64::MAX)
        }
        _ => return None,
    })
}
