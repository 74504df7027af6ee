//! Work on ranges of neighbouring rows, and on the lines of arrays.

mod fold;
mod folder;
mod lines;
mod offsets;
mod runs;

pub use fold::fold_segments;
pub use lines::fold_lines;
pub use offsets::{Bounds, survey_offsets};
pub use runs::mark_runs;
