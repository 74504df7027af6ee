//! The units of compilation.

use warpfold_core::Element;

use crate::groupby::{OUTPUTS_PER_LAUNCH, PassShape, SharedShape};
use crate::map::MapShape;

/// Holds types and small numbers of our own making, so no text of a user's can reach the source.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Program {
    Copy,
    MergeSort,
    GroupIds,
    Finish,
    Map(MapShape),
    FoldById(PassShape),
    FoldShared(SharedShape),
}

impl Program {
    /// A few definitions, then the file that holds the kernels.
    pub(super) fn source(&self) -> String {
        let (definitions, file) = match self {
            Self::Copy => (String::new(), "copy/columns.cu"),
            Self::MergeSort => (String::new(), "sort/merge.cu"),
            Self::GroupIds => (String::new(), "groupby/group_ids.cu"),
            Self::Finish => (
                format!("constexpr u32 OUTPUTS_PER_LAUNCH = {OUTPUTS_PER_LAUNCH};\n"),
                "aggregates/finish.cu",
            ),
            Self::Map(shape) => (shape.definitions(), "map/map.cu"),
            Self::FoldById(shape) => (shape.definitions(), "groupby/fold_by_id.cu"),
            Self::FoldShared(shape) => (shape.definitions(), "groupby/fold_shared.cu"),
        };
        format!("#include \"common/types.cuh\"\n{definitions}#include \"{file}\"\n")
    }
}

/// The element's name in `common/types.cuh`.
pub(crate) fn type_name(element: Element) -> String {
    format!("{element:?}").to_ascii_lowercase()
}
