//! The group-by's units of compilation.

use std::sync::Arc;

use warpfold_core::Result;
use warpfold_core::fold::{BIN_BITS, KEPT_BINS, LARGE_EXPONENT, LARGE_SHIFT};

use super::direct::DirectShape;
use super::ids::span;
use super::packing::Packing;
use super::passes::PassShape;

use super::records::RecordShape;
use super::runs::MARK_ROWS;
use super::shared::SharedShape;
use super::totals::OUTPUTS_PER_LAUNCH;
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
        let (definitions, file) = match self {
            Self::Sample => (String::new(), "groupby/sample.cu"),
            Self::GroupIds => (String::new(), "groupby/group_ids.cu"),
            Self::Marks => (String::new(), "groupby/marks.cu"),
            Self::Finish => (
                format!("constexpr u32 OUTPUTS_PER_LAUNCH = {OUTPUTS_PER_LAUNCH};\n"),
                "aggregates/finish.cu",
            ),
            Self::MarkRuns(packing) => {
                let rows = format!("constexpr u32 ROWS_PER_THREAD = {MARK_ROWS};\n");
                (packing.definitions() + &rows, "groupby/mark_runs.cu")
            }
            Self::FoldById(shape) => (
                shape.definitions() + &format!("constexpr u32 SPAN = {};\n", span(shape)),
                "groupby/fold_by_id.cu",
            ),
            Self::FoldShared(shape) => (shape.definitions(), "groupby/fold_shared.cu"),
            Self::FoldDirect(shape) => (shape.definitions(), "groupby/fold_direct.cu"),
            Self::FoldPartitions(shape) => (shape.definitions(), "groupby/fold_partitions.cu"),
        };
        (state_constants() + &definitions, file)
    }
}

/// What `aggregates/` needs of the contract in core.
pub(crate) fn state_constants() -> String {
    format!(
        "[[maybe_unused]] constexpr i32 LARGE_EXPONENT = {LARGE_EXPONENT}, LARGE_SHIFT = {LARGE_SHIFT};\n\
             [[maybe_unused]] constexpr u32 BIN_BITS = {BIN_BITS}, KEPT_BINS = {KEPT_BINS};\n"
    )
}
