//! Which bits of the keys a radix sort must look at, and where they go in its words.

use warpfold_core::rows::SortKey;
use warpfold_core::{Element, Result};

use crate::abi::{self, BATCH_ROWS, Bound, FIRST_WORD, FieldShare, KeyColumn, LENGTH, VALIDITY};
use crate::compiler::Fixed;
use crate::driver::{BLOCK, Grid};
use crate::gpu::Gpu;

/// Longer strings are merged.
const STRING_WORDS: u64 = 4;

/// Up to 64 bits of a key.
#[derive(Clone, Copy)]
struct Field<'a> {
    key: &'a SortKey,
    part: u64,
}

impl<'a> Field<'a> {
    /// The most significant first. Strings are padded with zeros, so their length breaks ties.
    fn all_of(key: &'a SortKey) -> impl Iterator<Item = Self> {
        let (words, length) = match key.column.dtype().element() {
            None => (STRING_WORDS, Some(LENGTH)),
            Some(Element::I128) => (2, None),
            Some(_) => (1, None),
        };
        let validity = key.column.validity().map(|_| VALIDITY);
        let parts = validity.into_iter().chain(FIRST_WORD..FIRST_WORD + words).chain(length);
        parts.map(move |part| Self { key, part })
    }

    fn view(&self) -> abi::Field<'a> {
        abi::Field { key: KeyColumn::of(self.key), part: self.part }
    }

    fn descends(&self) -> bool {
        if self.part == VALIDITY { !self.key.nulls_first } else { self.key.descending }
    }
}

/// A field whose rows differ. Its `bits` start `skipped` bits up in its distance from `least`.
struct Varying<'a> {
    field: Field<'a>,
    least: u64,
    skipped: usize,
    bits: usize,
}

impl<'a> Varying<'a> {
    fn new(field: Field<'a>, [values, complements]: [Bound; 2]) -> Option<Self> {
        let differing = values.any_bits & complements.any_bits;
        if differing == 0 {
            return None;
        }
        let skipped = differing.trailing_zeros() as usize;
        let range = values.greatest - !complements.greatest;
        let least = if field.descends() { !values.greatest } else { !complements.greatest };
        Some(Self { field, least, skipped, bits: (range >> skipped).ilog2() as usize + 1 })
    }
}

/// The varying fields as one long number, the least significant first.
pub(super) struct Packing<'a>(Vec<Varying<'a>>);

impl Packing<'_> {
    pub fn bits(&self) -> usize {
        self.0.iter().map(|field| field.bits).sum()
    }

    /// What makes up the 64 bits from `lowest` on.
    pub fn shares(&self, lowest: usize) -> Vec<FieldShare<'_>> {
        let (mut shares, mut start) = (Vec::new(), 0);
        for field in &self.0 {
            if start < lowest + 64 && lowest < start + field.bits {
                let right_shift = field.skipped + lowest.saturating_sub(start);
                shares.push(FieldShare {
                    field: field.field.view(),
                    flip: if field.field.descends() { u64::MAX } else { 0 },
                    least: field.least,
                    right_shift,
                    left_shift: start.saturating_sub(lowest),
                });
            }
            start += field.bits;
        }
        shares
    }
}

/// Reads every row of the keys. `None` if a string is too long.
pub(super) fn survey<'a>(gpu: &Gpu, keys: &'a [SortKey]) -> Result<Option<Packing<'a>>> {
    let rows = keys[0].column.rows();
    let fields: Vec<_> = keys.iter().flat_map(Field::all_of).collect();
    let (table, found) = (
        gpu.write_structs(fields.iter().map(Field::view))?,
        gpu.pool.zeroed(fields.len() * size_of::<[Bound; 2]>())?,
    );
    let (module, each) = (gpu.module(Fixed::Pack)?, striding_grid(gpu, rows));
    let grid = Grid { blocks: each.blocks * fields.len(), ..each };
    // SAFETY: the grid, the table and the bounds all have a share for each field.
    unsafe {
        module.launch(
            grid,
            abi::survey_fields { fields: &table, blocks: each.blocks, rows, bounds: &found },
        )?
    };

    let surveyed = fields.into_iter().zip(gpu.read_all(&found)?);
    let too_long = |(field, [values, _]): (Field, [Bound; 2])| {
        field.part == LENGTH && values.greatest > 8 * STRING_WORDS
    };
    if surveyed.clone().any(too_long) {
        return Ok(None);
    }
    let varying = surveyed.rev().filter_map(|(field, bounds)| Varying::new(field, bounds));
    Ok(Some(Packing(varying.collect())))
}

/// Enough blocks to fill the device. Each ends with atomics, so there should be no more.
pub(super) fn striding_grid(gpu: &Gpu, rows: usize) -> Grid {
    Grid::over(rows.div_ceil(BATCH_ROWS).min(gpu.device.multiprocessors * 8 * BLOCK))
}
