//! The one engine of the process.

use std::sync::OnceLock;

use warpfold::{Engine, Error, Settings};

use crate::guard::Result;

/// A failure to start is kept too, so that every later call reports the same cause.
static ENGINE: OnceLock<warpfold::Result<Engine>> = OnceLock::new();

/// Only the first call's settings count.
pub fn start(settings: warpfold::Result<Settings>) -> Result<&'static Engine> {
    ENGINE.get_or_init(|| Engine::new(&settings?));
    engine()
}

pub fn engine() -> Result<&'static Engine> {
    match ENGINE.get() {
        Some(started) => started.as_ref().map_err(|error| error.clone().into()),
        None => Err(Error::Internal("the backend has not been started".into()).into()),
    }
}
