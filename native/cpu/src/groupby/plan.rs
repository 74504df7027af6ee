//! The choice of strategy, and its thresholds.

use warpfold_core::fold::Keys;

use super::keys::{KeyBatch, KeyCoding};
use super::packed::Packing;
use super::run::PARTITIONS;
use super::table::Window;
use crate::mask::Mask;
use crate::workers::pieces;
use crate::{BATCH, CpuBackend};

/// Packed keys in a small range index their ids; any others are hashed.
const DIRECT: &str = "direct";
/// Packed keys, in a hash table for each thread.
const HASH: &str = "hash";
/// Packed keys, with more groups than a thread's table holds.
const PARTITIONED: &str = "partitioned";
/// Hashing and row comparison, for keys of any size and any number of groups.
const GENERAL: &str = "general";

pub const STRATEGIES: &[&str] = &[DIRECT, HASH, PARTITIONED, GENERAL];

/// A thread's table is emptied into the partitions once it has hashed more groups than this. With
/// a batch more, they half fill 2^18 slots: 4 MB for one-word keys.
const LOCAL_GROUPS: usize = (1 << 17) - BATCH;
/// The widest range of keys to index: 4 MB of ids for each thread.
const WINDOW_KEYS: u64 = 1 << 20;
/// The sample is this many stretches of rows, evenly spaced.
const SAMPLE_STRETCHES: usize = 32;
const SAMPLE_STRETCH_ROWS: usize = 32;
/// The groups to merge for each table that they are merged into.
const GROUPS_A_PART: usize = 4096;

pub struct Plan<'a> {
    pub coding: KeyCoding<'a>,
    pub window: Window,
    /// The most hashed groups that a thread's table keeps after a batch.
    pub local_groups: usize,
}

impl<'a> Plan<'a> {
    pub fn new(cpu: &CpuBackend, keys: Keys<'a>, forced: Option<&str>) -> Self {
        let packing = if forced == Some(GENERAL) { None } else { Packing::new(cpu, keys) };
        let coding = KeyCoding { keys, packing };
        let window = match forced {
            _ if coding.packing.is_none() || coding.words() > 1 => None,
            // Clearing a window much longer than a thread's rows costs more than it saves.
            None => {
                let share = keys.rows() / cpu.workers.threads_for(keys.rows());
                sampled_window(&coding).filter(|window| window.len <= share.max(BATCH))
            }
            Some(DIRECT) => sampled_window(&coding),
            Some(_) => None,
        };
        let local_groups = if forced == Some(PARTITIONED) { 0 } else { LOCAL_GROUPS };
        Self { coding, window: window.unwrap_or_default(), local_groups }
    }

    /// The name of what ran, given whether any thread's table overflowed.
    pub fn strategy(&self, overflowed: bool) -> &'static str {
        match &self.coding.packing {
            None => GENERAL,
            Some(_) if overflowed => PARTITIONED,
            Some(_) if self.window.len > 0 => DIRECT,
            Some(_) => HASH,
        }
    }
}

/// How many tables to merge this many groups into: a power of two.
pub fn parts_for(groups: usize) -> usize {
    (groups / GROUPS_A_PART).next_power_of_two().min(PARTITIONS)
}

/// The range of a sample of the one-word keys without nulls, with a margin, if it is small.
fn sampled_window(coding: &KeyCoding) -> Option<Window> {
    let rows = coding.keys.rows();
    let (mut least, mut most, mut batch) = (u64::MAX, 0, KeyBatch::default());
    for stretch in pieces(0..rows, rows.div_ceil(SAMPLE_STRETCHES)) {
        let end = stretch.end.min(stretch.start + SAMPLE_STRETCH_ROWS);
        for sampled in [stretch.start..end, stretch.end - 1..stretch.end] {
            coding.encode(sampled.clone(), &mut batch);
            let masks = coding.keys.columns.iter().filter_map(Mask::of);
            for (&word, row) in batch.planes[0].iter().zip(sampled) {
                if masks.clone().all(|mask| mask.is_valid(row)) {
                    (least, most) = (least.min(word), most.max(word));
                }
            }
        }
    }
    let span = most.checked_sub(least).filter(|&span| span < WINDOW_KEYS)?;
    let margin = span / 64 + 8;
    Some(Window { first: least.wrapping_sub(margin), len: (span + 2 * margin + 1) as usize })
}
