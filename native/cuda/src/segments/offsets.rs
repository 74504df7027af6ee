//! Checking the offsets of segments, and turning them into marks.

use warpfold_core::segments::OffsetSurvey;
use warpfold_core::{Buffer, Column, Result, Segments};

use super::SegmentProgram;
use crate::copy::mask_bytes;
use crate::driver::{Argument, Grid};
use crate::gpu::Gpu;

/// The segments that a thread of `segments/offsets.cu` takes.
pub(super) const ITEMS: usize = 8;

/// `Offsets` in `segments/offsets.cuh`.
impl Argument for Segments {
    fn append(&self, words: &mut Vec<u64>) {
        let bounds = match self {
            Self::Whole => 0,
            Self::Offsets(offsets) => offsets.row_buffer().address(),
        };
        words.extend([bounds, self.count() as u64]);
    }
}

fn grid(segments: usize) -> Grid {
    Grid::over(segments.div_ceil(32 * ITEMS) * 32)
}

/// A bit for each row that starts a segment; nothing for [`Segments::Whole`]. Going `backward`,
/// rows are counted from the last.
pub(crate) fn mark_heads(
    gpu: &Gpu,
    segments: &Segments,
    rows: usize,
    backward: bool,
) -> Result<Buffer> {
    if matches!(segments, Segments::Whole) {
        return Ok(Buffer::default());
    }
    let (module, marks) = (SegmentProgram::Offsets.load(gpu)?, gpu.pool.zeroed(mask_bytes(rows))?);
    // SAFETY: no offset is past the rows, each of which has a mark. The grid has room for the last
    // offset, and for three before the first in its quad.
    unsafe {
        module.launch(
            c"mark_heads",
            grid(segments.count() + 4),
            &[segments, &rows, &backward, &marks],
        )?
    };
    Ok(marks)
}

/// `Survey` in `segments/offsets.cu`.
type Survey = [i32; 4];

pub(crate) fn survey_offsets(gpu: &Gpu, offsets: &Column) -> Result<OffsetSurvey> {
    let (module, segments) = (SegmentProgram::Offsets.load(gpu)?, offsets.rows() - 1);
    let survey = gpu.pool.zeroed(size_of::<Survey>())?;
    // SAFETY: there is one more offset than segments, and none is followed.
    unsafe {
        module.launch(
            c"survey_offsets",
            grid(segments),
            &[offsets.row_buffer(), &segments, &survey],
        )?
    };
    let [first, last, fall, any_empty]: Survey = gpu.read(&survey)?;
    let fall = (fall != 0).then_some(!fall as usize);
    Ok(OffsetSurvey { first, last, fall, any_empty: any_empty != 0 })
}
