//! A flat leaf's chunks, as pages for a backend's own decoder.

use std::sync::Arc;

use bytes::Bytes;
use warpfold_core::pages::{
    Body, DataPage, DictionaryPage, MOST_PAGE_BYTES, PageCoding, PageLevels, PagedColumn, Storage,
    ValueForm,
};
use warpfold_core::{Backend, Column, DType, Result};

use crate::chunk::{Chunk, Progress};
use crate::dictionary::{self, Dictionary, MOST_KEPT};
use crate::page::{Encoding, Kind, Page};
use crate::plan::LeafPlan;
use crate::spread;
use crate::uploads::Uploads;
use crate::values::Values;

/// The most entries that are sorted to make one dictionary of several.
const MOST_SORTED: usize = 2 * MOST_KEPT;

/// A chunk, all of whose pages the decoder takes.
pub(crate) struct ChunkPages {
    dictionary: Option<Page>,
    data: Vec<Page>,
}

impl ChunkPages {
    /// `chunk` has all its bytes. `None` leaves it to the host, which also says what is wrong with it.
    pub fn of(mut chunk: Chunk, leaf: &LeafPlan, form: &ValueForm, rows: u64) -> Option<Self> {
        fn ready<T>(progress: Result<Progress<T>>) -> Option<T> {
            if let Ok(Progress::Ready(value)) = progress { Some(value) } else { None }
        }
        let mut pages = Self { dictionary: None, data: Vec::new() };
        while let Some(header) = ready(chunk.peek())? {
            if header.kind == Kind::Other || (header.is_data() && header.values == 0) {
                chunk.pass(&header);
                continue;
            }
            let page = ready(chunk.take(&header))?;
            let is_taken = match (page.kind, page.encoding) {
                _ if header.stored.max(page.size()) > MOST_PAGE_BYTES => false,
                (Kind::Dictionary, Encoding::Plain | Encoding::Dictionary) => {
                    pages.dictionary.is_none()
                }
                (Kind::Dictionary, _) => false,
                (Kind::Data([_, levels]), _)
                    if leaf.levels.valid > 0 && Encoding::of(levels) != Ok(Encoding::Hybrid) =>
                {
                    false
                }
                (_, Encoding::Dictionary) => pages.dictionary.is_some(),
                (_, Encoding::Hybrid) => form.storage == Storage::Bit,
                (_, encoding) => encoding == Encoding::Plain,
            };
            match page.kind {
                _ if !is_taken => return None,
                Kind::Dictionary => pages.dictionary = Some(page),
                _ => pages.data.push(page),
            }
        }
        (pages.data.iter().map(|page| page.values as u64).sum::<u64>() == rows).then_some(pages)
    }
}

/// The pages of one leaf in neighbouring row groups.
pub(crate) struct LeafPages {
    column: PagedColumn,
    /// The entries of all the dictionaries, for as long as the column may come as one dictionary.
    entries: Option<Values>,
}

impl LeafPages {
    pub fn new(form: ValueForm) -> Self {
        let column = PagedColumn { form, dictionaries: Vec::new(), pages: Vec::new() };
        Self { column, entries: Some(Values::new(None)) }
    }

    pub fn add(
        &mut self,
        backend: &dyn Backend,
        uploads: &mut Uploads,
        leaf: &LeafPlan,
        pages: &ChunkPages,
    ) -> Result<()> {
        self.entries = match self.entries.take() {
            Some(entries) => with_entries_of(backend, entries, leaf, pages)?,
            None => None,
        };
        let PagedColumn { dictionaries, pages: listed, .. } = &mut self.column;
        if let Some(page) = &pages.dictionary {
            let body = send(backend, uploads, page)?;
            dictionaries.push(DictionaryPage { body, values: page.values });
        }
        for page in &pages.data {
            let levels = match page.kind {
                _ if leaf.levels.valid == 0 => PageLevels::Absent,
                Kind::DataV2([first, _]) => {
                    PageLevels::Apart(uploads.add(backend, page.levels.slice(first..))?)
                }
                _ => PageLevels::Prefixed,
            };
            let coding = match page.encoding {
                Encoding::Dictionary => PageCoding::Indices(dictionaries.len() - 1),
                Encoding::Hybrid => PageCoding::BitRuns,
                _ => PageCoding::Plain,
            };
            let body = send(backend, uploads, page)?;
            listed.push(DataPage { body, rows: page.values, levels, coding });
        }
        Ok(())
    }

    /// What to decode. With values, that gives the INT32 rank among them of each row's string: each
    /// dictionary has been replaced by its entries' ranks.
    pub fn finish(
        self,
        backend: &dyn Backend,
        uploads: &mut Uploads,
    ) -> Result<(PagedColumn, Option<Arc<Column>>)> {
        let Self { mut column, entries } = self;
        let Some(entries) = entries else { return Ok((column, None)) };
        let (values, ranks) = dictionary::ranked(backend, &entries)?;
        let mut ranks: Bytes = ranks.into_bytes();
        for DictionaryPage { body, values } in &mut column.dictionaries {
            let piece = uploads.add(backend, ranks.split_to(*values * size_of::<u32>()))?;
            *body = Body { piece, decompressed_size: None };
        }
        column.form = ValueForm {
            storage: Storage::LittleEndian,
            width: size_of::<u32>(),
            range: 0..=values.count as i128 - 1,
            dtype: DType::INT32,
            ..column.form
        };
        Ok((column, Some(spread::column(backend, DType::STRING, values, &[], 0)?.into())))
    }
}

/// `None` if the chunk keeps the column from being one dictionary.
fn with_entries_of(
    backend: &dyn Backend,
    mut entries: Values,
    leaf: &LeafPlan,
    ChunkPages { dictionary, data }: &ChunkPages,
) -> Result<Option<Values>> {
    let rows = data.iter().map(|page| page.values as u64).sum();
    let pays = |page: &&Page| {
        dictionary::is_kept(leaf, page.values, rows)
            && entries.count + page.values <= MOST_SORTED
            && data.iter().all(|page| page.encoding == Encoding::Dictionary)
    };
    let Some(page) = dictionary.as_ref().filter(pays) else { return Ok(None) };
    let own = Dictionary::new(backend, page, leaf, rows)?.entries;
    entries.extend(backend, own.bytes.len(), (0..own.count).map(|at| own.get(at)))?;
    Ok(Some(entries))
}

/// The decoder undoes Snappy, and the host any other codec.
fn send(backend: &dyn Backend, uploads: &mut Uploads, page: &Page) -> Result<Body> {
    let (bytes, decompressed_size) = match page.snappy_elements() {
        Some(elements) => (elements, Some(page.size())),
        None => (page.decompress(backend)?, None),
    };
    Ok(Body { piece: uploads.add(backend, bytes)?, decompressed_size })
}
