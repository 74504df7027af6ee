//! Finding each row's frame.

use warpfold_core::frames::{Edges, Extent, Frames, Step};
use warpfold_core::{Buffer, Column, Element, Result, Segments};

use super::input::Input;
use crate::abi::{
    self, EdgeStep, FOUND_BYTES, Heading, Mask, Offsets, RowExtent, STRIDE, ValueExtent,
};
use crate::compiler::Program;
use crate::driver::{Argument, BLOCK, Grid};
use crate::gpu::Gpu;

fn edge_step(step: Option<Step>) -> EdgeStep {
    let (heading, length) = match step {
        None => (Heading::Unbounded, None),
        Some(Step::Integer { length: Some(0), .. } | Step::Float(0.0)) => (Heading::Stays, Some(0)),
        Some(Step::Integer { length, backward: false }) => (Heading::Forward, length),
        Some(Step::Integer { length, backward: true }) => (Heading::Backward, length),
        Some(Step::Float(step)) => (Heading::Forward, Some(step.to_bits().into())),
    };
    EdgeStep { heading, is_too_long: length.is_none(), length: length.unwrap_or(0) }
}

fn distances(by_row: &Option<Column>) -> &Buffer {
    by_row.as_ref().map_or(Buffer::EMPTY, Column::row_buffer)
}

/// By rows, or by the values of this order column.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Find(pub Option<Input>);

impl Program for Find {
    fn file(&self) -> &'static str {
        "window/find.cu"
    }

    fn definitions(&self) -> String {
        let Self(order) = self;
        let unused = Input { element: Element::I32, mask: Mask::Absent };
        format!(
            "#include \"aggregates/inputs.cuh\"\nusing Order = {};\n\
             constexpr bool FINDS_VALUES = {};\nconstexpr u32 THREADS = {BLOCK};\n",
            order.unwrap_or(unused).type_name(),
            order.is_some()
        )
    }
}

pub(crate) fn find_frames(
    gpu: &Gpu,
    groups: &Segments,
    extent: &Extent,
    rows: usize,
) -> Result<Frames> {
    let order = match extent {
        Extent::Rows { .. } => None,
        Extent::Values { order, .. } => Some(Input::of(order)),
    };
    let module = gpu.module(Find(order))?;
    let tiles = rows.div_ceil(BLOCK * STRIDE);
    let anchors = gpu.pool.allocate((tiles + 1) * FOUND_BYTES)?;
    // No group cuts an edge that is at the row itself.
    let [start_bytes, end_bytes] = [
        matches!(extent, Extent::Rows { offsets, preceding: None, .. } if offsets.start == 0),
        matches!(extent, Extent::Rows { offsets, following: None, .. } if offsets.end == 1),
    ]
    .map(|is_own_row| if is_own_row { 0 } else { rows * 4 });
    // Freeing one side early would leave a hole, which the pool remaps for the result in each call.
    let both = gpu.pool.allocate(start_bytes + end_bytes)?;
    let side = |at, bytes| if bytes > 0 { both.slice(at, bytes) } else { Buffer::default() };
    let (starts, ends) = (side(0, start_bytes), side(start_bytes, end_bytes));
    let reach = gpu.pool.zeroed(16)?;
    let extent: &dyn Argument = match *extent {
        Extent::Rows { ref offsets, ref preceding, ref following } => &RowExtent {
            start: offsets.start,
            end: offsets.end,
            preceding: distances(preceding),
            following: distances(following),
        },
        Extent::Values { ref order, descending, start, end } => {
            &ValueExtent { order, descending, start: edge_step(start), end: edge_step(end) }
        }
    };
    let search = abi::Search { groups: Offsets::of(groups), rows, extent };
    // SAFETY: the program was chosen by the extent, whose columns have `rows` rows. Searches stay
    // within a group whatever the order values are.
    unsafe {
        module.launch(
            Grid::over(tiles + 1),
            abi::find_tile_frames { search, tiles, anchors: &anchors },
        )?;
        let grid = Grid::over(tiles * BLOCK);
        module.launch(
            grid,
            abi::find_frames {
                search,
                tile_anchors: &anchors,
                starts: &starts,
                ends: &ends,
                reach: &reach,
            },
        )?;
    }
    let reach = gpu.read::<[i32; 4]>(&reach)?.map(|ordered| i64::from(ordered ^ i32::MIN));
    let (behind, last_start) = (reach[abi::START_BEHIND], reach[abi::START_AHEAD]);
    let (ahead, first_end) = (reach[abi::END_AHEAD], reach[abi::END_BEHIND]);
    // An edge that keeps its distance from the row is not worth reading.
    let unless =
        |is_steady: bool, edges| if is_steady { Edges::AtReach } else { Edges::Listed(edges) };
    let edges = [unless(last_start == -behind, starts), unless(first_end == -ahead, ends)];
    Ok(Frames { rows, reach: -behind..ahead, edges })
}
