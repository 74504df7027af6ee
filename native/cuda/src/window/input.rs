//! What a window's kernels are compiled for, of a column that they read.

use warpfold_core::{Column, Element};

use crate::compiler::type_name;

/// A plain column's `Values` in `aggregates/inputs.cuh`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Input {
    pub element: Element,
    pub nullable: bool,
}

impl Input {
    pub fn of(column: &Column) -> Self {
        Self { element: element_of(column), nullable: column.validity().is_some() }
    }

    pub fn type_name(self) -> String {
        format!("Values<{}, {}, false>", type_name(self.element), self.nullable)
    }
}

pub fn element_of(column: &Column) -> Element {
    column.dtype().element().expect("a fixed-width column")
}
