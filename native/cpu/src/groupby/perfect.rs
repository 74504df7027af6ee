//! Numbering rows by one word of a key, when there are so few keys that each can have a slot alone.

use warpfold_core::fold::Keys;
use warpfold_core::{Buffer, Column, Result};

use crate::CpuBackend;
use crate::array::{Array, Bytes};
use crate::lanes::{Native, element_of, with_native};
use crate::workers::{MORSEL, pieces};

/// With the square of the keys for slots, most multipliers part them all.
const SLOT_BITS: u32 = 16;
const MOST_GROUPS: usize = u8::MAX as usize;
const MULTIPLIERS: usize = 8;
const GOLDEN_RATIO: u64 = 0x9E37_79B9_7F4A_7C15;

/// As `numbers::number_rows`. `None` for keys that it does not suit.
pub fn number_rows(cpu: &CpuBackend, keys: Keys, distinct: &[Column]) -> Result<Option<Buffer>> {
    let ([key], [distinct]) = (keys.columns, distinct) else { return Ok(None) };
    let is_word = key.dtype().element().is_some_and(|element| element.width() <= size_of::<u64>());
    let repays_table = key.rows() >> SLOT_BITS > 0;
    if !(is_word && key.validity().is_none() && distinct.rows() <= MOST_GROUPS && repays_table) {
        return Ok(None);
    }
    with_native!(element_of(key), T => {
        number::<T>(cpu, key.row_buffer().host(), distinct.row_buffer().host())
    })
}

fn number<T: Native>(cpu: &CpuBackend, keys: &[T], distinct: &[T]) -> Result<Option<Buffer>> {
    let slot =
        |key: T, by: u64| ((key.key_bits() as u64).wrapping_mul(by) >> (64 - SLOT_BITS)) as usize;
    let mut table = Array::<u8>::for_overwrite(&cpu.memory, 1 << SLOT_BITS)?;
    let powers =
        std::iter::successors(Some(GOLDEN_RATIO), |by| Some(by.wrapping_mul(GOLDEN_RATIO)));
    let parts_all = |&by: &u64| {
        let numbered = || distinct.iter().zip(0..u8::MAX);
        numbered().for_each(|(&key, number)| table[slot(key, by)] = number);
        numbered().all(|(&key, number)| table[slot(key, by)] == number)
    };
    let Some(by) = powers.take(MULTIPLIERS).find(parts_all) else { return Ok(None) };
    let (table, mut numbers) =
        (&table[..1 << SLOT_BITS], Bytes::for_overwrite(&cpu.memory, keys.len())?);
    let morsels = pieces(0..keys.len(), MORSEL).zip(numbers.chunks_mut(MORSEL));
    cpu.workers.each(keys.len(), morsels, |(rows, numbers)| {
        numbers.iter_mut().zip(&keys[rows]).for_each(|(own, &key)| *own = table[slot(key, by)]);
    });
    Ok(Some(numbers.into_buffer()))
}
