//! Making lists and structs, and taking them apart.

use jni::objects::{JClass, JLongArray};
use jni::sys::{jint, jlong};
use jni::{EnvUnowned, jni_mangle};
use warpfold::Engine;

use crate::engine::engine;
use crate::guard::guarded;
use crate::results::{derive, give};
use crate::{arrays, handles, wire};

#[jni_mangle("dev.warpfold.NativeNested")]
pub fn struct_of<'l>(
    env: EnvUnowned<'l>,
    _: JClass<'l>,
    rows: jint,
    fields: JLongArray<'l>,
) -> JLongArray<'l> {
    guarded(env, |env| {
        let fields = handles::columns(&arrays::to_vec(env, &fields)?)?;
        give(env, vec![engine()?.make_struct(wire::size(rows, "rows")?, &fields)?])
    })
}

#[jni_mangle("dev.warpfold.NativeNested")]
pub fn list_of<'l>(
    env: EnvUnowned<'l>,
    _: JClass<'l>,
    offsets: jlong,
    elements: jlong,
) -> JLongArray<'l> {
    guarded(env, |env| {
        let offsets = handles::column(offsets)?;
        derive(env, elements, |engine, elements| engine.make_list(&offsets, elements))
    })
}

/// The children from `start` up to `end`.
#[jni_mangle("dev.warpfold.NativeNested")]
pub fn children<'l>(
    env: EnvUnowned<'l>,
    _: JClass<'l>,
    column: jlong,
    start: jint,
    end: jint,
) -> JLongArray<'l> {
    guarded(env, |env| {
        let children = engine()?.children(&handles::column(column)?)?.into_iter();
        let (start, end) = (wire::size(start, "start")?, wire::size(end, "end")?);
        give(env, children.take(end).skip(start).collect())
    })
}

#[jni_mangle("dev.warpfold.NativeNested")]
pub fn list_offsets<'l>(env: EnvUnowned<'l>, _: JClass<'l>, column: jlong) -> JLongArray<'l> {
    guarded(env, |env| derive(env, column, Engine::list_offsets))
}
