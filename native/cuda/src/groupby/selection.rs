//! The rows that a strategy works on, and those that it leaves for another.

use warpfold_core::{Buffer, Result};

use crate::abi::{self, MissTally};
use crate::compiler::Fixed;
use crate::driver::{Grid, rounded_up};
use crate::gpu::Gpu;

#[derive(Clone, Debug)]
pub(crate) enum Selection {
    /// This many rows from 0.
    All(usize),
    /// Row numbers as `u32`s.
    Listed(Buffer),
}

impl Selection {
    pub fn count(&self) -> usize {
        match self {
            Self::All(rows) => *rows,
            Self::Listed(rows) => rows.len() / 4,
        }
    }

    pub fn view(&self) -> abi::Selection<'_> {
        let listed = if let Self::Listed(rows) = self { rows } else { Buffer::EMPTY };
        abi::Selection { listed, count: self.count() }
    }
}

/// Where a kernel lists the rows whose groups it does not have.
#[derive(Clone)]
pub(super) struct Misses {
    /// A [`MissTally`].
    tally: Buffer,
    rows: Buffer,
    /// Set when `rows` is the bitmap of these.
    marks: Option<(Marks, Selection)>,
}

impl Misses {
    pub fn new(gpu: &Gpu, capacity: usize) -> Result<Self> {
        Self::with_tally(gpu, capacity, gpu.pool.zeroed(size_of::<MissTally>())?)
    }

    pub fn with_tally(gpu: &Gpu, capacity: usize, tally: Buffer) -> Result<Self> {
        Ok(Self { tally, rows: gpu.pool.allocate(rounded_up(capacity.max(1)) * 4)?, marks: None })
    }

    /// For many misses among this many rows: a bitmap cannot fill up, and needs no atomics. No two
    /// warps may miss neighbouring rows.
    pub fn marked(gpu: &Gpu, rows: usize) -> Result<Self> {
        let marks = Marks::new(gpu, rows)?;
        let (tally, bits) = (gpu.pool.zeroed(size_of::<MissTally>())?, marks.bits.clone());
        Ok(Self { tally, rows: bits, marks: Some((marks, Selection::All(rows))) })
    }

    /// For a later pass, which misses the same rows and lists none.
    pub fn unlisted(&self) -> Self {
        Self { tally: self.tally.clone(), rows: Buffer::default(), marks: None }
    }

    pub fn view(&self) -> abi::Misses<'_> {
        let Self { tally, rows, marks } = self;
        abi::Misses { tally, rows, capacity: rows.len() / 4, as_bitmap: marks.is_some() }
    }

    pub fn read(&self, gpu: &Gpu) -> Result<Option<Selection>> {
        let Some((marks, all)) = self.marks.clone() else {
            return Ok(self.listed(gpu.read(&self.tally)?));
        };
        Ok(Some(Selection::Listed(marks.count(gpu)?.list(gpu, &all, false)?.0)))
    }

    /// `None` if the kernel gave up, and its work must be discarded.
    pub fn listed(&self, MissTally { count, abandoned }: MissTally) -> Option<Selection> {
        (abandoned == 0).then(|| Selection::Listed(self.rows.slice(0, count as usize * 4)))
    }
}

/// A bit for each position of a selection, for a kernel to set.
#[derive(Clone)]
pub(crate) struct Marks {
    pub bits: Buffer,
    total: Buffer,
}

impl Marks {
    const QUAD_BITS: usize = 128;

    pub fn new(gpu: &Gpu, positions: usize) -> Result<Self> {
        let [bits, total] = gpu.zeroed_together([positions.div_ceil(Self::QUAD_BITS) * 16, 4])?;
        Ok(Self { bits, total })
    }

    /// Adds the number of marks to the `u32` at `total`, and returns each block's part of it.
    pub fn count_into(&self, gpu: &Gpu, total: &Buffer) -> Result<Buffer> {
        let quads = self.bits.len() / 16;
        let (module, grid) = (gpu.module(Fixed::Marks)?, Grid::over(quads));
        let block_counts = gpu.pool.allocate(grid.blocks * 4)?;
        // SAFETY: the bitmap is whole quads, and there is a count for each block.
        unsafe {
            module.launch(
                grid,
                abi::count_marks { marks: &self.bits, quads, block_counts: &block_counts, total },
            )?
        };
        Ok(block_counts)
    }

    /// Waits for the count.
    pub fn count(self, gpu: &Gpu) -> Result<CountedMarks> {
        let block_counts = self.count_into(gpu, &self.total)?;
        Ok(CountedMarks {
            count: gpu.read::<u32>(&self.total)? as usize,
            bits: self.bits,
            block_counts,
        })
    }
}

pub(crate) struct CountedMarks {
    pub count: usize,
    pub bits: Buffer,
    block_counts: Buffer,
}

impl CountedMarks {
    /// The marked rows in order, and if wanted, the number of marks before every 128 positions.
    pub fn list(&self, gpu: &Gpu, of: &Selection, with_ranks: bool) -> Result<(Buffer, Buffer)> {
        let Self { count, bits, block_counts } = self;
        let quads = bits.len() / 16;
        let (module, grid) = (gpu.module(Fixed::Marks)?, Grid::over(quads));
        let rows = gpu.pool.allocate(count * 4)?;
        let ranks = gpu.pool.allocate(if with_ranks { quads * 4 } else { 0 })?;
        // SAFETY: only positions of the selection are marked, and `rows` has room for them all.
        unsafe {
            module.launch(
                grid,
                abi::list_marks {
                    marks: bits,
                    quads,
                    block_counts,
                    selection: of.view(),
                    rows: &rows,
                    ranks: &ranks,
                },
            )?
        };
        Ok((rows, ranks))
    }
}
