//! The scan primitive: a running result for each row, which starts afresh in each segment.

use crate::{Buffer, Column, Element, Segments};

/// What is kept of a segment's valid rows so far.
///
/// The first five read the values of a plain, fixed-width column. The others read only the mask, of
/// a column of any layout.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Running {
    /// Gives the input's element, or `I64` for an integer of up to 64 bits. Integers wrap. Floats
    /// start from +0.0 and are added as doubles, in no fixed order. A NaN comes out canonical.
    Sum,
    /// As a sum, from 1. Not of `I128`.
    Product,
    /// Gives the input's element, in the order of [`crate::fold::Fold::Min`]. Of no values it is
    /// the element's greatest, which for a float is +Inf.
    Min,
    Max,
    /// Of `F64`, forward and inclusive: the mean with these [`Scan::weights`]. An infinity or a NaN
    /// is never outweighed.
    WeightedMean,
    /// `I32`: how many there are.
    Count,
    /// `I32`: the row of the last. If there is none, the row that the result is for.
    LastValid,
    /// `I32`: the place of the last in its segment, from 1. For this and the next two, a segment's
    /// first row counts as valid, and the scan is forward and inclusive.
    Rank,
    /// `I32`: how many there are.
    DenseRank,
    /// `F64`: `(rank - 1) / (the segment's rows - 1)`, or 0 for one row.
    PercentRank,
}

impl Running {
    pub const fn reads_values(self) -> bool {
        matches!(self, Self::Sum | Self::Product | Self::Min | Self::Max | Self::WeightedMean)
    }
}

/// Weights that fall exponentially with a value's age.
#[derive(Clone, Copy, Debug, Default)]
pub struct Weights {
    /// That of the latest value.
    pub latest: f64,
    /// What each later valid value multiplies a weight by. Above 0, and at most 1.
    pub decay: f64,
}

impl Weights {
    /// For an `alpha` between 0 and 1. The latest weight is a power of two, so it rounds nothing, and
    /// so small that the weights of a whole column add up to at most 1, so no sum overflows.
    pub fn exponential(alpha: f64) -> Self {
        Self { latest: 2_f64.powi((alpha.log2().floor() as i32 - 1).max(-32)), decay: 1.0 - alpha }
    }
}

/// A null row adds nothing, and has a result like any other.
#[derive(Clone, Copy, Debug)]
pub struct Scan<'a> {
    pub input: &'a Column,
    pub segments: &'a Segments,
    pub running: Running,
    pub output: Element,
    /// Leaves each row out of its own result.
    pub exclusive: bool,
    /// Runs from each segment's last row to its first.
    pub backward: bool,
    /// For a forward sum or product of integers. A row overflows if the exact result through it,
    /// itself included, does not fit the output.
    pub checked: bool,
    pub weights: Weights,
}

impl<'a> Scan<'a> {
    /// Forward, inclusive and not checked.
    pub fn new(
        input: &'a Column,
        segments: &'a Segments,
        running: Running,
        output: Element,
    ) -> Self {
        let (exclusive, backward, checked, weights) = Default::default();
        Self { input, segments, running, output, exclusive, backward, checked, weights }
    }
}

#[derive(Debug)]
pub struct ScanResult {
    pub values: Buffer,
    /// The lowest row that overflows, if the work was checked.
    pub first_overflow: Option<usize>,
}
