//! Host memory, for the CPU backend and for what any backend reads from files.

pub mod array;
mod block;
mod pool;

pub use block::CACHE_LINE;
