//! The kind table. IDs never change and are never reused; Java checks its copy against this one.

use crate::{Result, invalid};

/// Where a kind may be used. The discriminants are the bits of [`Kind::contexts`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Context {
    GroupBy = 1,
    Reduction = 2,
    SegmentedReduction = 4,
    Scan = 8,
    GroupByScan = 16,
    Window = 32,
}

const G: u8 = Context::GroupBy as u8;
const R: u8 = Context::Reduction as u8;
const S: u8 = Context::SegmentedReduction as u8;
const C: u8 = Context::Scan as u8;
const Q: u8 = Context::GroupByScan as u8;
const W: u8 = Context::Window as u8;

macro_rules! kinds {
    ($($id:literal $variant:ident $name:literal [$($context:ident)*],)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Kind {
            $($variant = $id,)*
        }

        impl Kind {
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            pub fn from_id(id: i32) -> Result<Self> {
                match id {
                    $($id => Ok(Self::$variant),)*
                    _ => Err(invalid!("kind ID {id} is unknown; IDs are 0 to 35, 1000 and 1001")),
                }
            }

            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }

            /// A set of [`Context`] bits.
            pub const fn contexts(self) -> u8 {
                match self {
                    $(Self::$variant => $($context)|*,)*
                }
            }
        }
    };
}

kinds! {
    0 Sum "SUM" [G R S C Q W],
    1 Product "PRODUCT" [G R S C Q],
    2 Min "MIN" [G R S C Q W],
    3 Max "MAX" [G R S C Q W],
    4 Count "COUNT" [G R Q W],
    5 Any "ANY" [G R S],
    6 All "ALL" [G R S],
    7 SumOfSquares "SUM_OF_SQUARES" [G R],
    8 Mean "MEAN" [G R W],
    9 Variance "VARIANCE" [G R W],
    10 Std "STD" [G R W],
    11 Median "MEDIAN" [G R W],
    12 Quantile "QUANTILE" [G R W],
    13 ArgMax "ARGMAX" [G R W],
    14 ArgMin "ARGMIN" [G R W],
    15 NUnique "NUNIQUE" [G R],
    16 NthElement "NTH_ELEMENT" [G R W],
    17 RowNumber "ROW_NUMBER" [W],
    18 CollectList "COLLECT_LIST" [G R W],
    19 CollectSet "COLLECT_SET" [G R W],
    20 MergeLists "MERGE_LISTS" [G R],
    21 MergeSets "MERGE_SETS" [G R],
    22 Lead "LEAD" [W],
    23 Lag "LAG" [W],
    24 HostUdf "HOST_UDF" [G R S],
    25 M2 "M2" [G],
    26 MergeM2 "MERGE_M2" [G],
    27 Rank "RANK" [C Q],
    28 DenseRank "DENSE_RANK" [C Q],
    29 PercentRank "PERCENT_RANK" [C Q],
    30 TDigest "TDIGEST" [G R],
    31 MergeTDigest "MERGE_TDIGEST" [G R],
    32 Histogram "HISTOGRAM" [G R],
    33 MergeHistogram "MERGE_HISTOGRAM" [G R],
    34 BitwiseAgg "BITWISE_AGG" [G R],
    35 SumOverflow "SUM_OVERFLOW" [G R],
    1000 WideSum "WIDE_SUM" [G R],
    1001 WideCount "WIDE_COUNT" [G R],
}

impl Kind {
    pub const fn id(self) -> i32 {
        self as i32
    }

    pub const fn is_allowed_in(self, context: Context) -> bool {
        self.contexts() & context as u8 != 0
    }

    /// cuDF sorts to compute these kinds, and its callers rely on groups that ascend by key.
    pub const fn sorts_groups(self) -> bool {
        matches!(self.id(), 11 | 12 | 15 | 16 | 18..=21 | 24 | 26 | 30..=34)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn exactly_the_published_ids_are_known() {
        let known = (-2..1100).filter_map(|id| Kind::from_id(id).ok());
        assert!(known.clone().eq(Kind::ALL.iter().copied()));
        assert!(known.map(Kind::id).eq((0..=35).chain([1000, 1001])));
        assert!(Kind::from_id(36).unwrap_err().to_string().contains("kind ID 36"));
    }
}
