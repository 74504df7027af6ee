//! Keys that fit a few machine words, which are equal exactly when the keys are.

use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use warpfold_core::fold::Keys;
use warpfold_core::{Column, Element};

use super::words::MAX_WORDS;
use crate::CpuBackend;
use crate::lanes::{Float, element_of, with_width};
use crate::mask::Mask;
use crate::processor::vectorized;
use crate::strings::Strings;
use crate::workers::{MORSEL, pieces};

/// Up to 64 bits of one key. Under a null, all but the flag are zeros.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Piece {
    /// The bits of a fixed-width value, from this one up.
    Value(u32),
    /// The bytes of a string, from this one on.
    Bytes(usize),
    /// Left out when all the strings are as long.
    Length,
    NullFlag,
}

#[derive(Clone, Copy)]
pub struct Field {
    pub piece: Piece,
    bits: u32,
    word: usize,
    shift: u32,
}

#[derive(Clone)]
pub struct PackedColumn<'a> {
    pub column: &'a Column,
    pub fields: Vec<Field>,
    /// The length of every string, if they have one.
    pub stride: Option<usize>,
}

#[derive(Clone)]
pub struct Packing<'a> {
    pub columns: Vec<PackedColumn<'a>>,
    used_bits: Vec<u32>,
}

impl<'a> Packing<'a> {
    /// `None` if the keys do not fit.
    pub fn new(cpu: &CpuBackend, keys: Keys<'a>) -> Option<Self> {
        let mut packing = Self { columns: Vec::new(), used_bits: Vec::new() };
        for (at, column) in keys.columns.iter().enumerate() {
            let (mut fields, mut stride) = (Vec::new(), None);
            let mut add = |piece, bits| packing.place(piece, bits).map(|field| fields.push(field));
            if let Some(strings) = Strings::of(column) {
                let (shortest, longest) = length_range(cpu, strings);
                for bytes in pieces(0..longest as usize, 8) {
                    add(Piece::Bytes(bytes.start), 8 * bytes.len() as u32)?;
                }
                stride = (shortest == longest && longest > 0).then_some(longest as usize);
                if stride.is_none() {
                    add(Piece::Length, (longest | 1).ilog2() + 1)?;
                }
            } else {
                for bits in pieces(0..8 * column.dtype().element()?.width(), 64) {
                    add(Piece::Value(bits.start as u32), bits.len() as u32)?;
                }
            }
            if column.validity().is_some() && at >= keys.dropping {
                add(Piece::NullFlag, 1)?;
            }
            packing.columns.push(PackedColumn { column, fields, stride });
        }
        Some(packing)
    }

    fn place(&mut self, piece: Piece, bits: u32) -> Option<Field> {
        let word = self.used_bits.iter().position(|used| used + bits <= 64).unwrap_or_else(|| {
            self.used_bits.push(0);
            self.used_bits.len() - 1
        });
        let shift = self.used_bits[word];
        self.used_bits[word] += bits;
        (word < MAX_WORDS).then_some(Field { piece, bits, word, shift })
    }

    pub fn words(&self) -> usize {
        self.used_bits.len()
    }

    /// The bits of the first word that say that a key is null.
    pub fn null_flags(&self) -> u64 {
        let fields = self.columns.iter().flat_map(|column| &column.fields);
        let flags = fields.filter(|field| field.piece == Piece::NullFlag && field.word == 0);
        flags.map(|field| field.mask()).sum()
    }

    /// The word of every row, if the key column holds just that.
    pub fn in_place(&self) -> Option<&'a [u64]> {
        let [PackedColumn { column, .. }] = self.columns[..] else { return None };
        let is_word = matches!(column.dtype().element(), Some(Element::I64 | Element::U64));
        (is_word && self.words() == 1).then(|| column.row_buffer().host())
    }

    /// Writes one word of each row.
    pub fn pack(&self, rows: Range<usize>, word: usize, plane: &mut [u64]) {
        for packed in &self.columns {
            for field in packed.fields.iter().filter(|field| field.word == word) {
                field.write(packed, rows.clone(), plane);
                if let Some(mask) = Mask::of(packed.column) {
                    let flag = u64::from(field.piece == Piece::NullFlag) << field.shift;
                    mask.each_null(rows.clone(), |at| plane[at] = plane[at] & !field.mask() | flag);
                }
            }
        }
    }
}

/// The bit to flip in a value, so that narrow integers on both sides of zero stay neighbours.
pub fn bias(element: Element) -> u64 {
    let is_narrow = matches!(element, Element::I8 | Element::I16 | Element::I32);
    if is_narrow { 1 << (8 * element.width() - 1) } else { 0 }
}

impl Field {
    fn mask(self) -> u64 {
        u64::MAX >> (64 - self.bits) << self.shift
    }

    #[inline(always)]
    pub fn read(self, key: &[u64]) -> u64 {
        (key[self.word] & self.mask()) >> self.shift
    }

    /// Treats every row as valid.
    fn write(self, packed: &PackedColumn, rows: Range<usize>, plane: &mut [u64]) {
        let strings = || Strings::of(packed.column).expect("a piece of a string");
        match self.piece {
            Piece::Value(from) => self.write_values(packed.column, from, rows, plane),
            Piece::Bytes(from) => self.write_bytes(strings(), packed.stride, from, rows, plane),
            Piece::Length => self.insert(plane, lengths(strings(), rows).map(u64::from)),
            Piece::NullFlag if self.shift == 0 => plane.fill(0),
            Piece::NullFlag => {}
        }
    }

    fn write_values(self, column: &Column, from: u32, rows: Range<usize>, plane: &mut [u64]) {
        let (element, values) = (element_of(column), column.row_buffer());
        match element {
            Element::F32 => {
                let canonical = |&value: &f32| f32::narrow((value + 0.0).into()).to_bits().into();
                self.insert(plane, values.host()[rows].iter().map(canonical));
            }
            Element::F64 => {
                let canonical = |&value: &f64| f64::narrow(value + 0.0).to_bits();
                self.insert(plane, values.host()[rows].iter().map(canonical));
            }
            _ => with_width!(element.width(), T => {
                let (values, bias) = (&values.host::<T>()[rows], bias(element));
                self.insert(plane, values.iter().map(move |&value| bits_from(value, from) ^ bias));
            }),
        }
    }

    fn write_bytes(
        self,
        strings: Strings,
        stride: Option<usize>,
        from: usize,
        rows: Range<usize>,
        plane: &mut [u64],
    ) {
        let (first, end) = (strings.offsets[rows.start], strings.offsets[rows.end]);
        // Loads take eight bytes, which the last strings of a column may not have after them.
        let Some(bytes) = strings.bytes.get(first as usize + from..end as usize + from + 8) else {
            return self.insert(plane, rows.map(|row| strings.word(row, from)));
        };
        let load =
            move |at: usize| u64::from_le_bytes(*bytes[at..].first_chunk().expect("8 bytes"));
        if let Some(stride) = stride {
            let own = self.mask() >> self.shift;
            return self.insert(plane, (0..rows.len()).map(move |row| load(row * stride) & own));
        }
        let starts = strings.offsets[rows.clone()].iter();
        let words = starts.zip(lengths(strings, rows)).map(move |(&start, length)| {
            let own_bits = 8 * length.saturating_sub(from as u32);
            load((start - first) as usize) & !u64::MAX.unbounded_shl(own_bits)
        });
        self.insert(plane, words);
    }

    /// A word's first field replaces what the plane held.
    fn insert(self, plane: &mut [u64], pieces: impl Iterator<Item = u64>) {
        let shift = self.shift;
        vectorized(
            #[inline(always)]
            move || match shift {
                0 => plane.iter_mut().zip(pieces).for_each(|(word, piece)| *word = piece),
                _ => plane.iter_mut().zip(pieces).for_each(|(word, piece)| *word |= piece << shift),
            },
        );
    }
}

/// Only the widest type is shifted, so that loops over the others are vectorised.
#[inline(always)]
fn bits_from<T: Into<u128>>(value: T, from: u32) -> u64 {
    (value.into() >> if size_of::<T>() > 8 { from } else { 0 }) as u64
}

#[inline(always)]
fn lengths(strings: Strings<'_>, rows: Range<usize>) -> impl Iterator<Item = u32> {
    let ends = &strings.offsets[1..][rows.clone()];
    ends.iter().zip(&strings.offsets[rows]).map(|(end, start)| end - start)
}

/// The lengths of the shortest and the longest string. Stops at one that is too long to pack.
fn length_range(cpu: &CpuBackend, strings: Strings) -> (u32, u32) {
    let rows = strings.offsets.len() - 1;
    let (shortest, longest) = (AtomicU32::new(u32::MAX), AtomicU32::new(0));
    let undecided = |_: &_| longest.load(Relaxed) as usize <= 8 * MAX_WORDS;
    cpu.workers.each(rows, pieces(0..rows, MORSEL).take_while(undecided), |rows| {
        let (least, most) = vectorized(
            #[inline(always)]
            || lengths(strings, rows).fold((u32::MAX, 0), |(a, b), n| (n.min(a), n.max(b))),
        );
        shortest.fetch_min(least, Relaxed);
        longest.fetch_max(most, Relaxed);
    });
    (shortest.into_inner(), longest.into_inner())
}
