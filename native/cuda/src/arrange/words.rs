//! An array of unsigned numbers that are 1, 2 or 4 bytes wide.

use warpfold_core::{Buffer, Result};

use crate::abi;
use crate::gpu::Gpu;

pub(super) struct Words {
    pub data: Buffer,
    pub width: usize,
}

impl Words {
    /// The narrowest that hold this many bits.
    pub fn allocate(gpu: &Gpu, count: usize, bits: u32) -> Result<Self> {
        let width = match bits.div_ceil(8) as usize {
            3 => 4,
            bytes => bytes,
        };
        Ok(Self { data: gpu.pool.allocate(count * width)?, width })
    }

    pub fn view(&self) -> abi::Words<'_> {
        abi::Words { data: &self.data, width: self.width }
    }
}
