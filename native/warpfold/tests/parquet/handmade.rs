//! Files of one column, put together byte by byte, for what the `parquet` crate will not write.

use std::sync::Arc;

use parquet::basic::{ColumnOrder, Compression};
use parquet::file::metadata::{
    ColumnChunkMetaData, ColumnChunkMetaDataBuilder, FileMetaData, ParquetMetaData,
    ParquetMetaDataWriter, RowGroupMetaData,
};
use parquet::schema::parser::parse_message_type;
use parquet::schema::types::SchemaDescriptor;

pub const PLAIN: i32 = 0;
pub const RLE: i32 = 3;
pub const BIT_PACKED: i32 = 4;
pub const RLE_DICTIONARY: i32 = 8;

#[derive(Clone)]
pub struct Page {
    pub is_dictionary: bool,
    pub values: i32,
    pub encoding: i32,
    pub level_encoding: i32,
    pub size: i32,
    pub stored: i32,
    pub checksum: Option<u32>,
    pub body: Vec<u8>,
}

impl Page {
    pub fn plain(values: i32, body: &[u8]) -> Self {
        let size = body.len() as i32;
        Self {
            is_dictionary: false,
            values,
            encoding: PLAIN,
            level_encoding: RLE,
            size,
            stored: size,
            checksum: None,
            body: body.into(),
        }
    }

    fn bytes(&self) -> Vec<u8> {
        let (ty, inner) = if self.is_dictionary { (2, 7) } else { (0, 5) };
        let outer =
            [ty, self.size, self.stored].into_iter().chain(self.checksum.map(u32::cast_signed));
        let own = [self.values, self.encoding, self.level_encoding, self.level_encoding];
        let own = own.into_iter().take(if self.is_dictionary { 2 } else { 4 });
        let fields =
            outer.flat_map(next_field).chain([12, 2 * inner]).chain(own.flat_map(next_field));
        fields.chain([0, 0]).chain(self.body.iter().copied()).collect()
    }
}

/// A Thrift `i32` field whose ID follows the last.
fn next_field(value: i32) -> Vec<u8> {
    let (mut bytes, mut rest) = (vec![0x15], (value << 1 ^ value >> 31).cast_unsigned());
    while rest >= 0x80 {
        bytes.push(rest as u8 | 0x80);
        rest >>= 7;
    }
    bytes.push(rest as u8);
    bytes
}

pub fn file(field: &str, rows: i64, codec: Compression, pages: &[Page]) -> Vec<u8> {
    file_with(field, rows, pages, |chunk| chunk.set_compression(codec))
}

pub fn file_with(
    field: &str,
    rows: i64,
    pages: &[Page],
    change: impl FnOnce(ColumnChunkMetaDataBuilder) -> ColumnChunkMetaDataBuilder,
) -> Vec<u8> {
    let mut bytes: Vec<_> =
        b"PAR1".iter().copied().chain(pages.iter().flat_map(Page::bytes)).collect();
    let schema = parse_message_type(&format!("message m {{ {field} }}")).unwrap();
    let schema = Arc::new(SchemaDescriptor::new(schema.into()));
    let chunk = ColumnChunkMetaData::builder(schema.column(0))
        .set_num_values(rows)
        .set_data_page_offset(4)
        .set_total_compressed_size(bytes.len() as i64 - 4);
    let group = RowGroupMetaData::builder(schema.clone()).set_num_rows(rows);
    let group = group.add_column_metadata(change(chunk).build().unwrap()).build().unwrap();
    let orders = vec![ColumnOrder::TYPE_DEFINED_ORDER(schema.column(0).sort_order())];
    let metadata = FileMetaData::new(1, rows, None, None, schema, Some(orders));
    let metadata = ParquetMetaData::new(metadata, vec![group]);
    ParquetMetaDataWriter::new(&mut bytes, &metadata).finish().unwrap();
    bytes
}

/// Replaces the first `old` in a file's footer.
pub fn patched(file: &[u8], old: &[u8], new: &[u8]) -> Vec<u8> {
    let (rest, trailer) = file.split_at(file.len() - 8);
    let (data, footer) =
        rest.split_at(rest.len() - bytemuck::pod_read_unaligned::<u32>(&trailer[..4]) as usize);
    let at = footer.windows(old.len()).position(|bytes| bytes == old).unwrap();
    with_footer(data, &[&footer[..at], new, &footer[at + old.len()..]].concat())
}

pub fn with_footer(data: &[u8], footer: &[u8]) -> Vec<u8> {
    [data, footer, &(footer.len() as u32).to_le_bytes(), b"PAR1"].concat()
}
