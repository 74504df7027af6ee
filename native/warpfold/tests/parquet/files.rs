//! Writing files with the `parquet` crate, from levels and values.

use parquet::column::writer::{ColumnWriter, ColumnWriterImpl};
use parquet::data_type::{DataType, Int96};
use parquet::file::properties::{WriterProperties, WriterPropertiesBuilder};
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;

/// A leaf's entries in one row group. Values are in their plain form, without lengths.
#[derive(Clone, Default)]
pub struct Leaf {
    pub values: Vec<Vec<u8>>,
    pub definitions: Vec<i16>,
    pub repetitions: Vec<i16>,
}

impl Leaf {
    pub fn of<T: bytemuck::Pod>(values: &[T]) -> Self {
        Self::of_bytes(values.iter().map(bytemuck::bytes_of))
    }

    pub fn of_bytes(values: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Self {
        Self {
            values: values.into_iter().map(|it| it.as_ref().to_vec()).collect(),
            ..Self::default()
        }
    }

    pub fn optional(values: &[Option<Vec<u8>>]) -> Self {
        let definitions = values.iter().map(|value| value.is_some().into()).collect();
        Self { definitions, ..Self::of_bytes(values.iter().flatten()) }
    }

    pub fn levels(self, repetitions: &[i16], definitions: &[i16]) -> Self {
        Self { repetitions: repetitions.into(), definitions: definitions.into(), ..self }
    }

    fn put<T: DataType>(&self, writer: &mut ColumnWriterImpl<T>, value: fn(&[u8]) -> T::T) {
        let values: Vec<_> = self.values.iter().map(|bytes| value(bytes)).collect();
        let [definitions, repetitions] =
            [&self.definitions, &self.repetitions].map(|it| (!it.is_empty()).then_some(&it[..]));
        writer.write_batch(&values, definitions, repetitions).unwrap();
    }
}

pub fn options() -> WriterPropertiesBuilder {
    WriterProperties::builder()
}

pub fn small_pages(rows: usize) -> WriterPropertiesBuilder {
    options().set_write_batch_size(rows).set_data_page_row_count_limit(rows)
}

/// One row group, with the default options.
pub fn file(fields: &str, leaves: &[Leaf]) -> Vec<u8> {
    file_with(fields, options(), &[leaves])
}

pub fn file_with(fields: &str, options: WriterPropertiesBuilder, groups: &[&[Leaf]]) -> Vec<u8> {
    use bytemuck::pod_read_unaligned as read;
    let schema = parse_message_type(&format!("message m {{ {fields} }}")).unwrap().into();
    let mut file = SerializedFileWriter::new(Vec::new(), schema, options.build().into()).unwrap();
    for leaves in groups {
        let mut group = file.next_row_group().unwrap();
        for leaf in *leaves {
            let mut column = group.next_column().unwrap().unwrap();
            match column.untyped() {
                ColumnWriter::BoolColumnWriter(to) => leaf.put(to, |it| it[0] != 0),
                ColumnWriter::Int32ColumnWriter(to) => leaf.put(to, read),
                ColumnWriter::Int64ColumnWriter(to) => leaf.put(to, read),
                ColumnWriter::FloatColumnWriter(to) => leaf.put(to, read),
                ColumnWriter::DoubleColumnWriter(to) => leaf.put(to, read),
                ColumnWriter::Int96ColumnWriter(to) => {
                    leaf.put(to, |it| Int96::from(read::<[u32; 3]>(it).to_vec()));
                }
                ColumnWriter::ByteArrayColumnWriter(to) => leaf.put(to, |it| it.to_vec().into()),
                ColumnWriter::FixedLenByteArrayColumnWriter(to) => {
                    leaf.put(to, |it| it.to_vec().into())
                }
            }
            column.close().unwrap();
        }
        group.close().unwrap();
    }
    file.into_inner().unwrap()
}
