//! Checking the offsets of segments, and turning them into marks.

use warpfold_core::segments::OffsetSurvey;
use warpfold_core::{Buffer, Column, Result, Segments};

use crate::abi::{self, Offsets, Survey, THREAD_OFFSETS};
use crate::compiler::Fixed;
use crate::copy::mask_bytes;
use crate::driver::Grid;
use crate::gpu::Gpu;

fn grid(segments: usize) -> Grid {
    Grid::over(segments.div_ceil(32 * THREAD_OFFSETS) * 32)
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
    let (module, marks) = (gpu.module(Fixed::Offsets)?, gpu.pool.zeroed(mask_bytes(rows))?);
    // SAFETY: no offset is past the rows, each of which has a mark. The grid has room for the last
    // offset, and for three before the first in its quad.
    unsafe {
        module.launch(
            grid(segments.count() + 4),
            abi::mark_heads { offsets: Offsets::of(segments), rows, backward, marks: &marks },
        )?
    };
    Ok(marks)
}

pub(crate) fn survey_offsets(gpu: &Gpu, offsets: &Column) -> Result<OffsetSurvey> {
    let (module, segments) = (gpu.module(Fixed::Offsets)?, offsets.rows() - 1);
    let survey = gpu.pool.zeroed(size_of::<Survey>())?;
    // SAFETY: there is one more offset than segments, and none is followed.
    unsafe {
        module.launch(
            grid(segments),
            abi::survey_offsets { offsets: offsets.row_buffer(), segments, survey: &survey },
        )?
    };
    let Survey { first, last, fall, any_empty } = gpu.read(&survey)?;
    let fall = (fall != 0).then_some(!fall as usize);
    Ok(OffsetSurvey { first, last, fall, any_empty: any_empty != 0 })
}
