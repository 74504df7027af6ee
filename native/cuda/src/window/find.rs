//! Finding each row's frame.

use warpfold_core::frames::{Edges, Extent, Frames, Step};
use warpfold_core::{Buffer, Column, Element, Result, Segments};

use super::{Input, WindowProgram};
use crate::compiler::Program;
use crate::driver::{Argument, BLOCK, Grid, fields};
use crate::gpu::Gpu;

/// A tile has this many rows for each thread, which first finds the frame of one of them.
const STRIDE: usize = 12;
/// Of a `Found`.
const ANCHOR_BYTES: usize = 12;

#[derive(Clone, Copy)]
enum Heading {
    Unbounded,
    Stays,
    Forward,
    Backward,
}

/// `Step` in `window/find.cu`.
impl Argument for Option<Step> {
    fn append(&self, words: &mut Vec<u64>) {
        let (heading, length) = match *self {
            None => (Heading::Unbounded, None),
            Some(Step::Integer { length: Some(0), .. } | Step::Float(0.0)) => {
                (Heading::Stays, Some(0))
            }
            Some(Step::Integer { length, backward: false }) => (Heading::Forward, length),
            Some(Step::Integer { length, backward: true }) => (Heading::Backward, length),
            Some(Step::Float(step)) => (Heading::Forward, Some(step.to_bits().into())),
        };
        fields![heading as u64, length.is_none(), length.unwrap_or(0)].append(words);
    }
}

/// `RowExtent` or `ValueExtent`.
impl Argument for Extent {
    fn append(&self, words: &mut Vec<u64>) {
        match self {
            Self::Rows { offsets, preceding, following } => {
                let address = |rows: &Option<Column>| {
                    rows.as_ref().map_or(0, |rows| rows.row_buffer().address())
                };
                let (start, end) = (offsets.start as u64, offsets.end as u64);
                words.extend([start, end, address(preceding), address(following)]);
            }
            Self::Values { order, descending, start, end } => {
                fields![order, descending, start, end].append(words);
            }
        }
    }
}

pub(super) fn definitions(order: Option<Input>) -> String {
    let unused = Input { element: Element::I32, nullable: false };
    format!(
        "#include \"aggregates/inputs.cuh\"\nusing Order = {};\n\
         constexpr bool FINDS_VALUES = {};\nconstexpr u32 THREADS = {BLOCK}, STRIDE = {STRIDE};\n",
        order.unwrap_or(unused).type_name(),
        order.is_some()
    )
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
    let module = gpu.module(Program::Window(WindowProgram::Find(order)))?;
    let tiles = rows.div_ceil(BLOCK * STRIDE);
    let anchors = gpu.pool.allocate((tiles + 1) * ANCHOR_BYTES)?;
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
    let search = fields![groups, rows, extent];
    // SAFETY: the program was chosen by the extent, whose columns have `rows` rows. Searches stay
    // within a group whatever the order values are.
    unsafe {
        module.launch(c"find_tile_frames", Grid::over(tiles + 1), &[&search, &tiles, &anchors])?;
        let grid = Grid::over(tiles * BLOCK);
        module.launch(c"find_frames", grid, &[&search, &anchors, &starts, &ends, &reach])?;
    }
    let [behind, last_start, ahead, first_end] =
        gpu.read::<[i32; 4]>(&reach)?.map(|ordered| i64::from(ordered ^ i32::MIN));
    // An edge that keeps its distance from the row is not worth reading.
    let unless =
        |is_steady: bool, edges| if is_steady { Edges::AtReach } else { Edges::Listed(edges) };
    let edges = [unless(last_start == -behind, starts), unless(first_end == -ahead, ends)];
    Ok(Frames { rows, reach: -behind..ahead, edges })
}
