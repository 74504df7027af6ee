//! The threads that read files for a backend.

use std::panic::resume_unwind;
use std::sync::{Mutex, PoisonError};
use std::thread;

use warpfold_core::buffer::Location;
use warpfold_core::{Backend, Result};

/// Calls `work` on up to `most` threads at once, the caller's among them. What they make may then
/// be used by any thread.
pub fn side_by_side(
    backend: &dyn Backend,
    most: usize,
    work: &(dyn Fn(&dyn Backend) + Sync),
) -> Result<()> {
    match backend.location() {
        _ if most <= 1 => work(backend),
        Location::Host => backend.side_by_side(most, work),
        Location::Device(_) => {
            // What one thread has made is another's to use only once it has been waited for.
            let outcome = Mutex::new(Ok(backend.wait()?));
            on_threads(most.min(backend.readers()), &|| {
                work(backend);
                if let Err(error) = backend.wait() {
                    *outcome.lock().unwrap_or_else(PoisonError::into_inner) = Err(error);
                }
            });
            return outcome.into_inner().unwrap_or_else(PoisonError::into_inner);
        }
    }
    Ok(())
}

/// The same for work that needs no backend. Threads that cannot be started are done without.
pub fn on_threads(most: usize, work: &(dyn Fn() + Sync)) {
    thread::scope(|scope| {
        let spawn = |_| {
            thread::Builder::new().name("warpfold-reader".into()).spawn_scoped(scope, work).ok()
        };
        let others: Vec<_> = (1..most).filter_map(spawn).collect();
        work();
        others.into_iter().for_each(|other| other.join().unwrap_or_else(|it| resume_unwind(it)));
    });
}
