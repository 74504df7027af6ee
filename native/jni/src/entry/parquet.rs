//! Reading and writing Parquet files.

use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use jni::objects::{JByteArray, JClass, JLongArray, JObjectArray, JString};
use jni::sys::{jboolean, jint, jlong};
use jni::{Env, EnvUnowned, jni_mangle};
use warpfold::Error;
use warpfold::parquet::{ChunkedReader, Dataset, Selection, WriteOptions, Writer};

use crate::arrays::{self, ByteAddressed};
use crate::engine::engine;
use crate::guard::{Result, guarded};
use crate::handles::{self, Slots};
use crate::{results, wire};

type Shared = Arc<Mutex<ChunkedReader>>;
type Strings<'l> = JObjectArray<'l, JString<'l>>;

static READERS: Mutex<Slots<Shared>> = Mutex::new(Slots::new());

/// A panic leaves the slots as they were.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn closed() -> Error {
    Error::InvalidState("this Parquet reader is closed".into())
}

/// The clone keeps the reader alive if another thread closes it during the call.
fn reader(handle: jlong) -> Result<Shared> {
    Ok(Arc::clone(lock(&READERS).get(handle).ok_or_else(closed)?))
}

fn strings(env: &mut Env, array: &Strings) -> Result<Vec<String>> {
    let count = array.len(env)?;
    let string = |at| env.with_local_frame(1, |env| array.get_element(env, at)?.try_to_string(env));
    Ok((0..count).map(string).collect::<jni::errors::Result<_>>()?)
}

/// Of a path or, if that is null, of part of an array. A time unit of 0 is each column's own, a
/// negative limit on chunks is none, and 0 bytes to fetch is the default.
#[jni_mangle("dev.warpfold.NativeParquet")]
pub fn create<'l>(
    env: EnvUnowned<'l>,
    _: JClass<'l>,
    path: JString<'l>,
    array: JByteArray<'l>,
    offset: jint,
    length: jint,
    columns: Strings<'l>,
    time_unit: jlong,
    chunk_bytes: jlong,
    fetch_bytes: jlong,
) -> jlong {
    guarded(env, |env| {
        let dataset = if path.is_null() {
            let length = wire::size(length, "the length")?;
            let exhausted = engine()?.memory().exhausted(length);
            let mut bytes = bytemuck::try_zeroed_vec::<u8>(length).map_err(|()| exhausted)?;
            array.read(env, wire::size(offset, "the offset")?, &mut bytes)?;
            Dataset::of_bytes(bytes.into())?
        } else {
            Dataset::open(Path::new(&path.try_to_string(env)?))?
        };
        let time_unit = (time_unit != 0).then(|| wire::dtype(time_unit)).transpose()?;
        let mut request =
            Selection { columns: strings(env, &columns)?, time_unit }.request(&dataset)?;
        if request.fields.is_empty() {
            return Err(
                Error::Unsupported("a table needs a column, and the file has none".into()).into()
            );
        }
        if fetch_bytes != 0 {
            request.fetch_bytes = wire::size(fetch_bytes, "the limit on a pass")?;
        }
        let reader =
            ChunkedReader::new(&dataset, &request, chunk_bytes.try_into().unwrap_or(usize::MAX))?;
        Ok(lock(&READERS).insert(Arc::new(Mutex::new(reader))))
    })
}

#[jni_mangle("dev.warpfold.NativeParquet")]
pub fn has_next<'l>(env: EnvUnowned<'l>, _: JClass<'l>, handle: jlong) -> jboolean {
    guarded(env, |_| Ok(engine()?.has_chunk(&mut lock(&*reader(handle)?))?))
}

/// No columns when there are no more.
#[jni_mangle("dev.warpfold.NativeParquet")]
pub fn take<'l>(env: EnvUnowned<'l>, _: JClass<'l>, handle: jlong) -> JLongArray<'l> {
    guarded(env, |env| {
        let chunk = engine()?.read_chunk(&mut lock(&*reader(handle)?))?;
        results::give(env, chunk.map(|chunk| chunk.columns).unwrap_or_default())
    })
}

#[jni_mangle("dev.warpfold.NativeParquet")]
pub fn release<'l>(env: EnvUnowned<'l>, _: JClass<'l>, handle: jlong) {
    guarded(env, |_| {
        // Freed outside the lock.
        let reader = lock(&READERS).remove(handle);
        Ok(reader.map(drop).ok_or_else(closed)?)
    })
}

#[jni_mangle("dev.warpfold.NativeParquet")]
pub fn write_table<'l>(
    env: EnvUnowned<'l>,
    _: JClass<'l>,
    columns: JLongArray<'l>,
    path: JString<'l>,
    overwrite: jboolean,
    names: Strings<'l>,
) {
    guarded(env, |env| {
        let table = handles::columns(&arrays::to_vec(env, &columns)?)?;
        let fields = Writer::fields_of(&strings(env, &names)?, &table)?;
        let options = WriteOptions { overwrite, ..WriteOptions::default() };
        Ok(engine()?.write_parquet(
            Path::new(&path.try_to_string(env)?),
            &fields,
            &table,
            &options,
        )?)
    })
}
