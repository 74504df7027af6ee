//! Work on ranges of neighbouring rows, and on the lines of arrays.

mod fold;
mod lines;
mod offsets;

use std::sync::Arc;

use warpfold_core::Result;

use crate::compiler::Program;
use crate::driver::Module;
use crate::gpu::Gpu;
use crate::groupby::PassShape;
pub(crate) use fold::fold_segments;
pub(crate) use lines::fold_lines;
pub(crate) use offsets::{mark_heads, survey_offsets};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum SegmentProgram {
    Offsets,
    Runs,
    FoldSpans(PassShape),
    FoldLines(PassShape),
}

impl SegmentProgram {
    fn load(self, gpu: &Gpu) -> Result<Arc<Module>> {
        gpu.module(Program::Segments(self))
    }

    pub fn definitions_and_file(&self) -> (String, &'static str) {
        match self {
            Self::Offsets => (String::new(), "segments/offsets.cu"),
            Self::Runs => (String::new(), "segments/runs.cu"),
            Self::FoldSpans(shape) => {
                (shape.definitions() + &fold::definitions(shape), "segments/fold_spans.cu")
            }
            Self::FoldLines(shape) => {
                let steps = format!("constexpr u32 STEPS = {};\n", fold::steps(shape).min(4));
                (shape.definitions() + &steps, "segments/fold_lines.cu")
            }
        }
    }
}

#[cfg(test)]
pub(crate) fn test_programs() -> Vec<Program> {
    use SegmentProgram::*;
    let passes = crate::groupby::test_shapes::passes();
    let spans = [0, 1, 4, 5, 6].map(|pass| FoldSpans(passes[pass].clone()));
    let others = [Offsets, Runs, FoldLines(passes[1].clone()), FoldLines(passes[5].clone())];
    spans.into_iter().chain(others).map(Program::Segments).collect()
}
