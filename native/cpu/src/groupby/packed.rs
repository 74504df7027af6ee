//! Keys that fit a few machine words, which are equal exactly when the keys are.

use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use warpfold_core::Column;
use warpfold_core::fold::Keys;

use crate::CpuBackend;
use crate::lanes::{Native, element_of, with_native};
use crate::mask::Mask;
use crate::processor::vectorized;
use crate::strings::Strings;
use crate::workers::{MORSEL, pieces};

pub const MAX_WORDS: usize = 4;

/// Up to 64 bits of one key.
#[derive(Clone, Copy)]
enum Piece {
    /// The bits of a fixed-width value, from this one up.
    Value(u32),
    /// The bytes of a string, from this one on.
    Bytes(usize),
    Length,
    NullFlag,
}

struct Field<'a> {
    column: &'a Column,
    piece: Piece,
    bits: u32,
    word: usize,
    shift: u32,
}

pub struct Packing<'a> {
    fields: Vec<Field<'a>>,
    used_bits: Vec<u32>,
}

impl<'a> Packing<'a> {
    /// `None` if the keys do not fit.
    pub fn new(cpu: &CpuBackend, keys: Keys<'a>) -> Option<Self> {
        let mut packing = Self { fields: Vec::new(), used_bits: vec![0] };
        for column in keys.columns {
            if let Some(strings) = Strings::of(column) {
                let longest = longest(cpu, strings);
                for bytes in pieces(0..longest as usize, 8) {
                    packing.add(column, Piece::Bytes(bytes.start), 8 * bytes.len() as u32)?;
                }
                packing.add(column, Piece::Length, (longest | 1).ilog2() + 1)?;
            } else {
                for bits in pieces(0..8 * element_of(column).width(), 64) {
                    packing.add(column, Piece::Value(bits.start as u32), bits.len() as u32)?;
                }
            }
            if column.validity().is_some() && !keys.drop_nulls {
                packing.add(column, Piece::NullFlag, 1)?;
            }
        }
        Some(packing)
    }

    fn add(&mut self, column: &'a Column, piece: Piece, bits: u32) -> Option<()> {
        let word = self.used_bits.iter().position(|used| used + bits <= 64).unwrap_or_else(|| {
            self.used_bits.push(0);
            self.used_bits.len() - 1
        });
        self.fields.push(Field { column, piece, bits, word, shift: self.used_bits[word] });
        self.used_bits[word] += bits;
        (word < MAX_WORDS).then_some(())
    }

    pub fn words(&self) -> usize {
        self.used_bits.len()
    }

    /// Writes word `w` of each row to `planes[w]`, which starts out as zeros.
    pub fn pack(&self, rows: Range<usize>, planes: &mut [Vec<u64>]) {
        for field in &self.fields {
            let plane = &mut planes[field.word][..];
            field.write(rows.clone(), plane);
            if let Some(mask) = Mask::of(field.column) {
                let others = !(u64::MAX >> (64 - field.bits) << field.shift);
                let flag = u64::from(matches!(field.piece, Piece::NullFlag)) << field.shift;
                mask.each_null(rows.clone(), |at| plane[at] = plane[at] & others | flag);
            }
        }
    }
}

impl Field<'_> {
    /// Treats every row as valid.
    fn write(&self, rows: Range<usize>, plane: &mut [u64]) {
        let strings = || Strings::of(self.column).expect("a piece of a string");
        match self.piece {
            Piece::Value(from) => with_native!(element_of(self.column), T => {
                let values = &self.column.row_buffer().host::<T>()[rows];
                // Tested in the loop, where it is a constant, so that narrow types are vectorised.
                let shift = || if size_of::<T>() > 8 { from } else { 0 };
                self.insert(plane, values.iter().map(|value| (value.key_bits() >> shift()) as u64));
            }),
            Piece::Bytes(from) => {
                let strings = strings();
                self.insert(plane, rows.map(|row| strings.word(row, from)));
            }
            Piece::Length => self.insert(plane, lengths(strings(), rows).map(u64::from)),
            Piece::NullFlag => {}
        }
    }

    fn insert(&self, plane: &mut [u64], pieces: impl Iterator<Item = u64>) {
        let shift = self.shift;
        vectorized(
            #[inline(always)]
            move || {
                for (word, piece) in plane.iter_mut().zip(pieces) {
                    *word |= piece << shift;
                }
            },
        );
    }
}

fn lengths(strings: Strings<'_>, rows: Range<usize>) -> impl Iterator<Item = u32> {
    let ends = &strings.offsets[1..][rows.clone()];
    ends.iter().zip(&strings.offsets[rows]).map(|(end, start)| end - start)
}

/// The length of the longest string, or of any that is too long to pack.
fn longest(cpu: &CpuBackend, strings: Strings) -> u32 {
    let (rows, longest) = (strings.offsets.len() - 1, AtomicU32::new(0));
    let undecided = |_: &_| longest.load(Relaxed) as usize <= 8 * MAX_WORDS;
    cpu.workers.each(rows, pieces(0..rows, MORSEL).take_while(undecided), |rows| {
        let most = vectorized(
            #[inline(always)]
            || lengths(strings, rows).fold(0, u32::max),
        );
        longest.fetch_max(most, Relaxed);
    });
    longest.into_inner()
}
