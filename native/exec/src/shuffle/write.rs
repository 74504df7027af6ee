//! Making a record of each partition's rows.

use std::ops::Range;

use arrow_buffer::BooleanBuffer;
use bytemuck::{bytes_of, cast_slice};
use lz4_flex::block::{compress_into, get_maximum_output_size};
use warpfold_core::column::check_size;
use warpfold_core::host::array::Array;
use warpfold_core::{Backend, Buffer, Column, Element, Error, Layout, Result};
use warpfold_ops::transfer::{compact, host_ledger, on_host};

use super::packing::{most_bytes, pack, pack_all};
use super::partition::Partitioned;
use super::{Header, MARK, Node};

/// Lends `take` the record of each of the parts in turn.
pub fn write_records(
    backend: &dyn Backend,
    table: &Partitioned,
    take: &mut dyn FnMut(&[u8]) -> Result<()>,
) -> Result<()> {
    let columns = table.columns.iter().map(|of| Fetched::new(backend, of));
    let columns = columns.collect::<Result<Vec<_>>>()?;
    let mut record = Array::<u8>::empty(host_ledger(backend));
    for (partition, rows) in &table.parts {
        let mut slices = Vec::new();
        columns.iter().for_each(|column| column.list_slices(rows.clone(), &mut slices));
        let mut end = size_of::<Header>() + slices.len() * size_of::<Node>();
        let room = end + slices.iter().map(Slice::most_bytes).sum::<usize>();
        check_size(room, "bytes of a shuffle's record")?;
        if room > record.len() {
            record = Array::empty(host_ledger(backend));
            record.resize_for_overwrite(room + room / 8)?;
        }
        let nodes = slices.iter().map(|slice| slice.write(&mut record, &mut end));
        let nodes = nodes.collect::<Result<Vec<_>>>()?;
        let header = Header {
            mark: MARK,
            partition: *partition as u32,
            rows: rows.len() as u32,
            decoded_bytes: slices.iter().map(Slice::decoded_bytes).sum::<usize>() as u32,
        };
        let front = [bytes_of(&header), cast_slice(&nodes)].concat();
        record[..front.len()].copy_from_slice(&front);
        record[end..end.next_multiple_of(8)].fill(0);
        take(&record[..end.next_multiple_of(8)])?;
    }
    Ok(())
}

/// A compact column's buffers on the host. Those that it lacks are empty.
struct Fetched {
    /// Of a value; 0 unless that is fixed.
    width: usize,
    values: Buffer,
    offsets: Buffer,
    validity: Buffer,
    children: Vec<Fetched>,
}

impl Fetched {
    fn new(backend: &dyn Backend, column: &Column) -> Result<Self> {
        let column = compact(backend, column)?;
        let (values, offsets) = match column.layout() {
            Layout::Strings { offsets, bytes, span } => (bytes.slice(0, span.end), offsets),
            Layout::List { offsets, .. } => (Buffer::default(), offsets),
            _ => (column.row_buffer().clone(), Buffer::EMPTY),
        };
        let children = column.stored_children().iter().map(|child| Self::new(backend, child));
        Ok(Self {
            width: column.dtype().element().map_or(0, Element::width),
            values: on_host(backend, &values)?,
            offsets: on_host(backend, offsets)?,
            validity: on_host(backend, column.validity().map_or(Buffer::EMPTY, |of| of.bits()))?,
            children: children.collect::<Result<_>>()?,
        })
    }

    /// Adds these of its rows, and then what they hold of each child.
    fn list_slices<'a>(&'a self, rows: Range<usize>, slices: &mut Vec<Slice<'a>>) {
        let offsets = self.offsets.host::<i32>().get(rows.start..=rows.end).unwrap_or(&[]);
        let items = match (offsets.first(), offsets.last()) {
            (Some(&first), Some(&last)) => first as usize..last as usize,
            _ => rows.clone(),
        };
        let values = match self.width {
            _ if self.values.is_empty() => &[],
            0 => &self.values.host()[items.clone()],
            width => &self.values.host()[rows.start * width..rows.end * width],
        };
        slices.push(Slice { column: self, rows, items: items.len(), values, offsets });
        self.children.iter().for_each(|child| child.list_slices(items.clone(), slices));
    }
}

struct Slice<'a> {
    column: &'a Fetched,
    rows: Range<usize>,
    items: usize,
    values: &'a [u8],
    offsets: &'a [i32],
}

impl Slice<'_> {
    fn decoded_bytes(&self) -> usize {
        self.values.len() + size_of_val(self.offsets)
    }

    fn most_bytes(&self) -> usize {
        let values = match self.column.width {
            0 => get_maximum_output_size(self.values.len()),
            _ => most_bytes(self.values.len()),
        };
        values + most_bytes(size_of_val(self.offsets)) + self.rows.len().div_ceil(8)
    }

    /// Writes its parts at `end`, and moves that past them.
    fn write(&self, record: &mut [u8], end: &mut usize) -> Result<Node> {
        let mut bounds = [*end as u32; 4];
        *end += match self.column.width {
            _ if self.values.is_empty() => 0,
            0 => compress_into(self.values, &mut record[*end..])
                .map_err(|why| Error::Internal(format!("strings were not compressed: {why}")))?,
            width => pack(width, self.values, &mut record[*end..]),
        };
        bounds[1] = *end as u32;
        let lengths = self.offsets.array_windows().map(|[start, end]| end - start);
        *end += pack_all(lengths, &mut record[*end..]);
        bounds[2] = *end as u32;
        if let Some(bits) = self.validity() {
            record[*end..][..bits.len()].copy_from_slice(&bits);
            *end += bits.len();
        }
        bounds[3] = *end as u32;
        Ok(Node { rows: self.rows.len() as u32, items: self.items as u32, bounds })
    }

    /// From its first row, if any is null.
    fn validity(&self) -> Option<arrow_buffer::Buffer> {
        let bits = self.column.validity.shared_host().filter(|bits| !bits.is_empty())?;
        let valid = BooleanBuffer::new(bits, self.rows.start, self.rows.len());
        let has_nulls = valid.count_set_bits() < valid.len();
        has_nulls.then(|| valid.sliced().slice_with_length(0, valid.len().div_ceil(8)))
    }
}
