//! Stable sorting of row numbers: by counting when they are few, by radix when the keys pack into
//! a few words, and by merging otherwise.

mod compare;
mod fields;
mod radix;

use warpfold_core::rows::SortKey;
use warpfold_core::{Buffer, Error, Result};

use self::radix::Word;
use crate::compiler::Fixed;
use crate::forecast::{Forecast, Odds};
use crate::gpu::Gpu;

/// Counting compares every pair of rows, but in one launch that the host need not wait for. This
/// bounds the words compared: on an H100, 3,000 rows take 90 us, where a radix sort takes 100 to 140.
const MOST_COUNTING_WORK: usize = 1 << 23;
/// Each 64 bits of key cost a gather and up to eight passes.
const MOST_RADIX_BITS: usize = 512;

pub(crate) fn sort_order(gpu: &Gpu, keys: &[SortKey]) -> Result<Buffer> {
    let rows = keys[0].column.rows();
    let words: usize = keys.iter().map(|key| rows + key.column.string_bytes() / 8).sum();
    if rows.saturating_mul(words) <= MOST_COUNTING_WORK {
        gpu.prepare(&Fixed::Compare, |forecast| forecast.add(Odds::Sure, [Fixed::Columns]));
        return compare::by_counting(gpu, keys);
    }
    match by_radix(gpu, keys) {
        // Merging needs as little as a third of the memory.
        Ok(None) | Err(Error::OutOfMemory { .. }) => compare::by_merging(gpu, keys),
        Ok(Some(order)) => Ok(order),
        Err(error) => Err(error),
    }
}

/// For at most so many rows.
pub(crate) fn forecast(rows: usize, keys: usize, forecast: &mut Forecast) {
    if rows.saturating_mul(rows).saturating_mul(keys) <= MOST_COUNTING_WORK {
        return forecast.add(Odds::Sure, [Fixed::Compare]);
    }
    forecast_radix(Odds::Even, forecast);
    forecast.add(Odds::Even, [Fixed::Compare]);
}

fn forecast_radix(odds: Odds, forecast: &mut Forecast) {
    forecast.add(odds, [Word::Wide, Word::Narrow]);
    forecast.add(odds, [Fixed::Pack, Fixed::Columns]);
}

/// `None` if the keys are too wide.
fn by_radix(gpu: &Gpu, keys: &[SortKey]) -> Result<Option<Buffer>> {
    gpu.prepare(&Word::Wide, |forecast| forecast_radix(Odds::Sure, forecast));
    let packing = fields::survey(gpu, keys)?.filter(|packing| packing.bits() <= MOST_RADIX_BITS);
    packing.map(|packing| radix::sort(gpu, &packing, keys[0].column.rows())).transpose()
}

#[cfg(test)]
pub(crate) fn test_sources() -> Vec<String> {
    use crate::compiler::Program;
    vec![Word::Narrow.source(), Word::Wide.source()]
}
