//! Reading [`Frames`], a batch of rows or any one row at a time.

use std::ops::Range;

use warpfold_core::Result;
use warpfold_core::frames::{Edges, Frames};

use crate::CpuBackend;
use crate::array::Array;
use crate::processor::{prefetch_stream, vectorized};

/// The frames of some neighbouring rows. None ends before it starts.
#[derive(Default)]
pub struct FrameBatch {
    pub starts: Vec<u32>,
    pub ends: Vec<u32>,
}

impl FrameBatch {
    pub fn read(&mut self, frames: &Frames, rows: Range<usize>) {
        let Self { starts, ends } = self;
        for (side, edges) in [&mut *starts, &mut *ends].into_iter().enumerate() {
            edges.resize(rows.len(), 0);
            write_edges(frames, side, rows.clone(), edges);
        }
        vectorized(
            #[inline(always)]
            || ends.iter_mut().zip(starts).for_each(|(end, start)| *end = (*start).max(*end)),
        );
    }

    #[inline(always)]
    pub fn iter(&self) -> impl Iterator<Item = Range<usize>> {
        self.starts.iter().zip(&self.ends).map(|(&start, &end)| start as usize..end as usize)
    }
}

/// `side` is 0 for the starts, and 1 for the ends.
fn write_edges(frames: &Frames, side: usize, rows: Range<usize>, edges: &mut [u32]) {
    let whole = [0, frames.rows as u32];
    let offsets = match &frames.edges[side] {
        Edges::AtReach => &whole,
        Edges::AtReachInGroups(offsets) => offsets.host(),
        Edges::Listed(listed) => {
            let listed = &listed.host()[rows];
            prefetch_stream(listed);
            return edges.copy_from_slice(listed);
        }
    };
    let reach = [frames.reach.start, frames.reach.end][side];
    let (back, ahead) = ((-reach).max(0) as u32, reach.max(0) as u32);
    vectorized(
        #[inline(always)]
        || {
            for (group, own) in groups_among(offsets, rows.clone()) {
                let (low, high) = (group.start as u32, group.end as u32);
                let edges = &mut edges[own.start - rows.start..own.end - rows.start];
                for (edge, row) in edges.iter_mut().zip(own.start as u32..own.end as u32) {
                    *edge = (row.saturating_sub(back) + ahead).max(low).min(high);
                }
            }
        },
    );
}

/// Each group that has any of some rows, and which of them it has.
#[inline(always)]
pub fn groups_among(
    offsets: &[u32],
    rows: Range<usize>,
) -> impl Iterator<Item = (Range<usize>, Range<usize>)> {
    let first = offsets.partition_point(|&offset| offset as usize <= rows.start) - 1;
    let groups = offsets[first..].array_windows().map(|&[a, b]| a as usize..b as usize);
    groups
        .take_while(move |group| group.start < rows.end)
        .map(move |group| (group.clone(), group.start.max(rows.start)..group.end.min(rows.end)))
}

/// For work that takes the rows in any order.
pub struct FrameIndex(Frames);

impl FrameIndex {
    /// Lists the edges that would take a search for their group.
    pub fn new(cpu: &CpuBackend, frames: &Frames) -> Result<Self> {
        let mut indexed = frames.clone();
        for (side, edges) in indexed.edges.iter_mut().enumerate() {
            if matches!(edges, Edges::AtReachInGroups(_)) {
                let mut listed = Array::for_overwrite(&cpu.memory, frames.rows)?;
                cpu.workers.fill(&mut listed, |rows, part| write_edges(frames, side, rows, part));
                *edges = Edges::Listed(listed.into_buffer());
            }
        }
        Ok(Self(indexed))
    }

    pub fn reader(&self) -> FrameReader<'_> {
        let listed = self.0.edges.each_ref().map(|edges| match edges {
            Edges::Listed(listed) => Some(listed.host()),
            _ => None,
        });
        FrameReader { frames: &self.0, listed }
    }
}

#[derive(Clone, Copy)]
pub struct FrameReader<'a> {
    pub frames: &'a Frames,
    listed: [Option<&'a [u32]>; 2],
}

impl FrameReader<'_> {
    /// All the rows that the frames of some rows may hold.
    #[inline(always)]
    pub fn reach_of(self, rows: Range<usize>) -> Range<usize> {
        let start = self.moved(rows.start, self.frames.reach.start);
        start..self.moved(rows.end - 1, self.frames.reach.end).max(start)
    }

    #[inline(always)]
    pub fn at(self, row: usize) -> Range<usize> {
        let edge = |listed: Option<&[u32]>, reach| match listed {
            Some(listed) => listed[row] as usize,
            None => self.moved(row, reach),
        };
        let start = edge(self.listed[0], self.frames.reach.start);
        start..edge(self.listed[1], self.frames.reach.end).max(start)
    }

    #[inline(always)]
    fn moved(self, row: usize, offset: i64) -> usize {
        (row as i64 + offset).clamp(0, self.frames.rows as i64) as usize
    }
}
