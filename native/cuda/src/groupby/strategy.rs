//! The names of the strategies.

macro_rules! strategies {
    ($($(#[$doc:meta])* $variant:ident $name:literal $(if $feature:literal)?,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(super) enum Strategy {
            $($(#[$doc])* $(#[cfg(feature = $feature)])? $variant,)*
        }

        /// In the order of [`Strategy`].
        pub(crate) const STRATEGIES: &[&str] = &[$($(#[cfg(feature = $feature)])? $name,)*];

        impl Strategy {
            pub fn named(name: &str) -> Option<Self> {
                match name {
                    $($(#[cfg(feature = $feature)])? $name => Some(Self::$variant),)*
                    _ => None,
                }
            }
        }
    };
}

strategies! {
    /// Numbers the groups in a global table, and folds in global memory.
    General "general",
    /// One fused kernel folds the sampled groups in shared memory.
    Shared "shared",
    /// The same, with the lanes of a group combining first.
    SharedCombining "shared_combining",
    /// The same, with the groups split among a few blocks.
    SharedSplit "shared_split",
    /// The same, for keys too wide to pack.
    SharedHashed "shared_hashed",
    /// The same after a sample that is far too small, which exercises its recovery.
    SharedMisled "shared_misled" if "testing",
    /// The same for the commonest groups only; the other rows go on to another strategy.
    HotKeys "hot_keys",
    /// Folds a few heavy keys in registers while it partitions the other rows.
    Skimmed "skimmed",
    /// The key indexes states in shared memory.
    Direct "direct",
    /// The key indexes states in global memory.
    DirectGlobal "direct_global",
    /// Groups only the first row of each run of equal keys.
    Runs "runs",
    /// Partitions by hash, and folds each partition in shared memory.
    Partitioned "partitioned",
    /// The same, always in two levels.
    PartitionedTwice "partitioned_twice" if "testing",
    /// The same with too little room for everything, which exercises its recovery.
    PartitionedMisled "partitioned_misled" if "testing",
    /// Numbers the groups, then partitions by number: for wide keys or many columns.
    PartitionedById "partitioned_by_id",
    /// One slice of the keys' hashes at a time, to save memory.
    Sliced "sliced",
}

impl Strategy {
    pub fn name(self) -> &'static str {
        STRATEGIES[self as usize]
    }
}
