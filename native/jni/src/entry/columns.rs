//! Making, cutting, joining and freeing columns.

use jni::objects::{JClass, JIntArray, JLongArray};
use jni::sys::{jint, jlong};
use jni::{EnvUnowned, jni_mangle};
use warpfold::{Family, Sequence};

use crate::engine::engine;
use crate::guard::{Result, guarded};
use crate::results::{derive, give};
use crate::{arrays, handles, wire};

#[jni_mangle("dev.warpfold.NativeColumns")]
pub fn release<'l>(env: EnvUnowned<'l>, _: JClass<'l>, column: jlong) {
    guarded(env, |_| handles::remove(column).map(drop))
}

#[jni_mangle("dev.warpfold.NativeColumns")]
pub fn null_count<'l>(env: EnvUnowned<'l>, _: JClass<'l>, column: jlong) -> jlong {
    guarded(env, |_| Ok(engine()?.null_count(&handles::column(column)?)? as jlong))
}

#[jni_mangle("dev.warpfold.NativeColumns")]
pub fn memory_size<'l>(env: EnvUnowned<'l>, _: JClass<'l>, column: jlong) -> jlong {
    guarded(env, |_| Ok(engine()?.memory_size(&handles::column(column)?)? as jlong))
}

/// `bounds` holds a start and an end for each result.
#[jni_mangle("dev.warpfold.NativeColumns")]
pub fn slice<'l>(
    env: EnvUnowned<'l>,
    _: JClass<'l>,
    column: jlong,
    bounds: JIntArray<'l>,
) -> JLongArray<'l> {
    guarded(env, |env| {
        let (column, engine) = (handles::column(column)?, engine()?);
        let bounds = arrays::to_vec(env, &bounds)?;
        let slices = bounds.as_chunks().0.iter().map(|&[start, end]| {
            Ok(engine.slice(&column, wire::size(start, "start")?..wire::size(end, "end")?)?)
        });
        give(env, slices.collect::<Result<_>>()?)
    })
}

/// `groups` holds a list of handles for each result.
#[jni_mangle("dev.warpfold.NativeColumns")]
pub fn concatenate_each<'l>(
    env: EnvUnowned<'l>,
    _: JClass<'l>,
    groups: JLongArray<'l>,
) -> JLongArray<'l> {
    guarded(env, |env| {
        let groups = arrays::to_vec(env, &groups)?;
        let mut groups = wire::Reader::new(&groups);
        let mut joined = Vec::new();
        while !groups.is_empty() {
            joined.push(engine()?.concatenate(&handles::columns(groups.list()?)?)?);
        }
        give(env, joined)
    })
}

#[jni_mangle("dev.warpfold.NativeColumns")]
pub fn repeat<'l>(env: EnvUnowned<'l>, _: JClass<'l>, value: jlong, rows: jint) -> JLongArray<'l> {
    guarded(env, |env| {
        let rows = wire::size(rows, "rows")?;
        derive(env, value, |engine, value| engine.repeat(value, rows))
    })
}

/// `numbers` holds the first value and the step, each as the low and high halves of an integer. For
/// a float type the low half is the bits of a double.
#[jni_mangle("dev.warpfold.NativeColumns")]
pub fn ramp<'l>(
    env: EnvUnowned<'l>,
    _: JClass<'l>,
    dtype: jlong,
    numbers: JLongArray<'l>,
    rows: jint,
) -> JLongArray<'l> {
    guarded(env, |env| {
        let dtype = wire::dtype(dtype)?;
        let mut halves = [0; 4];
        numbers.get_region(env, 0, &mut halves)?;
        let [first, step]: [i128; 2] = bytemuck::cast(halves);
        let sequence = match dtype.family() {
            Family::Float => Sequence::Float {
                first: f64::from_bits(first as u64),
                step: f64::from_bits(step as u64),
            },
            _ => Sequence::Integer { first, step },
        };
        give(env, vec![engine()?.sequence(dtype, sequence, wire::size(rows, "rows")?)?])
    })
}

#[jni_mangle("dev.warpfold.NativeColumns")]
pub fn dictionary_encode<'l>(env: EnvUnowned<'l>, _: JClass<'l>, column: jlong) -> JLongArray<'l> {
    guarded(env, |env| derive(env, column, warpfold::Engine::dictionary_encode))
}
