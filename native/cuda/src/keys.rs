//! Key columns of any kind, described for the kernels of `common/keys.cuh`.

use warpfold_core::fold::Keys;
use warpfold_core::{Buffer, Result};

use crate::abi::{self, FEW_KEYS, KeyColumn, KeyTable};
use crate::gpu::Gpu;

pub(crate) struct GroupingKeys<'a> {
    keys: Keys<'a>,
    /// Empty when the descriptions are few enough to be parameters.
    uploaded: Buffer,
}

impl<'a> GroupingKeys<'a> {
    pub fn new(gpu: &Gpu, keys: Keys<'a>) -> Result<Self> {
        let uploaded = match keys.columns.len() {
            ..=FEW_KEYS => Buffer::default(),
            _ => gpu.write_structs(keys.columns.iter().map(KeyColumn::ascending))?,
        };
        Ok(Self { keys, uploaded })
    }

    pub fn view(&self) -> abi::GroupingKeys<'_> {
        let Keys { columns, dropping } = self.keys;
        let count = columns.len();
        // The places past the last key are never read.
        let few = std::array::from_fn(|at| KeyColumn::ascending(&columns[at.min(count - 1)]));
        abi::GroupingKeys { uploaded: KeyTable { columns: &self.uploaded, count }, few, dropping }
    }
}
