//! Finding each row's frame. The edges of range frames ascend with the row, so each search goes on
//! from the one before.

use std::ops::Range;

use warpfold_core::frames::{Edges, Extent, Frames, Step};
use warpfold_core::{Buffer, Column, Element, Result, Segments};

use super::keys::Key;
use super::order::{Class, first_failing};
use super::reader::groups_among;
use crate::CpuBackend;
use crate::array::Array;
use crate::lanes::{element_of, with_width};
use crate::mask::{Mask, is_valid};
use crate::processor::{Baseline, Instructions, Vectors, prefetch_stream, vectorized};
use crate::workers::{MORSEL, pieces};

/// Some neighbouring rows of one group, and where their frames go.
struct Piece<'a> {
    rows: Range<usize>,
    group: Range<usize>,
    edges: [&'a mut [u32]; 2],
}

pub fn find_frames(
    cpu: &CpuBackend,
    groups: &Segments,
    extent: &Extent,
    rows: usize,
) -> Result<Frames> {
    if let (
        Extent::Rows { offsets: reach, preceding: None, following: None },
        Segments::Offsets(offsets),
    ) = (extent, groups)
    {
        return within_groups(cpu, offsets.row_buffer(), reach, rows);
    }
    let whole = [0, rows as u32];
    let offsets: &[u32] = match groups {
        Segments::Whole => &whole,
        Segments::Offsets(offsets) => offsets.row_buffer().host(),
    };
    let find = finder(extent);
    let mut starts = Array::<u32>::for_overwrite(&cpu.memory, rows)?;
    let mut ends = Array::<u32>::for_overwrite(&cpu.memory, rows)?;
    let morsels =
        pieces(0..rows, MORSEL).zip(starts.chunks_mut(MORSEL).zip(ends.chunks_mut(MORSEL)));
    let reaches = cpu.workers.try_map(rows, morsels, |(morsel, (starts, ends))| {
        for (group, rows) in groups_among(offsets, morsel.clone()) {
            let places = rows.start - morsel.start..rows.end - morsel.start;
            find(Piece { rows, group, edges: [&mut starts[places.clone()], &mut ends[places]] });
        }
        let first = morsel.start as i32;
        let offset = |(at, &edge): (usize, &u32)| edge as i32 - (first + at as i32);
        Ok(vectorized(
            #[inline(always)]
            || {
                let least = starts.iter().enumerate().map(offset).fold(i32::MAX, i32::min);
                (least, ends.iter().enumerate().map(offset).fold(i32::MIN, i32::max))
            },
        ))
    })?;
    let widest = |a: (i32, i32), b: (i32, i32)| (a.0.min(b.0), a.1.max(b.1));
    let (start, end) = reaches.into_iter().reduce(widest).unwrap_or_default();
    let edges = [starts, ends].map(|edges| Edges::Listed(edges.into_buffer()));
    Ok(Frames { rows, reach: start.into()..end.into(), edges })
}

/// Cutting a frame to its group takes less time than reading its edges from a list would.
fn within_groups(
    cpu: &CpuBackend,
    offsets: &Buffer,
    reach: &Range<i64>,
    rows: usize,
) -> Result<Frames> {
    let bounds: &[u32] = offsets.host();
    let groups = bounds.len() - 1;
    let longest = cpu.workers.try_map(groups, pieces(0..groups, MORSEL), |groups| {
        Ok(bounds[groups.start..=groups.end].array_windows().map(|[a, b]| b - a).fold(0, u32::max))
    })?;
    let longest = i64::from(longest.into_iter().fold(0, u32::max));
    let cut = |offset: i64| offset.clamp(-longest, longest);
    let edges = [(); 2].map(|()| Edges::AtReachInGroups(offsets.clone()));
    Ok(Frames { rows, reach: cut(reach.start)..cut(reach.end), edges })
}

type Finder<'a> = Box<dyn Fn(Piece) + Sync + 'a>;

fn finder(extent: &Extent) -> Finder<'_> {
    let (order, descending, steps) = match extent {
        Extent::Values { order, descending, start, end } => (order, *descending, [*start, *end]),
        Extent::Rows { offsets, preceding, following } => {
            return Box::new(move |Piece { rows, group, edges: [starts, ends] }| {
                count_rows(&rows, &group, offsets.start, (-1, preceding), starts);
                count_rows(&rows, &group, offsets.end, (1, following), ends);
            });
        }
    };
    match element_of(order) {
        Element::F32 => Order::<f32>::finder(order, if descending { -1.0 } else { 1.0 }, steps),
        Element::F64 => Order::<f64>::finder(order, if descending { -1.0 } else { 1.0 }, steps),
        element => with_width!(element.width(), T => {
            let sign = if element.is_unsigned() { 0 } else { !(T::MAX >> 1) };
            Order::<T>::finder(order, if descending { !sign } else { sign }, steps)
        }),
    }
}

/// Each edge is its row, plus `offset`, plus or minus the row's value in a column.
fn count_rows(
    rows: &Range<usize>,
    group: &Range<usize>,
    offset: i64,
    (sign, more): (i64, &Option<Column>),
    edges: &mut [u32],
) {
    let (low, high, first) = (group.start as i64, group.end as i64, rows.start as i64 + offset);
    let cut = |at: usize, more: i64| (first + at as i64 + more).max(low).min(high) as u32;
    let edges = edges.iter_mut().enumerate();
    vectorized(
        #[inline(always)]
        || match more {
            None => edges.for_each(|(at, edge)| *edge = cut(at, 0)),
            Some(more) => edges
                .zip(&more.row_buffer().host::<i32>()[rows.clone()])
                .for_each(|((at, edge), &more)| *edge = cut(at, sign * i64::from(more))),
        },
    );
}

struct Order<'a, T> {
    values: &'a [T],
    mask: Option<Mask<'a>>,
    direction: T,
    steps: [Option<Step>; 2],
}

impl<'a, T: Key> Order<'a, T> {
    fn finder(column: &'a Column, direction: T, steps: [Option<Step>; 2]) -> Finder<'a> {
        let order =
            Self { values: column.row_buffer().host(), mask: Mask::of(column), direction, steps };
        Box::new(move |piece| order.find(piece))
    }

    fn class(&self, row: usize) -> Class {
        match self.values[row].partial_cmp(&self.values[row]) {
            _ if !is_valid(self.mask, row) => Class::Null,
            Some(_) => Class::Number,
            None => Class::NotANumber,
        }
    }

    fn find(&self, Piece { rows, group, mut edges }: Piece) {
        let mut row = rows.start;
        while row < rows.end {
            let class = self.class(row);
            let run = match T::HAS_NAN || self.mask.is_some() {
                true => {
                    let start = first_failing(group.start..row, |at| self.class(at) != class);
                    start..first_failing(row + 1..group.end, |at| self.class(at) == class)
                }
                false => group.clone(),
            };
            let own = row..run.end.min(rows.end);
            for (is_end, edges) in [false, true].into_iter().zip(&mut edges) {
                let edges = &mut edges[own.start - rows.start..own.end - rows.start];
                let edge_of = |rows: &Range<usize>| if is_end { rows.end } else { rows.start };
                match self.steps[usize::from(is_end)] {
                    None => edges.fill(edge_of(&group) as u32),
                    Some(_) if class != Class::Number => edges.fill(edge_of(&run) as u32),
                    Some(Step::Integer { length: Some(0), .. } | Step::Float(0.0)) => vectorized(
                        #[inline(always)]
                        || self.peers(&own, &run, is_end, edges),
                    ),
                    Some(step) => vectorized(
                        #[inline(always)]
                        || self.follow(&own, &run, step, is_end, edges),
                    ),
                }
            }
            row = own.end;
        }
    }

    /// One edge of the equal values around each of some rows, among a run of numbers.
    #[inline(always)]
    fn peers(&self, rows: &Range<usize>, run: &Range<usize>, is_end: bool, edges: &mut [u32]) {
        let (values, last) = (&self.values[rows.clone()], rows.len() - 1);
        let first = (rows.start + usize::from(is_end)) as u32;
        edges.iter_mut().enumerate().for_each(|(at, edge)| *edge = first + at as u32);
        if is_end {
            edges[last] =
                first_failing(rows.end..run.end, |at| self.values[at] == values[last]) as u32;
        } else {
            let before = first_failing(0..rows.start - run.start, |back| {
                self.values[rows.start - 1 - back] == values[0]
            });
            edges[0] -= before as u32;
        }
        let ties = values.iter().zip(&values[1..]).map(|(a, b)| a == b);
        if !ties.clone().fold(false, |any, is_tie| any | is_tie) {
            return;
        }
        let mut shared = edges[if is_end { last } else { 0 }];
        let share = |(edge, is_tie): (&mut u32, bool)| {
            shared = std::hint::select_unpredictable(is_tie, shared, *edge);
            *edge = shared;
        };
        match is_end {
            true => edges[..last].iter_mut().zip(ties).rev().for_each(share),
            false => edges[1..].iter_mut().zip(ties).for_each(share),
        }
    }

    /// One edge of the frames of some rows, among a run of numbers.
    #[inline(always)]
    fn follow(
        &self,
        rows: &Range<usize>,
        run: &Range<usize>,
        step: Step,
        is_end: bool,
        edges: &mut [u32],
    ) {
        const AT_ONCE: usize = 64;
        let (limiter, direction) = (T::limiter(step, is_end), self.direction);
        let limit_of = |own: &T| limiter(own.key(direction));
        let (mut limits, mut edge) = ([T::zeroed(); AT_ONCE], run.start);
        for (own, edges) in self.values[rows.clone()].chunks(AT_ONCE).zip(edges.chunks_mut(AT_ONCE))
        {
            prefetch_stream(own);
            // Once a row has no limit, no later one has.
            let limited = match own.last().and_then(limit_of) {
                Some(_) => own.len(),
                None => own.partition_point(|own| limit_of(own).is_some()),
            };
            for (limit, own) in limits.iter_mut().zip(own) {
                *limit = limit_of(own).unwrap_or(T::zeroed());
            }
            let (found, rest) = edges.split_at_mut(limited);
            edge = match Vectors::detect() {
                Some(vectors) => {
                    self.pass_limits(vectors, &limits[..limited], edge..run.end, found)
                }
                None => self.pass_limits(Baseline, &limits[..limited], edge..run.end, found),
            };
            rest.fill(run.end as u32);
        }
    }

    /// Writes the first of some rows whose key reaches each limit, and returns the last written.
    #[inline(always)]
    fn pass_limits(
        &self,
        instructions: impl Instructions,
        limits: &[T],
        rows: Range<usize>,
        edges: &mut [u32],
    ) -> usize {
        /// This many edges are found side by side. They mostly move less far than a glance
        /// together, and then no branch depends on how far.
        const LANES: usize = 4;
        const GLANCE: usize = 2 * LANES;
        let (values, direction, mut edge) = (&self.values[..rows.end], self.direction, rows.start);
        let one_by_one = |mut edge, limits: &[T], edges: &mut [u32]| {
            for (limit, output) in limits.iter().zip(edges) {
                edge = first_failing(edge..rows.end, |at| values[at].key(direction) < *limit);
                *output = edge as u32;
            }
            edge
        };
        let (limits, last_limits) = limits.as_chunks::<LANES>();
        let (edges, last_edges) = edges.as_chunks_mut::<LANES>();
        for (limits, edges) in limits.iter().zip(edges) {
            match values[edge..].first_chunk::<GLANCE>() {
                Some(next) if next[GLANCE - 1].key(direction) >= limits[LANES - 1] => {
                    let keys = next.map(|value| value.key(direction));
                    *edges = T::count_below(instructions, keys, *limits)
                        .map(|passed| edge as u32 + passed);
                    edge = edges[LANES - 1] as usize;
                }
                _ => edge = one_by_one(edge, limits, edges),
            }
        }
        one_by_one(edge, last_limits, last_edges)
    }
}
