//! Group-by over any number of batches.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use jni::objects::{JClass, JLongArray, JString};
use jni::sys::{jboolean, jlong};
use jni::{EnvUnowned, jni_mangle};
use warpfold::{Error, GroupBy, SpillOptions, StreamingGroupBy, WaitStopper};

use crate::engine::engine;
use crate::guard::{Result, guarded};
use crate::handles::{self, Slots};
use crate::{arrays, results, wire};

type Shared = Arc<Mutex<StreamingGroupBy<'static>>>;

/// A stopper is used while a call has its stream locked.
static STREAMS: Mutex<Slots<(Shared, WaitStopper)>> = Mutex::new(Slots::new());

/// A panic leaves the slots as they were, and a stream failed.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn closed() -> Error {
    Error::InvalidState("this streaming group-by is closed".into())
}

/// The clone keeps the stream alive if another thread closes it during the call.
fn stream(handle: jlong) -> Result<Shared> {
    Ok(Arc::clone(&lock(&STREAMS).get(handle).ok_or_else(closed)?.0))
}

/// A request holds the options, the list of the keys' indices, then for each aggregation its
/// column's index and the aggregation itself. A negative size, or no directory, is the default.
#[jni_mangle("dev.warpfold.NativeStreaming")]
pub fn create<'l>(
    env: EnvUnowned<'l>,
    _: JClass<'l>,
    request: JLongArray<'l>,
    memory_budget: jlong,
    wait_nanos: jlong,
    host_limit: jlong,
    directory: JString<'l>,
) -> jlong {
    guarded(env, |env| {
        let directory = (!directory.is_null()).then(|| directory.try_to_string(env)).transpose()?;
        let spill = SpillOptions {
            memory_budget: memory_budget.try_into().ok(),
            memory_wait: Duration::from_nanos(wait_nanos.try_into().unwrap_or_default()),
            host_limit: host_limit.try_into().ok(),
            directory: directory.map(Into::into),
        };
        let request = read(&arrays::to_vec(env, &request)?)?;
        let stream = StreamingGroupBy::new(engine()?, request, spill)?;
        let stopper = stream.wait_stopper();
        Ok(lock(&STREAMS).insert((Arc::new(Mutex::new(stream)), stopper)))
    })
}

fn read(request: &[i64]) -> Result<GroupBy> {
    let mut request = wire::Reader::new(request);
    let options = request.group_by_options()?;
    let keys = request.list()?.iter().map(|&key| wire::size(key, "the key column"));
    let (keys, mut aggregations) = (keys.collect::<Result<_>>()?, Vec::new());
    while !request.is_empty() {
        let column = wire::size(request.word()?, "the aggregated column")?;
        aggregations.push((column, request.aggregation()?));
    }
    Ok(GroupBy { keys, aggregations, options })
}

#[jni_mangle("dev.warpfold.NativeStreaming")]
pub fn add_batch<'l>(env: EnvUnowned<'l>, _: JClass<'l>, handle: jlong, columns: JLongArray<'l>) {
    guarded(env, |env| {
        let batch = handles::columns(&arrays::to_vec(env, &columns)?)?;
        Ok(lock(&*stream(handle)?).add(&batch)?)
    })
}

/// The whole result, or its next batch; no columns when there are no more.
#[jni_mangle("dev.warpfold.NativeStreaming")]
pub fn take<'l>(
    env: EnvUnowned<'l>,
    _: JClass<'l>,
    handle: jlong,
    whole: jboolean,
) -> JLongArray<'l> {
    guarded(env, |env| {
        let stream = stream(handle)?;
        let columns = match whole {
            true => lock(&stream).finish()?,
            false => lock(&stream).next_batch()?.unwrap_or_default(),
        };
        results::give(env, columns)
    })
}

#[jni_mangle("dev.warpfold.NativeStreaming")]
pub fn set_budget<'l>(env: EnvUnowned<'l>, _: JClass<'l>, handle: jlong, bytes: jlong) {
    guarded(env, |_| {
        let bytes = wire::size(bytes, "the memory budget")?;
        Ok(lock(&*stream(handle)?).set_memory_budget(bytes)?)
    })
}

#[jni_mangle("dev.warpfold.NativeStreaming")]
pub fn stop_waiting<'l>(env: EnvUnowned<'l>, _: JClass<'l>, handle: jlong) {
    guarded(env, |_| {
        lock(&STREAMS).get(handle).ok_or_else(closed)?.1.stop();
        Ok(())
    })
}

/// The rows added, the bytes spilled to the host and to disk, then the groups held, their bytes
/// and the budget that they need.
#[jni_mangle("dev.warpfold.NativeStreaming")]
pub fn counters<'l>(env: EnvUnowned<'l>, _: JClass<'l>, handle: jlong) -> JLongArray<'l> {
    guarded(env, |env| {
        let stream = stream(handle)?;
        let stream = lock(&stream);
        let (spilled, held) = (stream.spilled(), stream.holding());
        let [groups, bytes, needed] =
            [held.groups, held.bytes, held.budget_needed].map(|n| n as u64);
        let counters = [stream.rows(), spilled.host, spilled.disk, groups, bytes, needed];
        let array = JLongArray::new(env, counters.len())?;
        array.set_region(env, 0, &counters.map(u64::cast_signed))?;
        Ok(array)
    })
}

#[jni_mangle("dev.warpfold.NativeStreaming")]
pub fn release<'l>(env: EnvUnowned<'l>, _: JClass<'l>, handle: jlong) {
    guarded(env, |_| {
        // Freed outside the lock.
        let stream = lock(&STREAMS).remove(handle);
        Ok(stream.map(drop).ok_or_else(closed)?)
    })
}
