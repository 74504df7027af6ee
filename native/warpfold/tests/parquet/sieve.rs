//! Dropping rows by some columns, before the others are decoded.

use fastrand::Rng;
use warpfold::parquet::{Bytes, Request, RowGroup, Step};
use warpfold::{BackendChoice, Column, DType, HostColumn};
use warpfold_core::{Memory, Validity};
use warpfold_cpu::CpuBackend;
use warpfold_parquet::Sieve;

use crate::pruning::sample;
use crate::reading::{everything, footer, rows, show};

#[test]
fn a_sieve_may_come_and_go_while_a_batch_waits_for_bytes() {
    let (engine, file) = (crate::engine(BackendChoice::Cpu, None), sample());
    let (all, backend) =
        (rows(&engine, &file).unwrap(), CpuBackend::new(1, Memory::new(1 << 30)).unwrap());
    let is_wanted = |row: i64| row % 97 < 2;
    let test = |count: usize, columns: &[Column]| {
        let mut bits = vec![0_u8; count.div_ceil(64) * 8];
        let numbers = engine.download(&columns[0]).unwrap().values::<i64>();
        (0..count).for_each(|at| bits[at / 8] |= u8::from(is_wanted(numbers[at])) << (at % 8));
        let bits = engine.upload(&HostColumn::from_values(DType::UINT8, &bits)).unwrap();
        Some(Validity::new(bits.row_buffer().clone()))
    };
    let sieve = Sieve { reads: &[true, false, false, false], test: &test };
    let request = Request { fetch_bytes: 0, ..everything(&file).unwrap() };
    for rng in &mut [0, 1, 2, 3, 4, 5, 6, 7].map(Rng::with_seed) {
        let mut found = Vec::new();
        for group in RowGroup::select(&footer(&file).unwrap(), &request, &[]).unwrap() {
            let mut reader = group.reader().unwrap();
            loop {
                let (most, sieve) = (rng.usize(1..60), (rng.u8(..4) > 0).then_some(sieve));
                match reader.next_through(&backend, most, sieve).unwrap() {
                    Step::Done => break,
                    Step::Batch(batch) => found.extend(show(&engine, &batch.columns)),
                    Step::Needs(ranges) => {
                        let parts =
                            ranges.iter().map(|it| &file[it.start as usize..it.end as usize]);
                        reader.supply(parts.map(Bytes::copy_from_slice).collect()).unwrap();
                    }
                }
            }
        }
        assert!(found.len() < all.len());
        let mut found = found.iter().peekable();
        for (number, row) in (0..).zip(&all) {
            assert!(found.next_if_eq(&row).is_some() || !is_wanted(number), "row {number} is lost");
        }
        assert_eq!(found.next(), None);
    }
}
