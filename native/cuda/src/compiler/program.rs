//! The units of compilation.

use std::fmt::Debug;
use std::hash::Hash;

use warpfold_core::Element;

/// A kernel file, and what it is compiled for. Equal programs share one module. A program holds
/// only types, steps and numbers of our own making, so no text of a user's can reach the source.
pub(crate) trait Program: Clone + Debug + Eq + Hash + Send + Sync + 'static {
    fn file(&self) -> &'static str;

    /// The lines that go before the file.
    fn definitions(&self) -> String;

    fn source(&self) -> String {
        let (definitions, file) = (self.definitions(), self.file());
        format!("#include \"common/types.cuh\"\n{definitions}#include \"{file}\"\n")
    }
}

/// The programs that take everything as arguments, and so compile once.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Fixed {
    Columns,
    Compare,
    Finish,
    GroupIds,
    JoinPairs,
    JoinTables,
    LongCopy,
    LongCut,
    LongSearch,
    LongWalk,
    Marks,
    Members,
    Offsets,
    Order,
    Pack,
    Pages,
    Registers,
    Rows,
    Runs,
    Sample,
}

impl Program for Fixed {
    fn file(&self) -> &'static str {
        match self {
            Self::Columns => "copy/columns.cu",
            Self::Compare => "sort/compare.cu",
            Self::Finish => "aggregates/finish.cu",
            Self::GroupIds => "groupby/group_ids.cu",
            Self::JoinPairs => "join/pairs.cu",
            Self::JoinTables => "join/tables.cu",
            Self::LongCopy => "long/copy.cu",
            Self::LongCut => "long/cut.cu",
            Self::LongSearch => "long/search.cu",
            Self::LongWalk => "long/walk.cu",
            Self::Marks => "groupby/marks.cu",
            Self::Members => "window/members.cu",
            Self::Offsets => "segments/offsets.cu",
            Self::Order => "window/order.cu",
            Self::Pack => "sort/pack.cu",
            Self::Pages => "pages/decode.cu",
            Self::Registers => "segments/registers.cu",
            Self::Rows => "copy/rows.cu",
            Self::Runs => "segments/runs.cu",
            Self::Sample => "groupby/sample.cu",
        }
    }

    fn definitions(&self) -> String {
        String::new()
    }
}

/// The element's name in `common/types.cuh`.
pub(crate) fn type_name(element: Element) -> String {
    format!("{element:?}").to_ascii_lowercase()
}
