//! Windows: finding frames, folding them, and picking from them.

mod find;
mod fold;
mod marks;
mod members;
mod select;
mod spans;
mod tree;

use std::ops::Range;

use warpfold_core::frames::Frames;

pub use self::find::find_frames;
pub use self::fold::fold_frames;
pub use self::members::{list_frames, locate_in_frames};
pub use self::select::frame_quantiles;

/// Reads [`Frames`].
#[derive(Clone, Copy)]
struct FrameReader<'a> {
    frames: &'a Frames,
    listed: Option<[&'a [u32]; 2]>,
}

impl<'a> FrameReader<'a> {
    fn new(frames: &'a Frames) -> Self {
        let listed = frames.listed.as_ref().map(|edges| edges.each_ref().map(|edge| edge.host()));
        Self { frames, listed }
    }

    /// All the rows that the frames of some rows may hold.
    #[inline(always)]
    fn reach_of(self, rows: Range<usize>) -> Range<usize> {
        let Frames { rows: all, reach, .. } = self.frames;
        let moved = |row: usize, offset: i64| (row as i64 + offset).clamp(0, *all as i64) as usize;
        let start = moved(rows.start, reach.start);
        start..moved(rows.end - 1, reach.end).max(start)
    }

    #[inline(always)]
    fn at(self, row: usize) -> Range<usize> {
        match self.listed {
            Some([starts, ends]) => starts[row] as usize..ends[row].max(starts[row]) as usize,
            None => self.reach_of(row..row + 1),
        }
    }

    /// Replaces `edges` by the starts and the ends of some rows' frames.
    #[inline(always)]
    fn read(self, rows: Range<usize>, [starts, ends]: &mut [Vec<u32>; 2]) {
        starts.clear();
        ends.clear();
        if let Some([all_starts, all_ends]) = self.listed {
            starts.extend_from_slice(&all_starts[rows.clone()]);
            ends.extend_from_slice(&all_ends[rows]);
        } else {
            let Frames { rows: all, reach, .. } = self.frames;
            for (edges, offset) in [(&mut *starts, reach.start), (&mut *ends, reach.end)] {
                let (back, ahead) = ((-offset).max(0) as u32, offset.max(0) as u32);
                let rows = rows.start as u32..rows.end as u32;
                edges.extend(rows.map(|row| (row.saturating_sub(back) + ahead).min(*all as u32)));
            }
        }
        ends.iter_mut().zip(starts).for_each(|(end, start)| *end = (*start).max(*end));
    }
}
