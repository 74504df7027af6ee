//! Integers as bit-packed differences, and byte arrays whose lengths are stored so.

use bytes::{Buf, Bytes};
use warpfold_core::{Backend, Result};

use super::bits;
use super::stream::{cut_short, signed, take, unsigned};
use crate::errors::damaged;
use crate::host::HostBuffer;
use crate::values::Values;

#[derive(Clone)]
pub(crate) struct Delta {
    rest: Bytes,
    miniblocks: usize,
    miniblock_len: usize,
    /// The integers still to read.
    left: usize,
    is_first: bool,
    last: i64,
    least_step: i64,
    /// Of the block's later miniblocks.
    widths: Bytes,
    miniblock: Bytes,
    width: usize,
    /// The place in the miniblock.
    at: usize,
}

impl Delta {
    pub fn new(mut rest: Bytes) -> Result<Self> {
        let (block_len, miniblocks) = (unsigned(&mut rest)?, unsigned(&mut rest)?);
        let (left, last) = (unsigned(&mut rest)?, signed(&mut rest)?);
        if block_len == 0 || !block_len.is_multiple_of(miniblocks * 8) {
            return Err(damaged!("a block claims {block_len} values in {miniblocks} parts"));
        }
        let miniblock_len = block_len / miniblocks;
        Ok(Self {
            rest,
            miniblocks,
            miniblock_len,
            left,
            is_first: true,
            last,
            least_step: 0,
            widths: Bytes::new(),
            miniblock: Bytes::new(),
            width: 0,
            at: miniblock_len,
        })
    }

    /// Differences wrap, so the low bits are right for a narrower type too.
    pub fn next(&mut self) -> Result<i64> {
        if self.left == 0 {
            return Err(cut_short());
        }
        if !std::mem::take(&mut self.is_first) {
            if self.at == self.miniblock_len {
                self.next_miniblock()?;
            }
            let step = bits::read(&self.miniblock, self.at * self.width, self.width);
            self.last = self.last.wrapping_add(self.least_step).wrapping_add_unsigned(step);
            self.at += 1;
        }
        self.left -= 1;
        Ok(self.last)
    }

    fn next_miniblock(&mut self) -> Result<()> {
        if self.widths.is_empty() {
            self.least_step = signed(&mut self.rest)?;
            self.widths = take(&mut self.rest, self.miniblocks)?;
        }
        (self.width, self.at) = (self.widths.get_u8().into(), 0);
        if self.width > 64 {
            return Err(damaged!("differences claim {} bits", self.width));
        }
        // Some writers do not pad the last one.
        let needed = (self.left.min(self.miniblock_len) * self.width).div_ceil(8);
        let len = (self.miniblock_len / 8 * self.width).min(self.rest.len()).max(needed);
        self.miniblock = take(&mut self.rest, len)?;
        Ok(())
    }

    /// The bytes after the last integer, of which none has been read.
    fn after(&self) -> Result<Bytes> {
        let mut walker = self.clone();
        walker.left = walker.left.saturating_sub(1);
        while walker.left > 0 {
            walker.next_miniblock()?;
            walker.left = walker.left.saturating_sub(walker.miniblock_len);
        }
        Ok(walker.rest)
    }

    fn next_length(&mut self) -> Result<usize> {
        Ok(self.next()? as u32 as usize)
    }
}

/// Each is a prefix of the one before, if there are prefixes, and then a suffix.
pub(crate) struct DeltaArrays {
    prefixes: Option<Delta>,
    lengths: Delta,
    suffixes: Bytes,
    /// Starts with the last array, which has `last_len` bytes.
    last: HostBuffer,
    last_len: usize,
}

impl DeltaArrays {
    pub fn new(bytes: Bytes, has_prefixes: bool) -> Result<Self> {
        let prefixes = has_prefixes.then(|| Delta::new(bytes.clone())).transpose()?;
        let lengths = Delta::new(prefixes.as_ref().map_or(Ok(bytes), Delta::after)?)?;
        let (suffixes, last) = (lengths.after()?, HostBuffer::default());
        Ok(Self { prefixes, lengths, suffixes, last, last_len: 0 })
    }

    pub fn read(&mut self, backend: &dyn Backend, count: usize, into: &mut Values) -> Result<()> {
        for _ in 0..count {
            let prefix = self.prefixes.as_mut().map_or(Ok(0), Delta::next_length)?;
            let suffix = self.suffixes.get(..self.lengths.next_length()?).ok_or_else(cut_short)?;
            let len = prefix + suffix.len();
            if prefix > self.last_len || into.width.is_some_and(|width| width != len) {
                return Err(damaged!("a value claims {len} bytes, {prefix} from the one before"));
            }
            self.last.grow::<u8>(backend, len.saturating_sub(self.last.len()))?;
            self.last.typed_mut()[prefix..len].copy_from_slice(suffix);
            into.extend(backend, len, std::iter::once(&self.last.typed()[..len]))?;
            self.suffixes.advance(len - prefix);
            self.last_len = len;
        }
        Ok(())
    }
}
