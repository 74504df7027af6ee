//! Repeating rows, searching sorted ones, and dropping duplicates.

use jni::objects::{JClass, JIntArray, JLongArray};
use jni::sys::{jboolean, jint, jlong};
use jni::{Env, EnvUnowned, jni_mangle};
use warpfold::{Column, Keep, NullEquality, NullPolicy, SearchSide};

use crate::engine::engine;
use crate::guard::{Failure, Result, guarded};
use crate::results::give;
use crate::{arrays, handles, wire};

fn columns(env: &Env, table: &JLongArray) -> Result<Vec<Column>> {
    handles::columns(&arrays::to_vec(env, table)?)
}

#[jni_mangle("dev.warpfold.NativeTables")]
pub fn repeat_rows<'l>(
    env: EnvUnowned<'l>,
    _: JClass<'l>,
    table: JLongArray<'l>,
    count: jint,
) -> JLongArray<'l> {
    guarded(env, |env| {
        let table = columns(env, &table)?;
        give(env, engine()?.repeat_rows(&table, wire::size(count, "count")?)?)
    })
}

#[jni_mangle("dev.warpfold.NativeTables")]
pub fn repeat_rows_by<'l>(
    env: EnvUnowned<'l>,
    _: JClass<'l>,
    table: JLongArray<'l>,
    counts: jlong,
) -> JLongArray<'l> {
    guarded(env, |env| {
        let table = columns(env, &table)?;
        give(env, engine()?.repeat_rows_by(&table, &handles::column(counts)?)?)
    })
}

#[jni_mangle("dev.warpfold.NativeTables")]
pub fn search_sorted<'l>(
    env: EnvUnowned<'l>,
    _: JClass<'l>,
    table: JLongArray<'l>,
    values: JLongArray<'l>,
    order: JLongArray<'l>,
    is_upper: jboolean,
) -> JLongArray<'l> {
    guarded(env, |env| {
        let (table, values) = (columns(env, &table)?, columns(env, &values)?);
        let order = wire::Reader::new(&arrays::to_vec(env, &order)?).order()?;
        let side = if is_upper { SearchSide::Upper } else { SearchSide::Lower };
        give(env, vec![engine()?.search_sorted(&table, &values, &order, side)?])
    })
}

#[jni_mangle("dev.warpfold.NativeTables")]
pub fn count_values<'l>(env: EnvUnowned<'l>, _: JClass<'l>, column: jlong, nulls: jint) -> jint {
    guarded(env, |_| {
        let nulls = NullPolicy::from_ordinal(nulls.into())?;
        Ok(engine()?.distinct_count(&handles::column(column)?, nulls)? as jint)
    })
}

#[jni_mangle("dev.warpfold.NativeTables")]
pub fn count_rows<'l>(
    env: EnvUnowned<'l>,
    _: JClass<'l>,
    table: JLongArray<'l>,
    nulls: jint,
) -> jint {
    guarded(env, |env| {
        let nulls = NullEquality::from_ordinal(nulls.into())?;
        Ok(engine()?.distinct_row_count(&columns(env, &table)?, nulls)? as jint)
    })
}

/// `keep` is the ordinal of a `DuplicateKeepOption`. Any row is the first, so that backends agree.
#[jni_mangle("dev.warpfold.NativeTables")]
pub fn keep_distinct<'l>(
    env: EnvUnowned<'l>,
    _: JClass<'l>,
    table: JLongArray<'l>,
    keys: JIntArray<'l>,
    keep: jint,
    nulls: jint,
) -> JLongArray<'l> {
    guarded(env, |env| {
        let (table, keys) = (columns(env, &table)?, arrays::to_vec(env, &keys)?);
        let keys = keys
            .iter()
            .map(|&key| wire::size(key, "the key column"))
            .collect::<Result<Vec<_>>>()?;
        let keep = match keep {
            0 | 1 => Keep::First,
            2 => Keep::Last,
            3 => Keep::None,
            _ => {
                return Err(Failure::invalid(format!("keep option {keep} is unknown; use 0 to 3")));
            }
        };
        let nulls = NullEquality::from_ordinal(nulls.into())?;
        give(env, engine()?.drop_duplicates(&table, &keys, keep, nulls)?)
    })
}
