//! Picking rows of a table, and ordering the elements of lists.

use jni::objects::{JClass, JLongArray};
use jni::sys::{jboolean, jlong};
use jni::{EnvUnowned, jni_mangle};

use crate::engine::engine;
use crate::guard::guarded;
use crate::{arrays, handles, results};

/// `picks` is a mask, or holds row numbers.
#[jni_mangle("dev.warpfold.NativeRows")]
pub fn pick<'l>(
    env: EnvUnowned<'l>,
    _: JClass<'l>,
    table: JLongArray<'l>,
    picks: jlong,
    is_mask: jboolean,
) -> JLongArray<'l> {
    guarded(env, |env| {
        let (table, picks) =
            (handles::columns(&arrays::to_vec(env, &table)?)?, handles::column(picks)?);
        let engine = engine()?;
        let picked =
            if is_mask { engine.filter(&table, &picks) } else { engine.gather(&table, &picks) };
        results::give(env, picked?)
    })
}

#[jni_mangle("dev.warpfold.NativeRows")]
pub fn sort_lists<'l>(
    env: EnvUnowned<'l>,
    _: JClass<'l>,
    lists: jlong,
    descending: jboolean,
    null_smallest: jboolean,
) -> JLongArray<'l> {
    guarded(env, |env| {
        results::derive(env, lists, |engine, lists| {
            engine.sort_lists(lists, descending, null_smallest)
        })
    })
}
