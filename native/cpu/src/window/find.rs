//! Finding each row's frame. The edges of range frames ascend with the row, so each search goes on
//! from the one before.

use std::ops::Range;

use bytemuck::Pod;
use warpfold_core::frames::{Extent, Frames, Step};
use warpfold_core::{Column, Element, Result, Segments};

use crate::CpuBackend;
use crate::array::Array;
use crate::lanes::{element_of, with_width};
use crate::mask::{Mask, is_valid};
use crate::processor::vectorized;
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
        let first = offsets.partition_point(|&offset| offset as usize <= morsel.start) - 1;
        let groups = offsets[first..].array_windows().map(|&[a, b]| a as usize..b as usize);
        for group in groups.take_while(|group| group.start < morsel.end) {
            let rows = group.start.max(morsel.start)..group.end.min(morsel.end);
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
    let listed = Some([starts.into_buffer(), ends.into_buffer()]);
    Ok(Frames { rows, reach: start.into()..end.into(), listed })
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

/// A stored order value, and a key of the same type that ascends along the order.
trait Key: Pod + PartialOrd + Sync {
    const HAS_NAN: bool;

    fn key(self, direction: Self) -> Self;

    /// The least key past an edge that lies `step` from this key; `None` if no key is past it.
    /// An end lies after its key, and a start before.
    fn limit(self, step: Step, is_end: bool) -> Option<Self>;
}

macro_rules! integer_keys {
    ($($bits:ty)*) => {$(
        impl Key for $bits {
            const HAS_NAN: bool = false;

            #[inline(always)]
            fn key(self, flipped: Self) -> Self {
                self ^ flipped
            }

            #[inline(always)]
            fn limit(self, step: Step, is_end: bool) -> Option<Self> {
                let Step::Integer { length, backward } = step else { return None };
                let length = length.and_then(|length| Self::try_from(length).ok());
                match backward {
                    false => self.checked_add(length?)?.checked_add(is_end.into()),
                    true => match length.and_then(|length| self.checked_sub(length)) {
                        Some(moved) => moved.checked_add(is_end.into()),
                        None => Some(0),
                    },
                }
            }
        }
    )*};
}

integer_keys!(u8 u16 u32 u64 u128);

macro_rules! float_keys {
    ($($float:ty)*) => {$(
        impl Key for $float {
            const HAS_NAN: bool = true;

            #[inline(always)]
            fn key(self, sign: Self) -> Self {
                self * sign
            }

            #[inline(always)]
            fn limit(self, step: Step, is_end: bool) -> Option<Self> {
                let Step::Float(step) = step else { return None };
                let moved = self + step as Self;
                match (self.is_finite(), is_end) {
                    (true, true) => Some(moved.min(Self::MAX).next_up()),
                    (true, false) => Some(moved.max(Self::MIN)),
                    (false, true) => (self < 0.0).then_some(Self::MIN),
                    (false, false) => Some(self),
                }
            }
        }
    )*};
}

float_keys!(f32 f64);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Class {
    Number,
    NotANumber,
    Null,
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
                    Some(step) => vectorized(
                        #[inline(always)]
                        || self.follow(&own, &run, step, is_end, edges),
                    ),
                }
            }
            row = own.end;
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
        /// An edge mostly moves less far than this, and then no branch depends on how far.
        const GLANCE: usize = 4;
        let (values, mut edge) = (&self.values[..run.end], run.start);
        for (own, output) in values[rows.clone()].iter().zip(edges) {
            edge = match own.key(self.direction).limit(step, is_end) {
                None => run.end,
                Some(limit) => {
                    let is_before = |value: &T| value.key(self.direction) < limit;
                    let next = values[edge..].first_chunk::<GLANCE>();
                    match next.map(|next| next.iter().filter(|value| is_before(value)).count()) {
                        Some(passed @ ..GLANCE) => edge + passed,
                        _ => first_failing(edge..run.end, |at| is_before(&values[at])),
                    }
                }
            };
            *output = edge as u32;
        }
    }
}

/// The first of some rows that fails a test, which only the earlier ones pass. It takes the fewer
/// steps the nearer that row is.
fn first_failing(rows: Range<usize>, passes: impl Fn(usize) -> bool) -> usize {
    let (mut low, mut high, mut stride) = (rows.start, rows.end, 1);
    while low < high {
        let probe = low + (stride - 1).min((high - low) / 2);
        if passes(probe) {
            (low, stride) = (probe + 1, 2 * stride);
        } else {
            high = probe;
        }
    }
    low
}
