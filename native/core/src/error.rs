//! The errors of every layer. Each variant becomes one Java exception class.

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// A malformed argument. The text names it, its value and what is allowed.
    #[error("{0}")]
    InvalidArgument(String),
    /// A call that comes too early or too late in an object's life.
    #[error("{0}")]
    InvalidState(String),
    /// An operation that does not take this type or context.
    #[error("{0}")]
    Unsupported(String),
    /// A column would pass the limit on rows or string bytes.
    #[error("{0}")]
    SizeOverflow(String),
    /// A checked result does not fit its type.
    #[error("{0}")]
    Arithmetic(String),
    /// The figures are all zero in [`Error::DRIVER_OUT_OF_MEMORY`].
    #[error("out of memory: {}", shortage(*.requested, *.in_use, *.limit))]
    OutOfMemory { requested: usize, in_use: usize, limit: usize },
    /// A spill file cannot be made, written or read.
    #[error("{0}")]
    Spill(String),
    /// A data file is missing or damaged, or cannot be read or written. The text names it.
    #[error("{0}")]
    File(String),
    /// The GPU cannot be used. The text names what is missing.
    #[error("{0}")]
    GpuUnavailable(String),
    #[error("{0}")]
    Cuda(String),
    /// A CUDA error after which the process cannot use the GPU again.
    #[error("{0}")]
    CudaFatal(String),
    /// A running plan was told to stop.
    #[error("the query was cancelled")]
    Cancelled,
    /// A fault of warpfold's own, or of the system under it.
    #[error("{0}")]
    Internal(String),
}

impl Error {
    /// The CUDA driver had no room for something of its own, whose size it does not tell.
    pub const DRIVER_OUT_OF_MEMORY: Self = Self::OutOfMemory { requested: 0, in_use: 0, limit: 0 };
}

fn shortage(requested: usize, in_use: usize, limit: usize) -> String {
    match (requested, limit) {
        (0, 0) => "the GPU has no room for the driver's own needs, such as a context, a kernel or \
                   a stream; free some of its memory, or lower warpfold.memoryLimit"
            .into(),
        _ => format!("asked for {requested} bytes with {in_use} in use and a limit of {limit}"),
    }
}

/// An [`Error::InvalidArgument`] from a format string.
#[macro_export]
macro_rules! invalid {
    ($($text:tt)*) => { $crate::Error::InvalidArgument(format!($($text)*)) };
}

/// An [`Error::Unsupported`] from a format string.
#[macro_export]
macro_rules! unsupported {
    ($($text:tt)*) => { $crate::Error::Unsupported(format!($($text)*)) };
}
