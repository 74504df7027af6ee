//! The fold primitive: fixed-size states, and the result columns made from them.

use crate::choices::BitwiseOp;
use crate::{Column, DType, Element, Error};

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
    /// downward count: each value is cut toward zero there. The cut values are added exactly, and
    /// the total is rounded once to the result's type, ties to even; zero is +0.0. With a NaN, or
    /// both infinities, the sum is NaN; otherwise with an infinity it is that.
    Reproducible,
}

/// What a backend returns to ask for the same sums again, in accumulators that cannot wrap.
pub fn may_have_wrapped() -> Error {
    Error::Arithmetic("a partial sum may have wrapped".into())
}

pub const BIN_BITS: u32 = 32;
/// Keeps at least 96 bits below the largest value.
pub const KEPT_BINS: u32 = 4;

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
}

/// A result of [`Fold::Moments`] or [`State::MergedMoments`]. Of no rows, the first four are 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Moment {
    /// `I64`; the others are `F64`.
    Count,
    Mean,
    /// What the mean lost when it was rounded; 0 if it is not finite.
    Residual,
    M2,
    /// `M2 / (count - ddof)`.
    Variance {
        ddof: u32,
    },
    /// Its square root.
    Deviation {
        ddof: u32,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum State {
    /// The number of rows in the group.
    Rows,
    /// The lowest row of the group.
    FirstRow,
    /// A fold of `KeyedFold::inputs[input]`.
    Of { input: usize, fold: Fold },
    /// The moments of all the values that the rows' moments stand for. These name plain inputs of
    /// `I64`, `F64` and `F64`. A row is left out if any is null, or its count is not positive.
    /// The `residuals` are `F64` without nulls.
    MergedMoments { counts: usize, means: usize, residuals: Option<usize>, m2s: usize },
}

/// How a result is made from states, which are named by their index in [`KeyedFold::states`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Formula {
    /// The state itself. An integer is wrapped or sign-extended to the result's width, and a float
    /// narrowed to it.
    State(usize),
    /// `F64`: the double nearest the sum (of at most 128 bits), divided by the count. When that
    /// sum is not finite and there is a `large_sum`, `large_sum / count * 2^LARGE_SHIFT`. A
    /// reproducible sum needs none: its own total, divided by `2^LARGE_SHIFT`, stands in.
    FloatMean {
        sum: usize,
        large_sum: Option<usize>,
        count: usize,
    },
    /// The integer sum divided by the count: the nearest integer with ties away from zero, or else
    /// `cut` toward zero.
    IntegerMean {
        sum: usize,
        count: usize,
        cut: bool,
    },
    Moment {
        moments: usize,
        moment: Moment,
    },
    /// `I64`: how many times 2^128 is taken off a sum of 192 bits when it wraps to 128.
    Wraps {
        sum: usize,
    },
    /// `U8`: 1 if the integer sum is outside the range of this signed element.
    Overflows {
        sum: usize,
        element: Element,
    },
}

/// A column of a state, kept wide enough to be merged with those of other rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Portion {
    /// DECIMAL128 at the input's scale: the exact total, wrapped.
    ExactSum,
    /// [`Formula::Wraps`] of that total.
    Wraps,
    /// This and the next three are FLOAT64.
    FloatSum,
    FloatProduct,
    FloatSquares,
    LargeSum,
    /// Of a decimal's digits, without its scale.
    Moment(Moment),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Output {
    /// Always of fixed width.
    pub dtype: DType,
    pub formula: Formula,
    /// The result is null where this count is at most [`Self::null_up_to`]. Without it, the result
    /// has no mask.
    pub valid_count: Option<usize>,
}

impl Output {
    /// The same output over other numbers for its states.
    pub fn renumbered(mut self, mut number: impl FnMut(usize) -> usize) -> Self {
        let states = match &mut self.formula {
            Formula::State(state)
            | Formula::Moment { moments: state, .. }
            | Formula::Wraps { sum: state }
            | Formula::Overflows { sum: state, .. } => vec![state],
            Formula::FloatMean { sum, large_sum, count } => {
                [sum, count].into_iter().chain(large_sum).collect()
            }
            Formula::IntegerMean { sum, count, .. } => vec![sum, count],
        };
        for state in states.into_iter().chain(&mut self.valid_count) {
            *state = number(*state);
        }
        self
    }

    pub fn null_up_to(&self) -> u64 {
        match self.formula {
            Formula::Moment {
                moment: Moment::Variance { ddof } | Moment::Deviation { ddof },
                ..
            } => ddof.into(),
            _ => 0,
        }
    }
}

/// The rows to group. All NaNs are one key, and so are the two zeros.
#[derive(Clone, Copy, Debug)]
pub struct Keys<'a> {
    /// One or more, of equal length, none a dictionary.
    pub columns: &'a [Column],
    /// Leaves out the rows in which any key is null. Otherwise null is a key like any other.
    pub drop_nulls: bool,
}

impl Keys<'_> {
    pub fn rows(&self) -> usize {
        self.columns[0].rows()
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
