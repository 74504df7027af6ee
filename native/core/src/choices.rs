//! The enums among the parameters of operations.

use crate::error::Result;
use crate::invalid;

/// An enum whose variants cross JNI as their ordinals in the Java enum of the same name.
macro_rules! ordinal_enum {
    ($(#[$doc:meta])* $name:ident { $($variant:ident),* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $name {
            $($variant,)*
        }

        impl $name {
            pub fn from_ordinal(ordinal: i64) -> Result<Self> {
                let all = [$(Self::$variant,)*];
                let known = usize::try_from(ordinal).ok().and_then(|at| all.get(at).copied());
                known.ok_or_else(|| {
                    invalid!("{} {ordinal} is unknown; use 0 to {}", stringify!($name), all.len() - 1)
                })
            }
        }
    };
}

ordinal_enum!(NullPolicy { Exclude, Include });
ordinal_enum!(NullEquality { Unequal, Equal });
ordinal_enum!(NanEquality { Unequal, AllEqual });
ordinal_enum!(QuantileMethod { Linear, Lower, Higher, Midpoint, Nearest });
ordinal_enum!(BitwiseOp { And, Or, Xor });
ordinal_enum!(ScanType { Inclusive, Exclusive });
ordinal_enum!(ReplacePolicy { Preceding, Following });
ordinal_enum!(RoundMode { HalfUp, HalfEven });
ordinal_enum!(
    /// What happens to an integer, decimal or duration result that does not fit its type. Java's
    /// `OverflowMode`.
    OnOverflow { Fail, Wrap }
);
ordinal_enum!(
    /// Which of equally good candidates wins: by row for MIN_BY and MAX_BY, and by value for MODE.
    TieBreak { First, Last }
);
ordinal_enum!(
    /// SQL's `regr_` functions, of the least-squares line of y on x.
    RegressionStatistic { Slope, Intercept, R2, Sxx, Syy, Sxy, AvgX, AvgY, Count }
);
ordinal_enum!(
    /// From rows to a result, from rows to a state, from states to a state, and from states to a
    /// result.
    AggregationStage { Complete, Partial, Merge, Final }
);

impl AggregationStage {
    pub const fn new(takes_states: bool, gives_state: bool) -> Self {
        match (takes_states, gives_state) {
            (false, false) => Self::Complete,
            (false, true) => Self::Partial,
            (true, true) => Self::Merge,
            (true, false) => Self::Final,
        }
    }

    pub const fn takes_states(self) -> bool {
        matches!(self, Self::Merge | Self::Final)
    }

    pub const fn gives_state(self) -> bool {
        matches!(self, Self::Partial | Self::Merge)
    }
}
