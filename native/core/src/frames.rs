//! The window primitives: finding each row's frame, and what is taken from the frames.

use std::ops::Range;

use crate::aggregation::QuantileMethod;
use crate::expr::Program;
use crate::fold::{Fold, StatePart};
use crate::rows::GatheredLists;
use crate::{Buffer, Column, DType, Validity};

/// A range of rows for each row of a column. One that ends before it starts is empty.
#[derive(Clone, Debug)]
pub struct Frames {
    pub rows: usize,
    /// The frame of row `i` lies within `i + reach.start..i + reach.end`. Neither end is further
    /// from zero than `rows`.
    pub reach: Range<i64>,
    /// The frames' starts, and their ends.
    pub edges: [Edges; 2],
}

/// One side of every frame.
#[derive(Clone, Debug)]
pub enum Edges {
    /// At its reach, or at the column's end if that is nearer.
    AtReach,
    /// The same, within groups that have these offsets. Only a backend that finds these reads them.
    AtReachInGroups(Buffer),
    /// An `i32` for each row, from 0 to the number of rows.
    Listed(Buffer),
}

impl Frames {
    /// No frame has more rows.
    pub fn width(&self) -> usize {
        ((self.reach.end - self.reach.start).max(0) as usize).min(self.rows)
    }

    /// How far the rows that one frame may have lie apart; up to twice the column's length.
    pub fn breadth(&self) -> usize {
        (self.reach.end - self.reach.start).max(0) as usize
    }

    /// How many rows to take at a time, so that what their frames cover is a power of two of at
    /// least `places`, and not much more than they are. All rows, if they are too few for that.
    pub fn rows_ranked_together(&self, places: usize) -> usize {
        match (3 * self.breadth()).next_power_of_two().max(places) {
            places if places < self.rows => places - self.breadth(),
            _ => self.rows,
        }
    }
}

/// What a frame covers, before it is cut to its group.
#[derive(Clone, Debug)]
pub enum Extent {
    /// From `i + offsets.start - preceding[i]` up to `i + offsets.end + following[i]`. The offsets
    /// are within ±2^32, and the columns are INT32 without nulls.
    Rows { offsets: Range<i64>, preceding: Option<Column>, following: Option<Column> },
    /// From the first row whose order value is at or past this row's moved by `start`, through the
    /// last that is at or before this row's moved by `end`. `None` is the end of the group.
    ///
    /// Nulls, NaNs and numbers are three classes. A row of another class lies outside, on the side
    /// where it is; all nulls are equal, and so are all NaNs. The order values have passed
    /// [`crate::backend::Windowing::first_out_of_order`].
    Values { order: Column, descending: bool, start: Option<Step>, end: Option<Step> },
}

/// A move along the order, in the units of the order column.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Step {
    /// Exact: it may lead past the values that the type can hold. `None` is too long for any type.
    Integer { length: Option<u128>, backward: bool },
    /// Finite, and added in the column's own type. No finite value reaches an infinite one.
    Float(f64),
}

/// The values at which a fold of frames fails with [`crate::fold::may_have_wrapped`]. It does if a
/// valid row has one, and may if a null row has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Watch {
    /// Integers of a greater magnitude.
    Above(u128),
    /// Finite doubles that are large, as [`crate::fold::LARGE_EXPONENT`] says.
    LargeFloats,
}

/// A fold of the valid values in each frame. No value outside a frame affects its result.
#[derive(Clone, Copy, Debug)]
pub struct FrameFold<'a> {
    pub input: &'a Column,
    /// A sum that is neither watched nor reproducible, a large sum, an extreme or its row, or moments.
    pub fold: Fold,
    /// Each 128-bit value is two doubles, the first in its low half. The fold is then moments, and
    /// has the first six [`StatePart::CO_MOMENTS`].
    pub of_pairs: bool,
    /// Here every fold has a [`StatePart::Count`]: INT32, of the frame's valid values.
    pub parts: &'a [(StatePart, DType)],
    /// Makes the result from the parts, which are its [`crate::expr::Op::Argument`]s and have their
    /// lanes' own types. It has no inputs and no error. A second output, of bits, tells the valid
    /// results. Without a program, the result is the one part.
    pub finish: Option<&'a Program>,
    pub watch: Option<Watch>,
    /// A frame with fewer valid values gives null.
    pub minimum: usize,
    /// The bits of the result for a frame with no valid value.
    pub of_nothing: u128,
}

impl FrameFold<'_> {
    pub fn dtype(&self) -> DType {
        self.finish.map_or(self.parts[0].1, |program| program.outputs()[0].form.dtype())
    }

    /// Whether the result has a mask.
    pub fn is_nullable(&self) -> bool {
        self.minimum > 0 || self.finish.is_some_and(|program| program.outputs().len() > 1)
    }
}

/// The rows of each frame that a primitive looks at.
#[derive(Clone, Copy, Debug)]
pub struct Members<'a> {
    /// Only the rows that are valid here; all of them without a mask.
    pub mask: Option<&'a Validity>,
    /// A frame with fewer rows, members or not, gives null.
    pub minimum: usize,
}

/// An INT32 that follows from where a frame is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// How many members it has.
    Count,
    /// The row's own place, from 1 at the frame's start.
    RowNumber,
    /// The row of the member at this index, or from the end if negative; null past either end.
    Nth(i32),
    /// The row that is `offset` after the row itself. If that is outside the frame: null, or with
    /// `defaults` the row itself plus the number of rows, which must fit.
    Shifted { offset: i64, defaults: bool },
}

impl Place {
    /// Whether the result has a mask.
    pub fn is_nullable(self, members: Members) -> bool {
        members.minimum > 0 || matches!(self, Self::Nth(_) | Self::Shifted { defaults: false, .. })
    }
}

/// The rows of each frame's members. A null list is empty.
#[derive(Debug)]
pub struct ListedFrames {
    pub lists: GatheredLists,
    /// Present if there is a minimum.
    pub validity: Option<Validity>,
}

impl ListedFrames {
    /// What a refusal calls the elements.
    pub const ITEMS: &str = "values collected from windows";
}

/// Quantiles of the valid values in each frame, in the order of [`Fold::Min`].
#[derive(Clone, Copy, Debug)]
pub struct FrameQuantiles<'a> {
    /// Numeric. A decimal's scale applies.
    pub input: &'a Column,
    pub method: QuantileMethod,
    /// So few that their count times the rows fits a column.
    pub quantiles: &'a [f64],
    /// At least 1. A frame with fewer valid values gives null.
    pub minimum: usize,
}

impl FrameQuantiles<'_> {
    /// The input's scale. Past these bounds a result is the same as at them: zero or infinite.
    pub fn exponent(&self) -> i32 {
        self.input.dtype().scale().clamp(-400, 400)
    }
}
