//! Decoding one leaf's pages into the levels and values of a batch.

use std::collections::VecDeque;
use std::sync::Arc;

use bytes::Bytes;
use warpfold_core::column::check_size;
use warpfold_core::{Backend, Column, Result};

use crate::chunk::{Chunk, Progress, ready};
use crate::dictionary::Dictionary;
use crate::encoding::{Decoder, Hybrid, LevelDecoder};
use crate::errors::damaged;
use crate::host::HostBuffer;
use crate::page::{Encoding, Kind, Page};
use crate::plan::LeafPlan;
use crate::schema::Levels;
use crate::spread;
use crate::values::Values;

/// Repetition levels are decoded this far ahead, to find where rows end.
const LOOKAHEAD: usize = 4096;

/// A byte for each entry of a batch; empty where the level is always 0.
#[derive(Default)]
pub(crate) struct BatchLevels {
    pub repetitions: HostBuffer,
    pub definitions: HostBuffer,
}

/// Every call that needs bytes can be made again once they are supplied.
pub(crate) struct LeafReader {
    plan: Arc<LeafPlan>,
    chunk: Chunk,
    chunk_rows: u64,
    dictionary: Option<Dictionary>,
    page: Option<OpenPage>,
    /// The row at which `batch` starts.
    row: u64,
    batch: Decoded,
}

/// The values are indices for as long as every page had those.
struct Decoded {
    rows: usize,
    entries: usize,
    levels: BatchLevels,
    indices: Values,
    values: Values,
}

impl Decoded {
    fn new(plan: &LeafPlan) -> Self {
        let (indices, values) = (Values::new(Some(4)), Values::new(plan.width));
        Self { rows: 0, entries: 0, levels: BatchLevels::default(), indices, values }
    }

    fn look_up_indices(&mut self, backend: &dyn Backend, of: Option<&Dictionary>) -> Result<()> {
        let Some(of) = of.filter(|_| self.indices.count > 0) else { return Ok(()) };
        let indices = std::mem::replace(&mut self.indices, Values::new(Some(4)));
        self.values.gather(backend, &of.entries, indices.bytes.typed())
    }
}

struct OpenPage {
    /// The entries not yet in a batch.
    left: usize,
    repetitions: Option<LevelDecoder>,
    /// The repetition levels of the first of those.
    ahead: VecDeque<u8>,
    definitions: Option<LevelDecoder>,
    values: PageValues,
}

enum PageValues {
    /// A page of nulls may have no bytes here, so they are not looked at until a value is needed.
    Unopened(Encoding, Bytes, usize),
    Indices(Hybrid),
    Direct(Decoder),
}

impl OpenPage {
    fn new(backend: &dyn Backend, page: &Page, plan: &LeafPlan) -> Result<Self> {
        let mut body = page.decompress(backend)?;
        let most = [plan.levels.repetition, plan.levels.valid];
        let [repetitions, definitions] = LevelDecoder::of(page, &mut body, most)?;
        let values = PageValues::Unopened(page.encoding, body, page.values);
        Ok(Self { left: page.values, repetitions, ahead: VecDeque::new(), definitions, values })
    }

    /// Counts entries, and the rows that they start, up to the start of the row after `most_rows`.
    fn measure(&mut self, most_rows: usize) -> Result<(usize, usize)> {
        let Some(repetitions) = &mut self.repetitions else {
            return Ok((most_rows.min(self.left), most_rows.min(self.left)));
        };
        if self.ahead.is_empty() {
            self.ahead.resize(self.left.min(LOOKAHEAD), 0);
            repetitions.read(self.ahead.make_contiguous())?;
        }
        let mut rows = 0;
        let within = self.ahead.iter().take_while(|&&level| {
            rows += usize::from(level == 0);
            rows <= most_rows
        });
        Ok((within.count(), rows.min(most_rows)))
    }
}

impl LeafReader {
    pub fn new(plan: Arc<LeafPlan>, chunk: Chunk, chunk_rows: u64) -> Self {
        let batch = Decoded::new(&plan);
        Self { plan, chunk, chunk_rows, dictionary: None, page: None, row: 0, batch }
    }

    pub fn path(&self) -> &str {
        &self.plan.path
    }

    pub fn supply(&mut self, bytes: Bytes) {
        self.chunk.supply(bytes);
    }

    fn is_flat(&self) -> bool {
        self.plan.levels.repetition == 0
    }

    /// Decodes until the batch has this many whole rows.
    pub fn fill(&mut self, backend: &dyn Backend, rows: usize) -> Result<Progress<()>> {
        // Only the start of the next row, or the chunk's end, shows that a list has ended.
        while self.batch.rows < rows || !self.is_flat() {
            if !ready!(self.open_page(backend, 0)) {
                break;
            }
            let page = self.page.as_mut().expect("it is open");
            let (entries, started) = page.measure(rows - self.batch.rows)?;
            if entries == 0 {
                break;
            }
            self.decode(backend, entries, rows)?;
            self.batch.rows += started;
        }
        let reached = self.row + self.batch.rows as u64;
        if self.batch.rows < rows || (reached == self.chunk_rows && self.page.is_some()) {
            return Err(damaged!("the pages do not hold the {} rows claimed", self.chunk_rows));
        }
        Ok(Progress::Ready(()))
    }

    /// Drops the rows before `row`, decoding at most `at_once` of them at a time.
    pub fn skip_to(
        &mut self,
        backend: &dyn Backend,
        row: u64,
        at_once: u64,
    ) -> Result<Progress<()>> {
        while self.row < row {
            let mut count = at_once;
            if self.is_flat() {
                ready!(self.open_page(backend, row));
                match self.page.as_ref().map(|page| page.left as u64) {
                    Some(left) if left <= row - self.row => {
                        (self.row, self.page) = (self.row + left, None);
                        continue;
                    }
                    left => count = count.min(left.unwrap_or(count)),
                }
            }
            ready!(self.fill(backend, count.min(row - self.row) as usize));
            self.take_batch();
        }
        Ok(Progress::Ready(()))
    }

    /// False at the chunk's end. Pages that end by row `unwanted` are passed without being read.
    fn open_page(&mut self, backend: &dyn Backend, unwanted: u64) -> Result<Progress<bool>> {
        while self.page.is_none() {
            let Some(header) = ready!(self.chunk.peek()) else { return Ok(Progress::Ready(false)) };
            let values = header.values as u64;
            match header.kind {
                Kind::Dictionary if self.dictionary.is_some() => {
                    return Err(damaged!("a chunk has two dictionaries"));
                }
                Kind::Dictionary if self.plan.conversion.is_some() => {
                    let page = ready!(self.chunk.take(&header));
                    self.dictionary =
                        Some(Dictionary::new(backend, &page, &self.plan, self.chunk_rows)?);
                }
                Kind::Dictionary | Kind::Other => self.chunk.pass(&header),
                _ if values <= unwanted.saturating_sub(self.row) => {
                    self.chunk.pass(&header);
                    self.row += values;
                }
                _ => {
                    let page = ready!(self.chunk.take(&header));
                    self.page = Some(OpenPage::new(backend, &page, &self.plan)?);
                }
            }
        }
        Ok(Progress::Ready(true))
    }

    /// Moves entries from the open page into a batch that will have `rows`.
    fn decode(&mut self, backend: &dyn Backend, entries: usize, rows: usize) -> Result<()> {
        let (page, batch) = (self.page.as_mut().expect("it is open"), &mut self.batch);
        check_size(batch.entries + entries, "list elements")?;
        let to_come = rows.saturating_sub(batch.entries);
        if page.repetitions.is_some() {
            if batch.entries == 0 && page.ahead[0] != 0 {
                return Err(damaged!("a chunk starts in the middle of a list"));
            }
            batch.levels.repetitions.append(backend, &page.ahead.make_contiguous()[..entries])?;
            page.ahead.drain(..entries);
        }
        let mut count = entries;
        if let Some(decoder) = &mut page.definitions {
            batch.levels.definitions.reserve(backend, to_come)?;
            let (levels, valid) = (
                batch.levels.definitions.grow_for_overwrite(backend, entries)?,
                self.plan.levels.valid,
            );
            decoder.read(levels)?;
            count = levels.iter().filter(|&&level| level == valid).count();
        }
        batch.entries += entries;
        page.left -= entries;
        if count > 0 && self.plan.conversion.is_some() {
            self.decode_values(backend, count, to_come)?;
        }
        self.page.take_if(|page| page.left == 0);
        Ok(())
    }

    fn decode_values(&mut self, backend: &dyn Backend, count: usize, to_come: usize) -> Result<()> {
        let (page, batch) = (self.page.as_mut().expect("it is open"), &mut self.batch);
        let dictionary = self.dictionary.as_ref();
        match &mut page.values {
            PageValues::Unopened(encoding, bytes, most) => {
                let bytes = std::mem::take(bytes);
                page.values = match *encoding {
                    Encoding::Dictionary => PageValues::Indices(Hybrid::indices(bytes)?),
                    other => {
                        PageValues::Direct(Decoder::new(other, self.plan.physical, bytes, *most)?)
                    }
                };
                self.decode_values(backend, count, to_come)
            }
            PageValues::Indices(decoder) => {
                let known = dictionary.ok_or_else(|| damaged!("a page's dictionary is missing"))?;
                batch.indices.bytes.reserve(backend, 4 * to_come)?;
                let indices = bytemuck::cast_slice_mut(batch.indices.grow(backend, count)?);
                decoder.read(indices)?;
                known.check(indices)?;
                batch.look_up_indices(backend, dictionary.filter(|_| batch.values.count > 0))
            }
            PageValues::Direct(decoder) => {
                // A wide array's length is only a claim until its bytes are seen.
                let width = self.plan.width.filter(|&width| width <= size_of::<i128>());
                batch.look_up_indices(backend, dictionary)?;
                batch.values.bytes.reserve(backend, width.unwrap_or(0) * to_come)?;
                decoder.read(backend, count, &mut batch.values)
            }
        }
    }

    /// Drops all but these ascending rows from the batch of a flat leaf, before any is looked up in
    /// the dictionary or converted.
    pub fn keep(&mut self, backend: &dyn Backend, rows: &[u32]) -> Result<()> {
        let (batch, valid) = (&mut self.batch, self.plan.levels.valid);
        let (levels, mut places) = (batch.levels.definitions.typed_mut::<u8>(), Vec::new());
        let stored = if batch.indices.count > 0 { &mut batch.indices } else { &mut batch.values };
        let has_nulls = stored.count < batch.rows;
        let (mut passed, mut before) = (0, 0);
        for (at, &row) in rows.iter().enumerate().take(levels.len()) {
            let row = row as usize;
            if has_nulls {
                // The levels from `passed` on have not been overwritten.
                before += levels[passed..=row].iter().filter(|&&level| level == valid).count();
                places.extend((levels[row] == valid).then(|| before as u32 - 1));
                passed = row + 1;
            }
            levels[at] = levels[row];
        }
        batch.levels.definitions.truncate::<u8>(rows.len());
        let all = std::mem::replace(stored, Values::new(stored.width));
        stored.gather(backend, &all, if has_nulls { &places } else { rows })
    }

    fn take_batch(&mut self) -> Decoded {
        self.row += self.batch.rows as u64;
        std::mem::replace(&mut self.batch, Decoded::new(&self.plan))
    }

    /// Ends the batch. The column has a row for each entry that is not an empty or null list's.
    pub fn finish(&mut self, backend: &dyn Backend) -> Result<(BatchLevels, Option<Column>)> {
        let Decoded { levels, indices, values, .. } = self.take_batch();
        let Some(conversion) = &self.plan.conversion else { return Ok((levels, None)) };
        let (valid, mut own) = (self.plan.levels.valid, HostBuffer::default());
        let own = levels.of_rows(backend, self.plan.levels, &mut own)?;
        let column = match &mut self.dictionary {
            Some(dictionary) if indices.count > 0 => {
                dictionary.column(backend, conversion, indices, own, valid)?
            }
            _ => {
                let values = conversion.apply(backend, values)?;
                spread::column(backend, conversion.dtype(), values, own, valid)?
            }
        };
        Ok((levels, Some(column)))
    }
}

impl BatchLevels {
    /// The definition level of each row of a node at or above the leaf; none if all are 0.
    pub fn of_rows<'a>(
        &'a self,
        backend: &dyn Backend,
        node: Levels,
        scratch: &'a mut HostBuffer,
    ) -> Result<&'a [u8]> {
        if self.repetitions.len() == 0 {
            return Ok(self.definitions.typed());
        }
        let rows = || self.entries().filter(|&entry| node.has_row(entry));
        let levels = scratch.grow(backend, rows().count())?;
        levels.iter_mut().zip(rows()).for_each(|(slot, (_, definition))| *slot = definition);
        Ok(levels)
    }

    /// The repetition and definition levels of a leaf that is in a list.
    pub fn entries(&self) -> impl Iterator<Item = (u8, u8)> {
        self.repetitions.typed().iter().copied().zip(self.definitions.typed().iter().copied())
    }
}
