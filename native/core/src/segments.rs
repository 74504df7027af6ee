//! Ranges of neighbouring rows, each aggregated on its own.

use crate::fold::{KeyedFold, Keys, Output, State};
use crate::{Column, Validity};

#[derive(Clone, Debug)]
pub enum Segments {
    /// One segment of all the rows.
    Whole,
    /// INT32 without a mask, one more than there are segments. They never fall, and run from 0 to
    /// the number of rows, so a segment may be empty.
    Offsets(Column),
}

impl Segments {
    pub fn count(&self) -> usize {
        match self {
            Self::Whole => 1,
            Self::Offsets(offsets) => offsets.rows() - 1,
        }
    }
}

/// What decides whether a user's offsets can be followed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OffsetSurvey {
    pub first: i32,
    pub last: i32,
    /// The lowest index whose offset is below the one before it.
    pub fall: Option<usize>,
    /// Whether any two neighbours are equal.
    pub any_empty: bool,
}

/// States and outputs, as in a [`KeyedFold`], for groups that need no keys.
#[derive(Clone, Copy, Debug)]
pub struct Folds<'a> {
    /// One or more, of equal length. A dictionary is read in place.
    pub inputs: &'a [Column],
    /// One or more.
    pub states: &'a [State],
    pub outputs: &'a [Output],
    /// Stands for each NaN of the one input, which is then of plain floats. No state may be a row.
    pub nan_substitute: Option<f64>,
}

impl<'a> Folds<'a> {
    pub fn rows(&self) -> usize {
        self.inputs[0].rows()
    }

    /// For code that lays out a [`KeyedFold`]'s states. The keys only say how many rows there are.
    pub fn keyed(&self) -> KeyedFold<'a> {
        self.keyed_by(Keys { columns: &self.inputs[..1], dropping: 0 })
    }

    pub fn keyed_by(&self, keys: Keys<'a>) -> KeyedFold<'a> {
        let Self { inputs, states, outputs, .. } = *self;
        KeyedFold { keys, inputs, states, outputs, strategy: None }
    }
}

/// A column seen as the lines along one dimension of an array. Place `p` of line `i + stride * b`
/// is row `i + stride * (p + length * b)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lines {
    /// The product of the dimensions before.
    pub stride: usize,
    pub length: usize,
    /// The product of the dimensions after.
    pub blocks: usize,
}

impl Lines {
    pub fn count(self) -> usize {
        self.stride * self.blocks
    }
}

/// What is folded of each line. Results are laid out as the rows are, with a place for each part.
#[derive(Clone, Copy, Debug)]
pub enum LineParts<'a> {
    Runs {
        /// From [`crate::backend::Grouping::mark_runs`], of keys as long as a line.
        starts: &'a Validity,
        /// As long as a line, plain, of fixed width and without a mask.
        labels: &'a Column,
    },
    /// The first so many places: INT32 without a mask, for each line, from 0 to its length.
    Prefixes(&'a Column),
}
