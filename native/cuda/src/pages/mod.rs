//! Decoding the pages of flat Parquet columns. Each kernel is launched once for all of them.

mod carving;
mod snappy;

use warpfold_core::expr::Lane;
use warpfold_core::pages::{Body, PageCoding, PageLevels, PagedColumn, Storage, ValueForm};
use warpfold_core::{Buffer, Column, Element, Result, Validity};

use self::carving::carved;
use crate::abi::{self, Coding, FINDING_THREADS, MOST_DECODING_THREADS, Page, Target};
use crate::compiler::Fixed;
use crate::copy::{join_parts, mask_bytes};
use crate::driver::Grid;
use crate::forecast::Odds;
use crate::gpu::Gpu;

/// Every warp of a block reads each run's header, so a block is small unless the launch would wait
/// for a few long pages.
const LEAST_DECODING_THREADS: usize = 128;
const LONG_PAGE_VALUES: usize = 1 << 17;

pub(crate) fn decode(
    gpu: &Gpu,
    pieces: &[Buffer],
    columns: &[PagedColumn],
) -> Result<Option<Vec<Column>>> {
    gpu.prepare(&Fixed::Pages, |forecast| forecast.add(Odds::Sure, [Fixed::Columns, Fixed::Rows]));
    let module = gpu.module(Fixed::Pages)?;
    let (bodies, mut pages): (Vec<_>, Vec<_>) = list_pages(pieces, columns).into_iter().unzip();
    let [status, found] = &gpu.zeroed_together([4 * (1 + columns.len()), 4 * pages.len()])?;
    let (failed, nulls) = (&status.slice(0, 4), &status.slice(4, 4 * columns.len()));
    let bodies = snappy::expand(gpu, &module, pieces, &bodies, failed)?;

    let is_text = |page: &Page| columns[page.target].form.storage == Storage::Text;
    let string_bytes = |(page, body): (&Page, &Buffer)| match page.coding {
        // Each takes at least the bytes of its length.
        Coding::Entries | Coding::Plain if is_text(page) => {
            page.values.min(body.len() / 4) * Lane::Text.width()
        }
        _ => 0,
    };
    let strings = carved(gpu, pages.iter().zip(&bodies).map(string_bytes))?;
    for ((page, bytes), strings) in pages.iter_mut().zip(&bodies).zip(&strings) {
        *page = Page { bytes, size: bytes.len(), strings, ..*page };
    }
    let outputs = columns.iter().map(|of| Output::new(gpu, of)).collect::<Result<Vec<_>>>()?;
    let targets = columns.iter().zip(&outputs).map(|(of, output)| output.target(&of.form));
    let targets = &gpu.write_structs(targets)?;
    let grid = |threads| Grid { blocks: bodies.len(), threads, shared_bytes: 0 };
    let has_long_pages = pages.iter().any(|page| page.values > LONG_PAGE_VALUES);
    let threads = if has_long_pages { MOST_DECODING_THREADS } else { LEAST_DECODING_THREADS };
    let pages = &gpu.write_structs(pages)?;
    // SAFETY: each page states the sizes of its buffers, has room for all the strings that it could
    // hold, and lies within its target's rows. The kernels check all that they read from it.
    unsafe {
        if strings.iter().any(|strings| !strings.is_empty()) {
            module.launch(grid(FINDING_THREADS), abi::find_strings { pages, found })?;
        }
        let decode = abi::decode_pages { pages, targets, found, nulls, failed };
        module.launch(grid(threads), decode)?;
    }
    let status = gpu.read_all::<u32>(status)?;
    if status[0] != 0 {
        return Ok(None);
    }
    let column = |((of, output), &nulls): ((&PagedColumn, Output), &u32)| {
        let validity = (nulls > 0).then(|| Validity::new(output.mask));
        if of.form.storage != Storage::Text {
            return Ok(Column::fixed(of.form.dtype, output.values, validity));
        }
        // SAFETY: no page failed, so each row has a string among the bodies, which are still live.
        unsafe { join_parts(gpu, &output.values, 1, of.rows(), validity) }
    };
    columns.iter().zip(outputs).zip(&status[1..]).map(column).collect::<Result<_>>().map(Some)
}

/// Each column's dictionaries and then its data pages, which have no bytes yet.
fn list_pages<'a>(pieces: &'a [Buffer], columns: &[PagedColumn]) -> Vec<(Body, Page<'a>)> {
    let mut pages = Vec::new();
    for (target, column) in columns.iter().enumerate() {
        let (first_dictionary, mut first_row) = (pages.len(), 0);
        let blank = Page {
            bytes: Buffer::EMPTY,
            size: 0,
            coding: Coding::Entries,
            values: 0,
            dictionary: 0,
            has_levels: false,
            has_prefixed_levels: false,
            levels: Buffer::EMPTY,
            level_bytes: 0,
            strings: Buffer::EMPTY,
            target,
            first_row,
        };
        pages.extend(
            column.dictionaries.iter().map(|of| (of.body, Page { values: of.values, ..blank })),
        );
        for page in &column.pages {
            let (coding, dictionary) = match page.coding {
                PageCoding::Plain => (Coding::Plain, 0),
                PageCoding::BitRuns if column.form.storage == Storage::Bit => (Coding::BitRuns, 0),
                PageCoding::Indices(at) if at < column.dictionaries.len() => {
                    (Coding::Indices, first_dictionary + at)
                }
                other => panic!("this column cannot have {other:?}"),
            };
            let levels = match page.levels {
                PageLevels::Apart(piece) => &pieces[piece],
                _ => Buffer::EMPTY,
            };
            let listed = Page {
                coding,
                values: page.rows,
                dictionary,
                has_levels: page.levels != PageLevels::Absent,
                has_prefixed_levels: page.levels == PageLevels::Prefixed,
                levels,
                level_bytes: levels.len(),
                first_row,
                ..blank
            };
            pages.push((page.body, listed));
            first_row += page.rows;
        }
    }
    pages
}

struct Output {
    values: Buffer,
    element_width: usize,
    mask: Buffer,
}

impl Output {
    fn new(gpu: &Gpu, column: &PagedColumn) -> Result<Self> {
        let element_width = column.form.dtype.element().map_or(Lane::Text.width(), Element::width);
        let has_levels = column.pages.iter().any(|page| page.levels != PageLevels::Absent);
        Ok(Self {
            values: gpu.pool.allocate(column.rows() * element_width)?,
            element_width,
            mask: gpu.pool.zeroed(if has_levels { mask_bytes(column.rows()) } else { 0 })?,
        })
    }

    fn target(&self, form: &ValueForm) -> Target<'_> {
        Target {
            storage: form.storage,
            width: form.width,
            unsigned_bits: form.unsigned_bits as usize,
            least: form.range.start().cast_unsigned(),
            most: form.range.end().cast_unsigned(),
            factor: form.scaling[0].cast_unsigned(),
            divisor: form.scaling[1] as i64,
            values: &self.values,
            element_width: self.element_width,
            mask: &self.mask,
        }
    }
}
