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
