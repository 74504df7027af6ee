//! Remembering which rows have had a match.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use warpfold_core::join::RowMarks;
use warpfold_core::memory::Reservation;
use warpfold_core::{Column, Memory, Result, Validity};

use crate::array::Array;
use crate::mask::{Mask, is_valid};

pub struct Marks {
    words: Vec<AtomicU64>,
    memory: Arc<Memory>,
    _counted: Reservation,
}

impl Marks {
    pub fn new(memory: &Arc<Memory>, rows: usize) -> Result<Self> {
        let (len, mut words) = (rows.div_ceil(64), Vec::new());
        let counted = memory.reserve(8 * len)?;
        words.try_reserve_exact(len).map_err(|_| memory.exhausted(8 * len))?;
        words.resize_with(len, AtomicU64::default);
        Ok(Self { words, memory: Arc::clone(memory), _counted: counted })
    }
}

impl RowMarks for Marks {
    fn mark(&self, rows: &Column) -> Result<()> {
        let (mask, rows) = (Mask::of(rows), rows.row_buffer().host::<u32>());
        for (_, &row) in rows.iter().enumerate().filter(|&(at, _)| is_valid(mask, at)) {
            let (word, bit) = (&self.words[row as usize / 64], 1 << (row % 64));
            // Reading first keeps a common row's line shared among the cores.
            if word.load(Relaxed) & bit == 0 {
                word.fetch_or(bit, Relaxed);
            }
        }
        Ok(())
    }

    fn bits(&self) -> Result<Validity> {
        let mut bits = Array::<u64>::for_overwrite(&self.memory, self.words.len())?;
        bits.iter_mut().zip(&self.words).for_each(|(bits, word)| *bits = word.load(Relaxed));
        Ok(Validity::new(bits.into_buffer()))
    }
}
