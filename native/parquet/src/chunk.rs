//! Walking through the pages of a column chunk, whose bytes come a window at a time.

use std::ops::Range;

use bytes::{Buf, Bytes};
use parquet::file::metadata::ColumnChunkMetaData;
use warpfold_core::{Result, unsupported};

use crate::codec::Codec;
use crate::errors::damaged;
use crate::footer::Footer;
use crate::page::{Header, Page};
use crate::thrift::Fault;

/// Holds most headers, so it is asked for beyond each page.
const HEADER_BYTES: usize = 256;

pub(crate) enum Progress<T> {
    Ready(T),
    /// Supply these bytes of the file, and call again.
    Needs(Range<u64>),
}

/// The value of a call that is ready. Otherwise it returns the need.
macro_rules! ready {
    ($call:expr) => {
        match $call? {
            Progress::Ready(value) => value,
            Progress::Needs(range) => return Ok(Progress::Needs(range)),
        }
    };
}
pub(crate) use ready;

pub(crate) struct Chunk {
    codec: Codec,
    /// From the next page to the chunk's end.
    rest: Range<u64>,
    /// The first bytes of that.
    window: Bytes,
    fetch: usize,
    values_left: u64,
}

impl Chunk {
    /// Some writers give 0 for the offset of a dictionary that is absent.
    pub fn start(chunk: &ColumnChunkMetaData) -> i64 {
        let data = chunk.data_page_offset();
        chunk.dictionary_page_offset().filter(|&at| at > 0 && at < data).unwrap_or(data)
    }

    /// It asks for this `share` of its bytes at a time.
    pub fn new(footer: &Footer, chunk: &ColumnChunkMetaData, share: f64) -> Result<Self> {
        if chunk.file_path().is_some_and(|path| !path.is_empty()) {
            return Err(unsupported!("data in another file is not supported"));
        }
        Ok(Self {
            codec: Codec::of(chunk.compression())?,
            rest: footer.range(Self::start(chunk), chunk.compressed_size())?,
            window: Bytes::new(),
            fetch: (chunk.compressed_size() as f64 * share) as usize,
            values_left: chunk.num_values().cast_unsigned(),
        })
    }

    /// The bytes that it has not passed.
    pub fn rest(&self) -> Range<u64> {
        self.rest.clone()
    }

    pub fn supply(&mut self, bytes: Bytes) {
        self.window = bytes;
    }

    /// The next page's header; `None` once all the values have been passed.
    pub fn peek(&mut self) -> Result<Progress<Option<Header>>> {
        if self.values_left == 0 {
            return Ok(Progress::Ready(None));
        }
        let left = self.rest.end - self.rest.start;
        let header = match Header::parse(&self.window) {
            Err(Fault::Short) if (self.window.len() as u64) < left => {
                return Ok(self.ask(2 * self.window.len()));
            }
            parsed => parsed.map_err(|fault| fault.of("a page header"))?,
        };
        if (header.len + header.stored) as u64 > left {
            return Err(damaged!("a page claims {} bytes of the {left} left", header.stored));
        }
        if header.is_data() && header.values as u64 > self.values_left {
            let (values, left) = (header.values, self.values_left);
            return Err(damaged!("a page claims {values} values of the {left} left"));
        }
        Ok(Progress::Ready(Some(header)))
    }

    /// Takes the page that [`Self::peek`] gave.
    pub fn take(&mut self, header: &Header) -> Result<Progress<Page>> {
        let end = header.len + header.stored;
        if self.window.len() < end {
            return Ok(self.ask(end));
        }
        let body = self.window.slice(header.len..end);
        self.pass(header);
        Page::new(header, self.codec, body).map(Progress::Ready)
    }

    /// Moves past the page that [`Self::peek`] gave.
    pub fn pass(&mut self, header: &Header) {
        let len = header.len + header.stored;
        self.rest.start += len as u64;
        self.window.advance(len.min(self.window.len()));
        if header.is_data() {
            self.values_left -= header.values as u64;
        }
    }

    fn ask<T>(&mut self, least: usize) -> Progress<T> {
        self.window = Bytes::new();
        let len = self.fetch.max(least + HEADER_BYTES) as u64;
        Progress::Needs(self.rest.start..self.rest.end.min(self.rest.start.saturating_add(len)))
    }
}
