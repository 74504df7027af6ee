//! What a few rows say about the keys. Nothing here decides an answer.

use std::ops::Range;
use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use warpfold_core::{Memory, Result};

use super::grouper::Grouper;
use super::hash::TopBits;
use super::keys::{Encoder, KeyCoding, Slice};
use super::table::{Table, Window};
use super::words::KeyBuffer;
use crate::BATCH;
use crate::array::Array;
use crate::states::FIRST_ID;
use crate::workers::pieces;

/// Rows are read in stretches of this many, which shows runs and shares cache misses.
const STRETCH_ROWS: usize = 16;
/// The stretches double from the first number up to the second, until the estimate is good enough.
const STRETCHES: (usize, usize) = (16, 1024);
/// With this many keys seen exactly twice, the estimate is within about an eighth.
const ENOUGH_PAIRS: usize = 64;
/// With more keys than this seen once, there are so many that all stretches are cheap beside the
/// fold. They also show more of the hot keys.
const MANY_SINGLES: usize = 2048;
/// A key that is met this often is hot.
const HOT_VISITS: u32 = 3;

#[derive(Clone, Copy)]
pub struct Sample {
    pub rows: usize,
    pub distinct: usize,
    /// Estimated for all rows, as are the next two.
    pub groups: usize,
    /// The mean number of neighbouring rows with one key.
    pub run_length: f64,
    /// The share of rows that have a hot key.
    pub hot_share: f64,
    /// The least and the greatest of one-word keys that are not null, as signed numbers.
    pub range: Option<(i64, i64)>,
}

#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
struct Tally {
    rows: u32,
    /// A run counts once.
    visits: u32,
}

pub fn sample(memory: &Arc<Memory>, coding: &KeyCoding) -> Result<Sample> {
    let rows = coding.keys.rows();
    let strata = (rows / (4 * STRETCH_ROWS)).next_power_of_two().clamp(STRETCHES.0, STRETCHES.1);
    let mut table = Table::new(memory, coding.words(), 0, Window::default())?;
    let mut encoder = Encoder::new(memory, coding, Slice::default())?;
    let mut grouper = Grouper::new(memory, coding)?;
    let mut buffer = KeyBuffer::new(memory, coding.words(), BATCH)?;
    let (mut tallies, mut read, mut neighbours, mut changes) = (Array::empty(memory), 0, 0, 0);
    let mut round = 0..STRETCHES.0;
    let [once, twice, visits] = loop {
        for indices in pieces(round.clone(), BATCH / STRETCH_ROWS) {
            buffer.clear();
            let mut ends = vec![0];
            for rows in indices.map(|index| stretch(rows, strata, index)) {
                read += rows.len();
                buffer.push_all(encoder.encode(rows));
                ends.push(buffer.len());
            }
            let ids = grouper.ids(&mut table, buffer.view())?;
            tallies.resize(table.groups(), Tally::default())?;
            for ids in ends.array_windows().map(|&[start, end]| &ids[start..end]) {
                neighbours += ids.len().saturating_sub(1);
                for (index, run) in ids.chunk_by(|a, b| a == b).enumerate() {
                    let tally = &mut tallies[run[0] as usize - FIRST_ID];
                    (tally.rows, tally.visits) = (tally.rows + run.len() as u32, tally.visits + 1);
                    changes += usize::from(index > 0);
                }
            }
        }
        let met = |times| tallies.iter().filter(|tally| tally.visits == times).count();
        let visits = tallies.iter().map(|tally| tally.visits as usize).sum();
        let has_enough_pairs = met(2) >= ENOUGH_PAIRS && met(1) <= MANY_SINGLES;
        if round.end == strata || has_enough_pairs || met(1) * 32 <= visits {
            break [met(1), met(2), visits].map(|count| count as f64);
        }
        round = round.end..2 * round.end;
    };

    let kept: u32 = tallies.iter().map(|tally| tally.rows).sum();
    let hot = tallies.iter().filter(|tally| tally.visits >= HOT_VISITS).map(|tally| tally.rows);
    let run_length = (neighbours + 1) as f64 / (changes + 1) as f64;
    let unread_runs = (rows - read) as f64 * f64::from(kept) / read as f64 / run_length;
    // Chao's estimate of the keys not met, and then of how many of them the other rows hold.
    let unseen = once * once / (2.0 * twice + 1.0);
    let met_later = match once > 0.0 {
        true => -unseen * (-once / visits * unread_runs / unseen).exp_m1(),
        false => 0.0,
    };
    Ok(Sample {
        rows: read,
        distinct: table.groups(),
        groups: table.groups() + met_later as usize,
        run_length,
        hot_share: f64::from(hot.sum::<u32>()) / f64::from(kept.max(1)),
        range: range(coding, &table),
    })
}

/// Each stretch lies somewhere in a stratum of its own. Any first power of two of them spans the rows.
fn stretch(rows: usize, strata: usize, index: usize) -> Range<usize> {
    let stratum = index.reverse_bits() >> (usize::BITS - strata.ilog2());
    let (start, end) = (stratum * rows / strata, (stratum + 1) * rows / strata);
    let len = STRETCH_ROWS.min(end - start);
    let start = start + TopBits::after(0).of([index as u64], 32) % (end - start - len + 1);
    start..start + len
}

fn range(coding: &KeyCoding, table: &Table) -> Option<(i64, i64)> {
    let null_flags = coding.packing.as_ref().filter(|packing| packing.words() == 1)?.null_flags();
    let words = table.keys(table.ids()).map(|key| key[0]).filter(|word| word & null_flags == 0);
    let words = words.map(u64::cast_signed);
    words.clone().min().zip(words.max())
}
