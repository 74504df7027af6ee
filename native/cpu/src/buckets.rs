//! Putting rows into a few buckets by the hash of their keys.

use warpfold_core::{Buffer, Column, Result};

use crate::array::Bytes;
use crate::groupby::{hash, hash_rows};
use crate::workers::pieces;
use crate::{BATCH, CpuBackend};

pub fn hash_keys(cpu: &CpuBackend, keys: &[Column], seed: u64, bits: u32) -> Result<Buffer> {
    let mut buckets = Bytes::for_overwrite(&cpu.memory, keys[0].rows())?;
    let seed = hash::combine(0, seed);
    cpu.workers.fill(&mut buckets, |rows, buckets| {
        for (rows, buckets) in pieces(rows, BATCH).zip(buckets.chunks_mut(BATCH)) {
            let mut hashes = [0; BATCH];
            hash_rows(keys, rows, &mut hashes);
            for (bucket, word) in buckets.iter_mut().zip(hashes) {
                *bucket = (hash::finish(hash::combine(seed, word)) >> (u64::BITS - bits)) as u8;
            }
        }
    });
    Ok(buckets.into_buffer())
}
