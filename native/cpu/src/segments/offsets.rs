//! Reading and checking the offsets of segments.

use std::borrow::Cow;
use std::ops::Range;

use warpfold_core::segments::OffsetSurvey;
use warpfold_core::{Column, Result, Segments};

use crate::CpuBackend;
use crate::processor::vectorized;
use crate::workers::{MORSEL, pieces};

/// Where each segment starts, and the last ends.
pub struct Bounds<'a>(pub Cow<'a, [u32]>);

impl<'a> Bounds<'a> {
    pub fn new(segments: &'a Segments, rows: usize) -> Self {
        Self(match segments {
            Segments::Whole => vec![0, rows as u32].into(),
            Segments::Offsets(offsets) => offsets.row_buffer().host().into(),
        })
    }

    /// The segment that holds a row.
    pub fn find(&self, row: usize) -> usize {
        self.0.partition_point(|&start| start as usize <= row) - 1
    }

    #[inline]
    pub fn rows_of(&self, segment: usize) -> Range<usize> {
        self.0[segment] as usize..self.0[segment + 1] as usize
    }
}

pub fn survey_offsets(cpu: &CpuBackend, offsets: &Column) -> Result<OffsetSurvey> {
    let offsets: &[i32] = offsets.row_buffer().host();
    let count = offsets.len() - 1;
    let found = cpu.workers.try_map(count, pieces(0..count, MORSEL), |segments| {
        let ends = &offsets[segments.start + 1..=segments.end];
        let mut pairs = offsets[segments.clone()].iter().zip(ends);
        // Without an early exit the loop is vectorised.
        let (falls, any_empty) = vectorized(
            #[inline(always)]
            || {
                pairs.clone().fold((false, false), |(falls, any_empty), (start, end)| {
                    (falls | (end < start), any_empty | (end == start))
                })
            },
        );
        let fall = falls.then(|| pairs.position(|(start, end)| end < start)).flatten();
        Ok((fall.map(|at| segments.start + at + 1), any_empty))
    })?;
    Ok(OffsetSurvey {
        first: offsets[0],
        last: offsets[count],
        fall: found.iter().find_map(|&(fall, _)| fall),
        any_empty: found.iter().any(|&(_, any_empty)| any_empty),
    })
}
