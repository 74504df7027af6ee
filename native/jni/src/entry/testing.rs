//! What only the JUnit tests declare and call.

use jni::objects::JClass;
use jni::sys::jlong;
use jni::{EnvUnowned, jni_mangle};

use crate::engine::engine;
use crate::guard::guarded;
use crate::wire;

#[jni_mangle("dev.warpfold.AllocationFailureTest")]
pub fn refuse_allocations<'l>(
    env: EnvUnowned<'l>,
    _: JClass<'l>,
    start: jlong,
    end: jlong,
) -> jlong {
    guarded(env, |_| {
        let refused = wire::size(start, "start")?..wire::size(end, "end")?;
        Ok(engine()?.memory().refuse_requests(refused) as jlong)
    })
}
