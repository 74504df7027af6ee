//! Windows: finding frames, folding them, and picking from them.

mod find;
mod fold;
mod input;
mod marks;
mod measure;
mod members;
mod order;
mod select;
mod shape;

pub(crate) use self::find::find_frames;
pub(crate) use self::fold::fold_frames;
pub(crate) use self::members::{list_frames, locate_in_frames};
pub(crate) use self::order::first_out_of_order;
pub(crate) use self::select::frame_quantiles;

#[cfg(test)]
pub(crate) fn test_sources() -> Vec<String> {
    use warpfold_core::Element::*;

    use crate::abi::Mask::{Absent, Present};
    use crate::compiler::Program;
    let orders = [(I8, Present), (I128, Absent), (F32, Present)];
    let orders = orders.map(|(element, mask)| Some(input::Input { element, mask }));
    let finds = orders.into_iter().chain([None]).map(|order| find::Find(order).source());
    let selects = [F32, I128].map(|element| select::Select(element).source());
    finds
        .chain(selects)
        .chain(shape::FoldShape::test_shapes().iter().map(Program::source))
        .collect()
}
