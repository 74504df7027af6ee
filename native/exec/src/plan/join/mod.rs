//! Planning a join.

mod bind;
mod spec;

pub use self::bind::join;
pub use self::spec::{Alone, JoinSide, JoinSpec, KeyBounds};
