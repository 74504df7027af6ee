//! Functions of strings. Text arrives as its UTF-8 bytes.

use jni::objects::{JByteArray, JClass, JLongArray};
use jni::sys::{jint, jlong};
use jni::{Env, EnvUnowned, jni_mangle};
use warpfold::Engine;

use crate::guard::{Failure, Result, guarded};
use crate::results::derive;
use crate::{arrays, handles};

fn bytes(env: &Env, array: &JByteArray) -> Result<Vec<u8>> {
    Ok(bytemuck::cast_vec(arrays::to_vec(env, array)?))
}

fn text(env: &Env, array: &JByteArray, name: &str) -> Result<String> {
    String::from_utf8(bytes(env, array)?)
        .map_err(|why| Failure::invalid(format!("{name} must be UTF-8: {why}")))
}

#[jni_mangle("dev.warpfold.NativeStrings")]
pub fn starts_with<'l>(
    env: EnvUnowned<'l>,
    _: JClass<'l>,
    column: jlong,
    part: JByteArray<'l>,
) -> JLongArray<'l> {
    guarded(env, |env| {
        let part = bytes(env, &part)?;
        derive(env, column, |engine, column| engine.starts_with(column, part))
    })
}

#[jni_mangle("dev.warpfold.NativeStrings")]
pub fn ends_with<'l>(
    env: EnvUnowned<'l>,
    _: JClass<'l>,
    column: jlong,
    part: JByteArray<'l>,
) -> JLongArray<'l> {
    guarded(env, |env| {
        let part = bytes(env, &part)?;
        derive(env, column, |engine, column| engine.ends_with(column, part))
    })
}

#[jni_mangle("dev.warpfold.NativeStrings")]
pub fn contains<'l>(
    env: EnvUnowned<'l>,
    _: JClass<'l>,
    column: jlong,
    part: JByteArray<'l>,
) -> JLongArray<'l> {
    guarded(env, |env| {
        let part = bytes(env, &part)?;
        derive(env, column, |engine, column| engine.string_contains(column, part))
    })
}

#[jni_mangle("dev.warpfold.NativeStrings")]
pub fn like<'l>(
    env: EnvUnowned<'l>,
    _: JClass<'l>,
    column: jlong,
    pattern: JByteArray<'l>,
    escape: JByteArray<'l>,
) -> JLongArray<'l> {
    guarded(env, |env| {
        let (pattern, escape) =
            (text(env, &pattern, "pattern")?, text(env, &escape, "escapeChar")?);
        if let count @ 2.. = escape.chars().count() {
            return Err(Failure::invalid(format!(
                "escapeChar has {count} characters; use one, or none"
            )));
        }
        derive(env, column, |engine, column| engine.like(column, &pattern, escape.chars().next()))
    })
}

#[jni_mangle("dev.warpfold.NativeStrings")]
pub fn char_lengths<'l>(env: EnvUnowned<'l>, _: JClass<'l>, column: jlong) -> JLongArray<'l> {
    guarded(env, |env| derive(env, column, Engine::char_lengths))
}

#[jni_mangle("dev.warpfold.NativeStrings")]
pub fn substring<'l>(
    env: EnvUnowned<'l>,
    _: JClass<'l>,
    column: jlong,
    start: jint,
    end: jint,
) -> JLongArray<'l> {
    guarded(env, |env| {
        derive(env, column, |engine, column| engine.substring(column, start, Some(end)))
    })
}

#[jni_mangle("dev.warpfold.NativeStrings")]
pub fn substring_by<'l>(
    env: EnvUnowned<'l>,
    _: JClass<'l>,
    column: jlong,
    starts: jlong,
    ends: jlong,
) -> JLongArray<'l> {
    guarded(env, |env| {
        let (starts, ends) = (handles::column(starts)?, handles::column(ends)?);
        derive(env, column, |engine, column| engine.substring_by(column, &starts, &ends))
    })
}
