//! Folding frames into result columns.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use bytemuck::cast_slice_mut;
use warpfold_core::fold::{Fold, LARGE_EXPONENT, LARGE_SHIFT, Moment, Total, may_have_wrapped};
use warpfold_core::frames::{Finish, FrameFold, Frames};
use warpfold_core::{Column, Element, Error, Result, Validity};

use super::marks::{ValidRows, marks_before};
use super::reader::FrameBatch;
use super::spans::SpanFolder;
use super::tree::{Lifter, RowInput, Tree};
use crate::array::{Array, Bytes};
use crate::lanes::{Float, Native, convert, element_of, with_native, with_width};
use crate::processor::{Instructions, prefetch_stream, vectorized};
use crate::states::aggregates::{
    Aggregate, LargeSum, Number, Sum, SumOfHalves, Summand, power_of_two,
};
use crate::states::extremes::{ArgMax, ArgMin, Max, Min, Ranked};
use crate::states::int192::Int192;
use crate::states::moments::{Moments, Spread};
use crate::workers::{MORSEL, pieces};
use crate::{BATCH, CpuBackend};

/// Writes a result from each state and its count of valid values. That of no values is arbitrary.
type Writer<'a, S> = dyn Fn(&[S], &[u32], &mut [u8]) + Sync + 'a;

pub fn fold_frames(cpu: &CpuBackend, frames: &Frames, request: &FrameFold) -> Result<Column> {
    let output = request.dtype.element().expect("a fold's result has a fixed width");
    let operator =
        FrameFoldOperator { cpu, frames, request, output, alarm: AtomicBool::new(false) };
    match (request.fold, element_of(request.input)) {
        (Fold::Moments, _) => operator.moments(),
        (Fold::Sum(Total::Float64), _) if request.finish == Finish::FloatMean => {
            operator.float_means()
        }
        (Fold::Sum(Total::Float64), _) => operator.floats::<Sum<f64, f64>>(),
        (Fold::Sum(Total::Int64), _) => operator.integers::<Sum<i64, i64>>(),
        (Fold::Sum(Total::Int128), Element::I64) => operator.integers::<SumOfHalves>(),
        (Fold::Sum(Total::Int128), _) => operator.integers::<Sum<i128, i128>>(),
        (Fold::Sum(Total::Int192), _) => operator.integers::<Sum<i128, Int192>>(),
        (Fold::Min, Element::F32 | Element::F64) => operator.floats::<Min<f64>>(),
        (Fold::Max, Element::F32 | Element::F64) => operator.floats::<Max<f64>>(),
        (_, Element::F32 | Element::F64) => operator.row_of_extreme::<f64>(),
        (_, Element::U64 | Element::I128) => operator.extreme::<i128>(),
        _ => operator.extreme::<i64>(),
    }
}

struct FrameFoldOperator<'a> {
    cpu: &'a CpuBackend,
    frames: &'a Frames,
    request: &'a FrameFold<'a>,
    output: Element,
    /// Of a watched sum.
    alarm: AtomicBool,
}

impl FrameFoldOperator<'_> {
    fn extreme<L: Ranked + RowInput>(&self) -> Result<Column> {
        match self.request.fold {
            Fold::Min => self.integers::<Min<L>>(),
            Fold::Max => self.integers::<Max<L>>(),
            _ => self.row_of_extreme::<L>(),
        }
    }

    fn row_of_extreme<L: Ranked>(&self) -> Result<Column> {
        match self.request.fold {
            Fold::ArgMin => self.integers::<ArgMin<L>>(),
            Fold::ArgMax => self.integers::<ArgMax<L>>(),
            other => Err(Error::Internal(format!("a window cannot fold {other:?}"))),
        }
    }

    fn integers<A: Aggregate<Input: RowInput>>(&self) -> Result<Column> {
        let total = |state| A::finish(state).to_integer();
        self.run::<A>(&|states, counts, output| match self.request.finish {
            Finish::FloatMean => write_means(states, counts, output, |state, count| {
                let total = total(state).wrap_to_i128();
                // Converting 128 bits is a call.
                i64::try_from(total).map_or_else(|_| wide_to_float(total), |total| total as f64) / count
            }),
            Finish::Wraps => convert(states, cast_slice_mut(output), |state| total(state).wraps()),
            Finish::IntegerMean => with_width!(self.output.width(), T => {
                for (mean, (&state, &count)) in cast_slice_mut::<u8, T>(output).iter_mut().zip(states.iter().zip(counts)) {
                    *mean = total(state).divide(count.max(1).into(), false) as T;
                }
            }),
            _ => with_width!(self.output.width(), T => {
                convert(states, cast_slice_mut(output), |state| total(state).wrap_to_i128() as T);
            }),
        })
    }

    fn floats<A: Aggregate<Input: RowInput>>(&self) -> Result<Column> {
        let value = |state| A::finish(state).to_float();
        self.run::<A>(&|states, _, output| match self.output {
            Element::F32 => {
                convert(states, cast_slice_mut(output), |state| f32::narrow(value(state)))
            }
            _ => convert(states, cast_slice_mut(output), |state| f64::narrow(value(state))),
        })
    }

    fn float_means(&self) -> Result<Column> {
        let all_finite = AtomicBool::new(true);
        let means = self.run::<Sum<f64, f64>>(&|sums, counts, output| {
            write_means(sums, counts, output, |sum, count| sum / count);
            if !vectorized(
                #[inline(always)]
                || sums.iter().fold(true, |all, sum| all & sum.is_finite()),
            ) {
                all_finite.store(false, Relaxed);
            }
        })?;
        if all_finite.into_inner() || !self.has_large_values()? {
            return Ok(means);
        }
        drop(means);
        self.means_of_large_values()
    }

    /// Whether a sum of finite values may overflow.
    fn has_large_values(&self) -> Result<bool> {
        let (input, large) = (self.request.input, power_of_two(LARGE_EXPONENT)..f64::INFINITY);
        if element_of(input) != Element::F64 {
            return Ok(false);
        }
        let morsels = input.row_buffer().host::<f64>().chunks(MORSEL);
        let has_any = |values: &[f64]| Ok(values.iter().any(|value| large.contains(&value.abs())));
        Ok(self.cpu.workers.try_map(input.rows(), morsels, has_any)?.contains(&true))
    }

    fn means_of_large_values(&self) -> Result<Column> {
        self.run::<SumWithFallback>(&|states, counts, output| {
            write_means(states, counts, output, |[sum, large_sum], count| {
                let (sum, unit) = if sum.is_finite() {
                    (sum, 1.0)
                } else {
                    (large_sum, power_of_two(LARGE_SHIFT))
                };
                sum / count * unit
            });
        })
    }

    fn moments(&self) -> Result<Column> {
        let Finish::Moment(moment @ (Moment::Variance { ddof } | Moment::Deviation { ddof })) =
            self.request.finish
        else {
            return Err(Error::Internal(format!("a window has no {:?}", self.request.finish)));
        };
        self.run::<Moments>(&|states, counts, output| {
            write_means(states, counts, output, |spread: Spread, count| {
                if count >= ddof.into() { spread.float(moment) } else { f64::NAN }
            });
        })
    }

    fn run<A: Aggregate<Input: RowInput>>(&self, write: &Writer<A::State>) -> Result<Column> {
        let (input, breadth) = (self.request.input, self.frames.breadth());
        let tree = Tree::<A>::new(self.cpu, input, self.frames.width())?;
        self.each_morsel(&|| {
            let mut folder = SpanFolder::new(&tree, Lifter::new(input));
            let mut folds = vec![A::identity(); BATCH.min(input.rows())];
            Box::new(move |batch, counts, output| {
                let folds = &mut folds[..counts.len()];
                folder.fold_batch(&batch.starts, &batch.ends, breadth, folds);
                write(folds, counts, output);
            })
        })
    }

    /// All that does not depend on the state. `start` makes the worker for a morsel's batches.
    fn each_morsel<'a>(&self, start: &(dyn Fn() -> BatchWorker<'a> + Sync)) -> Result<Column> {
        let (Self { cpu, request, .. }, rows, width) =
            (self, self.frames.rows, self.output.width());
        let valid = ValidRows::new(cpu, request.input.validity(), rows)?;
        let mut values = Bytes::for_overwrite(&cpu.memory, rows * width)?;
        let mut bits = Array::<u8>::for_overwrite(&cpu.memory, rows.div_ceil(8))?;
        let outputs = values.chunks_mut(MORSEL * width).zip(bits.chunks_mut(MORSEL / 8));
        cpu.workers.each(rows, pieces(0..rows, MORSEL).zip(outputs), |(rows, (values, bits))| {
            let (mut worker, mut batch, mut counts) = (start(), FrameBatch::default(), Vec::new());
            let outputs = values.chunks_mut(BATCH * width).zip(bits.chunks_mut(BATCH / 8));
            for (rows, (values, bits)) in pieces(rows, BATCH).zip(outputs) {
                prefetch_stream(values);
                batch.read(self.frames, rows.clone());
                let least = vectorized(
                    #[inline(always)]
                    || count_valid(&valid, &batch, &mut counts),
                );
                worker(&batch, &counts, values);
                // The frames are mostly near their rows, whose values are therefore in cache.
                if let Finish::Watched { largest_term } = request.finish
                    && has_larger(request.input, rows, largest_term)
                {
                    self.alarm.store(true, Relaxed);
                }
                if least == 0 {
                    let of_nothing = &request.of_nothing.to_le_bytes()[..width];
                    let results = values.chunks_mut(width).zip(&counts);
                    results
                        .filter(|(_, count)| **count == 0)
                        .for_each(|(value, _)| value.copy_from_slice(of_nothing));
                }
                if least as usize >= request.minimum {
                    bits.fill(u8::MAX);
                    continue;
                }
                for (byte, counts) in bits.iter_mut().zip(counts.chunks(8)) {
                    let flags =
                        counts.iter().map(|&count| u8::from(count as usize >= request.minimum));
                    *byte = flags.rev().fold(0, |byte, flag| byte << 1 | flag);
                }
            }
        });
        if self.alarm.load(Relaxed) {
            return Err(may_have_wrapped());
        }
        let validity = (request.minimum > 0).then(|| Validity::new(bits.into_buffer()));
        Ok(Column::fixed(request.dtype, values.into_buffer(), validity))
    }
}

/// Whether the magnitude of any of these integers, valid or not, is above one that their type has.
fn has_larger(input: &Column, rows: Range<usize>, magnitude: u128) -> bool {
    with_native!(element_of(input), T => {
        let [least, greatest] = [-1, 1].map(|sign| T::from_native(sign * magnitude.cast_signed()));
        let least = if T::ELEMENT.is_unsigned() { T::default() } else { least };
        let values: &[T] = &input.row_buffer().host()[rows];
        vectorized(
            #[inline(always)]
            || values.iter().fold(false, |any, &value| any | (value < least) | (value > greatest)),
        )
    })
}

/// Writes a batch's results, given its frames and their valid counts.
type BatchWorker<'a> = Box<dyn FnMut(&FrameBatch, &[u32], &mut [u8]) + 'a>;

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

/// Writes doubles that come of a state and its count.
fn write_means<S: Copy>(
    states: &[S],
    counts: &[u32],
    output: &mut [u8],
    mean: impl Fn(S, f64) -> f64,
) {
    let results = cast_slice_mut::<u8, f64>(output).iter_mut().zip(states.iter().zip(counts));
    vectorized(
        #[inline(always)]
        || {
            for (result, (&state, &count)) in results {
                *result = f64::narrow(mean(state, f64::from(count.cast_signed())));
            }
        },
    );
}

#[cold]
#[inline(never)]
fn wide_to_float(total: i128) -> f64 {
    total as f64
}

/// A sum of doubles and their [`LargeSum`], side by side.
struct SumWithFallback;

impl Aggregate for SumWithFallback {
    type Input = f64;
    type State = [f64; 2];

    fn identity() -> [f64; 2] {
        [0.0; 2]
    }

    #[inline(always)]
    fn add(_: impl Instructions, sums: &mut [f64; 2], value: f64) {
        *sums = Self::merge(*sums, [value, LargeSum::term(value)]);
    }

    #[inline(always)]
    fn merge(a: [f64; 2], b: [f64; 2]) -> [f64; 2] {
        [a[0] + b[0], a[1] + b[1]]
    }

    fn finish([sum, _]: [f64; 2]) -> Number {
        Number::Float(sum)
    }
}
