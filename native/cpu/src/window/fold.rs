//! Folding frames into result columns.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use bytemuck::{cast_slice, cast_slice_mut};
use warpfold_core::fold::{Fold, LARGE_EXPONENT, StatePart, Total, may_have_wrapped};
use warpfold_core::frames::{FrameFold, Frames, Watch};
use warpfold_core::{Column, DType, Element, Error, Result, Validity};

use super::marks::{ValidRows, marks_before};
use super::reader::FrameBatch;
use super::spans::SpanFolder;
use super::tree::{Lifter, RowInput, Tree};
use crate::array::{Array, Bytes};
use crate::expr::Interpreter;
use crate::lanes::{Float, Native, convert, element_of, with_native, with_width};
use crate::processor::{prefetch_stream, vectorized};
use crate::states::aggregates::{Aggregate, LargeSum, Sum, SumOfHalves, power_of_two};
use crate::states::co_moments::CoMoments;
use crate::states::extremes::{ArgMax, ArgMin, LastArgMax, LastArgMin, Max, Min, Ranked};
use crate::states::int192::Int192;
use crate::states::moments::{HigherMoments, Moments};
use crate::workers::{MORSEL, pieces};
use crate::{BATCH, CpuBackend};

pub fn fold_frames(cpu: &CpuBackend, frames: &Frames, request: &FrameFold) -> Result<Column> {
    let operator = FrameFoldOperator { cpu, frames, request };
    match (request.fold, element_of(request.input)) {
        _ if request.of_pairs => operator.run::<CoMoments<[f64; 2]>>(),
        (Fold::Moments, _) => operator.run::<Moments>(),
        (Fold::HigherMoments, _) => operator.run::<HigherMoments<f64>>(),
        (Fold::LargeSum, _) => operator.run::<LargeSum>(),
        (Fold::Sum(Total::Float64), _) => operator.run::<Sum<f64, f64>>(),
        (Fold::Sum(Total::Int64), _) => operator.run::<Sum<i64, i64>>(),
        (Fold::Sum(Total::Int128), Element::I64) => operator.run::<SumOfHalves>(),
        (Fold::Sum(Total::Int128), _) => operator.run::<Sum<i128, i128>>(),
        (Fold::Sum(Total::Int192), _) => operator.run::<Sum<i128, Int192>>(),
        (_, Element::F32 | Element::F64) => operator.extreme::<f64>(),
        (_, Element::U64 | Element::I128) => operator.extreme::<i128>(),
        _ => operator.extreme::<i64>(),
    }
}

/// The states of a batch of frames, whatever their type.
trait FoldedBatch {
    fn fold(&mut self, frames: &FrameBatch);

    /// Writes a part of some of them. That of no values is arbitrary.
    fn write(&self, frames: Range<usize>, part: StatePart, element: Element, output: &mut [u8]);
}

struct Folds<'a, A: Aggregate<Input: RowInput>> {
    folder: SpanFolder<'a, A>,
    breadth: usize,
    states: Vec<A::State>,
}

impl<A: Aggregate<Input: RowInput>> FoldedBatch for Folds<'_, A> {
    fn fold(&mut self, FrameBatch { starts, ends }: &FrameBatch) {
        // The folder keeps a few states for each frame, and its scratch should stay in cache.
        let together = if size_of::<A::State>() > 32 { BATCH / 2 } else { BATCH };
        for at in pieces(0..starts.len(), together) {
            let (starts, ends) = (&starts[at.clone()], &ends[at.clone()]);
            self.folder.fold_batch(starts, ends, self.breadth, &mut self.states[at]);
        }
    }

    fn write(&self, frames: Range<usize>, part: StatePart, element: Element, output: &mut [u8]) {
        let (states, float) = (&self.states[frames], |state| A::part(state, part).to_float());
        match element {
            Element::F32 => convert(states, cast_slice_mut(output), |of| f32::narrow(float(of))),
            Element::F64 => convert(states, cast_slice_mut(output), |of| f64::narrow(float(of))),
            _ => with_width!(element.width(), T => {
                convert(states, cast_slice_mut(output), |of| A::part(of, part).to_integer() as T);
            }),
        }
    }
}

struct FrameFoldOperator<'a> {
    cpu: &'a CpuBackend,
    frames: &'a Frames,
    request: &'a FrameFold<'a>,
}

impl FrameFoldOperator<'_> {
    fn extreme<L: Ranked + RowInput>(&self) -> Result<Column> {
        match self.request.fold {
            Fold::Min => self.run::<Min<L>>(),
            Fold::Max => self.run::<Max<L>>(),
            Fold::ArgMin => self.run::<ArgMin<L>>(),
            Fold::ArgMax => self.run::<ArgMax<L>>(),
            Fold::LastArgMin => self.run::<LastArgMin<L>>(),
            Fold::LastArgMax => self.run::<LastArgMax<L>>(),
            other => Err(Error::Internal(format!("a window cannot fold {other:?}"))),
        }
    }

    fn run<A: Aggregate<Input: RowInput>>(&self) -> Result<Column> {
        let (input, breadth) = (self.request.input, self.frames.breadth());
        let tree = Tree::<A>::new(self.cpu, input, self.frames.width())?;
        self.each_morsel(&|| {
            let folder = SpanFolder::new(&tree, Lifter::new(input));
            Box::new(Folds {
                folder,
                breadth,
                states: vec![A::identity(); BATCH.min(input.rows())],
            })
        })
    }

    /// All that does not depend on the state. `start` makes the states for a morsel's batches.
    fn each_morsel<'a>(
        &self,
        start: &(dyn Fn() -> Box<dyn FoldedBatch + 'a> + Sync),
    ) -> Result<Column> {
        let (Self { cpu, request, .. }, rows) = (self, self.frames.rows);
        let (width, alarm) = (element(request.dtype()).width(), AtomicBool::new(false));
        let valid = ValidRows::new(cpu, request.input.validity(), rows)?;
        let interpreter = request.finish.map(|program| Interpreter::new(program, rows));
        let mut values = Bytes::for_overwrite(&cpu.memory, rows * width)?;
        let mut bits = Array::<u8>::for_overwrite(&cpu.memory, rows.div_ceil(8))?;
        let outputs = values.chunks_mut(MORSEL * width).zip(bits.chunks_mut(MORSEL / 8));
        let morsels = pieces(0..rows, MORSEL).zip(outputs);
        cpu.workers.try_each(rows, morsels, |(rows, (values, bits))| {
            let (mut folds, mut batch, mut counts) = (start(), FrameBatch::default(), Vec::new());
            let mut registers = interpreter.as_ref().map(|of| of.registers(cpu)).transpose()?;
            let outputs = values.chunks_mut(BATCH * width).zip(bits.chunks_mut(BATCH / 8));
            for (rows, (values, bits)) in pieces(rows, BATCH).zip(outputs) {
                prefetch_stream(values);
                batch.read(self.frames, rows.clone());
                let least = vectorized(
                    #[inline(always)]
                    || count_valid(&valid, &batch, &mut counts),
                );
                folds.fold(&batch);
                let write_part = |at: usize, frames: Range<usize>, output: &mut [u8]| match request
                    .parts[at]
                {
                    (StatePart::Count, _) => output.copy_from_slice(cast_slice(&counts[frames])),
                    (part, dtype) => folds.write(frames, part, element(dtype), output),
                };
                bits.fill(u8::MAX);
                match interpreter.as_ref().zip(registers.as_mut()) {
                    Some((finish, registers)) => {
                        finish.run(registers, 0..rows.len(), (0, &mut [values, bits]), &write_part);
                    }
                    None => write_part(0, 0..rows.len(), values),
                }
                // The frames are mostly near their rows, whose values are therefore in cache.
                if request.watch.is_some_and(|watch| has_watched(request.input, rows, watch)) {
                    alarm.store(true, Relaxed);
                }
                if least == 0 {
                    let of_nothing = &request.of_nothing.to_le_bytes()[..width];
                    let results = values.chunks_mut(width).zip(&counts);
                    results
                        .filter(|(_, count)| **count == 0)
                        .for_each(|(value, _)| value.copy_from_slice(of_nothing));
                }
                if least as usize >= request.minimum {
                    continue;
                }
                for (byte, counts) in bits.iter_mut().zip(counts.chunks(8)) {
                    let flags =
                        counts.iter().map(|&count| u8::from(count as usize >= request.minimum));
                    *byte &= flags.rev().fold(0, |byte, flag| byte << 1 | flag);
                }
            }
            Ok(())
        })?;
        if alarm.into_inner() {
            return Err(may_have_wrapped());
        }
        let validity = request.is_nullable().then(|| Validity::new(bits.into_buffer()));
        Ok(Column::fixed(request.dtype(), values.into_buffer(), validity))
    }
}

fn element(dtype: DType) -> Element {
    dtype.element().expect("a fold's parts and result have fixed widths")
}

/// Whether any of these rows, valid or not, has a value that is watched for.
fn has_watched(input: &Column, rows: Range<usize>, watch: Watch) -> bool {
    fn any<T: Native>(input: &Column, rows: Range<usize>, test: impl Fn(T) -> bool) -> bool {
        let values: &[T] = &input.row_buffer().host()[rows];
        vectorized(
            #[inline(always)]
            || values.iter().fold(false, |any, &value| any | test(value)),
        )
    }
    let Watch::Above(magnitude) = watch else {
        let large = power_of_two(LARGE_EXPONENT);
        return any(input, rows, |value: f64| (value.abs() >= large) & value.is_finite());
    };
    with_native!(element_of(input), T => {
        let [least, greatest] = [-1, 1].map(|sign| T::from_native(sign * magnitude.cast_signed()));
        let least = if T::ELEMENT.is_unsigned() { T::default() } else { least };
        any(input, rows, |value: T| (value < least) | (value > greatest))
    })
}

/// Returns the least of the counts.
#[inline(always)]
fn count_valid(valid: &ValidRows, batch: &FrameBatch, counts: &mut Vec<u32>) -> u32 {
    let FrameBatch { starts, ends } = batch;
    counts.resize(starts.len(), 0);
    let frames = counts.iter_mut().zip(starts.iter().zip(ends));
    match valid.words() {
        None => frames.for_each(|(count, (start, end))| *count = end - start),
        Some(words) => {
            for (count, (&start, &end)) in frames {
                *count = (marks_before(words, end as usize) - marks_before(words, start as usize))
                    as u32;
            }
        }
    }
    counts.iter().copied().fold(u32::MAX, u32::min)
}
