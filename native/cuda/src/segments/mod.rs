//! Work on ranges of neighbouring rows, and on the lines of arrays.

mod fold;
mod lines;
pub(crate) mod offsets;

pub(crate) use fold::{fold_segments, forecast};
pub(crate) use lines::fold_lines;
pub(crate) use offsets::survey_offsets;

#[cfg(test)]
pub(crate) fn test_sources() -> Vec<String> {
    use crate::compiler::Program;
    let passes = crate::groupby::test_shapes::passes();
    let spans = [0, 1, 4, 5, 6].map(|pass| fold::FoldSpans(passes[pass].clone()).source());
    let lines = [1, 5].map(|pass| lines::FoldLines(passes[pass].clone()).source());
    spans.into_iter().chain(lines).collect()
}
