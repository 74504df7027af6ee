//! Whether any row can pass a filter, by what statistics say. When in doubt, one can.

use std::cmp::Ordering;
use std::ops::Bound;

use parquet::basic::{ColumnOrder, Type as Physical};
use parquet::file::metadata::RowGroupMetaData;

use crate::footer::Footer;
use crate::plan::{LeafPlan, Plan, Reading};
use crate::request::{Filter, Literal};
use crate::schema::Meaning;

/// What may be among some rows of a column.
#[derive(Clone, Debug)]
pub(crate) struct Summary {
    has_nulls: bool,
    has_values: bool,
    least: Option<Literal>,
    most: Option<Literal>,
    /// Strings that start with `most` may be there too.
    is_most_cut: bool,
}

/// What a file says of a chunk or a page.
pub(crate) struct Claims<'a> {
    pub has_nulls: bool,
    pub has_values: bool,
    pub has_nans: bool,
    pub bounds: Option<[&'a [u8]; 2]>,
    pub is_exact: bool,
    /// The bounds are in the old fields, which writers filled by comparing signed bytes.
    pub is_deprecated: bool,
}

impl Summary {
    const UNKNOWN: Self =
        Self { has_nulls: true, has_values: true, least: None, most: None, is_most_cut: false };

    pub fn of(footer: &Footer, leaf: &LeafPlan, claims: &Claims) -> Self {
        let Claims { has_nulls, has_values, .. } = *claims;
        let (least, most) = bounds(footer, leaf, claims).unzip();
        // Bounds leave out NaN, which is above them.
        let most = most.filter(|most| !(claims.has_nans && matches!(most, Literal::Float(_))));
        Self { has_nulls, has_values, least, most, is_most_cut: !claims.is_exact }
    }

    /// Of a column in a whole row group.
    pub fn of_column(plan: &Plan, group: &RowGroupMetaData, field: usize) -> Self {
        let leaf = match &plan.columns[field] {
            Reading::Leaf(leaf) => &plan.leaves[*leaf],
            Reading::Constant(_, value) => {
                let (least, most, has_values) = (value.clone(), value.clone(), value.is_some());
                return Self {
                    has_nulls: !has_values,
                    has_values,
                    least,
                    most,
                    is_most_cut: false,
                };
            }
            _ => return Self::UNKNOWN,
        };
        let Some(statistics) = group.column(leaf.index).statistics() else { return Self::UNKNOWN };
        let bounds = statistics.min_bytes_opt().zip(statistics.max_bytes_opt()).map(Into::into);
        let nulls = statistics.null_count_opt();
        let claims = Claims {
            has_nulls: nulls != Some(0),
            has_values: bounds.is_some() || nulls != Some(group.num_rows().cast_unsigned()),
            has_nans: statistics.nan_count_opt() != Some(0),
            bounds,
            is_exact: statistics.min_is_exact() && statistics.max_is_exact(),
            is_deprecated: statistics.is_min_max_deprecated(),
        };
        Self::of(&plan.footer, leaf, &claims)
    }

    /// `test` is on this column alone.
    pub fn may_pass(&self, test: &Filter) -> bool {
        let is_past = |a: &Option<Literal>, bound: &Bound<Literal>, side| match (a, bound) {
            (Some(a), Bound::Included(b)) => a.compare(b) == Some(side),
            (Some(a), Bound::Excluded(b)) => a.compare(b).is_some_and(|it| it != side.reverse()),
            _ => false,
        };
        let extends_most = |low: &Bound<Literal>| match (&self.most, low) {
            (
                Some(Literal::Bytes(most)),
                Bound::Included(Literal::Bytes(low)) | Bound::Excluded(Literal::Bytes(low)),
            ) => self.is_most_cut && low.starts_with(most),
            _ => false,
        };
        match test {
            Filter::IsNull(_) => self.has_nulls,
            Filter::Within(_, low, high) => {
                self.has_values
                    && !is_past(&self.least, high, Ordering::Greater)
                    && (!is_past(&self.most, low, Ordering::Less) || extends_most(low))
            }
            _ => self.has_values,
        }
    }
}

fn bounds(footer: &Footer, leaf: &LeafPlan, claims: &Claims) -> Option<(Literal, Literal)> {
    let (conversion, stored) = (leaf.conversion.as_ref()?, claims.bounds?);
    let file = footer.metadata.file_metadata();
    let order = file.column_order(leaf.index);
    let is_in_own_order =
        !claims.is_deprecated && matches!(order, ColumnOrder::TYPE_DEFINED_ORDER(_));
    let is_trusted = match (conversion.meaning(), leaf.physical) {
        _ if order == ColumnOrder::UNKNOWN => false,
        // A cut decimal is another number, and old Arrow misordered those of one length.
        (Meaning::Decimal { .. }, Physical::BYTE_ARRAY | Physical::FIXED_LEN_BYTE_ARRAY) => {
            is_in_own_order
                && stored.iter().all(|bound| Some(bound.len()) == leaf.width)
                && !file.created_by().is_some_and(is_arrow_before_4)
        }
        (Meaning::Text | Meaning::Binary | Meaning::Integer { signed: false, .. }, _) => {
            is_in_own_order
        }
        _ => true,
    };
    let (least, most) = (conversion.bound(stored[0])?, conversion.bound(stored[1])?);
    let is_nan = |bound: &Literal| matches!(bound, Literal::Float(value) if value.is_nan());
    let is_sound = !is_nan(&least) && !is_nan(&most) && least.compare(&most)?.is_le();
    (is_trusted && is_sound).then_some((least, most))
}

fn is_arrow_before_4(writer: &str) -> bool {
    let major = || writer.split_once("version ")?.1.split('.').next()?.parse::<u32>().ok();
    writer.starts_with("parquet-cpp") && major().is_none_or(|major| major < 4)
}

pub(crate) fn may_pass(plan: &Plan, group: &RowGroupMetaData) -> bool {
    fn walk(filter: &Filter, plan: &Plan, group: &RowGroupMetaData) -> bool {
        match filter {
            Filter::All(parts) => parts.iter().all(|part| walk(part, plan, group)),
            Filter::Any(parts) => parts.iter().any(|part| walk(part, plan, group)),
            Filter::IsNull(field) | Filter::IsNotNull(field) | Filter::Within(field, ..) => {
                Summary::of_column(plan, group, *field).may_pass(filter)
            }
        }
    }
    walk(&plan.filter, plan, group)
}
