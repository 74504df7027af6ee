//! The one engine of this copy of the library.

use std::ptr::null_mut;
use std::sync::atomic::{AtomicPtr, Ordering};
use std::sync::{Mutex, PoisonError};

use warpfold::{Engine, Error, Settings};

use crate::guard::Result;

/// Null, or a box. A failure to start is kept too, so that every later call reports the same cause.
static ENGINE: AtomicPtr<warpfold::Result<Engine>> = AtomicPtr::new(null_mut());

/// Only the first call's settings count.
pub fn start(settings: warpfold::Result<Settings>) -> Result<&'static Engine> {
    static STARTING: Mutex<()> = Mutex::new(());
    let _only_one = STARTING.lock().unwrap_or_else(PoisonError::into_inner);
    if ENGINE.load(Ordering::Acquire).is_null() {
        let started = settings.and_then(|settings| Engine::new(&settings));
        ENGINE.store(Box::into_raw(Box::new(started)), Ordering::Release);
    }
    engine()
}

pub fn engine() -> Result<&'static Engine> {
    // SAFETY: only `stop` frees the box, and its caller rules out that a reference is in use.
    match unsafe { ENGINE.load(Ordering::Acquire).as_ref() } {
        Some(started) => started.as_ref().map_err(|error| error.clone().into()),
        None => Err(Error::Internal("the backend has not been started".into()).into()),
    }
}

/// Ends the engine's threads and frees what it keeps.
///
/// # Safety
/// No reference from [`engine`] may be used again, and no other call may be running.
pub unsafe fn stop() {
    let started = ENGINE.swap(null_mut(), Ordering::AcqRel);
    if !started.is_null() {
        // SAFETY: the pointer came from a box, and the swap made it ours alone.
        drop(unsafe { Box::from_raw(started) });
    }
}
