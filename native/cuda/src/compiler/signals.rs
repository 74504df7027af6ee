//! Keeping the program's signal handlers from a library that changes them.

/// Runs `work`, and then puts back the handlers of the signals that NVRTC takes over.
pub fn keeping_handlers(work: impl FnOnce()) {
    #[cfg(unix)]
    keeping_handlers_of([libc::SIGINT, libc::SIGTERM, libc::SIGXFSZ], work);
    #[cfg(not(unix))]
    work();
}

#[cfg(unix)]
fn keeping_handlers_of<const N: usize>(signals: [libc::c_int; N], work: impl FnOnce()) {
    let saved = signals.map(|signal| (signal, action_of(signal)));
    work();
    for (signal, action) in saved {
        // SAFETY: this is the very action that the program had chosen for the signal.
        unsafe { libc::sigaction(signal, &action, std::ptr::null_mut()) };
    }
}

#[cfg(unix)]
fn action_of(signal: libc::c_int) -> libc::sigaction {
    // SAFETY: all zeros is the default action, and the call only overwrites it.
    unsafe {
        let mut action = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action);
        action
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_handler_comes_back() {
        let signal = libc::SIGWINCH;
        keeping_handlers_of([signal], || {
            // SAFETY: ignoring a signal runs no code.
            unsafe { libc::signal(signal, libc::SIG_IGN) };
            assert_eq!(action_of(signal).sa_sigaction, libc::SIG_IGN);
        });
        assert_eq!(action_of(signal).sa_sigaction, libc::SIG_DFL);
    }
}
