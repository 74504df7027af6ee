//! Numbering groups in the order of their keys.

use warpfold_core::rows::SortKey;
use warpfold_core::{Backend, Buffer, Column, DType, Result};

/// Given each row's group and each group's plain keys: the place of each row's group in ascending
/// order, and the groups in that order.
pub(crate) fn rank_groups(
    backend: &dyn Backend,
    ids: &Column,
    keys: &[Column],
    null_smallest: bool,
) -> Result<(Column, Column)> {
    let sorted = |columns: &[Column]| {
        let key = |column: &Column| SortKey {
            column: column.clone(),
            descending: false,
            nulls_first: null_smallest,
        };
        let order = match columns[0].rows() {
            0 => Buffer::default(),
            _ => backend.sort_order(&columns.iter().map(key).collect::<Vec<_>>())?,
        };
        Result::Ok(Column::fixed(DType::INT32, order, None))
    };
    let order = sorted(keys)?;
    let places = sorted(std::slice::from_ref(&order))?;
    Ok((backend.gather(&places, ids)?, order))
}
