//! Work on ranges of neighbouring rows.

mod offsets;

use std::sync::Arc;

use warpfold_core::Result;

use crate::compiler::Program;
use crate::driver::Module;
use crate::gpu::Gpu;
pub(crate) use offsets::{mark_heads, survey_offsets};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum SegmentProgram {
    Offsets,
}

impl SegmentProgram {
    fn load(self, gpu: &Gpu) -> Result<Arc<Module>> {
        gpu.module(Program::Segments(self))
    }

    pub fn definitions_and_file(&self) -> (String, &'static str) {
        match self {
            Self::Offsets => {
                (format!("constexpr u32 ITEMS = {};\n", offsets::ITEMS), "scan/offsets.cu")
            }
        }
    }
}

#[cfg(test)]
pub(crate) fn test_programs() -> Vec<Program> {
    vec![Program::Segments(SegmentProgram::Offsets)]
}
