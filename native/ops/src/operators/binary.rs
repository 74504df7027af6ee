//! cuDF's binary operators.

use warpfold_core::aggregation::OnOverflow;
use warpfold_core::dtype::Family;
use warpfold_core::expr::{Comparison, Expr, Lane, Math, Op, Term, Type};
use warpfold_core::{Backend, Column, DType, Result};

use super::numbers::{
    Digits, aligned_digits, aligned_ticks, arithmetic, as_float, float_lane, has_decimal,
    integer_lane, is_below, truth, whole_power, wrapping_power,
};
use super::op::BinaryOp;
use super::operand::{Operand, check_rows, compute, mismatch};
use super::output::Output;
use crate::cast::saturated;
use crate::copying::concatenate;
use crate::nested::keys;
use crate::slice::slice;

/// `on_overflow` is for a result that is a decimal. Integers and times wrap.
pub fn binary_op(
    backend: &dyn Backend,
    op: BinaryOp,
    operands: [Operand; 2],
    to: Option<DType>,
    on_overflow: OnOverflow,
) -> Result<Column> {
    let [a, b] = operands.map(|operand| operand.column().dtype());
    let dtype = to.map_or_else(|| op.default_type(a, b), Ok)?;
    op.check(a, b, dtype)?;
    let out = Output { call: op.name(), dtype, on_overflow };
    if a.is_nested() {
        let [a, b] = ranks(backend, op.name(), operands)?;
        let ranks = [operands[0].with(&a), operands[1].with(&b)];
        return compute(backend, op.name(), ranks, |[a, b]| apply(op, a, b, out));
    }
    compute(backend, op.name(), operands, |[a, b]| apply(op, a, b, out))
}

/// Integers that compare as two lists or structs do, with the nulls inside them smallest.
fn ranks(backend: &dyn Backend, call: &str, operands: [Operand; 2]) -> Result<[Column; 2]> {
    let [a, b] = operands.map(Operand::column);
    if !a.has_type_of(b) {
        return Err(mismatch(call, &operands, "lists or structs of one type"));
    }
    check_rows(call, &operands)?;
    let both = concatenate(backend, &[a.clone(), b.clone()])?;
    let ranks = keys::ranks(backend, &both, keys::Comparison::of_keys(true))?;
    Ok([slice(backend, &ranks, 0..a.rows())?, slice(backend, &ranks, a.rows()..ranks.rows())?])
}

/// Null where either operand is.
fn both(a: &Expr, b: &Expr) -> Expr {
    Expr::strict(Type::BOOLEAN, Term::boolean(true), &[a, b])
}

fn apply(op: BinaryOp, a: &Expr, b: &Expr, out: Output) -> Result<Expr> {
    use BinaryOp::*;
    if let Some(comparison) = op.comparison() {
        return compare(op, comparison, a, b, out);
    }
    let rows = both(a, b);
    let boolean = |of: &Expr| of.map(Type::BOOLEAN, truth(of));
    Ok(match op {
        LogicalAnd => out.of_number(&rows, &(truth(a) & truth(b))),
        LogicalOr => out.of_number(&rows, &(truth(a) | truth(b))),
        NullLogicalAnd | NullLogicalOr => {
            let join = if op == NullLogicalAnd { Expr::and } else { Expr::or };
            let result = join(&boolean(a), &boolean(b))?;
            out.of_number(&result, result.term())
        }
        NullMax | NullMin => {
            let (x, y, unit) = aligned(a, b, out.dtype, out.call)?;
            let wins = if op == NullMax { is_below(&x, &y) } else { is_below(&y, &x) };
            let extreme = (b.valid() & (!a.valid() | wins)).select(&y, &x);
            unit.store(out, &rows.valid_where(a.valid() | b.valid()), &extreme)
        }
        Pow | LogBase | Atan2 => transcendental(op, a, b, out),
        IntPow | ShiftLeft | ShiftRight | ShiftRightUnsigned | BitwiseAnd | BitwiseOr
        | BitwiseXor => out.of_number(&rows, &of_integers(op, a, b, out.dtype)),
        _ => return calculate(op, a, b, out),
    })
}

/// What a computed value counts.
#[derive(Clone, Copy)]
enum Unit {
    /// A float, or an integer with no decimal beside it.
    One,
    PowerOfTen(i64),
    Nanoseconds(u64),
    Text,
}

impl Unit {
    fn store(self, out: Output, rows: &Expr, value: &Term) -> Expr {
        match self {
            Self::One => out.of_number(rows, value),
            Self::PowerOfTen(scale) => out.of_digits(rows, value, scale),
            Self::Nanoseconds(tick) => out.of_ticks(rows, value, tick),
            Self::Text => out.of_term(rows, value.clone()),
        }
    }
}

/// Both operands in one lane, which also suits a result of type `to`.
fn aligned(a: &Expr, b: &Expr, to: DType, call: &str) -> Result<(Term, Term, Unit)> {
    let types = [a.ty().dtype(), b.ty().dtype(), to];
    if types[0] == DType::STRING {
        return Ok((a.term().clone(), b.term().clone(), Unit::Text));
    }
    if types[..2].iter().any(|of| of.tick_nanos().is_some()) {
        let (x, y, tick) = aligned_ticks(a, b, to);
        return Ok((x, y, Unit::Nanoseconds(tick)));
    }
    if let Some(lane) = float_lane(&types) {
        return Ok((as_float(a, lane), as_float(b, lane), Unit::One));
    }
    if has_decimal(&types) {
        let (x, y, scale) = aligned_digits(a, b, call)?;
        return Ok((x, y, Unit::PowerOfTen(scale)));
    }
    let lane = integer_lane(&types);
    Ok((a.term().to(lane), b.term().to(lane), Unit::One))
}

fn compare(op: BinaryOp, comparison: Comparison, a: &Expr, b: &Expr, out: Output) -> Result<Expr> {
    let (x, y) = match a.ty().dtype() == b.ty().dtype() && a.ty().family() != Family::Bool {
        true => (a.term().clone(), b.term().clone()),
        false => aligned(a, b, DType::BOOL8, out.call).map(|(x, y, _)| (x, y))?,
    };
    let (rows, holds) = (both(a, b), comparison.of(&x, &y));
    let one_is_null = a.valid() ^ b.valid();
    let of_nulls = match op {
        BinaryOp::NullEquals => !one_is_null,
        BinaryOp::NullNotEquals => one_is_null,
        _ => return Ok(out.of_number(&rows, &holds)),
    };
    let holds = rows.valid().select(&holds, &of_nulls);
    Ok(out.of_number(&rows.valid_where(Term::boolean(true)), &holds))
}

/// A sum, difference, product, quotient or remainder.
fn calculate(op: BinaryOp, a: &Expr, b: &Expr, out: Output) -> Result<Expr> {
    use BinaryOp::*;
    let types = [a.ty().dtype(), b.ty().dtype(), out.dtype];
    if op.is_quotient() && b.ty().family() == Family::Duration {
        let (x, y, _) = aligned_ticks(a, b, out.dtype);
        let count = Type::of_dtype(x.lane().dtype().expect("it has at most 128 bits"));
        return calculate(op, &a.map(count.clone(), x), &b.map(count, y), out);
    }
    let (mut rows, is_float) = (both(a, b), float_lane(&types).is_some());
    if (op.is_quotient() || op.is_remainder()) && !is_float {
        rows = out.failing(rows, &!truth(b), "divides by zero".into());
    }
    let is_decimal = has_decimal(&types) && !is_float;
    let (x, y) = (Digits::of(a), Digits::of(b));
    Ok(match op {
        Mul if is_decimal => {
            let bits = x.bits() + y.bits();
            out.of_digits(&rows, &(x.within(bits) * y.within(bits)), x.scale() + y.scale())
        }
        Div | TrueDiv if is_decimal => {
            let scale = x.scale().min(i64::from(out.dtype.scale()) + y.scale());
            let x = x.at_scale(scale, out.call)?;
            let bits = x.bits().max(y.bits());
            out.of_digits(&rows, &(x.within(bits) / y.within(bits)), scale - y.scale())
        }
        TrueDiv if a.ty().family() != Family::Duration => {
            out.of_number(&rows, &(as_float(a, Lane::F64) / as_float(b, Lane::F64)))
        }
        _ => {
            let (x, y, unit) = aligned(a, b, out.dtype, out.call)?;
            let unit = if op == FloorDiv && is_decimal { Unit::PowerOfTen(0) } else { unit };
            unit.store(out, &rows, &arithmetic(op, &x, &y))
        }
    })
}

fn transcendental(op: BinaryOp, a: &Expr, b: &Expr, out: Output) -> Expr {
    let (rows, x, y) = (both(a, b), as_float(a, Lane::F64), as_float(b, Lane::F64));
    let types = [a.ty().dtype(), b.ty().dtype(), out.dtype];
    let value = match op {
        BinaryOp::Pow if types.iter().all(|of| of.family() == Family::Integer) => {
            return out.of_term(&rows, saturated(&whole_power(a.term(), b.term()), out.element()));
        }
        BinaryOp::Pow => Term::new(Op::Power, Lane::F64, &[&x, &y]),
        BinaryOp::Atan2 => Term::new(Op::Atan2, Lane::F64, &[&x, &y]),
        // As a quotient, the common logarithm of 1000 would be just below 3.
        _ => y
            .equals(&y.like(10))
            .branch(&x.math(Math::Log10), &(x.math(Math::Log) / y.math(Math::Log))),
    };
    out.of_number(&rows, &value)
}

/// The bit operations and `INT_POW`. Only the bits that `to` keeps are right.
fn of_integers(op: BinaryOp, a: &Expr, b: &Expr, to: DType) -> Term {
    let types = [a.ty().dtype(), b.ty().dtype(), to];
    let bits = |of: DType| 8 * of.element().expect("an integer").width() as u32;
    // As in Java, the value is an int or a long, and a shift's count is taken modulo that width.
    let word = if bits(types[0]).max(bits(to)) > 32 { Lane::I64 } else { Lane::I32 };
    let count = b.term().to(Lane::I32) & Term::constant(Lane::I32, 8 * word.width() as i128 - 1);
    let [x, y] = [a, b].map(|of| of.term().to(integer_lane(&types)));
    match op {
        BinaryOp::BitwiseAnd => x & y,
        BinaryOp::BitwiseOr => x | y,
        BinaryOp::BitwiseXor => x ^ y,
        BinaryOp::ShiftLeft => a.term().to(word) << count,
        BinaryOp::ShiftRight => a.term().to(a.term().lane().max(word)) >> count,
        BinaryOp::ShiftRightUnsigned => a.term().to(word).shifted_unsigned(&count),
        _ => {
            let exponent = b.term().to(b.term().lane().min(Lane::I64));
            let power = wrapping_power(&a.term().to(word), &exponent, bits(types[1]));
            b.term().is_negative().select(&power.like(0), &power)
        }
    }
}
