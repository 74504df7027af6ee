//! The native steps around an aggregation defined in Java.
//!
//! Native code never calls Java. An operation gives the UDF's groups as lists in place of its
//! result; Java runs the UDF on them, and brings its result here to be finished.

use jni::objects::{JClass, JLongArray};
use jni::sys::{jboolean, jint, jlong};
use jni::{EnvUnowned, jni_mangle};
use warpfold::{Aggregation, GroupedValues, NullPolicy, OnOverflow};

use super::reductions::{aggregation, result_type};
use crate::guard::guarded;
use crate::handles;
use crate::results::derive;

#[jni_mangle("dev.warpfold.NativeHostUdfs")]
pub fn built_in<'l>(
    env: EnvUnowned<'l>,
    _: JClass<'l>,
    groups: jlong,
    words: JLongArray<'l>,
) -> JLongArray<'l> {
    guarded(env, |env| {
        let aggregation = aggregation(env, &words)?;
        derive(env, groups, |engine, groups| engine.aggregate_lists(groups, &aggregation))
    })
}

/// Gives the result the nulls and the type that it would have had from a UDF in Rust.
#[jni_mangle("dev.warpfold.NativeHostUdfs")]
pub fn finish<'l>(
    env: EnvUnowned<'l>,
    _: JClass<'l>,
    groups: jlong,
    result: jlong,
    is_whole_column: jboolean,
    to: jlong,
    overflow: jint,
) -> JLongArray<'l> {
    guarded(env, |env| {
        let (result, to) = (handles::column(result)?, result_type(to)?);
        let udf = Aggregation::host_udf(move |_: &GroupedValues| Ok(result.clone()));
        let udf = udf.with_overflow(OnOverflow::from_ordinal(overflow.into())?);
        derive(env, groups, |engine, groups| match is_whole_column {
            true => engine.reduce(groups, &udf, to),
            false => engine.list_reduce(groups, &udf, NullPolicy::Exclude, to),
        })
    })
}
