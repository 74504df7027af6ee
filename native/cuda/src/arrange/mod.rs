//! Arranging rows group by group: each row's group is looked up, and then values are partitioned.

mod numbers;
mod partition;

use warpfold_core::{Buffer, Result};

pub(crate) use self::numbers::number_rows;
pub(crate) use self::partition::partition;
use crate::abi;
use crate::gpu::Gpu;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum ArrangeProgram {
    Numbers,
    /// For values of this many bytes.
    Partition(usize, Tile),
}

impl ArrangeProgram {
    pub fn definitions_and_file(self) -> (String, &'static str) {
        match self {
            Self::Numbers => (numbers::TILE.definitions(), "arrange/numbers.cu"),
            Self::Partition(width, tile) => {
                let (bits, bytes) = (8 * width, partition::shared_bytes(width, tile));
                let value =
                    format!("using Value = u{bits};\nconstexpr u32 STAGING_BYTES = {bytes};\n");
                (value + &tile.definitions(), "arrange/partition.cu")
            }
        }
    }
}

#[cfg(test)]
pub(crate) fn test_programs() -> Vec<crate::compiler::Program> {
    use crate::compiler::Program::{Arrange, Rows};
    use ArrangeProgram::{Numbers, Partition};
    let partition = |width, shared| Arrange(Partition(width, partition::tile(width, shared)));
    vec![Rows, Arrange(Numbers), partition(1, 63 << 10), partition(16, 226 << 10)]
}

/// A block's threads, each one's rows, and the blocks that should fit a multiprocessor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Tile {
    threads: usize,
    items: usize,
    blocks: usize,
}

impl Tile {
    fn rows(self) -> usize {
        self.threads * self.items
    }

    fn definitions(self) -> String {
        let Self { threads, items, blocks } = self;
        format!("constexpr u32 THREADS = {threads}, ITEMS = {items}, BLOCKS = {blocks};\n")
    }
}

struct Words {
    data: Buffer,
    width: usize,
}

impl Words {
    /// The narrowest that hold this many bits.
    fn allocate(gpu: &Gpu, count: usize, bits: u32) -> Result<Self> {
        let width = match bits.div_ceil(8) as usize {
            3 => 4,
            bytes => bytes,
        };
        Ok(Self { data: gpu.pool.allocate(count * width)?, width })
    }

    fn view(&self) -> abi::Words<'_> {
        abi::Words { data: &self.data, width: self.width }
    }
}
