//! What a window's kernels are compiled for, of a column that they read.

use warpfold_core::{Column, Element};

use crate::abi::Mask;
use crate::compiler::type_name;

/// A plain column's `Values` in `aggregates/inputs.cuh`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Input {
    pub element: Element,
    pub mask: Mask,
}

impl Input {
    pub fn of(column: &Column) -> Self {
        Self { element: element_of(column), mask: Mask::of(column) }
    }

    pub fn type_name(self) -> String {
        format!("Values<{}, Mask::{:?}, false>", type_name(self.element), self.mask)
    }
}

pub fn element_of(column: &Column) -> Element {
    column.dtype().element().expect("a fixed-width column")
}
