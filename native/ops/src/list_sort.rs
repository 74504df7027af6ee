//! Sorting the elements of each list.

use warpfold_core::{Backend, Column, DType, Result, Segments, unsupported};

use crate::derive::Derive;
use crate::gather::gather;
use crate::nested::{child, list_offsets};
use crate::rows::segment_of_rows;
use crate::sort::{OrderBy, sort_order};

/// Elements that tie keep their order.
pub fn sort_lists(
    backend: &dyn Backend,
    lists: &Column,
    descending: bool,
    null_smallest: bool,
) -> Result<Column> {
    if lists.dtype() != DType::LIST {
        return Err(unsupported!(
            "listSortRows does not take {}; it takes lists",
            lists.type_name()
        ));
    }
    let (elements, offsets) = (child(backend, lists, 0)?, list_offsets(backend, lists)?);
    let owners = segment_of_rows(backend, &Segments::Offsets(offsets.clone()), elements.rows())?;
    let by = [OrderBy::asc(0), OrderBy { column: 1, descending, null_smallest }];
    let order = sort_order(backend, &[owners, elements.clone()], &by)?;
    let sorted = gather(backend, &elements, &order)?;
    Ok(Column::of_elements(offsets.row_buffer().clone(), sorted, lists.validity().cloned()))
}
