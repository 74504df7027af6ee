//! Work on ranges of neighbouring rows.

mod offsets;

pub use offsets::{Bounds, survey_offsets};
