//! Windows: finding frames, folding them, and picking from them.

mod find;
mod fold;
mod marks;
mod measure;
mod members;
mod order;
mod select;
mod shape;

use warpfold_core::{Column, Element};

pub(crate) use self::find::find_frames;
pub(crate) use self::fold::fold_frames;
pub(crate) use self::members::{list_frames, locate_in_frames};
pub(crate) use self::order::first_out_of_order;
pub(crate) use self::select::frame_quantiles;
use self::shape::FoldShape;
use crate::compiler::type_name;

/// A plain column's `Values` in `aggregates/inputs.cuh`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Input {
    element: Element,
    nullable: bool,
}

impl Input {
    fn of(column: &Column) -> Self {
        Self { element: element_of(column), nullable: column.validity().is_some() }
    }

    fn type_name(self) -> String {
        format!("Values<{}, {}, false>", type_name(self.element), self.nullable)
    }
}

fn element_of(column: &Column) -> Element {
    column.dtype().element().expect("a fixed-width column")
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum WindowProgram {
    /// By rows, or by the values of this order column.
    Find(Option<Input>),
    Order,
    Members,
    Fold(FoldShape),
    Select(Element),
}

impl WindowProgram {
    pub fn definitions_and_file(self) -> (String, &'static str) {
        match self {
            Self::Find(order) => (find::definitions(order), "window/find.cu"),
            Self::Order => (String::new(), "window/order.cu"),
            Self::Members => (String::new(), "window/members.cu"),
            Self::Fold(shape) => shape.definitions_and_file(),
            Self::Select(element) => (select::definitions(element), "window/select.cu"),
        }
    }
}

#[cfg(test)]
pub(crate) fn test_programs() -> Vec<crate::compiler::Program> {
    use Element::*;
    use WindowProgram::*;
    let orders = [(I8, true), (I128, false), (F32, true)];
    let orders = orders.map(|(element, nullable)| Find(Some(Input { element, nullable })));
    let folds = FoldShape::test_shapes().into_iter().map(Fold);
    let programs =
        [Find(None), Order, Members, Select(F32), Select(I128)].into_iter().chain(orders);
    programs.chain(folds).map(crate::compiler::Program::Window).collect()
}
