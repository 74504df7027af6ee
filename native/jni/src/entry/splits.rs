//! Plans that read one split of a Parquet file, whose bytes Java fetches.

use std::ops::Range;
use std::sync::{Arc, Mutex};

use jni::objects::{JByteArray, JClass, JIntArray, JLongArray, JObjectArray};
use jni::sys::jlong;
use jni::{EnvUnowned, jni_mangle};
use warpfold::Error;
use warpfold::query::{Execution, Next, RowGroupReads, RunOptions};

use super::plans::{closed, give_words, item, lock, shared};
use crate::arrays::{self, ByteAddressed};
use crate::engine::engine;
use crate::guard::{Result, guarded};
use crate::handles::Slots;
use crate::results;

/// In place of a batch, `next` gives an odd number of words that start with one of these.
const PENDING: jlong = 1;
const DONE: jlong = 2;
const RANGES: jlong = 3;

struct Run {
    execution: Execution,
    reads: Vec<RowGroupReads>,
    /// Of the latest batch.
    longest_entries: Vec<usize>,
}

static RUNS: Mutex<Slots<Arc<Mutex<Run>>>> = Mutex::new(Slots::new());

/// The clone keeps the plan alive if another thread closes it during the call.
fn run(handle: jlong) -> Result<Arc<Mutex<Run>>> {
    Ok(Arc::clone(lock(&RUNS).get(handle).ok_or_else(closed)?))
}

fn bounds(range: &Range<u64>) -> [jlong; 2] {
    [range.start, range.end].map(u64::cast_signed)
}

#[jni_mangle("dev.warpfold.query.NativeSplits")]
pub fn create<'l>(
    env: EnvUnowned<'l>,
    _: JClass<'l>,
    plan: JByteArray<'l>,
    memory_limit: jlong,
) -> jlong {
    guarded(env, |env| {
        let query = warpfold::query::wire::read_query_with(&item(env, &plan)?, &[], &shared)?;
        let options =
            RunOptions { memory_limit: memory_limit.try_into().ok(), ..RunOptions::default() };
        let (reads, execution) = (engine()?.reads(&query)?, engine()?.execute(&query, &options)?);
        let run = Run { execution, reads, longest_entries: Vec::new() };
        Ok(lock(&RUNS).insert(Arc::new(Mutex::new(run))))
    })
}

/// For each row group, the number of its ranges and then their bounds.
#[jni_mangle("dev.warpfold.query.NativeSplits")]
pub fn reads<'l>(env: EnvUnowned<'l>, _: JClass<'l>, handle: jlong) -> JLongArray<'l> {
    guarded(env, |env| {
        let mut words = Vec::new();
        for RowGroupReads { ranges, .. } in &lock(&*run(handle)?).reads {
            words.push(ranges.len() as jlong);
            words.extend(ranges.iter().flat_map(bounds));
        }
        give_words(env, &words)
    })
}

#[jni_mangle("dev.warpfold.query.NativeSplits")]
pub fn next<'l>(env: EnvUnowned<'l>, _: JClass<'l>, handle: jlong) -> JLongArray<'l> {
    guarded(env, |env| {
        let shared = run(handle)?;
        let mut run = lock(&shared);
        match run.execution.next()? {
            Next::Batch(table) => {
                run.longest_entries = table.longest_entries()?;
                results::give(env, table.columns().into())
            }
            Next::Ranges(ranges) => {
                let bounds = ranges.iter().flat_map(|range| bounds(&range.bytes));
                give_words(env, &[RANGES].into_iter().chain(bounds).collect::<Vec<_>>())
            }
            Next::Pending => give_words(env, &[PENDING]),
            Next::Done => give_words(env, &[DONE]),
            Next::Input => Err(Error::InvalidArgument("the source is not a split".into()).into()),
        }
    })
}

/// Each range that was asked for lies in an array, from an offset.
#[jni_mangle("dev.warpfold.query.NativeSplits")]
pub fn supply<'l>(
    env: EnvUnowned<'l>,
    _: JClass<'l>,
    handle: jlong,
    parts: JObjectArray<'l, JByteArray<'l>>,
    offsets: JIntArray<'l>,
) {
    guarded(env, |env| {
        let offsets = arrays::to_vec(env, &offsets)?;
        Ok(lock(&*run(handle)?).execution.supply_with(|at, into| {
            let offset = offsets.get(at).and_then(|&offset| usize::try_from(offset).ok());
            let copied = offset.ok_or(jni::errors::Error::IndexOutOfBounds).and_then(|offset| {
                env.with_local_frame(1, |env| parts.get_element(env, at)?.read(env, offset, into))
            });
            copied.map_err(|why| Error::InvalidArgument(format!("range {at} is missing: {why}")))
        })?)
    })
}

/// The rows that have been read, the peak of the memory, the rows that the operator above the
/// scan has given, and then the longest entry of each column of the latest batch.
#[jni_mangle("dev.warpfold.query.NativeSplits")]
pub fn measure<'l>(env: EnvUnowned<'l>, _: JClass<'l>, handle: jlong) -> JLongArray<'l> {
    guarded(env, |env| {
        let shared = run(handle)?;
        let Run { execution, longest_entries, .. } = &*lock(&shared);
        let report = execution.report();
        let rows = |above| report.operators.iter().nth_back(above).map_or(0, |of| of.rows as jlong);
        let mut words = vec![rows(0), report.peak_bytes.unwrap_or(0) as jlong, rows(1)];
        words.extend(longest_entries.iter().map(|&bytes| bytes as jlong));
        give_words(env, &words)
    })
}

#[jni_mangle("dev.warpfold.query.NativeSplits")]
pub fn release<'l>(env: EnvUnowned<'l>, _: JClass<'l>, handle: jlong) {
    guarded(env, |_| {
        // Freed outside the lock.
        let run = lock(&RUNS).remove(handle);
        Ok(run.map(drop).ok_or_else(closed)?)
    })
}
