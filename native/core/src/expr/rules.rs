//! The settings that decide what a function of Spark's means.

use super::zone::Zone;

/// What becomes of a result that does not fit, or does not exist.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Mode {
    /// An error.
    #[default]
    Ansi,
    /// An integer wraps, and anything else is null.
    Legacy,
    /// Null, as from the `try_` functions.
    Try,
}

impl Mode {
    /// For a function that raises its errors in legacy mode too.
    pub(super) fn without_legacy(self) -> Self {
        if self == Self::Legacy { Self::Ansi } else { self }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Rules {
    pub mode: Mode,
    /// The opposite of Spark's `allowPrecisionLoss`: a decimal result past 38 digits keeps its
    /// fraction, and has less room for its whole part.
    pub keeps_scale: bool,
    pub zone: Zone,
}

impl From<Mode> for Rules {
    fn from(mode: Mode) -> Self {
        Self { mode, ..Self::default() }
    }
}
