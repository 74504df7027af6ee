//! The size of a fold's tiles, and of what they keep in shared memory.

use std::sync::Arc;

use warpfold_core::frames::{Edges, FrameFold, Frames};

use super::input::Input;
use super::measure::{Measure, finish_source};
use crate::compiler::Program;

const WARP: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Breadth {
    Short,
    /// Too broad for the tiles of short frames.
    Medium,
    /// The frames of a tile may cover more rows than it has places.
    Wide,
}

/// The threads of a block and the places of a chunk, as measured on an H100.
fn block_size(listed: bool, breadth: Breadth, partial_bytes: usize) -> (usize, usize) {
    let sizes = match (listed, breadth) {
        (false, Breadth::Wide) => [(128, 11), (128, 9), (128, 5)],
        (false, _) => [(256, 9), (128, 9), (128, 5)],
        (true, Breadth::Short) => [(256, 7), (128, 5), (128, 5)],
        (true, Breadth::Medium) => [(256, 11), (128, 7), (64, 7)],
        (true, Breadth::Wide) => [(128, 11), (128, 7), (64, 7)],
    };
    match partial_bytes {
        ..=8 => sizes[0],
        9..=16 => sizes[1],
        _ => sizes[2],
    }
}

/// What a fold's kernels are compiled for. The frames are an argument.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct FoldShape {
    input: Input,
    measure: Measure,
    /// The source of `finish`.
    finish: Arc<str>,
    watches: bool,
    /// Whether the frames are listed, or slide.
    pub listed: bool,
    breadth: Breadth,
    threads: usize,
    chunk: usize,
}

/// How some frames are shared out.
pub struct Tiling {
    pub rows: usize,
    pub threads: usize,
    /// Of the table of chunks.
    pub levels: usize,
    pub shared_bytes: usize,
}

impl FoldShape {
    /// `room` is the most shared memory that a block may have. `None` for a fold that no window has.
    pub fn new(request: &FrameFold, frames: &Frames, room: usize) -> Option<Self> {
        let (input, measure) = (Input::of(request.input), Measure::of(request)?);
        let (finish, watches) = (Arc::<str>::from(finish_source(request)), request.watch.is_some());
        let listed = !matches!(frames.edges, [Edges::AtReach, Edges::AtReach]);
        let [short, medium, wide] =
            [Breadth::Short, Breadth::Medium, Breadth::Wide].map(|breadth| {
                let (threads, chunk) =
                    block_size(listed, breadth, measure.partial_bytes(input.element));
                let finish = finish.clone();
                let mut shape =
                    Self { input, measure, finish, watches, listed, breadth, threads, chunk };
                while shape.shared_bytes(shape.most_levels()) > room {
                    shape.threads /= 2;
                }
                shape
            });
        // Past this, the rows that neighbouring tiles both load cost more than a tree does.
        let widest = (medium.places() * 5 / 8).max(if listed { 0 } else { WARP * wide.chunk });
        Some(match frames.breadth() {
            breadth if breadth > widest => wide,
            breadth if listed && breadth > short.places() / 4 => medium,
            _ => short,
        })
    }

    pub fn is_wide(&self) -> bool {
        self.breadth == Breadth::Wide
    }

    pub fn partial_bytes(&self) -> usize {
        self.measure.partial_bytes(self.input.element)
    }

    fn places(&self) -> usize {
        self.threads * self.chunk
    }

    /// With these, the table has two runs of chunks.
    fn most_levels(&self) -> usize {
        self.threads.ilog2() as usize - 1
    }

    /// As `window/fold.cu` and `window/slide.cu` lay it out.
    fn shared_bytes(&self, levels: usize) -> usize {
        let (places, warps) = (self.places(), self.threads / WARP);
        let table =
            (levels + 2) * self.threads + levels.saturating_sub(WARP.ilog2() as usize) * warps;
        let partials = match (self.listed, self.breadth) {
            (true, Breadth::Short) => 3 * places + table,
            (true, _) => 2 * places + table,
            (false, Breadth::Wide) => 2 * places + 2 * warps,
            (false, _) => places + table,
        };
        partials * self.partial_bytes()
    }

    pub fn tiling(&self, frames: &Frames) -> Tiling {
        let (places, breadth, mut threads) = (self.places(), frames.breadth(), self.threads);
        let rows = match (self.listed, self.is_wide()) {
            (_, false) => places - breadth,
            // Starts and ends may move faster than the rows do.
            (true, true) => places * 7 / 16,
            (false, true) => {
                threads = threads.min(breadth / self.chunk / WARP * WARP);
                threads * self.chunk
            }
        };
        // A frame's first and last chunks must be in neighbouring runs.
        let apart = if self.listed {
            breadth.saturating_sub(2) / self.chunk + 1
        } else {
            breadth / self.chunk
        };
        let levels = (apart.next_power_of_two().ilog2() as usize).min(self.most_levels());
        Tiling {
            rows: rows / WARP * WARP,
            threads,
            levels,
            shared_bytes: self.shared_bytes(levels),
        }
    }

    /// Each measure and each kind of part, and a program with wide steps, literals and nulls.
    #[cfg(test)]
    pub fn test_shapes() -> Vec<Self> {
        use warpfold_core::expr::{self, Form, Lane, Op, Output, Term};
        use warpfold_core::fold::Fold::{self, Sum};
        use warpfold_core::fold::StatePart::{Count, Cross, M2, M3, M4, OtherMean, Value, Wraps};
        use warpfold_core::fold::Total::*;
        use warpfold_core::frames::Watch;
        use warpfold_core::{Column, DType};

        use crate::abi::Mask::{Absent, Present};
        let (long, wide, double) = (DType::INT64, DType::decimal128(0), DType::FLOAT64);
        let [total, count] = [(0, Lane::I128), (1, Lane::I32)]
            .map(|(at, lane)| Term::new(Op::Argument(at), lane, &[]).to(Lane::I256));
        let outputs = [
            Output::new(Form::Values(long), total.nearest_over(&count).to(Lane::I64)),
            Output::new(Form::Bits, total.is_outside((0, 9))),
        ];
        let program = expr::Program::new(&outputs, &Term::constant(Lane::I32, 0)).unwrap();
        let watch = Some(Watch::Above(0));
        let folds: [(DType, Fold, &[_], _); 18] = [
            (long, Sum(Int64), &[(Value, long)], None),
            (DType::FLOAT32, Sum(Float64), &[(Value, DType::FLOAT32)], None),
            (wide, Sum(Int192), &[(Value, wide), (Count, DType::INT32)], None),
            (double, Sum(Float64), &[(Value, double)], Some(Watch::LargeFloats)),
            (double, Fold::LargeSum, &[(Value, double)], None),
            (DType::INT8, Fold::Min, &[(Value, DType::INT8)], None),
            (wide, Fold::Max, &[(Value, wide)], None),
            (double, Fold::Moments, &[(M2, double)], None),
            (wide, Sum(Int192), &[(Wraps, long)], None),
            (long, Sum(Int64), &[(Value, long)], watch),
            (wide, Sum(Int128), &[(Value, wide)], watch),
            (DType::UINT64, Sum(Int64), &[(Value, long)], watch),
            (double, Fold::LastArgMin, &[(Value, DType::INT32)], None),
            (long, Sum(Int128), &[(Value, double)], None),
            (double, Fold::HigherMoments, &[(M3, double)], None),
            (long, Fold::HigherMoments, &[(M4, double)], None),
            (wide, Fold::Moments, &[(Cross, double)], None),
            (wide, Fold::Moments, &[(OtherMean, double)], None),
        ];
        let shape = |(at, (dtype, fold, parts, watch)): (usize, (_, _, &[_], _))| {
            let (input, finish) = (&Column::empty(dtype), (parts.len() > 1).then_some(&program));
            let of_pairs = (dtype, fold) == (wide, Fold::Moments);
            let request = FrameFold {
                input,
                fold,
                of_pairs,
                parts,
                finish,
                watch,
                minimum: 0,
                of_nothing: 0,
            };
            Self {
                input: Input { mask: [Absent, Present, Absent][at % 3], ..Input::of(input) },
                measure: Measure::of(&request).unwrap(),
                finish: finish_source(&request).into(),
                watches: watch.is_some(),
                listed: at % 2 == 0,
                breadth: [Breadth::Short, Breadth::Wide, Breadth::Medium][at % 3],
                threads: 64,
                chunk: 3,
            }
        };
        folds.into_iter().enumerate().map(shape).collect()
    }
}

impl Program for FoldShape {
    fn file(&self) -> &'static str {
        if self.listed { "window/fold.cu" } else { "window/slide.cu" }
    }

    fn definitions(&self) -> String {
        let Self { input, measure, ref finish, watches, breadth, threads, chunk, .. } = *self;
        let (short, wide) = (breadth == Breadth::Short, self.is_wide());
        format!(
            "#include \"window/measures.cuh\"\nusing Input = {};\nusing Measure = {};\n\
             static_assert(sizeof(Measure::Partial) == {});\n\
             [[maybe_unused]] constexpr bool SHORT = {short}, WIDE = {wide};\n\
             constexpr bool WATCHES_OVERFLOW = {watches};\n\
             constexpr u32 THREADS = {threads}, CHUNK = {chunk};\n{finish}",
            input.type_name(),
            measure.type_name(),
            self.partial_bytes(),
        )
    }
}
