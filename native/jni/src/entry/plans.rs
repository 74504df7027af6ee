//! Queries. Plans and schemas are in the form of [`warpfold::query::wire`], and the columns that
//! come with a plan are those of its tables.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use jni::objects::{JByteArray, JClass, JLongArray, JString};
use jni::sys::{jboolean, jint, jlong};
use jni::{Env, EnvUnowned, jni_mangle};
use warpfold::parquet::WriteOptions;
use warpfold::query::wire::{self, Item};
use warpfold::query::{Canceller, Execution, Field, Next, Output, Query, RunOptions, SharedTable};
use warpfold::{Column, Error};

use crate::engine::engine;
use crate::guard::{Failure, Result, guarded};
use crate::handles::{self, Slots};
use crate::{arrays, results};

/// In place of a batch, `next` gives one of these alone.
const INPUT: jlong = 0;
const PENDING: jlong = 1;
const DONE: jlong = 2;

type Shared = Arc<Mutex<Execution>>;

/// A canceller is used while a call has its plan locked.
static RUNNING: Mutex<Slots<(Shared, Canceller)>> = Mutex::new(Slots::new());

pub(super) static SHARED: Mutex<Slots<SharedTable>> = Mutex::new(Slots::new());

/// A panic leaves the slots as they were, and a plan failed.
pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(super) fn closed() -> Error {
    Error::InvalidState("this query's results are closed".into())
}

pub(super) fn closed_table() -> Error {
    Error::InvalidState("this shared table is closed".into())
}

pub(super) fn shared(handle: jlong) -> warpfold::Result<SharedTable> {
    lock(&SHARED).get(handle).cloned().ok_or_else(closed_table)
}

/// The clone keeps the plan alive if another thread closes it during the call.
fn running(handle: jlong) -> Result<Shared> {
    Ok(Arc::clone(&lock(&RUNNING).get(handle).ok_or_else(closed)?.0))
}

pub(super) fn item(env: &Env, bytes: &JByteArray) -> Result<Item> {
    Ok(Item::parse(bytemuck::cast_slice(&arrays::to_vec(env, bytes)?))?)
}

pub(super) fn columns(env: &Env, handles: &JLongArray) -> Result<Vec<Column>> {
    handles::columns(&arrays::to_vec(env, handles)?)
}

fn query(env: &Env, plan: &JByteArray, source: &JLongArray) -> Result<Query> {
    Ok(wire::read_query_with(&item(env, plan)?, &columns(env, source)?, &shared)?)
}

fn give_schema<'l>(env: &mut Env<'l>, schema: &[Field]) -> Result<JByteArray<'l>> {
    let mut bytes = Vec::new();
    wire::write_schema(schema).write(&mut bytes);
    Ok(env.byte_array_from_slice(&bytes)?)
}

pub(super) fn give_words<'l>(env: &mut Env<'l>, words: &[jlong]) -> Result<JLongArray<'l>> {
    let array = JLongArray::new(env, words.len())?;
    array.set_region(env, 0, words)?;
    Ok(array)
}

/// The schema of the result, or what is wrong with the plan.
#[jni_mangle("dev.warpfold.query.NativePlans")]
pub fn check<'l>(
    env: EnvUnowned<'l>,
    _: JClass<'l>,
    plan: JByteArray<'l>,
    source: JLongArray<'l>,
) -> JByteArray<'l> {
    guarded(env, |env| {
        let schema = query(env, &plan, &source)?.schema();
        give_schema(env, &schema)
    })
}

#[jni_mangle("dev.warpfold.query.NativePlans")]
pub fn explain<'l>(
    env: EnvUnowned<'l>,
    _: JClass<'l>,
    plan: JByteArray<'l>,
    source: JLongArray<'l>,
) -> JString<'l> {
    guarded(env, |env| {
        let text = query(env, &plan, &source)?.explain()?.to_string();
        Ok(env.new_string(text)?)
    })
}

#[jni_mangle("dev.warpfold.query.NativePlans")]
pub fn describe<'l>(env: EnvUnowned<'l>, _: JClass<'l>, expr: JByteArray<'l>) -> JString<'l> {
    guarded(env, |env| {
        let text = wire::read_expr(&item(env, &expr)?)?.to_string();
        Ok(env.new_string(text)?)
    })
}

/// A schema that admits whatever the columns can hold, with their places for names.
#[jni_mangle("dev.warpfold.query.NativePlans")]
pub fn infer<'l>(env: EnvUnowned<'l>, _: JClass<'l>, table: JLongArray<'l>) -> JByteArray<'l> {
    guarded(env, |env| {
        let table = columns(env, &table)?;
        let names: Vec<_> = (0..table.len()).map(|at| at.to_string()).collect();
        let table = engine()?.named_table(names.iter().map(String::as_str).zip(table))?;
        give_schema(env, table.schema())
    })
}

#[jni_mangle("dev.warpfold.query.NativePlans")]
pub fn print<'l>(
    env: EnvUnowned<'l>,
    _: JClass<'l>,
    schema: JByteArray<'l>,
    table: JLongArray<'l>,
) -> JString<'l> {
    guarded(env, |env| {
        let Item::List(fields) = item(env, &schema)? else {
            return Err(Failure::invalid("a schema is a list".into()));
        };
        let table = engine()?.typed_table(wire::read_schema(&fields)?, columns(env, &table)?)?;
        Ok(env.new_string(table.to_text()?)?)
    })
}

/// A negative limit is none. With a path, the result is written there.
#[jni_mangle("dev.warpfold.query.NativePlans")]
pub fn create<'l>(
    env: EnvUnowned<'l>,
    _: JClass<'l>,
    plan: JByteArray<'l>,
    source: JLongArray<'l>,
    memory_limit: jlong,
    reproducible_sums: jboolean,
    collects: jboolean,
    path: JString<'l>,
    overwrite: jboolean,
) -> jlong {
    guarded(env, |env| {
        let output = match (path.is_null(), collects) {
            (true, false) => Output::Batches,
            (true, true) => Output::Whole,
            (false, _) => {
                let options = WriteOptions { overwrite, ..WriteOptions::default() };
                Output::Parquet(path.try_to_string(env)?.into(), options)
            }
        };
        let options =
            RunOptions { memory_limit: memory_limit.try_into().ok(), output, reproducible_sums };
        let execution = engine()?.execute(&query(env, &plan, &source)?, &options)?;
        let canceller = execution.canceller();
        Ok(lock(&RUNNING).insert((Arc::new(Mutex::new(execution)), canceller)))
    })
}

/// No columns end the input.
#[jni_mangle("dev.warpfold.query.NativePlans")]
pub fn push<'l>(env: EnvUnowned<'l>, _: JClass<'l>, handle: jlong, batch: JLongArray<'l>) {
    guarded(env, |env| {
        let batch = columns(env, &batch)?;
        Ok(lock(&*running(handle)?).push((!batch.is_empty()).then_some(&batch))?)
    })
}

#[jni_mangle("dev.warpfold.query.NativePlans")]
pub fn next<'l>(env: EnvUnowned<'l>, _: JClass<'l>, handle: jlong) -> JLongArray<'l> {
    guarded(env, |env| {
        let next = lock(&*running(handle)?).next()?;
        match next {
            Next::Batch(table) => results::give(env, table.columns().into()),
            Next::Input => give_words(env, &[INPUT]),
            Next::Ranges(_) => Err(Failure::invalid("a query cannot read a split".into())),
            Next::Pending => give_words(env, &[PENDING]),
            Next::Done => give_words(env, &[DONE]),
        }
    })
}

#[jni_mangle("dev.warpfold.query.NativePlans")]
pub fn wanted_input<'l>(env: EnvUnowned<'l>, _: JClass<'l>, handle: jlong) -> jint {
    guarded(env, |_| Ok(lock(&*running(handle)?).wanted_input() as jint))
}

#[jni_mangle("dev.warpfold.query.NativePlans")]
pub fn spill<'l>(env: EnvUnowned<'l>, _: JClass<'l>, handle: jlong) -> jlong {
    guarded(env, |_| Ok(lock(&*running(handle)?).spill()?.cast_signed()))
}

#[jni_mangle("dev.warpfold.query.NativePlans")]
pub fn spilled_bytes<'l>(env: EnvUnowned<'l>, _: JClass<'l>, handle: jlong) -> jlong {
    guarded(env, |_| {
        let report = lock(&*running(handle)?).report();
        Ok(report.operators.iter().map(|of| of.spilled_bytes.cast_signed()).sum())
    })
}

/// The rows that have been read, and all that there are or -1.
#[jni_mangle("dev.warpfold.query.NativePlans")]
pub fn progress<'l>(env: EnvUnowned<'l>, _: JClass<'l>, handle: jlong) -> JLongArray<'l> {
    guarded(env, |env| {
        let progress = lock(&*running(handle)?).progress();
        give_words(
            env,
            &[progress.rows.cast_signed(), progress.total_rows.map_or(-1, u64::cast_signed)],
        )
    })
}

#[jni_mangle("dev.warpfold.query.NativePlans")]
pub fn report<'l>(env: EnvUnowned<'l>, _: JClass<'l>, handle: jlong) -> JString<'l> {
    guarded(env, |env| {
        let text = lock(&*running(handle)?).report().to_string();
        Ok(env.new_string(text)?)
    })
}

#[jni_mangle("dev.warpfold.query.NativePlans")]
pub fn cancel<'l>(env: EnvUnowned<'l>, _: JClass<'l>, handle: jlong) {
    guarded(env, |_| {
        lock(&RUNNING).get(handle).ok_or_else(closed)?.1.cancel();
        Ok(())
    })
}

#[jni_mangle("dev.warpfold.query.NativePlans")]
pub fn release<'l>(env: EnvUnowned<'l>, _: JClass<'l>, handle: jlong) {
    guarded(env, |_| {
        // Freed outside the lock.
        let execution = lock(&RUNNING).remove(handle);
        Ok(execution.map(drop).ok_or_else(closed)?)
    })
}
