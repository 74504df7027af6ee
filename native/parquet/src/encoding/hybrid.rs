//! Runs of one integer, mixed with bit-packed groups: levels, dictionary indices and booleans.

use bytes::{Buf, Bytes};
use warpfold_core::Result;

use super::bits::{self, Small};
use super::stream::{cut_short, take, unsigned};
use crate::errors::damaged;

pub(crate) struct Hybrid {
    /// From the current group's first byte, or the next run's header.
    rest: Bytes,
    width: usize,
    run: Run,
    /// The integers in the run still to read.
    left: usize,
}

enum Run {
    Repeated(u64),
    /// With the integers in all, read or not.
    Packed(usize),
}

impl Hybrid {
    /// `width` is at most that of the type that is read.
    pub fn new(rest: Bytes, width: usize) -> Self {
        Self { rest, width, run: Run::Repeated(0), left: 0 }
    }

    /// Takes a length, and that many bytes, from the front.
    pub fn prefixed(bytes: &mut Bytes, width: usize) -> Result<Self> {
        let len = take(bytes, 4)?.get_u32_le();
        Ok(Self::new(take(bytes, len as usize)?, width))
    }

    /// The first byte has the width.
    pub fn indices(mut bytes: Bytes) -> Result<Self> {
        match take(&mut bytes, 1)?[0] {
            width @ ..=32 => Ok(Self::new(bytes, width.into())),
            width => Err(damaged!("dictionary indices claim {width} bits")),
        }
    }

    /// One bit-packed run, with no header.
    pub fn packed(rest: Bytes, width: usize) -> Self {
        let left = rest.len() * 8 / width;
        Self { rest, width, run: Run::Packed(left), left }
    }

    pub fn read<T: Small>(&mut self, mut into: &mut [T]) -> Result<()> {
        while !into.is_empty() {
            if self.left == 0 {
                self.next_run()?;
            }
            let (part, rest) = into.split_at_mut(self.left.min(into.len()));
            match self.run {
                Run::Repeated(value) => part.fill(T::of(value)),
                Run::Packed(count) => {
                    // The last run may stop at its last value, and not at the end of a group.
                    let first = count - self.left;
                    if (first + part.len()) * self.width > self.rest.len() * 8 {
                        return Err(cut_short());
                    }
                    bits::unpack(&self.rest, first, self.width, part);
                }
            }
            self.left -= part.len();
            into = rest;
        }
        Ok(())
    }

    fn next_run(&mut self) -> Result<()> {
        if let Run::Packed(count) = self.run {
            self.rest.advance((count * self.width).div_ceil(8).min(self.rest.len()));
        }
        let header = unsigned(&mut self.rest)?;
        (self.run, self.left) = match (header & 1, header >> 1) {
            (1, groups) => (Run::Packed(groups * 8), groups * 8),
            (_, count) => {
                let len = self.width.div_ceil(8);
                let value = self.rest.try_get_uint_le(len).map_err(|_| cut_short())?;
                if value >> self.width != 0 {
                    return Err(damaged!("a run of {value} does not fit {} bits", self.width));
                }
                (Run::Repeated(value), count)
            }
        };
        Ok(())
    }
}
