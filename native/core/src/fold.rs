//! The fold primitive: fixed-size states, and the result columns made from them.

use crate::{Column, DType};

/// The accumulator of a sum.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Total {
    /// A wrapping two's-complement integer. Inputs are extended as their own signedness says.
    Int64,
    Int128,
    Int192,
    /// Starts from +0.0. `F32` inputs are widened.
    Float64,
}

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
    /// Wraps in 64 bits for integers; `f64` for floats.
    Product,
    /// Wraps in 64 bits for integers; `f64` for floats.
    SumOfSquares,
    /// Floats order as -Inf < -0.0 < +0.0 < +Inf < NaN, and a NaN comes out canonical.
    Min,
    Max,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum State {
    /// The number of rows in the group.
    Rows,
    /// The lowest row of the group.
    FirstRow,
    /// A fold of `KeyedFold::inputs[input]`.
    Of { input: usize, fold: Fold },
}

/// How a result is made from states, which are named by their index in [`KeyedFold::states`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Formula {
    /// The state itself. An integer is wrapped or sign-extended to the result's width, and a float
    /// narrowed to it.
    State(usize),
    /// `F64`: the double nearest the sum (of at most 128 bits), divided by the count. When that
    /// sum is not finite and there is a `large_sum`, `large_sum / count * 2^LARGE_SHIFT`.
    FloatMean { sum: usize, large_sum: Option<usize>, count: usize },
    /// The integer sum divided by the count, cut toward zero.
    CutMean { sum: usize, count: usize },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Output {
    /// Always of fixed width.
    pub dtype: DType,
    pub formula: Formula,
    /// The result is null where this count is zero. Without it, the result has no mask.
    pub valid_count: Option<usize>,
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

#[derive(Debug)]
pub struct GroupIds {
    /// INT32 without a mask: each row's group, numbered from 0 in any order, or -1 if dropped.
    pub ids: Column,
    /// INT32 without a mask: some row of each group.
    pub representatives: Column,
}
