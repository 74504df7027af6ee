//! Exact quantiles, by selection.

pub mod position;

use warpfold_core::aggregation::QuantileMethod;
use warpfold_core::statistics::Quantiles;
use warpfold_core::{Column, Element, Result, Segments};

use self::position::Position;
use crate::array::Array;
use crate::lanes::element_of;
use crate::pieces::{
    Batch, Key, Source, Split, Zeros, float_of_key, integer_of_key, join, map_segments, offsets_of,
};
use crate::selection::{MOST_TO_SORT, select, select_in_split};
use crate::{CpuBackend, mask};

pub fn quantiles(
    cpu: &CpuBackend,
    values: &Column,
    segments: &Segments,
    method: QuantileMethod,
    quantiles: &[f64],
) -> Result<Quantiles> {
    let mut ascending = quantiles.to_vec();
    ascending.sort_by(f64::total_cmp);
    let (element, exponent) = (element_of(values), values.dtype().scale().clamp(-400, 400));
    let request = Request { cpu, method, quantiles, ascending, element, exponent };
    let offsets = offsets_of(segments, values.rows());
    let parts = match element {
        Element::I128 => request.find::<u128>(values, &offsets)?,
        _ => request.find::<u64>(values, &offsets)?,
    };
    let found = join(cpu, parts.iter().map(|part| &*part.found))?;
    Ok(Quantiles {
        values: join(cpu, parts.iter().map(|part| &*part.values))?.into_buffer(),
        validity: mask::build(cpu, found.len(), |segment| found[segment] != 0)?,
    })
}

struct Request<'a> {
    cpu: &'a CpuBackend,
    method: QuantileMethod,
    quantiles: &'a [f64],
    ascending: Vec<f64>,
    element: Element,
    exponent: i32,
}

/// The quantiles of some segments, and 1 for each that has a value.
struct Part {
    values: Array<f64>,
    found: Array<u8>,
}

impl Request<'_> {
    fn find<K: Key>(&self, values: &Column, offsets: &[u32]) -> Result<Vec<Part>> {
        let source = Source::<K>::of(values, Zeros::Signed);
        let of_split = |_, split: Split<K>| self.of_split(&split);
        map_segments(self.cpu, &source, offsets, |batch| self.of_batch(batch), of_split)
    }

    fn empty_part(&self, segments: usize) -> Result<Part> {
        Ok(Part {
            values: Array::zeroed(&self.cpu.memory, segments * self.quantiles.len())?,
            found: Array::zeroed(&self.cpu.memory, segments)?,
        })
    }

    fn of_batch<K: Key>(&self, mut batch: Batch<K>) -> Result<Part> {
        let (mut part, mut ranks) = (self.empty_part(batch.segments.len())?, Vec::new());
        let outputs = part.values.chunks_mut(self.quantiles.len()).zip(part.found.iter_mut());
        for ((keys, _), (values, found)) in batch.valid_keys().zip(outputs) {
            match keys.len() {
                0 => continue,
                1..=MOST_TO_SORT => keys.sort_unstable(),
                count => {
                    self.list_ranks(count, &mut ranks);
                    select(keys, 0, &ranks);
                }
            }
            *found = 1;
            self.interpolate(keys.len(), |rank| keys[rank], values);
        }
        Ok(part)
    }

    fn of_split<K: Key>(&self, split: &Split<K>) -> Result<Part> {
        let (mut part, mut ranks, count) = (self.empty_part(1)?, Vec::new(), split.valid_rows());
        if count == 0 {
            return Ok(part);
        }
        self.list_ranks(count, &mut ranks);
        let before = |rank| ranks.partition_point(|&other| (other as usize) < rank);
        let picks = select_in_split(self.cpu, split, &ranks)?;
        part.found[0] = 1;
        self.interpolate(count, |rank| picks[before(rank)], &mut part.values);
        Ok(part)
    }

    /// The distinct ranks that the quantiles of `count` values need, ascending.
    fn list_ranks(&self, count: usize, ranks: &mut Vec<u32>) {
        ranks.clear();
        for &quantile in &self.ascending {
            let position = Position::new(self.method, quantile, count);
            for rank in [position.lower as u32, position.upper() as u32] {
                if ranks.last().is_none_or(|&last| last < rank) {
                    ranks.push(rank);
                }
            }
        }
    }

    #[inline]
    fn interpolate<K: Key>(&self, count: usize, key_at: impl Fn(usize) -> K, values: &mut [f64]) {
        for (value, &quantile) in values.iter_mut().zip(self.quantiles) {
            let position = Position::new(self.method, quantile, count);
            let keys = [key_at(position.lower), key_at(position.upper())];
            *value = if self.element.is_float() {
                let [low, high] = keys.map(|key| float_of_key(key.into() as u64));
                position.between_floats(low, high)
            } else {
                let [low, high] = keys.map(|key| integer_of_key(key, self.element));
                position.between_integers(low, high, self.exponent)
            };
        }
    }
}
