//! Stable partitioning of values by the numbers of their groups.
//!
//! Few groups take one pass. Many take two: the high bits of the numbers cut the rows into parts
//! that fit a cache, and the low bits order each part.

use std::ops::Range;

use bytemuck::Pod;
use warpfold_core::rows::Partition;
use warpfold_core::{Buffer, Column, DType, Result};

use crate::array::Array;
use crate::lanes::{convert, element_of, read, with_width};
use crate::mask::{self, Mask};
use crate::processor::{CACHE_LINE, each_indexed, prefetch};
use crate::workers::{pieces, split_by_lengths};
use crate::{BATCH, CpuBackend};

/// The most places that one pass writes to while their cache lines stay in L2.
const ONE_PASS_BITS: u32 = 11;
/// Of two passes, the first takes at least so many bits, and leaves at most so many if it can.
const FIRST_PASS_BITS: u32 = 8;
const SECOND_PASS_BITS: u32 = 12;
/// So that what is left of a number fits 16 bits.
const MOST_FIRST_PASS_BITS: u32 = 15;
/// To even out the threads' work.
const SHARES_A_THREAD: usize = 2;

trait Item: Pod + Default + Send + Sync {}
impl<T: Pod + Default + Send + Sync> Item for T {}

/// Writes an item for each row of a batch.
type Reader<'a, T> = dyn Fn(Range<usize>, &mut [T]) + Sync + 'a;

pub fn partition(cpu: &CpuBackend, by: &Partition, source: Option<&Column>) -> Result<Column> {
    let Some(source) = source else {
        let rows = arrange(cpu, by, &|rows, numbers: &mut [u32]| {
            numbers.iter_mut().zip(rows).for_each(|(number, row)| *number = row as u32);
        })?;
        return Ok(Column::fixed(DType::INT32, rows, None));
    };
    let values = with_width!(element_of(source).width(), T => {
        arrange(cpu, by, &copying(source.row_buffer().host::<T>()))?
    });
    let arrange_mask = |mask: Mask| {
        let flags = arrange(cpu, by, &|rows, flags: &mut [u8]| {
            flags.fill(1);
            mask.each_null(rows, |at| flags[at] = 0);
        })?;
        let flags: &[u8] = flags.host();
        mask::build(cpu, flags.len(), |row| flags[row] != 0)
    };
    Ok(Column::fixed(source.dtype(), values, Mask::of(source).map(arrange_mask).transpose()?))
}

fn copying<T: Item>(items: &[T]) -> impl Fn(Range<usize>, &mut [T]) + Sync {
    |rows, copies| copies.copy_from_slice(&items[rows])
}

fn arrange<T: Item>(cpu: &CpuBackend, by: &Partition, items: &Reader<T>) -> Result<Buffer> {
    let (rows, bits) = (by.numbers.rows(), by.number_bits());
    let low_bits = match bits {
        ..=ONE_PASS_BITS => 0,
        _ => bits - (bits - SECOND_PASS_BITS).clamp(FIRST_PASS_BITS, MOST_FIRST_PASS_BITS),
    };
    let high_digits = |rows, digits: &mut [u32]| {
        convert(read::<u32>(&by.numbers, rows, &mut Vec::new()), digits, |n| n >> low_bits);
    };
    let first = CountingSort::count(
        cpu,
        rows,
        &high_digits,
        bits - low_bits,
        cpu.workers.threads_for(rows),
    )?;
    let mut arranged = Array::<T>::for_overwrite(&cpu.memory, rows)?;
    first.scatter(items, &mut arranged);
    if low_bits > 0 {
        let mut low_digits = Array::<u16>::for_overwrite(&cpu.memory, rows)?;
        let read_low = |rows, digits: &mut [u16]| {
            let mask = (1 << low_bits) - 1;
            convert(read::<u32>(&by.numbers, rows, &mut Vec::new()), digits, |n| (n & mask) as u16);
        };
        first.scatter(&read_low, &mut low_digits);
        order_parts(cpu, &first.sizes(), &mut low_digits, low_bits, &mut arranged)?;
    }
    // The rows that are left out have the highest number.
    Ok(arranged.into_buffer().slice(0, by.kept_rows * size_of::<T>()))
}

/// Orders each part of `items` by its digits.
fn order_parts<T: Item>(
    cpu: &CpuBackend,
    sizes: &[usize],
    digits: &mut [u16],
    bits: u32,
    items: &mut [T],
) -> Result<()> {
    let rows = items.len();
    let order = |(digits, items): (&mut [u16], &mut [T]), threads| {
        let read_digits = |rows, widened: &mut [u32]| convert(&digits[rows], widened, u32::from);
        let pass = CountingSort::count(cpu, items.len(), &read_digits, bits, threads)?;
        let mut copy = Array::<T>::for_overwrite(&cpu.memory, items.len())?;
        match threads {
            1 => copy.copy_from_slice(items),
            _ => cpu.workers.fill(&mut copy, copying(items)),
        }
        pass.scatter(&copying(&copy), items);
        Ok(())
    };
    let sizes = sizes.iter().copied();
    let parts = split_by_lengths(digits, sizes.clone()).zip(split_by_lengths(items, sizes));
    // A part that would keep one thread busy long after the others is shared by all.
    let fair = rows / cpu.workers.threads() / SHARES_A_THREAD;
    let (large, small): (Vec<_>, Vec<_>) = parts
        .filter(|(digits, _)| digits.len() > 1)
        .partition(|(digits, _)| digits.len() > fair && cpu.workers.threads_for(digits.len()) > 1);
    for part in large {
        let threads = cpu.workers.threads_for(part.0.len());
        order(part, threads)?;
    }
    cpu.workers.try_each(rows, small.into_iter(), |part| order(part, 1))
}

/// A counting sort by one digit.
struct CountingSort<'a> {
    cpu: &'a CpuBackend,
    digits: &'a Reader<'a, u32>,
    /// The rows that measure the work for the threads; 0 keeps it on this one.
    work: usize,
    /// Consecutive rows, and how many of them have each digit.
    shares: Vec<(Range<usize>, Array<u32>)>,
}

impl<'a> CountingSort<'a> {
    fn count(
        cpu: &'a CpuBackend,
        rows: usize,
        digits: &'a Reader<'a, u32>,
        bits: u32,
        threads: usize,
    ) -> Result<Self> {
        let (work, shares) = if threads == 1 { (0, 1) } else { (rows, threads * SHARES_A_THREAD) };
        let shares =
            cpu.workers.try_map(work, pieces(0..rows, rows.div_ceil(shares)), |share| {
                let mut counts = Array::<u32>::zeroed(&cpu.memory, 1 << bits)?;
                let (tally, mut batch) = (&mut *counts, [0; BATCH]);
                for rows in pieces(share.clone(), BATCH) {
                    let batch = &mut batch[..rows.len()];
                    digits(rows, batch);
                    each_indexed(batch, |at| at, |digit, _| tally[digit] += 1);
                }
                Ok((share, counts))
            })?;
        Ok(Self { cpu, digits, work, shares })
    }

    /// The rows that have each digit.
    fn sizes(&self) -> Vec<usize> {
        let size = |digit| self.shares.iter().map(|(_, counts)| counts[digit] as usize).sum();
        (0..self.shares[0].1.len()).map(size).collect()
    }

    fn scatter<T: Item>(&self, items: &Reader<T>, mut target: &mut [T]) {
        let radix = self.shares[0].1.len();
        // For each share, the room that it has left for each digit.
        let mut rooms: Vec<_> = self.shares.iter().map(|_| Vec::with_capacity(radix)).collect();
        for digit in 0..radix {
            for (rooms, (_, counts)) in rooms.iter_mut().zip(&self.shares) {
                let room = target.split_off_mut(..counts[digit] as usize);
                rooms.push(room.expect("the counts add up to the rows").iter_mut());
            }
        }
        let shares = self.shares.iter().map(|(rows, _)| rows.clone()).zip(rooms);
        self.cpu.workers.each(self.work, shares, |(share, mut rooms)| {
            let (mut digits, mut batch) = ([0; BATCH], [T::default(); BATCH]);
            let rooms = &mut rooms[..];
            for rows in pieces(share, BATCH) {
                let (digits, batch) = (&mut digits[..rows.len()], &mut batch[..rows.len()]);
                (self.digits)(rows.clone(), digits);
                items(rows, batch);
                let place = |digit: usize, &item: &T| {
                    let room = &mut rooms[digit];
                    // The processor does not follow so many streams by itself.
                    if let Some(next_line) = room.as_slice().get(CACHE_LINE / size_of::<T>()) {
                        prefetch(next_line);
                    }
                    *room.next().expect("the row was counted") = item;
                };
                each_indexed(digits, |at| batch[at].iter(), place);
            }
        });
    }
}
