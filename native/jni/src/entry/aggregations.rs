//! Building one aggregation as a request would, for tests and benchmarks. Needs no backend.

use jni::objects::{JClass, JLongArray, JString};
use jni::sys::jint;
use jni::{Env, EnvUnowned, jni_mangle};
use warpfold::Aggregation;

use crate::guard::{Result, guarded};
use crate::{arrays, wire};

#[jni_mangle("dev.warpfold.NativeAggregations")]
pub fn build<'l>(env: EnvUnowned<'l>, _: JClass<'l>, words: JLongArray<'l>) -> jint {
    guarded(env, |env| Ok(read(env, &words)?.kind().id()))
}

#[jni_mangle("dev.warpfold.NativeAggregations")]
pub fn describe<'l>(env: EnvUnowned<'l>, _: JClass<'l>, words: JLongArray<'l>) -> JString<'l> {
    guarded(env, |env| {
        let built = read(env, &words)?;
        Ok(JString::new(env, format!("{} {:?}", built.kind().name(), built.parameters()))?)
    })
}

fn read(env: &Env, words: &JLongArray) -> Result<Aggregation> {
    wire::Reader::new(&arrays::to_vec(env, words)?).aggregation()
}
