//! Operations that give one row for each row.

use jni::objects::{JClass, JLongArray};
use jni::sys::{jint, jlong};
use jni::{EnvUnowned, jni_mangle};
use warpfold::{BitCount, Engine, OnOverflow, RoundMode};

use crate::guard::guarded;
use crate::results::derive;
use crate::{handles, wire};

#[jni_mangle("dev.warpfold.NativeElementwise")]
pub fn round<'l>(
    env: EnvUnowned<'l>,
    _: JClass<'l>,
    column: jlong,
    places: jint,
    mode: jint,
    overflow: jint,
) -> JLongArray<'l> {
    guarded(env, |env| {
        let mode = RoundMode::from_ordinal(mode.into())?;
        let on_overflow = OnOverflow::from_ordinal(overflow.into())?;
        derive(env, column, |engine, column| engine.round(column, places, mode, on_overflow))
    })
}

#[jni_mangle("dev.warpfold.NativeElementwise")]
pub fn bit_count<'l>(env: EnvUnowned<'l>, _: JClass<'l>, column: jlong) -> JLongArray<'l> {
    count_bits(env, column, BitCount::Ones)
}

#[jni_mangle("dev.warpfold.NativeElementwise")]
pub fn leading_zeros<'l>(env: EnvUnowned<'l>, _: JClass<'l>, column: jlong) -> JLongArray<'l> {
    count_bits(env, column, BitCount::LeadingZeros)
}

#[jni_mangle("dev.warpfold.NativeElementwise")]
pub fn trailing_zeros<'l>(env: EnvUnowned<'l>, _: JClass<'l>, column: jlong) -> JLongArray<'l> {
    count_bits(env, column, BitCount::TrailingZeros)
}

fn count_bits(env: EnvUnowned<'_>, column: jlong, count: BitCount) -> JLongArray<'_> {
    guarded(env, |env| derive(env, column, |engine, column| engine.count_bits(column, count)))
}

#[jni_mangle("dev.warpfold.NativeElementwise")]
pub fn cast<'l>(
    env: EnvUnowned<'l>,
    _: JClass<'l>,
    column: jlong,
    to: jlong,
    overflow: jint,
) -> JLongArray<'l> {
    guarded(env, |env| {
        let (to, on_overflow) = (wire::dtype(to)?, OnOverflow::from_ordinal(overflow.into())?);
        derive(env, column, |engine, column| engine.cast_with(column, to, on_overflow))
    })
}

#[jni_mangle("dev.warpfold.NativeElementwise")]
pub fn is_null<'l>(env: EnvUnowned<'l>, _: JClass<'l>, column: jlong) -> JLongArray<'l> {
    guarded(env, |env| derive(env, column, Engine::is_null))
}

/// `value` is a column of one row.
#[jni_mangle("dev.warpfold.NativeElementwise")]
pub fn replace_nulls<'l>(
    env: EnvUnowned<'l>,
    _: JClass<'l>,
    column: jlong,
    value: jlong,
) -> JLongArray<'l> {
    guarded(env, |env| {
        let value = handles::column(value)?;
        derive(env, column, |engine, column| engine.replace_nulls(column, &value))
    })
}
