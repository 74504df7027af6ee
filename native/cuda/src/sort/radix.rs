//! Sorting packed keys a byte at a time, from the least significant.

use warpfold_core::rows::Sequence;
use warpfold_core::{Buffer, Element, Result};

use super::fields::{Packing, striding_grid};
use crate::abi::{self, DIGIT_VALUES};
use crate::compiler::{Fixed, Program};
use crate::copy::sequence;
use crate::driver::Grid;
use crate::gpu::Gpu;

/// A count for each value of a digit.
type Histogram = [u32; DIGIT_VALUES];

/// The size of the words that a pass reads, in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Word {
    Narrow = 4,
    Wide = 8,
}

/// A block's threads, each one's items, and the blocks that should fit a multiprocessor.
struct Tile {
    threads: usize,
    items: usize,
    blocks: usize,
}

impl Word {
    fn holding(digits: usize) -> Self {
        if digits <= Self::Narrow as usize { Self::Narrow } else { Self::Wide }
    }

    /// The words of a tile must fit the 48 KB of shared memory that every device has. On an H100,
    /// 100 million INT32 and INT64 keys take 3.5 and 8.1 ms with these. Three or four smaller blocks
    /// to a multiprocessor, or one of 1,024 threads, take 14 to 30% longer.
    fn tile(self) -> Tile {
        match self {
            Self::Narrow => Tile { threads: 512, items: 16, blocks: 2 },
            Self::Wide => Tile { threads: 512, items: 11, blocks: 2 },
        }
    }
}

impl Program for Word {
    fn file(&self) -> &'static str {
        "sort/radix.cu"
    }

    fn definitions(&self) -> String {
        let (Tile { threads, items, blocks }, bits) = (self.tile(), 8 * *self as usize);
        format!(
            "using Word = u{bits};\n\
             constexpr u32 THREADS = {threads}, ITEMS = {items};\n\
             constexpr u32 BLOCKS_PER_MULTIPROCESSOR = {blocks};\n"
        )
    }
}

pub(super) fn sort(gpu: &Gpu, packing: &Packing, rows: usize) -> Result<Buffer> {
    // Until the first pass, the rows are in their own order and this is empty.
    let mut order = Buffer::default();
    for lowest in (0..packing.bits()).step_by(64) {
        order = Words::pack(gpu, packing, lowest, &order, rows)?.sort(order)?;
    }
    if order.is_empty() {
        return sequence(gpu, Sequence::Integer { first: 0, step: 1 }, Element::I32, rows);
    }
    Ok(order)
}

/// Up to 64 bits of each row's key, in the order that the rows have so far.
struct Words<'a> {
    gpu: &'a Gpu,
    rows: usize,
    data: Buffer,
    word: Word,
    /// The digits that were dropped to make the words narrow.
    dropped: usize,
    histograms: Buffer,
}

impl<'a> Words<'a> {
    fn pack(
        gpu: &'a Gpu,
        packing: &Packing,
        lowest: usize,
        order: &Buffer,
        rows: usize,
    ) -> Result<Self> {
        let digits = (packing.bits() - lowest).min(64).div_ceil(8);
        let (word, shares) = (Word::holding(digits), packing.shares(lowest));
        let (table, width) = (gpu.write_structs(&shares)?, word as usize);
        let data = gpu.pool.allocate(rows * width)?;
        let histograms = gpu.pool.zeroed(digits * size_of::<Histogram>())?;
        let module = gpu.module(Fixed::Pack)?;
        // SAFETY: `order` is absent or holds each row once, and the outputs were sized just above.
        unsafe {
            module.launch(
                striding_grid(gpu, rows),
                abi::pack_words {
                    shares: &table,
                    share_count: shares.len(),
                    order,
                    rows,
                    words: &data,
                    width,
                    digits,
                    histograms: &histograms,
                },
            )?
        };
        Ok(Self { gpu, rows, data, word, dropped: 0, histograms })
    }

    /// Refines the order that the words were packed in.
    fn sort(mut self, mut order: Buffer) -> Result<Buffer> {
        let digits = self.varying_digits()?;
        for (done, &digit) in digits.iter().enumerate() {
            order = self.pass(digit, &digits[done + 1..], &order)?;
        }
        Ok(order)
    }

    fn varying_digits(&self) -> Result<Vec<usize>> {
        let histograms = self.gpu.read_all::<Histogram>(&self.histograms)?;
        let varies = |&digit: &usize| !histograms[digit].contains(&(self.rows as u32));
        Ok((0..histograms.len()).filter(varies).collect())
    }

    /// Sorts by one digit, and carries along no more of each word than the `later` digits need.
    fn pass(&mut self, digit: usize, later: &[usize], order: &Buffer) -> Result<Buffer> {
        let Self { gpu, rows, .. } = *self;
        let next = later.first().zip(later.last()).map(|(&low, &high)| (low, high - low + 1));
        let (width, dropped) = match next.map(|(low, span)| (low, Word::holding(span))) {
            Some((low, Word::Narrow)) => (Word::Narrow as usize, low),
            Some((_, Word::Wide)) => (Word::Wide as usize, self.dropped),
            None => (0, self.dropped),
        };
        let Tile { threads, items, .. } = self.word.tile();
        let grid = Grid { blocks: rows.div_ceil(threads * items), threads, shared_bytes: 0 };
        let progress = gpu.pool.zeroed(grid.blocks * size_of::<Histogram>() + 4)?;
        let (data, sorted) = (gpu.pool.allocate(rows * width)?, gpu.pool.allocate(rows * 4)?);
        let histogram =
            self.histograms.slice(digit * size_of::<Histogram>(), size_of::<Histogram>());
        let [shift, cut] = [digit, dropped].map(|digit| 8 * (digit - self.dropped));
        let module = gpu.module(self.word)?;
        // SAFETY: the histogram counts this digit of these words, so each row gets a place of its
        // own in outputs that hold `rows` of them. `progress` is zeroed and sized for the grid.
        unsafe {
            module.launch(
                grid,
                abi::radix_pass {
                    words: &self.data,
                    rows: order,
                    count: rows,
                    shift,
                    histogram: &histogram,
                    progress: &progress,
                    sorted_words: &data,
                    sorted_width: width,
                    dropped: cut,
                    sorted_rows: &sorted,
                },
            )?
        };
        (self.data, self.word, self.dropped) = (data, Word::holding(width), dropped);
        Ok(sorted)
    }
}
