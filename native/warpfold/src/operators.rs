//! cuDF's element-wise calls. A null gives a null unless a call says otherwise.

use warpfold_ops::operators::{binary, choosing, chunks, dates, strings, unary};

use crate::{
    BinaryOp, Column, DType, DateField, Engine, Limit, OnOverflow, Operand, Result, UnaryOp,
};

impl Engine {
    /// Works in a type that holds both operands and `to`, which is by default
    /// [`BinaryOp::default_type`]. Integers wrap. A decimal that does not fit, and a division of
    /// integers or decimals by zero, fail with [`crate::Error::Arithmetic`].
    ///
    /// ```
    /// use warpfold::{BinaryOp, DType, Engine, HostColumn, Operand, Settings};
    ///
    /// let engine = Engine::new(&Settings::default())?;
    /// let ages = engine.upload(&HostColumn::from_values(DType::INT32, &[17, 40, 18]))?;
    /// let limit = engine.upload(&HostColumn::from_values(DType::INT32, &[18]))?;
    /// let is_adult = engine.binary_op(BinaryOp::GreaterEqual, &ages, Operand::Scalar(&limit), None)?;
    /// let adults = engine.filter(&[ages], &is_adult)?;
    /// assert_eq!(engine.download(&adults[0])?.values::<i32>(), [40, 18]);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn binary_op<'a>(
        &self,
        op: BinaryOp,
        left: impl Into<Operand<'a>>,
        right: impl Into<Operand<'a>>,
        to: Option<DType>,
    ) -> Result<Column> {
        self.binary_op_with(op, [left.into(), right.into()], to, OnOverflow::Fail)
    }

    /// `on_overflow` is for a result that is a decimal.
    pub fn binary_op_with(
        &self,
        op: BinaryOp,
        operands: [Operand; 2],
        to: Option<DType>,
        on_overflow: OnOverflow,
    ) -> Result<Column> {
        self.run(operands.map(Operand::column), |backend| {
            binary::binary_op(backend, op, operands, to, on_overflow)
        })
    }

    /// Fails with [`crate::Error::Arithmetic`] if a decimal does not fit.
    pub fn unary_op(&self, op: UnaryOp, column: &Column) -> Result<Column> {
        self.unary_op_with(op, column, OnOverflow::Fail)
    }

    /// `on_overflow` is for decimals.
    pub fn unary_op_with(
        &self,
        op: UnaryOp,
        column: &Column,
        on_overflow: OnOverflow,
    ) -> Result<Column> {
        self.run([column], |backend| unary::unary_op(backend, op, column, on_overflow))
    }

    /// `then` where the BOOL8 `condition` is true, and `otherwise` where it is false or null.
    pub fn if_else<'a>(
        &self,
        condition: &Column,
        then: impl Into<Operand<'a>>,
        otherwise: impl Into<Operand<'a>>,
    ) -> Result<Column> {
        let (then, otherwise) = (then.into(), otherwise.into());
        self.run([condition, then.column(), otherwise.column()], |backend| {
            choosing::if_else(backend, condition, then, otherwise)
        })
    }

    pub fn is_not_null(&self, column: &Column) -> Result<Column> {
        self.run([column], |backend| choosing::is_not_null(backend, column))
    }

    /// Of floats. False of a null.
    pub fn is_nan(&self, column: &Column) -> Result<Column> {
        self.run([column], |backend| choosing::is_nan(backend, column, false))
    }

    /// Of floats. True of a null.
    pub fn is_not_nan(&self, column: &Column) -> Result<Column> {
        self.run([column], |backend| choosing::is_nan(backend, column, true))
    }

    /// Puts the same row of `replacements` in place of each null.
    pub fn replace_nulls_by(&self, column: &Column, replacements: &Column) -> Result<Column> {
        self.run([column, replacements], |backend| {
            choosing::replace_nulls(backend, column, replacements)
        })
    }

    /// Replaces the values below `lower` or above `upper`. A NaN is neither.
    pub fn clamp<'a>(
        &self,
        column: &Column,
        lower: impl Into<Limit<'a>>,
        upper: impl Into<Limit<'a>>,
    ) -> Result<Column> {
        let (lower, upper) = (lower.into(), upper.into());
        let inputs = [column, lower.bound, lower.replacement, upper.bound, upper.replacement];
        self.run(inputs, |backend| choosing::clamp(backend, column, lower, upper))
    }

    /// Reads the same bytes as another type of their width. Shares the column's data, unless that
    /// is a dictionary or `to` is BOOL8.
    pub fn bit_cast(&self, column: &Column, to: DType) -> Result<Column> {
        self.run([column], |backend| choosing::bit_cast(backend, column, to))
    }

    /// An element of each list. A negative index counts from the end, and one past either end
    /// gives null.
    pub fn extract_list_element<'a>(
        &self,
        lists: &Column,
        index: impl Into<Operand<'a>>,
    ) -> Result<Column> {
        let index = index.into();
        self.run([lists, index.column()], |backend| {
            choosing::extract_list_element(backend, lists, index)
        })
    }

    /// In the pattern, `_` stands for one character and `%` for any number. The character after
    /// `escape` stands for itself.
    pub fn like(&self, strings: &Column, pattern: &str, escape: Option<char>) -> Result<Column> {
        self.run([strings], |backend| strings::like(backend, strings, pattern, escape))
    }

    pub fn starts_with(&self, strings: &Column, start: impl AsRef<[u8]>) -> Result<Column> {
        self.run([strings], |backend| strings::starts_with(backend, strings, start.as_ref()))
    }

    pub fn ends_with(&self, strings: &Column, end: impl AsRef<[u8]>) -> Result<Column> {
        self.run([strings], |backend| strings::ends_with(backend, strings, end.as_ref()))
    }

    pub fn string_contains(&self, strings: &Column, part: impl AsRef<[u8]>) -> Result<Column> {
        self.run([strings], |backend| strings::contains(backend, strings, part.as_ref()))
    }

    /// The characters from `start` up to `end`, or to the last. They count from 0, or from the end
    /// if they are negative.
    pub fn substring(&self, strings: &Column, start: i32, end: Option<i32>) -> Result<Column> {
        let end = end.unwrap_or(i32::MAX);
        self.run([strings], |backend| strings::substring(backend, strings, start, end))
    }

    /// With integer positions for each row. A negative one is the string's own start or end.
    pub fn substring_by(&self, strings: &Column, starts: &Column, ends: &Column) -> Result<Column> {
        self.run([strings, starts, ends], |backend| {
            strings::substring_by(backend, strings, starts, ends)
        })
    }

    /// The INT32 number of characters in each string.
    pub fn char_lengths(&self, strings: &Column) -> Result<Column> {
        self.run([strings], |backend| strings::char_lengths(backend, strings))
    }

    /// INT16, in UTC and the proleptic Gregorian calendar.
    pub fn date_field(&self, timestamps: &Column, field: DateField) -> Result<Column> {
        self.run([timestamps], |backend| dates::date_field(backend, timestamps, field))
    }

    /// 32 bits of each DECIMAL128, as INT32 or UINT32. Chunk 0 has the lowest, and 3 the highest.
    pub fn extract_int32_chunk(&self, column: &Column, to: DType, chunk: usize) -> Result<Column> {
        self.run([column], |backend| chunks::extract_chunk(backend, column, to, chunk))
    }

    /// From the 64-bit sums of the four chunks: whether each total overflows, and then the
    /// DECIMAL128 total, wrapped.
    pub fn combine_int64_sum_chunks(&self, sums: &[Column], to: DType) -> Result<Vec<Column>> {
        self.run(sums, |backend| chunks::combine_chunks(backend, sums, to))
    }
}
