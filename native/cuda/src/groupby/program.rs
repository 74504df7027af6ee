//! The group-by's units of compilation.

use std::sync::Arc;

use warpfold_core::Result;

use super::direct::DirectShape;
use super::ids::span;
use super::packing::Packing;
use super::passes::PassShape;

use super::records::RecordShape;
use super::shared::SharedShape;
use crate::compiler::Program;
use crate::driver::Module;
use crate::gpu::Gpu;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum GroupByProgram {
    Sample,
    GroupIds,
    Marks,
    Finish,
    MarkRuns(Packing),
    FoldById(PassShape),
    FoldShared(SharedShape),
    FoldDirect(DirectShape),
    FoldPartitions(RecordShape),
}

impl GroupByProgram {
    pub(super) fn load(self, gpu: &Gpu) -> Result<Arc<Module>> {
        gpu.module(Program::GroupBy(self))
    }

    pub fn definitions_and_file(&self) -> (String, &'static str) {
        match self {
            Self::Sample => (String::new(), "groupby/sample.cu"),
            Self::GroupIds => (String::new(), "groupby/group_ids.cu"),
            Self::Marks => (String::new(), "groupby/marks.cu"),
            Self::Finish => (String::new(), "aggregates/finish.cu"),
            Self::MarkRuns(packing) => (packing.definitions(), "groupby/mark_runs.cu"),
            Self::FoldById(shape) => (
                shape.definitions() + &format!("constexpr u32 SPAN = {};\n", span(shape)),
                "groupby/fold_by_id.cu",
            ),
            Self::FoldShared(shape) => (shape.definitions(), "groupby/fold_shared.cu"),
            Self::FoldDirect(shape) => (shape.definitions(), "groupby/fold_direct.cu"),
            Self::FoldPartitions(shape) => (shape.definitions(), "groupby/fold_partitions.cu"),
        }
    }
}
