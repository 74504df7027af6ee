//! The parts of the backend's memory that Spark's tasks have.

use std::sync::Mutex;

use jni::objects::{JClass, JString};
use jni::sys::{jboolean, jlong};
use jni::{EnvUnowned, jni_mangle};
use warpfold::{Account, Error};

use super::plans::lock;
use crate::engine::engine;
use crate::guard::{Result, guarded};
use crate::handles::Slots;
use crate::wire;

static ACCOUNTS: Mutex<Slots<Account>> = Mutex::new(Slots::new());

fn closed() -> Error {
    Error::InvalidState("this ledger is closed".into())
}

/// The lock makes changes of an allowance take turns.
fn with_account<T>(handle: jlong, work: impl FnOnce(&Account) -> T) -> Result<T> {
    Ok(work(lock(&ACCOUNTS).get(handle).ok_or_else(closed)?))
}

/// No directory is the engine's.
#[jni_mangle("dev.warpfold.query.NativeLedgers")]
pub fn create<'l>(
    env: EnvUnowned<'l>,
    _: JClass<'l>,
    limit: jlong,
    directory: JString<'l>,
) -> jlong {
    guarded(env, |env| {
        let directory = (!directory.is_null()).then(|| directory.try_to_string(env)).transpose()?;
        let limit = wire::size(limit, "the limit")?;
        Ok(lock(&ACCOUNTS).insert(engine()?.open_account(limit, directory.map(Into::into))))
    })
}

#[jni_mangle("dev.warpfold.query.NativeLedgers")]
pub fn allow<'l>(env: EnvUnowned<'l>, _: JClass<'l>, handle: jlong, bytes: jlong) -> jlong {
    guarded(env, |_| {
        let bytes = wire::size(bytes, "the allowance")?;
        with_account(handle, |account| account.memory().allow(bytes) as jlong)
    })
}

#[jni_mangle("dev.warpfold.query.NativeLedgers")]
pub fn live_bytes<'l>(env: EnvUnowned<'l>, _: JClass<'l>, handle: jlong) -> jlong {
    guarded(env, |_| with_account(handle, |account| account.memory().live_bytes() as jlong))
}

/// Whether the thread was in a ledger already.
#[jni_mangle("dev.warpfold.query.NativeLedgers")]
pub fn enter<'l>(env: EnvUnowned<'l>, _: JClass<'l>, handle: jlong) -> jboolean {
    guarded(env, |_| Ok(Account::enter(Some(with_account(handle, Account::clone)?)).is_some()))
}

#[jni_mangle("dev.warpfold.query.NativeLedgers")]
pub fn leave<'l>(env: EnvUnowned<'l>, _: JClass<'l>) {
    guarded(env, |_| {
        Account::enter(None);
        Ok(())
    })
}

/// What is still in use stays reserved until it is freed.
#[jni_mangle("dev.warpfold.query.NativeLedgers")]
pub fn release<'l>(env: EnvUnowned<'l>, _: JClass<'l>, handle: jlong) {
    guarded(env, |_| {
        lock(&ACCOUNTS).remove(handle).ok_or_else(closed)?.memory().allow(0);
        Ok(())
    })
}
