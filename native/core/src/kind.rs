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

// The properties of a kind. The method that tests each one describes it.
const SORTS: u8 = 1;
const WHOLE: u8 = 2;
const TOTAL: u8 = 4;
const FITS: u8 = 8;
const COMPARES: u8 = 16;
const PAIRS: u8 = 32;
const STAGED: u8 = 64;

macro_rules! kinds {
    ($($id:literal $variant:ident $name:literal [$($context:ident)*] $($property:ident)*,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Kind {
            $($variant = $id,)*
        }

        impl Kind {
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            pub fn from_id(id: i32) -> Result<Self> {
                match id {
                    $($id => Ok(Self::$variant),)*
                    _ => Err(invalid!("kind ID {id} is unknown; IDs are 0 to 35, and 1000 to 1016")),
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

            const fn has(self, property: u8) -> bool {
                let properties = match self {
                    $(Self::$variant => 0 $(| $property)*,)*
                };
                properties & property != 0
            }
        }
    };
}

kinds! {
    0 Sum "SUM" [G R S C Q W] TOTAL FITS,
    1 Product "PRODUCT" [G R S C Q] TOTAL FITS,
    2 Min "MIN" [G R S C Q W] COMPARES,
    3 Max "MAX" [G R S C Q W] COMPARES,
    4 Count "COUNT" [G R Q W] FITS,
    5 Any "ANY" [G R S],
    6 All "ALL" [G R S],
    7 SumOfSquares "SUM_OF_SQUARES" [G R] TOTAL FITS,
    8 Mean "MEAN" [G R W] FITS,
    9 Variance "VARIANCE" [G R W],
    10 Std "STD" [G R W],
    11 Median "MEDIAN" [G R W] WHOLE SORTS,
    12 Quantile "QUANTILE" [G R W] WHOLE SORTS,
    13 ArgMax "ARGMAX" [G R W] COMPARES,
    14 ArgMin "ARGMIN" [G R W] COMPARES,
    15 NUnique "NUNIQUE" [G R] WHOLE SORTS FITS,
    16 NthElement "NTH_ELEMENT" [G R W] WHOLE SORTS,
    17 RowNumber "ROW_NUMBER" [W],
    18 CollectList "COLLECT_LIST" [G R W] WHOLE SORTS,
    19 CollectSet "COLLECT_SET" [G R W] WHOLE SORTS,
    20 MergeLists "MERGE_LISTS" [G R] WHOLE SORTS,
    21 MergeSets "MERGE_SETS" [G R] WHOLE SORTS,
    22 Lead "LEAD" [W],
    23 Lag "LAG" [W],
    24 HostUdf "HOST_UDF" [G R S] WHOLE SORTS,
    25 M2 "M2" [G],
    26 MergeM2 "MERGE_M2" [G] SORTS,
    27 Rank "RANK" [C Q],
    28 DenseRank "DENSE_RANK" [C Q],
    29 PercentRank "PERCENT_RANK" [C Q],
    30 TDigest "TDIGEST" [G R] WHOLE SORTS,
    31 MergeTDigest "MERGE_TDIGEST" [G R] WHOLE SORTS,
    32 Histogram "HISTOGRAM" [G R] WHOLE SORTS,
    33 MergeHistogram "MERGE_HISTOGRAM" [G R] WHOLE SORTS,
    34 BitwiseAgg "BITWISE_AGG" [G R] SORTS,
    35 SumOverflow "SUM_OVERFLOW" [G R],
    1000 WideSum "WIDE_SUM" [G R] FITS,
    1001 WideCount "WIDE_COUNT" [G R] FITS,
    1002 Skewness "SKEWNESS" [G R W],
    1003 Kurtosis "KURTOSIS" [G R W],
    1004 Covariance "COVARIANCE" [G R W] PAIRS,
    1005 Correlation "CORRELATION" [G R W] PAIRS,
    1006 CoMoments "CO_MOMENTS" [G R] PAIRS,
    1007 Regression "REGRESSION" [G R W] PAIRS,
    1008 MinBy "MIN_BY" [G R W] STAGED,
    1009 MaxBy "MAX_BY" [G R W] STAGED,
    1010 Mode "MODE" [G R] WHOLE SORTS STAGED,
    1011 TopK "TOP_K" [G R] WHOLE SORTS STAGED,
    1012 BottomK "BOTTOM_K" [G R] WHOLE SORTS STAGED,
    1013 ApproxNUnique "APPROX_NUNIQUE" [G R] WHOLE SORTS FITS STAGED,
    1014 ApproxQuantile "APPROX_QUANTILE" [G R] WHOLE SORTS STAGED,
    1015 Ewma "EWMA" [C Q],
    1016 Moments "MOMENTS" [G],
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
        self.has(SORTS)
    }

    /// Whether it needs all of a group's values at once, and has no state of a fixed size.
    pub const fn needs_whole_groups(self) -> bool {
        self.has(WHOLE)
    }

    /// Whether it adds or multiplies the values, so that a reduction keeps their type.
    pub const fn is_total(self) -> bool {
        self.has(TOTAL)
    }

    /// Whether a reduction's result must fit the type that is asked for, where a cast would wrap.
    pub const fn must_fit(self) -> bool {
        self.has(FITS)
    }

    /// Whether it only compares the values, so that their ranks may stand in for them.
    pub const fn only_compares(self) -> bool {
        self.has(COMPARES)
    }

    /// Whether it takes a struct of two numbers, and leaves out the rows in which either is null.
    pub const fn takes_pairs(self) -> bool {
        self.has(PAIRS)
    }

    /// Whether it can give its state as a column, and take such columns, in each
    /// [`crate::aggregation::AggregationStage`].
    pub const fn has_stages(self) -> bool {
        self.has(STAGED)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn exactly_the_published_ids_are_known() {
        let known = (-2..1100).filter_map(|id| Kind::from_id(id).ok());
        assert!(known.clone().eq(Kind::ALL.iter().copied()));
        assert!(known.map(Kind::id).eq((0..=35).chain(1000..=1016)));
        assert!(Kind::from_id(36).unwrap_err().to_string().contains("kind ID 36"));
    }
}
