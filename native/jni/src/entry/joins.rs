//! Joins that give gather maps, and the tables that queries share.

use std::sync::Mutex;

use jni::objects::{JByteArray, JClass, JLongArray};
use jni::sys::{jboolean, jint, jlong};
use jni::{EnvUnowned, jni_mangle};
use warpfold::query::wire;
use warpfold::{Error, HashJoin, MapKind, NullEquality};

use super::plans::{SHARED, closed_table, columns, item, lock, shared};
use crate::engine::engine;
use crate::guard::{Failure, Result, guarded};
use crate::handles::Slots;
use crate::results::give;

static TABLES: Mutex<Slots<HashJoin>> = Mutex::new(Slots::new());

fn closed() -> Error {
    Error::InvalidState("this HashJoin is closed".into())
}

/// The clone keeps the table alive if another thread closes it during the call.
fn table(handle: jlong) -> Result<HashJoin> {
    Ok(lock(&TABLES).get(handle).ok_or_else(closed)?.clone())
}

fn equality(nulls_equal: bool) -> NullEquality {
    if nulls_equal { NullEquality::Equal } else { NullEquality::Unequal }
}

fn map_kind(number: jint) -> Result<MapKind> {
    match number {
        0 => Ok(MapKind::Inner),
        1 => Ok(MapKind::Left),
        2 => Ok(MapKind::Full),
        _ => Err(Failure::invalid(format!("join kind {number} is unknown; use 0 to 2"))),
    }
}

#[jni_mangle("dev.warpfold.NativeJoins")]
pub fn create<'l>(
    env: EnvUnowned<'l>,
    _: JClass<'l>,
    keys: JLongArray<'l>,
    nulls_equal: jboolean,
) -> jlong {
    guarded(env, |env| {
        let table = engine()?.hash_join(&columns(env, &keys)?, equality(nulls_equal))?;
        Ok(lock(&TABLES).insert(table))
    })
}

#[jni_mangle("dev.warpfold.NativeJoins")]
pub fn release<'l>(env: EnvUnowned<'l>, _: JClass<'l>, handle: jlong) {
    guarded(env, |_| {
        // Freed outside the lock.
        let table = lock(&TABLES).remove(handle);
        Ok(table.map(drop).ok_or_else(closed)?)
    })
}

#[jni_mangle("dev.warpfold.NativeJoins")]
pub fn check_distinct<'l>(env: EnvUnowned<'l>, _: JClass<'l>, handle: jlong) {
    guarded(env, |_| Ok(table(handle)?.check_distinct()?))
}

#[jni_mangle("dev.warpfold.NativeJoins")]
pub fn gather_maps<'l>(
    env: EnvUnowned<'l>,
    _: JClass<'l>,
    left: JLongArray<'l>,
    right: jlong,
    kind: jint,
) -> JLongArray<'l> {
    guarded(env, |env| {
        let maps = engine()?.join_maps(&columns(env, &left)?, &table(right)?, map_kind(kind)?)?;
        give(env, maps.into())
    })
}

#[jni_mangle("dev.warpfold.NativeJoins")]
pub fn count_rows<'l>(
    env: EnvUnowned<'l>,
    _: JClass<'l>,
    left: JLongArray<'l>,
    right: jlong,
    kind: jint,
) -> jlong {
    guarded(env, |env| {
        let (left, right) = (columns(env, &left)?, table(right)?);
        Ok(engine()?.join_row_count(&left, &right, map_kind(kind)?)?.cast_signed())
    })
}

#[jni_mangle("dev.warpfold.NativeJoins")]
pub fn distinct_map<'l>(
    env: EnvUnowned<'l>,
    _: JClass<'l>,
    left: JLongArray<'l>,
    right: jlong,
) -> JLongArray<'l> {
    guarded(env, |env| {
        let map = engine()?.distinct_join_map(&columns(env, &left)?, &table(right)?)?;
        give(env, vec![map])
    })
}

#[jni_mangle("dev.warpfold.NativeJoins")]
pub fn filter_map<'l>(
    env: EnvUnowned<'l>,
    _: JClass<'l>,
    left: JLongArray<'l>,
    right: JLongArray<'l>,
    nulls_equal: jboolean,
    keeps_matched: jboolean,
) -> JLongArray<'l> {
    guarded(env, |env| {
        let (left, right, nulls) =
            (columns(env, &left)?, columns(env, &right)?, equality(nulls_equal));
        let map = match keeps_matched {
            true => engine()?.semi_join_map(&left, &right, nulls)?,
            false => engine()?.anti_join_map(&left, &right, nulls)?,
        };
        give(env, vec![map])
    })
}

#[jni_mangle("dev.warpfold.query.NativePlans")]
pub fn share<'l>(
    env: EnvUnowned<'l>,
    _: JClass<'l>,
    request: JByteArray<'l>,
    table: JLongArray<'l>,
) -> jlong {
    guarded(env, |env| {
        let request = item(env, &request)?;
        let wire::Sharing { schema, columns, keys, nulls_equal } =
            wire::read_sharing(&request, &columns(env, &table)?)?;
        let table =
            engine()?.share(&engine()?.typed_table(schema, columns)?, &keys, nulls_equal)?;
        Ok(lock(&SHARED).insert(table))
    })
}

#[jni_mangle("dev.warpfold.query.NativePlans")]
pub fn shared_bytes<'l>(env: EnvUnowned<'l>, _: JClass<'l>, handle: jlong) -> jlong {
    guarded(env, |_| Ok(shared(handle)?.bytes() as jlong))
}

#[jni_mangle("dev.warpfold.query.NativePlans")]
pub fn unshare<'l>(env: EnvUnowned<'l>, _: JClass<'l>, handle: jlong) {
    guarded(env, |_| {
        // Freed outside the lock.
        let table = lock(&SHARED).remove(handle);
        Ok(table.map(drop).ok_or_else(closed_table)?)
    })
}
