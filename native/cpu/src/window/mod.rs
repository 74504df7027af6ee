//! Windows: finding frames, folding them, and picking from them.

mod find;
mod fold;
mod keys;
mod marks;
mod members;
mod order;
mod reader;
mod select;
mod slide;
mod spans;
mod tree;

pub use self::find::find_frames;
pub use self::fold::fold_frames;
pub use self::members::{list_frames, locate_in_frames};
pub use self::order::first_out_of_order;
pub use self::select::frame_quantiles;
