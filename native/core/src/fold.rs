//! The fold primitive: fixed-size states, and the columns of their parts.

use crate::choices::BitwiseOp;
use crate::{Column, DType, Error};

/// The accumulator of a sum. An integer one can stand in for those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Total {
    /// A wrapping two's-complement integer. Inputs are extended as their own signedness says.
    Int64,
    /// As `Int64`, of `I64` inputs, but never wraps: if a partial sum may have, the fold fails
    /// with [`may_have_wrapped`]. That may be a false alarm, since the total can still fit. Watching
    /// costs next to nothing, where a wider accumulator would take more memory for every group.
    Watched64,
    Int128,
    /// The same, of `I128` inputs.
    Watched128,
    Int192,
    /// Starts from +0.0. `F32` inputs are widened.
    Float64,
    /// A sum of floats whose bits do not depend on the order or the split of the rows.
    ///
    /// Bit `i` of a double's fixed-point form is worth `2^(i - 1074)`, and lies in bin
    /// `i / BIN_BITS`. Only the [`KEPT_BINS`] bins from that of the highest set bit of any value
    /// downward count: each value is cut toward zero there. The cut values are added exactly.
    Reproducible,
}

/// What a backend returns to ask for the same sums again, in accumulators that cannot wrap.
pub fn may_have_wrapped() -> Error {
    Error::Arithmetic("a partial sum may have wrapped".into())
}

pub const BIN_BITS: u32 = 32;
/// Keeps at least 96 bits below the largest value.
pub const KEPT_BINS: u32 = 4;
/// The bits of [`StatePart::Infinities`].
pub const POSITIVE_INFINITY: u32 = 1;
pub const NEGATIVE_INFINITY: u32 = 2;

/// A double is large, for [`Fold::LargeSum`], unless its magnitude is below 2 to this power.
pub const LARGE_EXPONENT: i32 = 900;
/// [`Fold::LargeSum`] divides its terms by 2 to this power, so that no count of them overflows.
pub const LARGE_SHIFT: i32 = 64;

/// What is folded from a column's valid rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Fold {
    /// How many there are. Reads no value, so the column may hold strings.
    Count,
    Sum(Total),
    /// The scaled sum of the large `F64` values, NaN and the infinities among them. A mean falls
    /// back on it when the plain sum overflows; the rest are then below its rounding error.
    LargeSum,
    /// This and the next are of integers, and wrap in 64 bits.
    Product,
    SumOfSquares,
    /// This and the next take each value as a double, an integer too.
    FloatProduct,
    FloatSquares,
    /// Floats order as -Inf < -0.0 < +0.0 < +Inf < NaN, and a NaN comes out canonical.
    Min,
    Max,
    /// The lowest row that holds the [`Fold::Min`]. Also of plain strings, ordered by their bytes.
    ArgMin,
    ArgMax,
    /// The highest row that holds the least key, for which the two zeros tie. Not of strings.
    LastArgMin,
    LastArgMax,
    /// 1 if any value is not zero, else 0. NaN is not zero.
    Any,
    /// 1 if none is zero, else 0.
    All,
    /// How many are not zero.
    NonZeros,
    /// Of integers of up to 64 bits.
    Bits(BitwiseOp),
    /// The count, the mean and M2 (the sum of squared distances from the mean) of the values, taken as
    /// doubles. Stable: no large terms cancel, and equal values give exactly 0.
    /// M2 is NaN if any value is not finite.
    Moments,
    /// The same with M3 and M4, the sums of the distances' third and fourth powers. Those are
    /// arbitrary unless M2 is finite and above 0.
    HigherMoments,
}

impl Fold {
    /// The column form of moments; nothing for any other fold.
    pub fn moments(self) -> &'static [StatePart] {
        match self {
            Self::Moments => &StatePart::MOMENTS[..4],
            Self::HigherMoments => &StatePart::MOMENTS,
            _ => &[],
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum State {
    /// The number of rows in the group.
    Rows,
    /// The lowest row of the group.
    FirstRow,
    /// A fold of `KeyedFold::inputs[input]`.
    Of { input: usize, fold: Fold },
    /// The moments of all the values that the rows' moments stand for. The plain inputs from `first`
    /// on hold the first 3, 4 or 6 of [`StatePart::MOMENTS`], and only the first three have nulls.
    /// A row is left out if any is null, or its count is not positive.
    MergedMoments { first: usize, width: usize },
    /// The [`Fold::Moments`] of two columns, and [`StatePart::Cross`]. The plain inputs from `first`
    /// on are two FLOAT64s, or else the [`StatePart::CO_MOMENTS`] of some pairs. A row is left out
    /// if any is null, or its count is not positive.
    CoMoments { first: usize, width: usize },
}

impl State {
    /// Whether its parts mean nothing for a group that has no valid value.
    pub fn needs_values(self) -> bool {
        match self {
            Self::Of { fold, .. } => {
                !matches!(fold, Fold::Count | Fold::NonZeros) && fold.moments().is_empty()
            }
            _ => false,
        }
    }
}

/// What is read out of a state. Anything more is an expression over these.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum StatePart {
    /// A state that is one number. An integer is wrapped or sign-extended to an integer column's
    /// width. A float column gets the nearest float, with one NaN, to a number of up to 128 bits.
    Value,
    /// The value of a [`Total::Float64`] that will only be divided by its count. Any double that
    /// gives the same quotient will do, so a backend may take it from the column's moments.
    Dividend,
    /// How many times 2^128 is taken off a sum of 192 bits when it wraps to 128.
    Wraps,

    /// This and the next five are of moments, and are 0 for no rows.
    Count,
    Mean,
    M2,
    /// What the mean lost when it was rounded; 0 if it is not finite.
    Residual,
    M3,
    M4,
    /// This and the next two are of the second values of co-moments.
    OtherMean,
    OtherM2,
    OtherResidual,
    /// The sum of the products of each pair's distances from the means. NaN if any is not finite.
    Cross,

    /// This and the next two are of a [`Total::Reproducible`]: the lowest bin that it keeps.
    LowestBin,
    /// [`POSITIVE_INFINITY`], [`NEGATIVE_INFINITY`], or both for a NaN. With any, the other parts
    /// are arbitrary.
    Infinities,
    /// The total's digits in this bin above the lowest. They have a sign, and may not be carried.
    Digits(u32),
}

impl StatePart {
    pub const MOMENTS: [Self; 6] =
        [Self::Count, Self::Mean, Self::M2, Self::Residual, Self::M3, Self::M4];

    pub const CO_MOMENTS: [Self; 8] = {
        use StatePart::*;
        [Count, Mean, OtherMean, M2, OtherM2, Cross, Residual, OtherResidual]
    };

    /// For a part of the second values of co-moments, the same part of the first.
    pub const fn of_first(self) -> Option<Self> {
        match self {
            Self::OtherMean => Some(Self::Mean),
            Self::OtherM2 => Some(Self::M2),
            Self::OtherResidual => Some(Self::Residual),
            _ => None,
        }
    }

    pub const fn moment_type(self) -> DType {
        if matches!(self, Self::Count) { DType::INT64 } else { DType::FLOAT64 }
    }
}

/// A column with a part of a state for each group. States are named by their index in
/// [`KeyedFold::states`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Output {
    pub state: usize,
    pub part: StatePart,
    /// Always of fixed width.
    pub dtype: DType,
    /// The column is null where this count is 0. Without it, the column has no mask.
    pub valid_count: Option<usize>,
}

impl Output {
    /// [`StatePart::Value`], without a mask.
    pub const fn value(state: usize, dtype: DType) -> Self {
        Self { state, part: StatePart::Value, dtype, valid_count: None }
    }
}

/// The rows to group. All NaNs are one key, and so are the two zeros.
#[derive(Clone, Copy, Debug)]
pub struct Keys<'a> {
    /// One or more, of equal length, none a dictionary.
    pub columns: &'a [Column],
    /// A null in one of the first so many columns drops its row. Any other is a key like the rest.
    pub dropping: usize,
}

impl Keys<'_> {
    pub fn rows(&self) -> usize {
        self.columns[0].rows()
    }

    /// The columns whose nulls drop rows.
    pub fn dropping_columns(&self) -> &[Column] {
        &self.columns[..self.dropping]
    }
}

#[derive(Clone, Copy, Debug)]
pub struct KeyedFold<'a> {
    pub keys: Keys<'a>,
    /// As long as the keys. A dictionary is read in place.
    pub inputs: &'a [Column],
    /// Distinct; may be empty.
    pub states: &'a [State],
    pub outputs: &'a [Output],
    /// One of the backend's strategies, to use in place of the planner's choice.
    pub strategy: Option<&'static str>,
}

/// One row a group, in any order.
#[derive(Debug)]
pub struct Folded {
    /// The key of some row of each group. Floats need not be canonical.
    pub keys: Vec<Column>,
    pub outputs: Vec<Column>,
    /// The strategy that produced the answer.
    pub strategy: &'static str,
}

/// What a planner would do with a fold.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Explanation {
    pub strategy: &'static str,
    pub estimated_groups: usize,
    /// A clause that follows "because".
    pub reason: String,
}

impl std::fmt::Display for Explanation {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { strategy, estimated_groups, reason } = self;
        write!(f, "strategy {strategy} for about {estimated_groups} groups, because {reason}")
    }
}

#[derive(Debug)]
pub struct GroupIds {
    /// INT32 without a mask: each row's group, numbered from 0 in any order, or -1 if dropped.
    pub ids: Column,
    /// INT32 without a mask: some row of each group.
    pub representatives: Column,
}
