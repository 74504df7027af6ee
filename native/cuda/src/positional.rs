//! Launching by position, for the two kernels whose parameters `abi` does not declare.

use std::ffi::CStr;

use crate::driver::{Argument, Kernel};

pub(crate) struct Positional<'a>(pub &'static CStr, pub &'a [&'a dyn Argument]);

impl Kernel for Positional<'_> {
    fn name(&self) -> &'static CStr {
        self.0
    }

    fn arguments(&self) -> impl AsRef<[&dyn Argument]> {
        self.1
    }
}
