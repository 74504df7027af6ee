//! The size of a fold's tiles, and of what they keep in shared memory.

use warpfold_core::frames::{Edges, Frames};

use super::input::Input;
use super::measure::Measure;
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
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct FoldShape {
    input: Input,
    measure: Measure,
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
    /// `room` is the most shared memory that a block may have.
    pub fn new(input: Input, measure: Measure, frames: &Frames, room: usize) -> Self {
        let listed = !matches!(frames.edges, [Edges::AtReach, Edges::AtReach]);
        let [short, medium, wide] =
            [Breadth::Short, Breadth::Medium, Breadth::Wide].map(|breadth| {
                let (threads, chunk) =
                    block_size(listed, breadth, measure.partial_bytes(input.element));
                let mut shape = Self { input, measure, listed, breadth, threads, chunk };
                while shape.shared_bytes(shape.most_levels()) > room {
                    shape.threads /= 2;
                }
                shape
            });
        // Past this, the rows that neighbouring tiles both load cost more than a tree does.
        let widest = (medium.places() * 5 / 8).max(if listed { 0 } else { WARP * wide.chunk });
        match frames.breadth() {
            breadth if breadth > widest => wide,
            breadth if listed && breadth > short.places() / 4 => medium,
            _ => short,
        }
    }

    pub fn is_wide(self) -> bool {
        self.breadth == Breadth::Wide
    }

    pub fn partial_bytes(self) -> usize {
        self.measure.partial_bytes(self.input.element)
    }

    fn places(self) -> usize {
        self.threads * self.chunk
    }

    /// With these, the table has two runs of chunks.
    fn most_levels(self) -> usize {
        self.threads.ilog2() as usize - 1
    }

    /// As `window/fold.cu` and `window/slide.cu` lay it out.
    fn shared_bytes(self, levels: usize) -> usize {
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

    pub fn tiling(self, frames: &Frames) -> Tiling {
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

    #[cfg(test)]
    pub fn test_shapes() -> Vec<Self> {
        use warpfold_core::Element::*;

        use crate::abi::Mask::{Absent, Present};
        let measures = [
            (I64, Measure::IntegerTotal { limbs: 1, output: I64, watched: false }),
            (F32, Measure::FloatTotal),
            (I128, Measure::IntegerMean { limbs: 3, rounded: true }),
            (F64, Measure::FloatMean),
            (F64, Measure::DoubleMean),
            (I8, Measure::ExtremeValue { least: true }),
            (I128, Measure::RowOfExtreme { least: false, as_value: true }),
            (F64, Measure::Spread),
            (I128, Measure::Wraps),
            (I64, Measure::IntegerTotal { limbs: 1, output: I64, watched: true }),
            (I128, Measure::IntegerTotal { limbs: 2, output: I128, watched: true }),
            (U64, Measure::IntegerTotal { limbs: 1, output: I64, watched: true }),
            (I128, Measure::IntegerTotal { limbs: 3, output: I128, watched: false }),
            (I64, Measure::IntegerMean { limbs: 2, rounded: false }),
        ];
        let shape = |(at, (element, measure)): (usize, _)| {
            let input = Input { element, mask: [Absent, Present, Absent][at % 3] };
            let breadth = [Breadth::Short, Breadth::Wide, Breadth::Medium][at % 3];
            Self { input, measure, listed: at % 2 == 0, breadth, threads: 64, chunk: 3 }
        };
        measures.into_iter().enumerate().map(shape).collect()
    }
}

impl Program for FoldShape {
    fn file(&self) -> &'static str {
        if self.listed { "window/fold.cu" } else { "window/slide.cu" }
    }

    fn definitions(&self) -> String {
        let Self { input, measure, breadth, threads, chunk, .. } = *self;
        let (short, wide) = (breadth == Breadth::Short, self.is_wide());
        format!(
            "#include \"window/measures.cuh\"\nusing Input = {};\nusing Measure = {};\n\
             static_assert(sizeof(Measure::Partial) == {});\n\
             [[maybe_unused]] constexpr bool SHORT = {short}, WIDE = {wide};\n\
             constexpr bool WATCHES_OVERFLOW = {};\n\
             constexpr u32 THREADS = {threads}, CHUNK = {chunk};\n",
            input.type_name(),
            measure.type_name(),
            self.partial_bytes(),
            measure.risks_overflow(input.element),
        )
    }
}
