//! The value that each probing row of a join finds.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use rayon::prelude::*;
use warpfold::DType;

use super::column::ExpectedColumn;
use crate::data::Values;
use crate::joins::Lookup;

pub fn of(join: Lookup) -> ExpectedColumn {
    let (build, ids) = (join.build(), 0..join.probe.ids as usize);
    let row_of: Vec<_> = ids.clone().map(|_| AtomicU32::new(u32::MAX)).collect();
    ids.into_par_iter().for_each(|row| row_of[build.id(row) as usize].store(row as u32, Relaxed));
    ExpectedColumn::integers(DType::INT64, move |row| {
        Values::Longs.unscaled(row_of[join.probe.id(row) as usize].load(Relaxed) as usize)
    })
}
