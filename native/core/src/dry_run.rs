//! A caller's work, done on a few made-up rows so that a backend can see what it will be asked for.

use crate::{Backend, Result};

/// The rows of a made-up table.
pub const MADE_UP_ROWS: usize = 64;
/// The distinct values of a made-up column that stands for one with few. Any other has none twice.
pub const FEW_VALUES: usize = 2;

/// It has no effect but on the backend that it is given, whose buffers are the host's.
pub trait DryRun: Send + Sync {
    /// About how many real rows a made-up table stands for.
    fn rows(&self) -> usize;

    /// How many ways the real rows may send the work. The first is the likeliest.
    fn variants(&self) -> usize {
        1
    }

    fn run(&self, backend: &dyn Backend, variant: usize) -> Result<()>;
}
