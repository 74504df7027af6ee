//! A check of exact sums that needs no table of groups, for answers that are many or large.
//!
//! Each id has a random odd weight. Sums are linear, so the weighted total of the groups' sums must
//! equal that of the rows' values. Any one wrong sum changes it, and several cancel only by chance.

use std::num::Wrapping;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use anyhow::{Context, Result, ensure};
use bytemuck::pod_read_unaligned;
use rayon::prelude::*;
use warpfold::{Column, DType, Engine, HostColumn};

use crate::data::{Input, Key, Spread, Values, mix};

/// The rows that a thread takes at a time.
const SLICE_ROWS: usize = 1 << 18;

pub struct Digest {
    key: Key,
    dtypes: Vec<DType>,
    totals: Totals,
}

#[derive(Debug, PartialEq)]
struct Totals {
    groups: usize,
    weights: Wrapping<u128>,
    weighted_sums: Vec<Wrapping<u128>>,
}

impl Totals {
    fn zero(columns: usize) -> Self {
        Self { groups: 0, weights: Wrapping(0), weighted_sums: vec![Wrapping(0); columns] }
    }

    fn add_group(&mut self, id: u64) {
        self.groups += 1;
        self.weights += weight(id);
    }

    fn merge(mut self, other: Self) -> Self {
        self.groups += other.groups;
        self.weights += other.weights;
        self.weighted_sums.iter_mut().zip(other.weighted_sums).for_each(|(sum, more)| *sum += more);
        self
    }
}

fn weight(id: u64) -> Wrapping<u128> {
    Wrapping((mix(!id) | 1).into())
}

fn slices(rows: usize) -> impl ParallelIterator<Item = Range<usize>> {
    let slice = move |start: usize| start..rows.min(start + SLICE_ROWS);
    (0..rows).into_par_iter().step_by(SLICE_ROWS).map(slice)
}

impl Digest {
    /// `values` must have no nulls, and sums that neither round nor wrap.
    pub fn of(key: Key, values: &[Values], rows: usize) -> Self {
        let words = if key.spread == Spread::Distinct { 0 } else { key.ids.div_ceil(64) };
        let seen: Vec<_> = (0..words).map(|_| AtomicU64::new(0)).collect();
        let is_new = |id: u64| {
            let bit = 1 << (id % 64);
            // Reading first keeps threads from fighting over the words of common ids.
            seen.get(id as usize / 64).is_none_or(|word| {
                word.load(Relaxed) & bit == 0 && word.fetch_or(bit, Relaxed) & bit == 0
            })
        };
        let of_slice = |rows: Range<usize>| {
            let mut totals = Totals::zero(values.len());
            let ids: Vec<_> = rows.clone().map(|row| key.id(row)).collect();
            ids.iter().filter(|&&id| is_new(id)).for_each(|&id| totals.add_group(id));
            let weights: Vec<_> = ids.into_iter().map(weight).collect();
            for (sum, values) in totals.weighted_sums.iter_mut().zip(values) {
                let term = |(row, weight)| Wrapping(values.unscaled(row) as u128) * weight;
                *sum = rows.clone().zip(weights.iter().copied()).map(term).sum();
            }
            totals
        };
        let totals =
            slices(rows).map(of_slice).reduce(|| Totals::zero(values.len()), Totals::merge);
        Self { key, dtypes: values.iter().map(|values| values.dtype()).collect(), totals }
    }

    /// Of the same rows this many times over.
    pub fn repeated(mut self, rounds: usize) -> Self {
        self.totals.weighted_sums.iter_mut().for_each(|sum| *sum *= rounds as u128);
        self
    }

    /// Checks an answer with all the sums that comes in batches, and returns its rows.
    pub fn check_batches(
        &self,
        engine: &Engine,
        mut next: impl FnMut() -> warpfold::Result<Option<Vec<Column>>>,
    ) -> Result<usize> {
        let mut got = Totals::zero(self.dtypes.len());
        while let Some(batch) = next()? {
            got = got.merge(self.totals_of_all(engine, &batch)?);
        }
        ensure!(got == self.totals, "the digest is {got:?}, not {:?}", self.totals);
        Ok(got.groups)
    }

    /// `answer` holds the keys, then the sums of the values with the indices `summed`.
    pub fn check(&self, engine: &Engine, summed: Range<usize>, answer: &[Column]) -> Result<()> {
        let (groups, key_type) = (self.totals.groups, Input::Key(self.key).dtype());
        let shape: Vec<_> = answer.iter().map(|column| (column.dtype(), column.rows())).collect();
        let dtypes = [&key_type].into_iter().chain(&self.dtypes[summed.clone()]);
        let wanted: Vec<_> = dtypes.map(|&dtype| (dtype, groups)).collect();
        ensure!(shape == wanted, "the columns are {shape:?}, not {wanted:?}");

        let got = self.totals_of_all(engine, answer)?;
        let weighted_sums = self.totals.weighted_sums[summed].to_vec();
        let wanted = Totals { weighted_sums, ..self.totals };
        ensure!(got == wanted, "the digest is {got:?}, not {wanted:?}");
        Ok(())
    }

    fn totals_of_all(&self, engine: &Engine, answer: &[Column]) -> Result<Totals> {
        slices(answer[0].rows())
            .map(|rows| self.totals_of(engine, answer, rows))
            .try_reduce(|| Totals::zero(answer.len() - 1), |a, b| Ok(a.merge(b)))
    }

    fn totals_of(&self, engine: &Engine, answer: &[Column], rows: Range<usize>) -> Result<Totals> {
        let download = |column| engine.download(&engine.slice(column, rows.clone())?);
        let keys = download(&answer[0])?;
        let id = |row| keys.bytes(row).and_then(|bytes| self.key.decode(bytes));
        let ids: Vec<_> = (0..rows.len()).map(id).collect::<Option<_>>().context("a bad key")?;
        let mut totals = Totals::zero(answer.len() - 1);
        ids.iter().for_each(|&id| totals.add_group(id));
        for (total, column) in totals.weighted_sums.iter_mut().zip(&answer[1..]) {
            let sums = download(column)?;
            for (row, &id) in ids.iter().enumerate() {
                *total += weight(id) * Wrapping(whole_number(&sums, row)? as u128);
            }
        }
        Ok(totals)
    }
}

fn whole_number(sums: &HostColumn, row: usize) -> Result<i128> {
    let bytes = sums.bytes(row).context("a sum is null")?;
    Ok(match bytes.len() {
        _ if sums.dtype() == DType::FLOAT64 => {
            let sum: f64 = pod_read_unaligned(bytes);
            ensure!(sum as i64 as f64 == sum, "the sum {sum} is not a whole number");
            (sum as i64).into()
        }
        8 => pod_read_unaligned::<i64>(bytes).into(),
        _ => pod_read_unaligned(bytes),
    })
}
