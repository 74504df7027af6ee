//! Values that a thread keeps while it lives, and then leaves to another.

use std::cell::RefCell;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use warpfold_core::Result;

/// Lends each thread a handle that no other living thread has. The end of a thread only marks its
/// handle as idle, so it calls nothing outside this file.
#[derive(Debug, Default)]
pub(super) struct Leases {
    idle: Arc<Mutex<Vec<usize>>>,
}

struct Lease {
    idle: Arc<Mutex<Vec<usize>>>,
    handle: usize,
}

thread_local! {
    static HELD: RefCell<Vec<Lease>> = const { RefCell::new(Vec::new()) };
}

impl Leases {
    /// The calling thread's handle; `None` once the thread is so near its end that it gave it back.
    pub fn current(&self, create: impl FnOnce() -> Result<usize>) -> Result<Option<usize>> {
        let find_or_lend = |held: &RefCell<Vec<Lease>>| {
            let mut held = held.borrow_mut();
            if let Some(lease) = held.iter().find(|lease| Arc::ptr_eq(&lease.idle, &self.idle)) {
                return Ok(lease.handle);
            }
            let reused = lock(&self.idle).pop();
            let handle = reused.map_or_else(create, Ok)?;
            held.push(Lease { idle: Arc::clone(&self.idle), handle });
            Ok(handle)
        };
        HELD.try_with(find_or_lend).ok().transpose()
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        lock(&self.idle).push(self.handle);
    }
}

fn lock(idle: &Mutex<Vec<usize>>) -> MutexGuard<'_, Vec<usize>> {
    idle.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc::{Sender, channel};
    use std::thread;

    use warpfold_core::Error;

    use super::*;

    /// The handle that a new thread gets, if `fresh` is the next to be created.
    fn lent_to_a_short_thread(leases: &Leases, fresh: usize) -> Result<Option<usize>> {
        thread::scope(|scope| scope.spawn(|| leases.current(|| Ok(fresh))).join().unwrap())
    }

    #[test]
    fn a_handle_stays_with_its_thread_and_passes_on_at_its_end() {
        let leases = Leases::default();
        assert_eq!(leases.current(|| Ok(1)), Ok(Some(1)));
        assert_eq!(lent_to_a_short_thread(&leases, 2), Ok(Some(2)));
        assert_eq!(lent_to_a_short_thread(&leases, 3), Ok(Some(2)));
        assert_eq!(leases.current(|| Ok(4)), Ok(Some(1)));
    }

    #[test]
    fn each_lender_has_its_own_handles() {
        let (first, second) = (Leases::default(), Leases::default());
        assert_eq!(first.current(|| Ok(1)), Ok(Some(1)));
        assert_eq!(second.current(|| Ok(2)), Ok(Some(2)));
        assert_eq!(first.current(|| Ok(3)), Ok(Some(1)));
    }

    #[test]
    fn a_failure_to_create_lends_nothing() {
        let (leases, refusal) = (Leases::default(), Error::Cuda("refused".into()));
        assert_eq!(leases.current(|| Err(refusal.clone())), Err(refusal));
        assert_eq!(leases.current(|| Ok(1)), Ok(Some(1)));
    }

    #[test]
    fn a_thread_that_gave_its_handle_back_gets_none() {
        struct Latecomer(Arc<Leases>, Sender<Result<Option<usize>>>);
        impl Drop for Latecomer {
            fn drop(&mut self) {
                self.1.send(self.0.current(|| Ok(2))).unwrap();
            }
        }
        thread_local!(static LATE: RefCell<Option<Latecomer>> = const { RefCell::new(None) });

        let (leases, (sender, receiver)) = (Arc::<Leases>::default(), channel());
        thread::spawn(move || {
            // Thread-locals are dropped in the reverse order of their first use.
            LATE.set(Some(Latecomer(Arc::clone(&leases), sender)));
            leases.current(|| Ok(1))
        });
        assert_eq!(receiver.recv(), Ok(Ok(None)));
    }
}
