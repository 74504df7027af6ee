//! Values that a thread keeps while it lives, and then leaves to another.

use std::cell::RefCell;
use std::ptr;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use warpfold_core::Result;

/// Lends each thread a handle that no other living thread has. The end of a thread only marks its
/// handle as idle, so it calls nothing outside this file.
#[derive(Debug, Default)]
pub(super) struct Leases(Arc<Mutex<Handles>>);

#[derive(Debug, Default)]
struct Handles {
    all: Vec<usize>,
    idle: Vec<usize>,
}

struct Lease {
    lender: Weak<Mutex<Handles>>,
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
            let is_ours = |lease: &&Lease| ptr::eq(lease.lender.as_ptr(), Arc::as_ptr(&self.0));
            if let Some(lease) = held.iter().find(is_ours) {
                return Ok(lease.handle);
            }
            let idle = lock(&self.0).idle.pop();
            let handle = match idle {
                Some(handle) => handle,
                None => create().inspect(|&handle| lock(&self.0).all.push(handle))?,
            };
            held.retain(|lease| lease.lender.strong_count() > 0);
            held.push(Lease { lender: Arc::downgrade(&self.0), handle });
            Ok(handle)
        };
        HELD.try_with(find_or_lend).ok().transpose()
    }

    /// Every handle that was created, lent or not.
    pub fn all(&self) -> Vec<usize> {
        lock(&self.0).all.clone()
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        if let Some(lender) = self.lender.upgrade() {
            lock(&lender).idle.push(self.handle);
        }
    }
}

fn lock(handles: &Mutex<Handles>) -> MutexGuard<'_, Handles> {
    handles.lock().unwrap_or_else(PoisonError::into_inner)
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
        assert_eq!(leases.all(), [1, 2]);
    }

    #[test]
    fn each_lender_has_its_own_handles_and_a_dropped_one_is_forgotten() {
        let lasting = Leases::default();
        assert_eq!(lasting.current(|| Ok(9)), Ok(Some(9)));
        for handle in 0..5 {
            assert_eq!(Leases::default().current(|| Ok(handle)), Ok(Some(handle)));
        }
        assert_eq!(lasting.current(|| Ok(10)), Ok(Some(9)));
        assert_eq!(HELD.with_borrow(Vec::len), 2);
    }

    #[test]
    fn a_failure_to_create_lends_nothing() {
        let (leases, refusal) = (Leases::default(), Error::Cuda("refused".into()));
        assert_eq!(leases.current(|| Err(refusal.clone())), Err(refusal));
        assert_eq!(leases.current(|| Ok(1)), Ok(Some(1)));
        assert_eq!(leases.all(), [1]);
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
