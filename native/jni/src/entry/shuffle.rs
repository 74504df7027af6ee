//! The records of a shuffle, which lie in Java's arrays.

use jni::objects::{JByteArray, JClass, JIntArray, JLongArray, JObjectArray};
use jni::sys::{jint, jlong};
use jni::{Env, EnvUnowned, jni_mangle};
use warpfold::shuffle::{RecordColumn, Route};
use warpfold::{DType, Error};

use super::plans::columns;
use super::transfers::{copy_failed, fill_arrays};
use crate::arrays::{self, ByteAddressed};
use crate::engine::engine;
use crate::guard::{Result, guarded};
use crate::{results, wire};

/// By the hash of the keys, or else by the numbers in the one key.
#[jni_mangle("dev.warpfold.ShuffleRecords")]
pub fn divide<'l>(
    env: EnvUnowned<'l>,
    _: JClass<'l>,
    table: JLongArray<'l>,
    keys: JLongArray<'l>,
    is_hashed: bool,
    partitions: jint,
) -> JObjectArray<'l, JByteArray<'l>> {
    guarded(env, |env| {
        let (table, keys, engine) = (columns(env, &table)?, columns(env, &keys)?, engine()?);
        let route = match &keys[..] {
            [numbers] if !is_hashed => Route::Numbers(numbers),
            _ => Route::Hash(&keys),
        };
        let table = engine.partition(&table, route, wire::size(partitions, "partitions")?)?;
        let records = JObjectArray::<JByteArray>::new(env, table.parts.len(), JByteArray::null())?;
        let (mut count, mut failure) = (0, None);
        let written = engine.write_records(&table, &mut |record| {
            let copied = env.with_local_frame(1, |env| {
                let array = env.byte_array_from_slice(record)?;
                records.set_element(env, count, array)
            });
            count += 1;
            copied.map_err(|why| {
                failure = Some(why);
                Error::Cancelled
            })
        });
        // The heap may be full, which is Java's to report.
        failure.map_or(Ok(()), Err)?;
        Ok(written.map(|()| records)?)
    })
}

fn with_column<T>(
    env: &Env,
    (bytes, bounds): (&JByteArray, &JIntArray),
    (index, dtype): (jint, jlong),
    read: impl FnOnce(&mut RecordColumn) -> Result<T>,
) -> Result<T> {
    let bounds = arrays::to_vec(env, bounds)?.into_iter().map(|at| wire::size(at, "a bound"));
    let bounds = bounds.collect::<Result<Vec<_>>>()?;
    let bytes = |at, into: &mut [u8]| bytes.read(env, at, into).map_err(copy_failed);
    let nested = [DType::LIST, DType::STRUCT].into_iter().find(|&of| wire::dtype_word(of) == dtype);
    let dtype = nested.map_or_else(|| wire::dtype(dtype), Ok)?;
    read(&mut RecordColumn::new(&bytes, &bounds, wire::size(index, "index")?, dtype)?)
}

#[jni_mangle("dev.warpfold.ShuffleRecords")]
pub fn read_column<'l>(
    env: EnvUnowned<'l>,
    _: JClass<'l>,
    bytes: JByteArray<'l>,
    bounds: JIntArray<'l>,
    index: jint,
    dtype: jlong,
    children: JLongArray<'l>,
) -> JLongArray<'l> {
    guarded(env, |env| {
        let children = columns(env, &children)?;
        let column = with_column(env, (&bytes, &bounds), (index, dtype), |column| {
            let shape = column.shape();
            let source = &mut |part, at, chunk: &mut [u8]| column.fill(part, at, chunk);
            Ok(engine()?.import_parent(shape, &children, source)?)
        })?;
        results::give(env, vec![column])
    })
}

/// As `export_arrays`. It takes none of the backend's memory.
#[jni_mangle("dev.warpfold.ShuffleRecords")]
pub fn read_arrays<'l>(
    env: EnvUnowned<'l>,
    _: JClass<'l>,
    bytes: JByteArray<'l>,
    bounds: JIntArray<'l>,
    index: jint,
    dtype: jlong,
) -> JObjectArray<'l> {
    guarded(env, |env| {
        let (records, node) = ((&bytes, &bounds), (index, dtype));
        let shape = with_column(env, records, node, |column| Ok(column.shape()))?;
        fill_arrays(env, shape, |env, sink| {
            with_column(env, records, node, |column| Ok(column.export(sink)?))
        })
    })
}
