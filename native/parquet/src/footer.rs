//! The end of a file, which describes the rest.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use parquet::file::metadata::{ParquetMetaData, ParquetMetaDataReader, RowGroupMetaData};
use warpfold_core::expr::Field;
use warpfold_core::{Error, Result, invalid, unsupported};

use crate::errors::{damaged, in_file, parsing};
use crate::schema::{self, Node, Typing};
use crate::thrift::{Parse, STRUCT, Thrift};

const MAGIC: &[u8] = b"PAR1";
const ENCRYPTED_MAGIC: &[u8] = b"PARE";
/// The footer's length, and the magic number.
const TRAILER: u64 = 8;
/// Holds most footers.
const FIRST_TAIL: u64 = 64 << 10;
/// The `parquet` crate recurses through a schema, and we keep a level in a byte.
const MOST_SCHEMA_DEPTH: usize = 200;

#[derive(Debug)]
pub enum Parsed {
    Footer(Arc<Footer>),
    /// Parse again with this longer tail.
    Needs(Range<u64>),
}

#[derive(Debug)]
pub struct Footer {
    name: String,
    /// Where column chunks and indexes may lie.
    body: Range<u64>,
    pub(crate) metadata: ParquetMetaData,
    pub(crate) columns: Vec<Node>,
    /// The leaves that are encrypted though the footer is not.
    pub(crate) encrypted: BTreeSet<usize>,
}

impl Footer {
    /// The bytes to try [`Self::parse`] with first.
    pub fn tail(file_len: u64) -> Range<u64> {
        file_len.saturating_sub(FIRST_TAIL)..file_len
    }

    /// `tail` is any number of the file's last bytes. `name` is for errors.
    pub fn parse(name: &str, file_len: u64, tail: &[u8]) -> Result<Parsed> {
        in_file(name, || {
            let first = MAGIC.len() as u64;
            if tail.len() as u64 > file_len {
                return Err(invalid!("a tail of {} bytes is longer than the file", tail.len()));
            }
            if file_len < first + TRAILER {
                return Err(Error::File(format!("not a Parquet file: it has {file_len} bytes")));
            }
            let Some((before, &[a, b, c, d, ref magic @ ..])) = tail.split_last_chunk::<8>() else {
                return Ok(Parsed::Needs(Self::tail(file_len)));
            };
            if magic == ENCRYPTED_MAGIC {
                return Err(unsupported!("encryption is not supported"));
            }
            if magic != MAGIC {
                let text = "not a Parquet file, or a truncated one: it does not end with PAR1";
                return Err(Error::File(text.into()));
            }
            let len = u32::from_le_bytes([a, b, c, d]);
            let start = (file_len - TRAILER).checked_sub(len.into()).filter(|&at| at >= first);
            let start =
                start.ok_or_else(|| damaged!("the footer claims {len} of {file_len} bytes"))?;
            match before.len().checked_sub(len as usize) {
                Some(at) => Self::new(name, first..start, &before[at..]).map(Parsed::Footer),
                None => Ok(Parsed::Needs(start..file_len)),
            }
        })
    }

    fn new(name: &str, body: Range<u64>, bytes: &[u8]) -> Result<Arc<Self>> {
        let bytes = &crate::sift::footer(bytes).map_err(|it| it.of("the footer"))?;
        let Survey { depth, encrypted } = Survey::of(bytes).map_err(|it| it.of("the footer"))?;
        if depth > MOST_SCHEMA_DEPTH {
            return Err(unsupported!(
                "the schema nests {depth} deep; the limit is {MOST_SCHEMA_DEPTH}"
            ));
        }
        let metadata = parsing("the footer", || ParquetMetaDataReader::decode_metadata(bytes))?;
        metadata.row_groups().iter().try_for_each(check_rows)?;
        let columns = schema::columns(metadata.file_metadata().schema_descr());
        Ok(Arc::new(Self { name: name.into(), body, metadata, columns, encrypted }))
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// A column of a type that we lack, such as a map, is listed as BINARY. Reading it is refused.
    pub fn fields(&self, typing: Typing) -> Vec<Field> {
        self.columns.iter().map(|column| column.field(typing)).collect()
    }

    pub fn rows(&self) -> u64 {
        let groups = self.metadata.row_groups().iter();
        groups.fold(0, |rows, group| rows.saturating_add(group.num_rows().cast_unsigned()))
    }

    pub fn row_groups(&self) -> usize {
        self.metadata.num_row_groups()
    }

    /// The value of a key in the writer's own metadata.
    pub fn property(&self, key: &str) -> Option<&str> {
        let pairs = self.metadata.file_metadata().key_value_metadata()?;
        pairs.iter().find(|pair| pair.key == key).map(|pair| pair.value.as_deref().unwrap_or(""))
    }

    /// Refuses a range that the footer names and the file does not hold.
    pub(crate) fn range(&self, start: i64, len: i64) -> Result<Range<u64>> {
        let end = start.checked_add(len).filter(|_| start >= 0 && len >= 0);
        let range = end.map(|end| start.cast_unsigned()..end.cast_unsigned());
        let Range { start: first, end: last } = self.body;
        range.filter(|range| range.start >= first && range.end <= last).ok_or_else(|| {
            damaged!("the footer claims {len} bytes at {start}, but the data ends at {last}")
        })
    }
}

/// A header alone takes this many, and its page has fewer than 2^31 values.
const LEAST_PAGE_BYTES: i64 = 17;

/// A count of rows reads no page, so it has only the columns' counts to agree with.
fn check_rows(group: &RowGroupMetaData) -> Result<()> {
    let rows = group.num_rows();
    if rows < 0 || (rows > 0 && group.columns().is_empty()) {
        return Err(damaged!("a row group of {} columns claims {rows} rows", group.num_columns()));
    }
    for chunk in group.columns() {
        let (values, is_flat) = (chunk.num_values(), chunk.column_descr().max_rep_level() == 0);
        if values < rows || (is_flat && values > rows) {
            let path = chunk.column_path();
            return Err(damaged!("column {path} claims {values} values in {rows} rows"));
        }
        let stored = chunk.compressed_size();
        if values >> 31 > stored.max(0) / LEAST_PAGE_BYTES {
            let path = chunk.column_path();
            return Err(damaged!("column {path} claims {values} values in {stored} bytes"));
        }
    }
    Ok(())
}

/// What the `parquet` crate would not tell, or not survive.
#[derive(Default)]
struct Survey {
    depth: usize,
    encrypted: BTreeSet<usize>,
}

impl Survey {
    fn of(footer: &[u8]) -> Parse<Self> {
        let mut survey = Self::default();
        Thrift::new(footer).fields(STRUCT, |thrift, id, ty| match id {
            2 => survey.schema(thrift, ty),
            4 => thrift.list(ty, |thrift, ty| survey.row_group(thrift, ty)),
            _ => thrift.skip(ty),
        })?;
        Ok(survey)
    }

    fn schema(&mut self, thrift: &mut Thrift, ty: u8) -> Parse<()> {
        // For each open group, the children still to come.
        let mut open: Vec<usize> = Vec::new();
        thrift.list(ty, |thrift, ty| {
            let mut children = 0;
            thrift.fields(ty, |thrift, id, ty| match id {
                5 => thrift.size(ty).map(|count| children = count),
                _ => thrift.skip(ty),
            })?;
            while open.pop_if(|left| *left == 0).is_some() {}
            if let Some(left) = open.last_mut() {
                *left -= 1;
            }
            self.depth = self.depth.max(open.len());
            open.push(children);
            Ok(())
        })
    }

    fn row_group(&mut self, thrift: &mut Thrift, ty: u8) -> Parse<()> {
        let mut leaf = 0;
        thrift.fields(ty, |thrift, id, ty| match id {
            1 => thrift.list(ty, |thrift, ty| {
                leaf += 1;
                thrift.fields(ty, |thrift, id, ty| {
                    self.encrypted.extend((id == 8).then_some(leaf - 1));
                    thrift.skip(ty)
                })
            }),
            _ => thrift.skip(ty),
        })
    }
}
