//! One batch of whole row groups, for a backend that decodes pages itself.
//!
//! Its kernels take all the flat columns of all the row groups at once. The host decodes lists,
//! structs and the rarer encodings as their bytes come.

use std::ops::Range;

use bytes::Bytes;
use warpfold_core::pages::PageDecoder;
use warpfold_core::{Backend, Column, Result};
use warpfold_ops::copying::concatenate;

use crate::assemble::assemble;
use crate::chunk::Progress;
use crate::dictionary::of_ranks;
use crate::errors::damaged;
use crate::paged::{ChunkPages, LeafPages};
use crate::plan::Reading;
use crate::row_group::{Batch, RowGroup};
use crate::uploads::Uploads;

/// Some neighbouring rows of a field.
enum Part {
    Decoded(Column),
    Pages(LeafPages),
}

pub(crate) struct Gathering {
    pub groups: Vec<RowGroup>,
    most_rows: usize,
    rows: usize,
    /// The fields of the last row group whose bytes have not come.
    missing: Range<usize>,
    /// For each field.
    parts: Vec<Vec<Part>>,
    uploads: Uploads,
    device_chunks: usize,
}

impl Gathering {
    pub fn new(fields: usize, most_rows: usize) -> Self {
        Self {
            groups: Vec::new(),
            most_rows,
            rows: 0,
            missing: 0..0,
            parts: (0..fields).map(|_| Vec::new()).collect(),
            uploads: Uploads::default(),
            device_chunks: 0,
        }
    }

    pub fn has_room_for(&self, group: &RowGroup) -> bool {
        group.rows() <= (self.most_rows - self.rows) as u64
    }

    /// It has room, and needs nothing.
    pub fn push(&mut self, group: RowGroup) {
        self.rows += group.rows() as usize;
        self.missing = 0..self.parts.len();
        self.groups.push(group);
    }

    /// The chunks of the next few fields of the last row group, if any are missing.
    pub fn needs(&self) -> Result<Option<Vec<Range<u64>>>> {
        let Some(group) = self.groups.last().filter(|_| !self.missing.is_empty()) else {
            return Ok(None);
        };
        let (mut ranges, mut bytes) = (Vec::new(), 0);
        for span in &group.plan.spans[self.missing.clone()] {
            if bytes > group.plan.fetch_bytes as u64 {
                break;
            }
            for leaf in span.clone() {
                let range = group.chunk(leaf, 1.0)?.rest();
                bytes += range.end - range.start;
                ranges.push(range);
            }
        }
        Ok(Some(ranges))
    }

    /// Takes the bytes of each range of [`Self::needs`].
    pub fn take(&mut self, backend: &dyn Backend, mut chunks: &[Bytes]) -> Result<()> {
        let group = self.groups.last().expect("it needed bytes").clone();
        while let Some(field) = self.missing.clone().next()
            && let Some(own) = chunks.split_off(..group.plan.spans[field].len())
        {
            self.missing.start += 1;
            if !self.list_pages(backend, &group, field, own)? {
                self.parts[field].push(Part::Decoded(on_host(backend, &group, field, own)?));
            }
        }
        Ok(())
    }

    /// False if the field's chunks are not for the decoder.
    fn list_pages(
        &mut self,
        backend: &dyn Backend,
        group: &RowGroup,
        field: usize,
        chunks: &[Bytes],
    ) -> Result<bool> {
        let Reading::Leaf(at) = group.plan.columns[field] else { return Ok(false) };
        let (leaf, mut chunk) = (&group.plan.leaves[at], group.chunk(at, 1.0)?);
        let Some(form) = leaf.conversion.as_ref().and_then(|it| it.form(leaf.width)) else {
            return Ok(false);
        };
        chunk.supply(chunks[0].clone());
        let Some(pages) = ChunkPages::of(chunk, leaf, &form, group.rows()) else {
            return Ok(false);
        };
        let mut listed = match self.parts[field].pop_if(|last| matches!(last, Part::Pages(_))) {
            Some(Part::Pages(listed)) => listed,
            _ => LeafPages::new(form),
        };
        listed.add(backend, &mut self.uploads, leaf, &pages)?;
        self.parts[field].push(Part::Pages(listed));
        self.device_chunks += 1;
        Ok(true)
    }

    /// `None` if the decoder gave up on a page.
    pub fn finish(self, backend: &dyn Backend, decoder: &dyn PageDecoder) -> Result<Option<Batch>> {
        let Self { parts, mut uploads, rows, device_chunks, .. } = self;
        let (mut paged, mut dictionaries) = (Vec::new(), Vec::new());
        let mut decoded_or_listed = |part| match part {
            Part::Decoded(column) => Ok(Some(column)),
            Part::Pages(pages) => pages.finish(backend, &mut uploads).map(|(column, values)| {
                paged.push(column);
                dictionaries.push(values);
                None
            }),
        };
        let of_field = |parts: Vec<Part>| parts.into_iter().map(&mut decoded_or_listed).collect();
        let parts = parts.into_iter().map(of_field).collect::<Result<Vec<Vec<_>>>>()?;
        let columns = match paged.is_empty() {
            true => Some(Vec::new()),
            false => decoder.decode(&uploads.finish(backend)?, &paged)?,
        };
        let Some(columns) = columns else { return Ok(None) };
        let mut columns = columns.into_iter().zip(dictionaries).map(|(column, values)| {
            // SAFETY: the values were ranked, and the decoder admitted only places among them.
            values.map_or_else(|| column.clone(), |values| unsafe { of_ranks(&column, values) })
        });
        let join = |parts: Vec<Option<Column>>| {
            let parts = parts.into_iter().filter_map(|part| part.or_else(|| columns.next()));
            match &parts.collect::<Vec<_>>()[..] {
                [only] => Ok(only.clone()),
                parts => concatenate(backend, parts),
            }
        };
        let columns = parts.into_iter().map(join).collect::<Result<_>>()?;
        Ok(Some(Batch { rows, columns, device_chunks }))
    }
}

/// A whole field, from the whole chunk of each of its leaves.
fn on_host(
    backend: &dyn Backend,
    group: &RowGroup,
    field: usize,
    chunks: &[Bytes],
) -> Result<Column> {
    let (rows, mut leaves) = (group.rows() as usize, Vec::new());
    for (leaf, chunk) in group.plan.spans[field].clone().zip(chunks) {
        let mut leaf = group.leaf_reader(leaf, 1.0)?;
        leaf.supply(chunk.clone());
        if let Progress::Needs(_) = leaf.fill(backend, rows)? {
            return Err(damaged!("a chunk is cut short"));
        }
        leaves.push(leaf);
    }
    assemble(backend, &group.plan, field, &mut leaves, rows)
}
