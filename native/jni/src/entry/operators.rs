//! cuDF's element-wise calls, except those of strings. An array of operands has two words for each:
//! a handle, and whether that column is a scalar.

use jni::objects::{JClass, JLongArray};
use jni::sys::{jboolean, jint, jlong};
use jni::{Env, EnvUnowned, jni_mangle};
use warpfold::{BinaryOp, Column, DType, DateField, Engine, Limit, OnOverflow, Operand, UnaryOp};

use crate::engine::engine;
use crate::guard::{Failure, Result, guarded};
use crate::results::{derive, give};
use crate::{arrays, handles, wire};

/// Runs an operation from `N` operands to a column.
fn operate<'l, const N: usize>(
    env: &mut Env<'l>,
    operands: &JLongArray<'l>,
    operation: impl FnOnce(&Engine, [Operand; N]) -> warpfold::Result<Column>,
) -> Result<JLongArray<'l>> {
    let words = arrays::to_vec(env, operands)?;
    let mut words = wire::Reader::new(&words);
    let read = |_| Ok((handles::column(words.word()?)?, words.flag()?));
    let columns = (0..N).map(read).collect::<Result<Vec<_>>>()?;
    let operands = std::array::from_fn(|at| match &columns[at] {
        (column, true) => Operand::Scalar(column),
        (column, false) => Operand::Column(column),
    });
    give(env, vec![operation(engine()?, operands)?])
}

/// As [`wire::dtype`], and LIST and STRUCT too.
fn any_dtype(word: jlong) -> Result<DType> {
    let nested = [DType::LIST, DType::STRUCT].into_iter().find(|&of| wire::dtype_word(of) == word);
    nested.map_or_else(|| wire::dtype(word), Ok)
}

#[jni_mangle("dev.warpfold.NativeOperators")]
pub fn binary_type<'l>(
    env: EnvUnowned<'l>,
    _: JClass<'l>,
    op: jint,
    left: jlong,
    right: jlong,
    is_common: jboolean,
) -> jlong {
    guarded(env, |_| {
        let rule = if is_common { BinaryOp::common_type } else { BinaryOp::default_type };
        Ok(wire::dtype_word(rule(
            BinaryOp::from_ordinal(op.into())?,
            any_dtype(left)?,
            any_dtype(right)?,
        )?))
    })
}

#[jni_mangle("dev.warpfold.NativeOperators")]
pub fn binary<'l>(
    env: EnvUnowned<'l>,
    _: JClass<'l>,
    op: jint,
    operands: JLongArray<'l>,
    to: jlong,
    overflow: jint,
) -> JLongArray<'l> {
    guarded(env, |env| {
        let (op, to) = (BinaryOp::from_ordinal(op.into())?, any_dtype(to)?);
        let on_overflow = OnOverflow::from_ordinal(overflow.into())?;
        operate(env, &operands, |engine, operands| {
            engine.binary_op_with(op, operands, Some(to), on_overflow)
        })
    })
}

#[jni_mangle("dev.warpfold.NativeOperators")]
pub fn unary<'l>(
    env: EnvUnowned<'l>,
    _: JClass<'l>,
    op: jint,
    column: jlong,
    overflow: jint,
) -> JLongArray<'l> {
    guarded(env, |env| {
        let op = UnaryOp::from_ordinal(op.into())?;
        let on_overflow = OnOverflow::from_ordinal(overflow.into())?;
        derive(env, column, |engine, column| engine.unary_op_with(op, column, on_overflow))
    })
}

#[jni_mangle("dev.warpfold.NativeOperators")]
pub fn if_else<'l>(env: EnvUnowned<'l>, _: JClass<'l>, operands: JLongArray<'l>) -> JLongArray<'l> {
    guarded(env, |env| {
        operate(env, &operands, |engine, [condition, then, otherwise]| {
            engine.if_else(condition.column(), then, otherwise)
        })
    })
}

#[jni_mangle("dev.warpfold.NativeOperators")]
pub fn is_not_null<'l>(env: EnvUnowned<'l>, _: JClass<'l>, column: jlong) -> JLongArray<'l> {
    guarded(env, |env| derive(env, column, Engine::is_not_null))
}

#[jni_mangle("dev.warpfold.NativeOperators")]
pub fn is_nan<'l>(
    env: EnvUnowned<'l>,
    _: JClass<'l>,
    column: jlong,
    negated: jboolean,
) -> JLongArray<'l> {
    guarded(env, |env| {
        derive(env, column, if negated { Engine::is_not_nan } else { Engine::is_nan })
    })
}

#[jni_mangle("dev.warpfold.NativeOperators")]
pub fn replace_nulls<'l>(
    env: EnvUnowned<'l>,
    _: JClass<'l>,
    operands: JLongArray<'l>,
) -> JLongArray<'l> {
    guarded(env, |env| {
        operate(env, &operands, |engine, [column, replacements]| {
            engine.replace_nulls_by(column.column(), replacements.column())
        })
    })
}

/// The operands are the column, and then each bound with its replacement.
#[jni_mangle("dev.warpfold.NativeOperators")]
pub fn clamp<'l>(env: EnvUnowned<'l>, _: JClass<'l>, operands: JLongArray<'l>) -> JLongArray<'l> {
    guarded(env, |env| {
        operate(env, &operands, |engine, operands| {
            let [column, low, for_low, high, for_high] = operands.map(Operand::column);
            let lower = Limit { bound: low, replacement: for_low };
            engine.clamp(column, lower, Limit { bound: high, replacement: for_high })
        })
    })
}

#[jni_mangle("dev.warpfold.NativeOperators")]
pub fn bit_cast<'l>(
    env: EnvUnowned<'l>,
    _: JClass<'l>,
    column: jlong,
    to: jlong,
) -> JLongArray<'l> {
    guarded(env, |env| {
        let to = any_dtype(to)?;
        derive(env, column, |engine, column| engine.bit_cast(column, to))
    })
}

#[jni_mangle("dev.warpfold.NativeOperators")]
pub fn extract_list_element<'l>(
    env: EnvUnowned<'l>,
    _: JClass<'l>,
    operands: JLongArray<'l>,
) -> JLongArray<'l> {
    guarded(env, |env| {
        operate(env, &operands, |engine, [lists, index]| {
            engine.extract_list_element(lists.column(), index)
        })
    })
}

#[jni_mangle("dev.warpfold.NativeOperators")]
pub fn date_field<'l>(
    env: EnvUnowned<'l>,
    _: JClass<'l>,
    column: jlong,
    field: jint,
) -> JLongArray<'l> {
    guarded(env, |env| {
        use DateField::*;
        let known = [Year, Month, Day, Hour, Minute, Second].get(wire::size(field, "the field")?);
        let field = *known.ok_or_else(|| Failure::invalid(format!("field {field} is unknown")))?;
        derive(env, column, |engine, column| engine.date_field(column, field))
    })
}

#[jni_mangle("dev.warpfold.NativeOperators")]
pub fn extract_chunk<'l>(
    env: EnvUnowned<'l>,
    _: JClass<'l>,
    column: jlong,
    to: jlong,
    chunk: jint,
) -> JLongArray<'l> {
    guarded(env, |env| {
        let (to, chunk) = (wire::dtype(to)?, wire::size(chunk, "the chunk")?);
        derive(env, column, |engine, column| engine.extract_int32_chunk(column, to, chunk))
    })
}

#[jni_mangle("dev.warpfold.NativeOperators")]
pub fn combine_chunks<'l>(
    env: EnvUnowned<'l>,
    _: JClass<'l>,
    sums: JLongArray<'l>,
    to: jlong,
) -> JLongArray<'l> {
    guarded(env, |env| {
        let sums = handles::columns(&arrays::to_vec(env, &sums)?)?;
        give(env, engine()?.combine_int64_sum_chunks(&sums, wire::dtype(to)?)?)
    })
}
