//! Errors are raised without a file's name, which is added on the way out.

use std::panic::{AssertUnwindSafe, catch_unwind};

use warpfold_core::{Error, Result};

/// An [`Error::File`] for contents that no correct writer makes.
macro_rules! damaged {
    ($($text:tt)*) => {
        warpfold_core::Error::File(format!("damaged: {}", format_args!($($text)*)))
    };
}
pub(crate) use damaged;

pub(crate) fn file_error(cause: impl ToString) -> Error {
    Error::File(cause.to_string())
}

/// Puts `place` before the text of an error that is about the file.
pub(crate) fn at(place: &str, error: Error) -> Error {
    let placed = |text| format!("{place}: {text}");
    match error {
        Error::File(text) => Error::File(placed(text)),
        Error::Unsupported(text) => Error::Unsupported(placed(text)),
        Error::InvalidArgument(text) => Error::InvalidArgument(placed(text)),
        Error::Arithmetic(text) => Error::Arithmetic(placed(text)),
        Error::SizeOverflow(text) => Error::SizeOverflow(placed(text)),
        Error::Internal(text) => Error::Internal(placed(text)),
        other => other,
    }
}

pub(crate) fn in_column(path: &str, error: Error) -> Error {
    at(&format!("column {path:?}"), error)
}

/// Runs a public call on the file of this name.
pub(crate) fn in_file<T>(name: &str, call: impl FnOnce() -> Result<T>) -> Result<T> {
    let outcome = catch_unwind(AssertUnwindSafe(call));
    let outcome = outcome.unwrap_or_else(|_| Err(Error::Internal("warpfold panicked".into())));
    outcome.map_err(|error| at(name, error))
}

/// Runs the `parquet` crate on bytes of a file. It panics at some damage.
pub(crate) fn parsing<T>(
    what: &str,
    call: impl FnOnce() -> parquet::errors::Result<T>,
) -> Result<T> {
    let outcome = catch_unwind(AssertUnwindSafe(call));
    let outcome = outcome.map_err(|_| damaged!("{what} cannot be parsed"))?;
    outcome.map_err(|cause| damaged!("{what} cannot be parsed ({cause})"))
}
