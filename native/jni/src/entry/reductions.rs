//! Reductions, scans and reduce-by-key.

use jni::objects::{JClass, JLongArray};
use jni::sys::{jboolean, jint, jlong};
use jni::{Env, EnvUnowned, jni_mangle};
use warpfold::{
    Aggregation, DType, GroupScan, NullPolicy, ReplacePolicy, RunReduction, RunsRequest, ScanType,
};

use super::group_by::{UsedColumns, read_grouping};
use crate::engine::engine;
use crate::guard::{Result, guarded};
use crate::results::derive;
use crate::{arrays, handles, results, wire};

/// Stands for no type, and for no column.
const NONE: jlong = -1;

pub(super) fn aggregation(env: &Env, words: &JLongArray) -> Result<Aggregation> {
    wire::Reader::new(&arrays::to_vec(env, words)?).aggregation()
}

pub(super) fn result_type(word: jlong) -> Result<Option<DType>> {
    let nested = [DType::LIST, DType::STRUCT].into_iter().find(|&of| wire::dtype_word(of) == word);
    (word != NONE).then(|| nested.map_or_else(|| wire::dtype(word), Ok)).transpose()
}

#[jni_mangle("dev.warpfold.NativeReductions")]
pub fn of_column<'l>(
    env: EnvUnowned<'l>,
    _: JClass<'l>,
    column: jlong,
    words: JLongArray<'l>,
    to: jlong,
) -> JLongArray<'l> {
    guarded(env, |env| {
        let (aggregation, to) = (aggregation(env, &words)?, result_type(to)?);
        derive(env, column, |engine, column| engine.reduce(column, &aggregation, to))
    })
}

/// Without `offsets`, the segments are the column's lists.
#[jni_mangle("dev.warpfold.NativeReductions")]
pub fn of_segments<'l>(
    env: EnvUnowned<'l>,
    _: JClass<'l>,
    column: jlong,
    offsets: jlong,
    words: JLongArray<'l>,
    nulls: jint,
    to: jlong,
) -> JLongArray<'l> {
    guarded(env, |env| {
        let (aggregation, to) = (aggregation(env, &words)?, result_type(to)?);
        let nulls = NullPolicy::from_ordinal(nulls.into())?;
        let offsets = (offsets != NONE).then(|| handles::column(offsets)).transpose()?;
        derive(env, column, |engine, column| match &offsets {
            Some(offsets) => engine.segmented_reduce(column, offsets, &aggregation, nulls, to),
            None => engine.list_reduce(column, &aggregation, nulls, to),
        })
    })
}

#[jni_mangle("dev.warpfold.NativeScans")]
pub fn running<'l>(
    env: EnvUnowned<'l>,
    _: JClass<'l>,
    column: jlong,
    words: JLongArray<'l>,
    scan_type: jint,
    nulls: jint,
) -> JLongArray<'l> {
    guarded(env, |env| {
        let aggregation = aggregation(env, &words)?;
        let scan_type = ScanType::from_ordinal(scan_type.into())?;
        let nulls = NullPolicy::from_ordinal(nulls.into())?;
        derive(env, column, |engine, column| engine.scan(column, &aggregation, scan_type, nulls))
    })
}

#[jni_mangle("dev.warpfold.NativeScans")]
pub fn filled<'l>(
    env: EnvUnowned<'l>,
    _: JClass<'l>,
    column: jlong,
    policy: jint,
) -> JLongArray<'l> {
    guarded(env, |env| {
        let policy = ReplacePolicy::from_ordinal(policy.into())?;
        derive(env, column, |engine, column| engine.fill_nulls(column, policy))
    })
}

/// `request` is as for a group-by. If it `fills`, a policy stands in place of each aggregation.
#[jni_mangle("dev.warpfold.NativeScans")]
pub fn of_groups<'l>(
    env: EnvUnowned<'l>,
    _: JClass<'l>,
    request: JLongArray<'l>,
    fills: jboolean,
) -> JLongArray<'l> {
    guarded(env, |env| {
        let request = arrays::to_vec(env, &request)?;
        let (mut request, mut table) = (wire::Reader::new(&request), UsedColumns::default());
        let (options, keys) = read_grouping(&mut request, &mut table)?;
        let mut scans = Vec::new();
        while !request.is_empty() {
            let column = table.index_of(request.word()?)?;
            scans.push(match fills {
                true => {
                    (column, GroupScan::FillNulls(ReplacePolicy::from_ordinal(request.word()?)?))
                }
                false => (column, GroupScan::Running(request.aggregation()?)),
            });
        }
        results::give(env, engine()?.scan_groups(&table.columns, &keys, &options, &scans)?)
    })
}

/// `parts` is the keys, or if `ragged` the lengths. `request` holds the dimension, the list of the
/// shape, a list of no or one substitute for NaN, and then an aggregation unless it is a count of
/// non-zero values.
#[jni_mangle("dev.warpfold.Runs")]
pub fn run<'l>(
    env: EnvUnowned<'l>,
    _: JClass<'l>,
    values: jlong,
    parts: jlong,
    ragged: jboolean,
    request: JLongArray<'l>,
) -> JLongArray<'l> {
    guarded(env, |env| {
        let words = arrays::to_vec(env, &request)?;
        let mut words = wire::Reader::new(&words);
        let size = |&size| wire::size(size, "a dimension of the shape");
        let request = RunsRequest {
            dim: wire::size(words.word()?, "dim")?,
            shape: words.list()?.iter().map(size).collect::<Result<_>>()?,
            nan_substitute: words.list()?.first().copied().map(bytemuck::cast),
            reduction: match words.is_empty() {
                true => RunReduction::NonZeroCount,
                false => RunReduction::Of(words.aggregation()?),
            },
        };
        let (engine, values, parts) =
            (engine()?, handles::column(values)?, handles::column(parts)?);
        let columns = match ragged {
            true => vec![engine.ragged_reduce(&values, &parts, &request)?],
            false => engine.reduce_by_key(&parts, &values, &request)?.into(),
        };
        results::give(env, columns)
    })
}
