//! Terms: graphs of primitives, which share their parts.

use std::ops;
use std::sync::Arc;

use foldhash::{HashMap, HashMapExt};

use super::op::{Lane, Math, Op};
use crate::column::Column;
use crate::dtype::DType;
use crate::error::{Error, Result};

/// Values that an expression carries with it, in a column's layout.
#[derive(Debug)]
pub struct Table {
    pub dtype: DType,
    pub values: Vec<u8>,
    /// For strings.
    pub offsets: Vec<i32>,
}

impl Table {
    /// Of a type with a fixed width.
    pub fn of<T: bytemuck::Pod>(dtype: DType, values: &[T]) -> Arc<Self> {
        Arc::new(Self { dtype, values: bytemuck::cast_slice(values).into(), offsets: Vec::new() })
    }
}

/// Why a row has no value.
#[derive(Debug)]
pub struct Failure {
    /// Spark's name for the error, or nothing.
    pub class: &'static str,
    /// The message is the subject, the row, and the problem.
    pub subject: Arc<str>,
    pub problem: String,
}

impl Failure {
    pub fn at(&self, row: usize) -> Error {
        let Self { class, subject, problem } = self;
        let class = if class.is_empty() { String::new() } else { format!("[{class}] ") };
        Error::Arithmetic(format!("{class}{subject} for row {row} {problem}"))
    }
}

/// What a term reads besides its operands.
#[derive(Clone, Debug)]
pub enum Source {
    /// A column of the table that is evaluated, and then a field of each struct on the way; and
    /// the type that it must have.
    Path(Arc<[usize]>, DType),
    Table(Arc<Table>),
    /// Either of those, once it is in the backend.
    Column(Arc<Column>),
    /// A literal's value, or a float's bits.
    Bits(i128),
    /// A literal that numbers this failure, from 1.
    Failure(Arc<Failure>),
    /// The operands are texts, and are put end to end as a column. No backend sees this.
    Concatenation,
}

#[derive(Debug)]
struct Node {
    op: Op,
    lane: Lane,
    operands: Vec<Term>,
    source: Option<Source>,
}

/// A chain may be far deeper than the stack.
impl Drop for Node {
    fn drop(&mut self) {
        let mut orphans = std::mem::take(&mut self.operands);
        while let Some(Term(node)) = orphans.pop() {
            orphans.extend(Arc::into_inner(node).iter_mut().flat_map(|own| own.operands.drain(..)));
        }
    }
}

#[derive(Clone)]
pub struct Term(Arc<Node>);

impl std::fmt::Debug for Term {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:?}: {:?}", self.op(), self.lane())
    }
}

impl Term {
    /// The operands must be as the op says. What constants decide is left out.
    pub fn new(op: Op, lane: Lane, operands: &[&Self]) -> Self {
        simplified(op, lane, operands).unwrap_or_else(|| Self::of(op, lane, operands, None))
    }

    pub fn reading(source: Source, op: Op, lane: Lane, operands: &[&Self]) -> Self {
        Self::of(op, lane, operands, Some(source))
    }

    fn of(op: Op, lane: Lane, operands: &[&Self], source: Option<Source>) -> Self {
        let operands = operands.iter().copied().cloned().collect();
        Self(Arc::new(Node { op, lane, operands, source }))
    }

    /// The same over other operands.
    pub fn with_operands(&self, operands: &[&Self]) -> Self {
        match self.source() {
            _ if self.operands().iter().map(Self::id).eq(operands.iter().map(|of| of.id())) => {
                self.clone()
            }
            Some(source) => Self::reading(source.clone(), self.op(), self.lane(), operands),
            None => Self::new(self.op(), self.lane(), operands),
        }
    }

    pub fn op(&self) -> Op {
        self.0.op
    }

    pub fn lane(&self) -> Lane {
        self.0.lane
    }

    pub fn operands(&self) -> &[Self] {
        &self.0.operands
    }

    pub fn source(&self) -> Option<&Source> {
        self.0.source.as_ref()
    }

    /// The same for a term's clones, and for no other while it lives.
    pub fn id(&self) -> usize {
        Arc::as_ptr(&self.0).addr()
    }

    /// Of warpfold's own; anything that a user or a type decides is a [`Self::literal`]. The
    /// constant of text is the empty one.
    pub fn constant(lane: Lane, value: i128) -> Self {
        Self::of(Op::Constant(bits_of(lane, value)), lane, &[], None)
    }

    pub fn literal(lane: Lane, value: i128) -> Self {
        Self::reading(Source::Bits(bits_of(lane, value)), Op::Literal, lane, &[])
    }

    pub fn double(value: f64) -> Self {
        Self::reading(Source::Bits(value.to_bits().into()), Op::Literal, Lane::F64, &[])
    }

    pub fn boolean(value: bool) -> Self {
        Self::constant(Lane::Bool, value.into())
    }

    pub fn text(bytes: &[u8]) -> Self {
        let offsets = vec![0, bytes.len() as i32];
        let table = Arc::new(Table { dtype: DType::STRING, values: bytes.into(), offsets });
        Self::constant(Lane::I32, 0).index_into(&table)
    }

    /// Each row's value in a plain, flat column.
    pub fn value_of(column: &Arc<Column>) -> Self {
        let lane = Lane::of(column.dtype()).expect("a flat column");
        Self::reading(Source::Column(Arc::clone(column)), Op::Value, lane, &[])
    }

    pub fn row() -> Self {
        Self::of(Op::Row, Lane::I32, &[], None)
    }

    pub fn as_constant(&self) -> Option<i128> {
        if let Op::Constant(bits) = self.op() { Some(bits) } else { None }
    }

    /// A constant of this term's lane.
    pub fn like(&self, value: i128) -> Self {
        Self::constant(self.lane(), value)
    }

    pub fn index_into(&self, table: &Arc<Table>) -> Self {
        let lane = Lane::of(table.dtype).expect("a table is flat");
        Self::reading(Source::Table(Arc::clone(table)), Op::Lookup, lane, &[self])
    }

    /// The value at this row of a plain, flat column.
    pub fn row_of(&self, column: &Arc<Column>) -> Self {
        let lane = Lane::of(column.dtype()).expect("a flat column");
        Self::reading(Source::Column(Arc::clone(column)), Op::Lookup, lane, &[self])
    }

    pub fn search(&self, table: &Arc<Table>) -> Self {
        Self::reading(Source::Table(Arc::clone(table)), Op::Search, Lane::I32, &[self])
    }

    pub fn to(&self, lane: Lane) -> Self {
        Self::new(Op::Convert, lane, &[self])
    }

    /// The bits of a float, or the float of those bits.
    pub fn reinterpreted(&self) -> Self {
        let lane = match self.lane() {
            Lane::F32 => Lane::I32,
            Lane::F64 => Lane::I64,
            Lane::I32 => Lane::F32,
            _ => Lane::F64,
        };
        Self::new(Op::Reinterpret, lane, &[self])
    }

    /// `then` where this holds.
    pub fn select(&self, then: &Self, otherwise: &Self) -> Self {
        Self::new(Op::Select, then.lane(), &[self, then, otherwise])
    }

    pub fn branch(&self, then: &Self, otherwise: &Self) -> Self {
        Self::new(Op::Branch, then.lane(), &[self, then, otherwise])
    }

    pub fn equals(&self, other: &Self) -> Self {
        Self::new(Op::Equal, Lane::Bool, &[self, other])
    }

    pub fn less(&self, other: &Self) -> Self {
        Self::new(Op::Less, Lane::Bool, &[self, other])
    }

    pub fn at_most(&self, other: &Self) -> Self {
        Self::new(Op::LessEqual, Lane::Bool, &[self, other])
    }

    pub fn is_zero(&self) -> Self {
        self.equals(&self.like(0))
    }

    pub fn is_negative(&self) -> Self {
        self.less(&self.like(0))
    }

    pub fn is_nan(&self) -> Self {
        if self.lane().is_float() { !self.equals(self) } else { Self::boolean(false) }
    }

    pub fn is_finite(&self) -> Self {
        (self * self.like(0)).is_zero()
    }

    pub fn min(&self, other: &Self) -> Self {
        other.less(self).select(other, self)
    }

    pub fn max(&self, other: &Self) -> Self {
        self.less(other).select(other, self)
    }

    /// An integer wraps.
    pub fn abs(&self) -> Self {
        if !self.lane().is_float() {
            return self.is_negative().select(&-self, self);
        }
        let bits = self.reinterpreted();
        (&bits & bits.like(i128::MAX >> (128 - 8 * bits.lane().width()))).reinterpreted()
    }

    /// Of a double.
    pub fn sqrt(&self) -> Self {
        Self::new(Op::Math(Math::Sqrt), Lane::F64, &[self])
    }

    /// A float with one NaN.
    pub fn with_one_nan(&self) -> Self {
        let nan = if self.lane() == Lane::F32 { 0x7FC0_0000 } else { 0x7FF8 << 48 };
        self.is_nan().select(&Self::of(Op::Constant(nan), self.lane(), &[], None), self)
    }

    /// A float as a key: with one NaN and one zero.
    pub fn normalised(&self) -> Self {
        (self + self.like(0)).with_one_nan()
    }

    pub fn size(&self) -> Self {
        Self::new(Op::Size, Lane::I32, &[self])
    }

    pub fn slice(&self, start: &Self, end: &Self) -> Self {
        Self::new(Op::Slice, Lane::Text, &[self, start, end])
    }
}

fn bits_of(lane: Lane, value: i128) -> i128 {
    match lane {
        Lane::F32 => (value as f32).to_bits().into(),
        Lane::F64 => (value as f64).to_bits().into(),
        Lane::I32 => (value as i32).into(),
        Lane::I64 => (value as i64).into(),
        _ => value,
    }
}

fn simplified(op: Op, lane: Lane, operands: &[&Term]) -> Option<Term> {
    let same = |a: &Term, b: &Term| {
        a.id() == b.id() || a.as_constant().is_some_and(|bits| b.as_constant() == Some(bits))
    };
    let kept = match (op, operands) {
        (Op::Convert, &[value]) if value.lane() == lane => value,
        (Op::Convert, &[value]) if lane.is_integer() && !value.lane().is_float() => {
            return value.as_constant().map(|bits| Term::constant(lane, bits));
        }
        (Op::Select | Op::Branch, &[condition, then, otherwise]) => match condition.as_constant() {
            Some(0) => otherwise,
            None if !same(then, otherwise) => return None,
            _ => then,
        },
        (Op::And | Op::Or, &[a, b]) if same(a, b) => a,
        (Op::And | Op::Or, &[a, b]) if lane == Lane::Bool => {
            let (constant, other) = if a.as_constant().is_some() { (a, b) } else { (b, a) };
            if (constant.as_constant()? == 0) == (op == Op::And) { constant } else { other }
        }
        (Op::Xor, &[a, b]) => {
            return Some(Term::constant(lane, a.as_constant()? ^ b.as_constant()?));
        }
        (Op::Equal, &[a, b]) if !a.lane().is_float() => {
            return Some(Term::boolean(a.as_constant()? == b.as_constant()?));
        }
        _ => return None,
    };
    Some(kept.clone())
}

macro_rules! operators {
    ($($trait:ident $method:ident $op:ident,)*) => {$(
        impl<T: std::borrow::Borrow<Term>> ops::$trait<T> for &Term {
            type Output = Term;

            fn $method(self, other: T) -> Term {
                let is_shift = matches!(Op::$op, Op::ShiftLeft | Op::ShiftRight);
                let other = other.borrow();
                assert_eq!(other.lane(), if is_shift { Lane::I32 } else { self.lane() });
                Term::new(Op::$op, self.lane(), &[self, other])
            }
        }

        impl<T: std::borrow::Borrow<Term>> ops::$trait<T> for Term {
            type Output = Term;

            fn $method(self, other: T) -> Term {
                ops::$trait::$method(&self, other)
            }
        }
    )*};
}

operators! {
    Add add Add,
    Sub sub Subtract,
    Mul mul Multiply,
    Div div Divide,
    Rem rem Remainder,
    BitAnd bitand And,
    BitOr bitor Or,
    BitXor bitxor Xor,
    Shl shl ShiftLeft,
    Shr shr ShiftRight,
}

impl ops::Not for &Term {
    type Output = Term;

    fn not(self) -> Term {
        self ^ self.like(if self.lane() == Lane::Bool { 1 } else { -1 })
    }
}

impl ops::Not for Term {
    type Output = Term;

    fn not(self) -> Term {
        !&self
    }
}

impl ops::Neg for &Term {
    type Output = Term;

    fn neg(self) -> Term {
        if !self.lane().is_float() {
            return self.like(0) - self;
        }
        let bits = self.reinterpreted();
        (&bits ^ bits.like(i128::MIN >> (128 - 8 * bits.lane().width()))).reinterpreted()
    }
}

/// What `visit` makes of each root. It sees each term once, after its operands and in their order,
/// with what it made of them.
pub fn rewrite<T: Clone>(
    roots: &[Term],
    mut visit: impl FnMut(&Term, Vec<T>) -> Result<T>,
) -> Result<Vec<T>> {
    let mut made = HashMap::<usize, T>::with_capacity(100);
    let mut stack: Vec<_> = roots.iter().rev().map(|root| (root, false)).collect();
    while let Some((term, has_operands)) = stack.pop() {
        if has_operands {
            let operands = term.operands().iter().map(|operand| made[&operand.id()].clone());
            let result = visit(term, operands.collect())?;
            made.insert(term.id(), result);
        } else if !made.contains_key(&term.id()) {
            stack.push((term, true));
            stack.extend(term.operands().iter().rev().map(|operand| (operand, false)));
        }
    }
    Ok(roots.iter().map(|root| made[&root.id()].clone()).collect())
}
