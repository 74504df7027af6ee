//! Advancing several tasks at once.

use std::sync::{Mutex, PoisonError};

use warpfold_core::buffer::Location;
use warpfold_core::{Backend, Error, Result};

use super::task::{Task, Work};

/// While a device works for one of these, the others read and upload, each on its own stream.
const DEVICE_READERS: usize = 4;

/// How many row groups are worth reading at once.
pub fn readers(backend: &dyn Backend) -> usize {
    if backend.location() == Location::Host { backend.threads() } else { DEVICE_READERS }
}

pub fn advance<'a>(
    backend: &dyn Backend,
    tasks: impl ExactSizeIterator<Item = &'a mut Task> + Send,
    work: &Work,
    are_reading: bool,
) -> Result<()> {
    let (count, queue) = (tasks.len(), Mutex::new(tasks));
    let take = || queue.lock().unwrap_or_else(PoisonError::into_inner).next();
    let drain = |backend: &dyn Backend| {
        std::iter::from_fn(take).for_each(|task| task.advance(backend, work))
    };
    if count == 1 {
        drain(backend);
    } else if backend.location() == Location::Host || !are_reading {
        backend.side_by_side(count, &drain);
    } else {
        // What one thread has made is another's to use only once it has been waited for.
        backend.wait()?;
        let drain_and_wait = || {
            drain(backend);
            backend.wait()
        };
        return std::thread::scope(|scope| {
            let spawn = |_| {
                std::thread::Builder::new()
                    .name("warpfold-reader".into())
                    .spawn_scoped(scope, drain_and_wait)
                    .ok()
            };
            let others: Vec<_> = (1..count.min(DEVICE_READERS)).filter_map(spawn).collect();
            let panicked = |_| Err(Error::Internal("a thread that reads a file panicked".into()));
            others.into_iter().fold(drain_and_wait(), |outcome, other| {
                outcome.and(other.join().unwrap_or_else(panicked))
            })
        });
    }
    Ok(())
}
