//! Quantiles of a column, and of t-digests.

use jni::objects::{JClass, JDoubleArray, JLongArray};
use jni::sys::{jint, jlong};
use jni::{EnvUnowned, jni_mangle};
use warpfold::QuantileMethod;

use crate::engine::engine;
use crate::guard::guarded;
use crate::{arrays, handles, results};

#[jni_mangle("dev.warpfold.NativeQuantiles")]
pub fn quantile<'l>(
    env: EnvUnowned<'l>,
    _: JClass<'l>,
    column: jlong,
    method: jint,
    quantiles: JDoubleArray<'l>,
) -> JLongArray<'l> {
    guarded(env, |env| {
        let method = QuantileMethod::from_ordinal(method.into())?;
        let (column, quantiles) = (handles::column(column)?, arrays::to_vec(env, &quantiles)?);
        results::give(env, vec![engine()?.quantile(&column, method, &quantiles)?])
    })
}

#[jni_mangle("dev.warpfold.NativeQuantiles")]
pub fn approx_percentile<'l>(
    env: EnvUnowned<'l>,
    _: JClass<'l>,
    digests: jlong,
    percentiles: jlong,
) -> JLongArray<'l> {
    guarded(env, |env| {
        let (digests, percentiles) = (handles::column(digests)?, handles::column(percentiles)?);
        results::give(env, vec![engine()?.approx_percentile(&digests, &percentiles)?])
    })
}
