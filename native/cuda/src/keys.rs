//! Key columns as the kernels of `common/keys.cuh` see them. The caller keeps the columns alive.

use warpfold_core::backend::SortKey;
use warpfold_core::fold::Keys;
use warpfold_core::{Buffer, Column, Element, Result};

use crate::driver::{Argument, fields};
use crate::gpu::Gpu;

/// The words of a `KeyColumn`.
const DESCRIPTION_WORDS: usize = 8;

#[derive(Clone, Copy)]
pub(crate) enum Encoding {
    Unsigned,
    Signed,
    Float,
    String,
}

impl Encoding {
    pub fn of(column: &Column) -> Self {
        match column.dtype().element() {
            None => Self::String,
            Some(element) if element.is_float() => Self::Float,
            Some(element) if element.is_unsigned() => Self::Unsigned,
            Some(_) => Self::Signed,
        }
    }
}

fn describe(column: &Column, descending: bool, nulls_first: bool, words: &mut Vec<u64>) {
    let (encoding, width) =
        (Encoding::of(column), column.dtype().element().map_or(0, Element::width));
    let sign = |negative: bool| if negative { u64::MAX } else { 1 };
    fields![column, encoding as u64, width, sign(descending), sign(nulls_first)].append(words);
}

/// `KeyColumn`.
impl Argument for SortKey {
    fn append(&self, words: &mut Vec<u64>) {
        describe(&self.column, self.descending, self.nulls_first, words);
    }
}

/// An array that may be too long to be a kernel's argument.
pub(crate) fn upload(gpu: &Gpu, items: &[impl Argument]) -> Result<Buffer> {
    let mut words = Vec::new();
    items.iter().for_each(|item| item.append(&mut words));
    gpu.write_all(&words)
}

pub(crate) struct KeyTable {
    descriptions: Buffer,
    count: usize,
}

impl KeyTable {
    pub fn for_hashing(gpu: &Gpu, keys: &[Column]) -> Result<Self> {
        let mut words = Vec::new();
        keys.iter().for_each(|key| describe(key, false, false, &mut words));
        Ok(Self { descriptions: gpu.write_all(&words)?, count: keys.len() })
    }

    pub fn for_sorting(gpu: &Gpu, keys: &[SortKey]) -> Result<Self> {
        Ok(Self { descriptions: upload(gpu, keys)?, count: keys.len() })
    }
}

impl Argument for KeyTable {
    fn append(&self, words: &mut Vec<u64>) {
        fields![self.descriptions, self.count].append(words);
    }
}

/// `GroupingKeys` in `groupby/row_table.cuh`.
pub(crate) struct GroupingKeys {
    uploaded: KeyTable,
    few: Vec<u64>,
    drop_nulls: bool,
}

impl GroupingKeys {
    pub fn new(gpu: &Gpu, keys: Keys) -> Result<Self> {
        const FEW: usize = 4;
        let count = keys.columns.len();
        let mut few = Vec::new();
        keys.columns.iter().for_each(|key| describe(key, false, false, &mut few));
        let descriptions = if count > FEW { gpu.write_all(&few)? } else { Buffer::default() };
        few.resize(FEW * DESCRIPTION_WORDS, 0);
        Ok(Self { uploaded: KeyTable { descriptions, count }, few, drop_nulls: keys.drop_nulls })
    }
}

impl Argument for GroupingKeys {
    fn append(&self, words: &mut Vec<u64>) {
        fields![self.uploaded, self.few, self.drop_nulls].append(words);
    }
}
