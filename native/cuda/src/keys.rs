//! Key columns as the kernels of `common/keys.cuh` see them.

use warpfold_core::backend::SortKey;
use warpfold_core::{Buffer, Column, Result};

use crate::driver::{Argument, fields};
use crate::gpu::Gpu;

#[derive(Clone, Copy)]
enum Encoding {
    Unsigned,
    Signed,
    Float,
    String,
}

/// Describes columns that the caller must keep alive.
pub(crate) struct KeyTable {
    descriptions: Buffer,
    count: usize,
}

impl KeyTable {
    pub fn for_sorting(gpu: &Gpu, keys: &[SortKey]) -> Result<Self> {
        Self::upload(gpu, keys.iter().map(|key| (&key.column, key.descending, key.nulls_first)))
    }

    pub fn for_grouping(gpu: &Gpu, keys: &[Column]) -> Result<Self> {
        Self::upload(gpu, keys.iter().map(|key| (key, false, false)))
    }

    fn upload<'a>(
        gpu: &Gpu,
        keys: impl ExactSizeIterator<Item = (&'a Column, bool, bool)>,
    ) -> Result<Self> {
        let count = keys.len();
        let mut words = Vec::new();
        for (column, descending, nulls_first) in keys {
            let (encoding, width) = match column.dtype().element() {
                None => (Encoding::String, 0),
                Some(element) if element.is_float() => (Encoding::Float, element.width()),
                Some(element) if element.is_unsigned() => (Encoding::Unsigned, element.width()),
                Some(element) => (Encoding::Signed, element.width()),
            };
            let sign = |negative: bool| if negative { u64::MAX } else { 1 };
            fields![column, encoding as u64, width, sign(descending), sign(nulls_first)]
                .append(&mut words);
        }
        let bytes: &[u8] = bytemuck::cast_slice(&words);
        let descriptions = gpu.staging.upload(&gpu.pool, bytes.len(), &mut |at, chunk| {
            chunk.copy_from_slice(&bytes[at..at + chunk.len()]);
            Ok(())
        })?;
        Ok(Self { descriptions, count })
    }
}

impl Argument for KeyTable {
    fn append(&self, words: &mut Vec<u64>) {
        fields![self.descriptions, self.count].append(words);
    }
}
