//! Stable partitioning of values by the numbers of their groups, from the lowest digit up.
//!
//! Each pass carries along what is left of the numbers, with a value's validity above them.

use warpfold_core::expr::Form;
use warpfold_core::rows::{Parted, Partition};
use warpfold_core::{Buffer, Column, DType, Element, Result, Validity};

use super::tile::Tile;
use super::words::Words;
use crate::abi::{self, DIGIT_BITS, DIGIT_VALUES};
use crate::compiler::{Fixed, Program};
use crate::driver::Grid;
use crate::expr::restated;
use crate::forecast::{Forecast, Odds};
use crate::gpu::Gpu;
use crate::rows::offsets_of_sizes;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct PartitionShape {
    /// The bytes of a value.
    width: usize,
    tile: Tile,
}

impl PartitionShape {
    /// Larger tiles write longer runs: on an H100, three passes over 100 million INT64s take 0.4 ms
    /// less with 512 threads than with 256. The smaller one fits the 64 KB that every device has.
    pub fn new(width: usize, device_shared_bytes: usize) -> Self {
        let tile = Tile { threads: 512, items: if width == 16 { 8 } else { 16 }, blocks: 2 };
        let large = Self { width, tile };
        let fits = tile.blocks * large.shared_bytes() <= device_shared_bytes;
        if fits { large } else { Self { width, tile: Tile { threads: 256, blocks: 4, ..tile } } }
    }

    fn shared_bytes(self) -> usize {
        let Self { width, tile } = self;
        let counts = tile.threads / 32 * DIGIT_VALUES * 4;
        counts.max(tile.rows() * width) + (tile.rows() + DIGIT_VALUES) * 4
    }
}

impl Program for PartitionShape {
    fn file(&self) -> &'static str {
        "arrange/partition.cu"
    }

    fn definitions(&self) -> String {
        let (bits, bytes) = (8 * self.width, self.shared_bytes());
        format!("using Value = u{bits};\nconstexpr u32 STAGING_BYTES = {bytes};\n")
            + &self.tile.definitions()
    }
}

pub(crate) fn partition(gpu: &Gpu, by: &Partition, source: Option<&Column>) -> Result<Column> {
    let source = source.cloned().unwrap_or_else(|| Column::empty(DType::INT32));
    Ok(carry(gpu, by, vec![source])?.columns.remove(0))
}

pub(crate) fn forecast_partition(gpu: &Gpu, source: Option<&Column>, forecast: &mut Forecast) {
    let width = source.map_or(size_of::<i32>(), width);
    forecast.add(Odds::Sure, [PartitionShape::new(width, gpu.device.shared_bytes)]);
    forecast.add(Odds::Sure, [Fixed::Rows]);
}

/// Columns of one width go together, with at most one mask among them.
pub(crate) fn partition_all(gpu: &Gpu, by: &Partition, sources: &[Column]) -> Result<Parted> {
    let mut waiting: Vec<_> = sources.iter().enumerate().collect();
    waiting.sort_by_key(|(_, column)| column.validity().is_none());
    let mut parted = Parted { columns: sources.into(), starts: None };
    while !waiting.is_empty() {
        let first = waiting.remove(0);
        let joins = |(_, other): &mut (usize, &Column)| {
            other.validity().is_none() && width(other) == width(first.1)
        };
        let others = waiting.extract_if(.., joins).take(abi::MOST_CARRIED - 1);
        let (places, columns): (Vec<_>, Vec<_>) =
            [first].into_iter().chain(others).map(|(at, column)| (at, column.clone())).unzip();
        let Parted { columns, starts } = carry(gpu, by, columns)?;
        places.into_iter().zip(columns).for_each(|(at, column)| parted.columns[at] = column);
        parted.starts = starts;
    }
    Ok(parted)
}

fn width(column: &Column) -> usize {
    column.dtype().element().map_or(0, Element::width)
}

/// Only the first column may have a mask. One without rows stands for the row numbers.
fn carry(gpu: &Gpu, by: &Partition, mut columns: Vec<Column>) -> Result<Parted> {
    let (rows, width) = (by.numbers.rows(), width(&columns[0]));
    let shape = PartitionShape::new(width, gpu.device.shared_bytes);
    gpu.prepare(&shape, |forecast| forecast.add(Odds::Sure, [Fixed::Rows]));
    let (module, tile) = (gpu.module(shape)?, shape.tile);
    let blocks = rows.div_ceil(tile.rows());
    let counting = Grid { blocks, threads: DIGIT_VALUES, shared_bytes: 0 };
    let scattering = Grid { blocks, threads: tile.threads, shared_bytes: shape.shared_bytes() };

    let numbers = by.numbers.row_buffer();
    let mut words = Words { data: numbers.clone(), width: numbers.len() / rows };
    let digit_starts = gpu.pool.allocate(DIGIT_VALUES * 4)?;
    let (mut bits_left, nullable) = (by.number_bits(), columns[0].validity().is_some());
    while bits_left > 0 {
        let bits = bits_left.div_ceil(bits_left.div_ceil(DIGIT_BITS));
        let kept = if bits == bits_left { by.kept_rows } else { rows };
        let counts = gpu.pool.allocate((blocks << bits) * 4)?;
        // SAFETY: the words are a whole allocation, and each digit of each tile has a count.
        unsafe {
            module.launch(
                counting,
                abi::count_digits {
                    words: words.view(),
                    rows,
                    bits: bits as usize,
                    counts: &counts,
                },
            )?
        };
        let starts = offsets_of_sizes(gpu, &counts)?;
        let later = Words::allocate(gpu, kept, bits_left - bits + u32::from(nullable))?;
        let targets = columns.iter().map(|_| gpu.pool.allocate(kept * width));
        let targets = targets.collect::<Result<Vec<_>>>()?;
        let carried = abi::CarriedColumns {
            count: columns.len(),
            columns: std::array::from_fn(|at| abi::Carried {
                source: columns.get(at).map_or(Buffer::EMPTY, Column::row_buffer),
                target: targets.get(at).unwrap_or(Buffer::EMPTY),
            }),
        };
        // SAFETY: the starts count these digits, so each row has a place of its own, and the
        // outputs hold the first `kept`, or every digit. The values are absent or have `rows` rows.
        unsafe {
            module.launch(
                scattering,
                abi::scatter_tiles {
                    words: words.view(),
                    masked: &columns[0],
                    rows,
                    bits: bits as usize,
                    valid_bit: bits_left as usize,
                    starts: &starts,
                    kept,
                    later: later.view(),
                    carried,
                    digit_starts: &digit_starts,
                },
            )?
        };
        for (column, target) in columns.iter_mut().zip(targets) {
            *column = Column::fixed(column.dtype(), target, None);
        }
        words = later;
        bits_left -= bits;
    }
    let validity = nullable.then(|| mask_of(gpu, words.data)).transpose()?;
    columns[0] = Column::fixed(columns[0].dtype(), columns[0].row_buffer().clone(), validity);
    Ok(Parted { columns, starts: (by.number_bits() <= DIGIT_BITS).then_some(digit_starts) })
}

/// Packs a byte a row into a bit a row.
fn mask_of(gpu: &Gpu, flags: Buffer) -> Result<Validity> {
    restated(gpu, &Column::fixed(DType::BOOL8, flags, None), Form::Bits).map(Validity::new)
}
