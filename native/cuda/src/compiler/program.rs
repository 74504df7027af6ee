//! The units of compilation.

use warpfold_core::Element;

use crate::arrange::ArrangeProgram;
use crate::groupby::GroupByProgram;
use crate::map::MapShape;
use crate::scan::ScanShape;
use crate::segments::SegmentProgram;
use crate::sort::SortProgram;
use crate::statistics::StatisticsProgram;
use crate::window::WindowProgram;

/// Holds types and small numbers of our own making, so no text of a user's can reach the source.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Program {
    Copy,
    Rows,
    Arrange(ArrangeProgram),
    Combine,
    Sort(SortProgram),
    Statistics(StatisticsProgram),
    Map(MapShape),
    Scan(ScanShape),
    Segments(SegmentProgram),
    GroupBy(GroupByProgram),
    Window(WindowProgram),
}

impl Program {
    /// A few definitions, then the file that holds the kernels.
    pub(super) fn source(&self) -> String {
        let (definitions, file) = match self {
            Self::Copy => (String::new(), "copy/columns.cu"),
            Self::Rows => (String::new(), "copy/rows.cu"),
            Self::Arrange(program) => program.definitions_and_file(),
            Self::Combine => (crate::combine::definitions(), "map/combine.cu"),
            Self::Sort(program) => program.definitions_and_file(),
            Self::Statistics(program) => program.definitions_and_file(),
            Self::Map(shape) => (shape.definitions(), "map/map.cu"),
            Self::Scan(shape) => (shape.definitions(), "scan/scan.cu"),
            Self::Segments(program) => program.definitions_and_file(),
            Self::GroupBy(program) => program.definitions_and_file(),
            Self::Window(program) => program.definitions_and_file(),
        };
        format!("#include \"common/types.cuh\"\n{definitions}#include \"{file}\"\n")
    }
}

/// The element's name in `common/types.cuh`.
pub(crate) fn type_name(element: Element) -> String {
    format!("{element:?}").to_ascii_lowercase()
}
