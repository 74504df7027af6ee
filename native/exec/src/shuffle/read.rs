//! Reading one column of many records as if they were one.

use std::ops::Range;

use arrow_buffer::bit_mask::set_bits;
use bytemuck::{Zeroable, bytes_of_mut, cast_slice, cast_slice_mut};
use lz4_flex::block::decompress_into;
use warpfold_core::column::check_size;
use warpfold_core::{DType, Error, Result, invalid};
use warpfold_ops::transfer::{Part, PartSink, Shape};

use super::packing::{SLACK, unpack};
use super::{Header, Node};

/// Fills a buffer from an offset of the bytes in which some records lie.
pub type RecordBytes<'a> = dyn Fn(usize, &mut [u8]) -> Result<()> + 'a;

/// A column, or a child of one, across records. It holds no more than one record's part at a time,
/// and needs no backend.
pub struct RecordColumn<'a> {
    bytes: &'a RecordBytes<'a>,
    /// Each record's place among the bytes, and its node.
    nodes: Vec<(usize, Node)>,
    shape: Shape,
    /// The record that comes next, and the offset at which the one before it ended.
    next: usize,
    items: u32,
    packed: Vec<u8>,
    /// Aligned for any element.
    decoded: Vec<u128>,
    unread: Range<usize>,
}

fn damaged() -> Error {
    invalid!("a shuffle's record is damaged, or its columns have other types")
}

impl<'a> RecordColumn<'a> {
    /// Record `i` is from `bounds[i]` to `bounds[i + 1]`. A list's or struct's children are
    /// numbered after it, and before the next column.
    pub fn new(
        bytes: &'a RecordBytes<'a>,
        bounds: &[usize],
        index: usize,
        dtype: DType,
    ) -> Result<Self> {
        let node_of = |&[start, end]: &[usize; 2]| {
            let mut node = Node::zeroed();
            bytes(
                start + size_of::<Header>() + index * size_of::<Node>(),
                bytes_of_mut(&mut node),
            )?;
            let is_within = node.bounds.is_sorted() && start + node.bounds[3] as usize <= end;
            is_within.then_some((start, node)).ok_or_else(damaged)
        };
        let nodes = bounds.array_windows().map(node_of).collect::<Result<Vec<_>>>()?;
        let total = |of: fn(&Node) -> u32| nodes.iter().map(|(_, node)| of(node) as usize).sum();
        let (rows, items) = (total(|node| node.rows), total(|node| node.items));
        check_size(rows, "rows")?;
        check_size(items, "string bytes or list elements")?;
        let shape = Shape {
            dtype,
            rows,
            string_bytes: if dtype == DType::STRING { items } else { 0 },
            nullable: nodes.iter().any(|(_, node)| node.bounds[3] > node.bounds[2]),
        };
        let (packed, decoded) = Default::default();
        Ok(Self { bytes, nodes, shape, next: 0, items: 0, packed, decoded, unread: 0..0 })
    }

    pub fn shape(&self) -> Shape {
        self.shape
    }

    /// A [`warpfold_ops::transfer::PartSource`]: each part is asked for from its start, in order.
    pub fn fill(&mut self, part: Part, mut at: usize, mut chunk: &mut [u8]) -> Result<()> {
        while !chunk.is_empty() {
            let piece = self.take(part, at, chunk.len())?;
            chunk.split_off_mut(..piece.len()).ok_or_else(damaged)?.copy_from_slice(piece);
            at += piece.len();
        }
        Ok(())
    }

    /// Gives the sink all the parts of its [`Self::shape`].
    pub fn export(&mut self, sink: &mut PartSink) -> Result<()> {
        for part in [Part::Values, Part::Offsets, Part::Validity] {
            let (mut at, end) = (0, self.shape.bytes(part));
            while at < end {
                let piece = self.take(part, at, end - at)?;
                sink(part, at, piece)?;
                at += piece.len();
            }
        }
        Ok(())
    }

    /// The next bytes of a part: at least one, and at most `most`.
    fn take(&mut self, part: Part, at: usize, most: usize) -> Result<&[u8]> {
        if at == 0 {
            (self.next, self.items, self.unread) = (0, 0, 0..0);
            match part {
                Part::Values => {}
                Part::Offsets => self.make_room(size_of::<u32>())?.fill(0),
                Part::Validity => self.join_masks()?,
            }
        }
        while self.unread.is_empty() {
            self.decode_next(part)?;
        }
        let start = self.unread.start;
        self.unread.start += most.min(self.unread.len());
        Ok(&cast_slice(&self.decoded)[start..self.unread.start])
    }

    /// Lends this many bytes, which are then the unread ones.
    fn make_room(&mut self, len: usize) -> Result<&mut [u8]> {
        let words = len.div_ceil(size_of::<u128>());
        if words > self.decoded.len() {
            self.decoded = bytemuck::try_zeroed_vec(words).map_err(|()| damaged())?;
        }
        self.unread = 0..len;
        Ok(&mut cast_slice_mut(&mut self.decoded)[..len])
    }

    /// The part as it is stored, and then [`SLACK`].
    fn fetch(&mut self, (start, node): (usize, Node), part: Part) -> Result<Vec<u8>> {
        let [from, to] = [0, 1].map(|end| node.bounds[part as usize + end] as usize);
        let mut packed = std::mem::take(&mut self.packed);
        packed.resize(to - from + SLACK, 0);
        (self.bytes)(start + from, &mut packed[..to - from]).map(|()| packed)
    }

    fn decode_next(&mut self, part: Part) -> Result<()> {
        let record = *self.nodes.get(self.next).ok_or_else(damaged)?;
        let (packed, Node { rows, items, .. }) = (self.fetch(record, part)?, record.1);
        let (rows, before) = (rows as usize, self.items);
        let decoded = match (part, self.shape.dtype.element()) {
            (Part::Values, Some(element)) => {
                unpack(element.width(), &packed, self.make_room(rows * element.width())?)
            }
            (Part::Values, None) if items == 0 => Some(()),
            (Part::Values, None) => {
                let room = self.make_room(items as usize)?;
                let found = decompress_into(&packed[..packed.len() - SLACK], room).ok();
                found.filter(|&len| len == items as usize).map(drop)
            }
            _ => {
                let room = self.make_room(rows * size_of::<u32>())?;
                unpack(size_of::<u32>(), &packed, room).and_then(|()| {
                    let add = |end: u32, length: &mut u32| {
                        *length = end.checked_add(*length)?;
                        Some(*length)
                    };
                    let end = cast_slice_mut(room).iter_mut().try_fold(before, add)?;
                    (end - before == items).then_some(())
                })
            }
        };
        (self.packed, self.next, self.items) = (packed, self.next + 1, before + items);
        decoded.ok_or_else(damaged)
    }

    fn join_masks(&mut self) -> Result<()> {
        self.make_room(self.shape.bytes(Part::Validity))?.fill(0);
        let mut row = 0;
        for at in 0..self.nodes.len() {
            let rows = self.nodes[at].1.rows as usize;
            let mut bits = self.fetch(self.nodes[at], Part::Validity)?;
            match bits.len() - SLACK {
                0 => bits = vec![u8::MAX; rows.div_ceil(8)],
                len if len == rows.div_ceil(8) => {}
                _ => return Err(damaged()),
            }
            set_bits(cast_slice_mut(&mut self.decoded), &bits, row, 0, rows);
            (self.packed, row) = (bits, row + rows);
        }
        self.next = self.nodes.len();
        Ok(())
    }
}
