//! The columns of the parts of finished states.

use std::ops::Range;
use std::sync::Arc;

use bytemuck::cast_slice_mut;
use warpfold_core::fold::{Output, StatePart, may_have_wrapped};
use warpfold_core::{Column, Element, Memory, Result};

use super::accumulator::Accumulator;
use super::accumulators::Accumulators;
use crate::array::Bytes;
use crate::lanes::{Float, convert, with_width};
use crate::workers::pieces;
use crate::{BATCH, mask};

/// One row for each of `ids`.
pub fn output_column(
    memory: &Arc<Memory>,
    states: &Accumulators,
    ids: Range<usize>,
    output: &Output,
) -> Result<Column> {
    if states.0.iter().any(|states| states.may_have_wrapped()) {
        return Err(may_have_wrapped());
    }
    let element = output.dtype.element().expect("outputs have a fixed width");
    let mut values = Bytes::for_overwrite(memory, ids.len() * element.width())?;
    for (ids, values) in pieces(ids.clone(), BATCH).zip(values.chunks_mut(BATCH * element.width()))
    {
        write(&*states.0[output.state], ids, output.part, element, values);
    }
    let validity = output.valid_count.map(|count| {
        let counts = |ids| states.0[count].integers(ids, StatePart::Value);
        mask::collect(memory, ids.len(), pieces(ids.clone(), BATCH).flat_map(counts).map(|n| n > 0))
    });
    Ok(Column::fixed(output.dtype, values.into_buffer(), validity.transpose()?))
}

fn write(
    states: &dyn Accumulator,
    ids: Range<usize>,
    part: StatePart,
    element: Element,
    output: &mut [u8],
) {
    match element {
        Element::F32 => convert(&states.floats(ids, part), cast_slice_mut(output), f32::narrow),
        Element::F64 => convert(&states.floats(ids, part), cast_slice_mut(output), f64::narrow),
        Element::I64 | Element::U64 => states.write_wrapped(ids, part, cast_slice_mut(output)),
        _ => with_width!(element.width(), T => {
            convert(&states.integers(ids, part), cast_slice_mut(output), |value| value as T);
        }),
    }
}
