//! Setting up the library and the backend, and facts about them.

use std::ffi::c_void;

use jni::objects::{JClass, JString};
use jni::sys::{JavaVM, jboolean, jlong};
use jni::{Env, EnvUnowned, jni_mangle, jni_sig, jni_str};
use warpfold::{BackendKind, Kind, Settings};

use crate::engine::{self, engine};
use crate::guard::{Result, guarded};
use crate::wire;

#[jni_mangle("dev.warpfold.NativeRuntime")]
pub fn start_logging<'l>(env: EnvUnowned<'l>, _: JClass<'l>, filter: JString<'l>) {
    guarded(env, |env| {
        let filter = filter.try_to_string(env)?;
        // A logger is already there if an earlier class loader loaded this same file.
        let _ = env_logger::Builder::new().parse_filters(&filter).try_init();
        Ok(())
    })
}

/// `SUM=0 PRODUCT=1 ...`, with a space after each.
#[jni_mangle("dev.warpfold.NativeRuntime")]
pub fn kind_table<'l>(env: EnvUnowned<'l>, _: JClass<'l>) -> JString<'l> {
    guarded(env, |env| {
        let entries = Kind::ALL.iter().map(|kind| format!("{}={} ", kind.name(), kind.id()));
        Ok(JString::new(env, entries.collect::<String>())?)
    })
}

#[jni_mangle("dev.warpfold.NativeRuntime")]
pub fn start_backend<'l>(env: EnvUnowned<'l>, _: JClass<'l>, heap_bytes: jlong) {
    guarded(env, |env| {
        let heap_bytes = wire::size(heap_bytes, "the heap size")?;
        let mut settings = settings(env)?.map(|settings| Settings { heap_bytes, ..settings });
        if let Ok(Settings { spill_dir: unset @ None, .. }) = &mut settings {
            *unset = system_property(env, "java.io.tmpdir")?.map(Into::into);
        }
        engine::start(settings).map(drop)
    })
}

/// The JVM calls this when the class loader that loaded the library has been collected. Without it,
/// each redeployment of an application would leave threads and device memory behind.
#[unsafe(no_mangle)]
extern "system" fn JNI_OnUnload(_: *mut JavaVM, _: *mut c_void) {
    // SAFETY: no call is running, or its class would have kept the loader alive.
    let _ = std::panic::catch_unwind(|| unsafe { engine::stop() });
}

/// Lines of a name, a tab, and what was found or is missing.
#[jni_mangle("dev.warpfold.NativeRuntime")]
pub fn survey<'l>(env: EnvUnowned<'l>, _: JClass<'l>) -> JString<'l> {
    guarded(env, |env| {
        let facts = settings(env)??.survey();
        let lines = facts.iter().map(|(name, found)| format!("{name}\t{found}\n"));
        Ok(JString::new(env, lines.collect::<String>())?)
    })
}

/// The inner error is a malformed setting.
fn settings(env: &mut Env) -> Result<warpfold::Result<Settings>> {
    let mut failure = None;
    let settings = Settings::from_properties(|name| {
        system_property(env, name).unwrap_or_else(|error| {
            failure.get_or_insert(error);
            None
        })
    });
    failure.map_or(Ok(settings), Err)
}

fn system_property(env: &mut Env, name: &str) -> Result<Option<String>> {
    env.with_local_frame(8, |env| {
        let name = JString::new(env, name)?;
        let value = env.call_static_method(
            jni_str!("java/lang/System"),
            jni_str!("getProperty"),
            jni_sig!("(Ljava/lang/String;)Ljava/lang/String;"),
            &[(&name).into()],
        )?;
        let value = env.cast_local::<JString>(value.l()?)?;
        Ok(if value.is_null() { None } else { Some(value.try_to_string(env)?) })
    })
}

#[jni_mangle("dev.warpfold.NativeRuntime")]
pub fn is_gpu<'l>(env: EnvUnowned<'l>, _: JClass<'l>) -> jboolean {
    guarded(env, |_| Ok(engine()?.backend() == BackendKind::Gpu))
}

#[jni_mangle("dev.warpfold.NativeRuntime")]
pub fn describe<'l>(env: EnvUnowned<'l>, _: JClass<'l>) -> JString<'l> {
    guarded(env, |env| Ok(JString::new(env, engine()?.describe())?))
}

#[jni_mangle("dev.warpfold.NativeRuntime")]
pub fn live_bytes<'l>(env: EnvUnowned<'l>, _: JClass<'l>) -> jlong {
    guarded(env, |_| Ok(engine()?.memory().live_bytes() as jlong))
}

#[jni_mangle("dev.warpfold.NativeRuntime")]
pub fn memory_limit<'l>(env: EnvUnowned<'l>, _: JClass<'l>) -> jlong {
    guarded(env, |_| Ok(engine()?.memory().limit().try_into().unwrap_or(jlong::MAX)))
}

#[jni_mangle("dev.warpfold.NativeRuntime")]
pub fn empty_call<'l>(env: EnvUnowned<'l>, _: JClass<'l>) {
    guarded(env, |_| Ok(()))
}
