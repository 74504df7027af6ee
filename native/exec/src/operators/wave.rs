//! Advancing several tasks at once.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use warpfold_core::buffer::Location;
use warpfold_core::{Backend, Result};
use warpfold_ops::readers::side_by_side;

use super::task::{Task, Work};
use crate::batch::Batch;

/// A wave that goes on takes no task after this long, so that its caller can look around.
const LONGEST: Duration = Duration::from_millis(100);
/// Nor after this many times its count, which leaves its threads idle for little of the time.
const MOST_ROUNDS: usize = 8;

pub struct Wave<'a> {
    pub work: Work<'a>,
    /// The first so many tasks are advanced.
    pub count: usize,
    /// Whether later ones are too, for as long as all finish and leave little. Threads are idle at
    /// the end of each wave.
    pub goes_on: bool,
}

impl Wave<'_> {
    pub fn run(&self, backend: &dyn Backend, tasks: &mut VecDeque<Task>) -> Result<()> {
        // One thread keeps a device busy with batches that are already there.
        let is_shared = backend.location() == Location::Host || tasks[0].reader.is_some();
        let room = AtomicUsize::new(if self.goes_on { self.work.budget } else { 0 });
        let start = Instant::now();
        let may_go_on = || room.load(Relaxed) > 0 && start.elapsed() < LONGEST;
        let is_taken = |at| at < self.count || (at < MOST_ROUNDS * self.count && may_go_on());
        let queue = Mutex::new(tasks.iter_mut().enumerate().take_while(|&(at, _)| is_taken(at)));
        let take = || queue.lock().unwrap_or_else(PoisonError::into_inner).next();
        side_by_side(backend, if is_shared { self.count } else { 1 }, &|backend| {
            for (_, task) in std::iter::from_fn(take) {
                task.advance(backend, &self.work);
                let left = task.ready.iter().map(Batch::bytes).sum();
                let left = if task.is_finished() { left } else { usize::MAX };
                let less = |room: usize| Some(room.saturating_sub(left));
                room.fetch_update(Relaxed, Relaxed, less).expect("it always updates");
            }
        })
    }
}
