//! The files' values, as the `parquet` crate reads them. They have no nulls.

use std::fs::{self, File};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use bytemuck::bytes_of;
use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::{ByteArray, DataType};
use parquet::file::reader::{FileReader, RowGroupReader, SerializedFileReader};
use rayon::prelude::*;

/// A column of a row group.
pub enum Cells {
    Ints(Vec<i32>),
    Longs(Vec<i64>),
    Doubles(Vec<f64>),
    Strings(Vec<ByteArray>),
}

impl Cells {
    fn read(group: &dyn RowGroupReader, name: &str) -> Result<Self> {
        fn all<T: DataType>(mut reader: ColumnReaderImpl<T>, rows: usize) -> Result<Vec<T::T>> {
            let mut values = Vec::new();
            reader.read_records(rows, Some(&mut Vec::new()), None, &mut values)?;
            ensure!(values.len() == rows, "a column has nulls");
            Ok(values)
        }
        let (mut chunks, rows) = (group.metadata().columns().iter(), group.metadata().num_rows());
        let at = chunks.position(|chunk| chunk.column_descr().name() == name);
        let rows = usize::try_from(rows)?;
        Ok(match group.get_column_reader(at.with_context(|| format!("no column is {name}"))?)? {
            ColumnReader::Int32ColumnReader(reader) => Self::Ints(all(reader, rows)?),
            ColumnReader::Int64ColumnReader(reader) => Self::Longs(all(reader, rows)?),
            ColumnReader::DoubleColumnReader(reader) => Self::Doubles(all(reader, rows)?),
            ColumnReader::ByteArrayColumnReader(reader) => Self::Strings(all(reader, rows)?),
            _ => bail!("{name} has an unexpected type"),
        })
    }

    pub fn rows(&self) -> usize {
        match self {
            Self::Ints(values) => values.len(),
            Self::Longs(values) => values.len(),
            Self::Doubles(values) => values.len(),
            Self::Strings(values) => values.len(),
        }
    }

    pub fn bytes(&self, row: usize) -> &[u8] {
        match self {
            Self::Ints(values) => bytes_of(&values[row]),
            Self::Longs(values) => bytes_of(&values[row]),
            Self::Doubles(values) => bytes_of(&values[row]),
            Self::Strings(values) => values[row].data(),
        }
    }
}

/// What `visit` makes of each row group's first row in the folder, and of its columns.
pub fn each_row_group<T: Send>(
    folder: &Path,
    names: &[&str],
    visit: impl Fn(usize, &[Cells]) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path()));
    let (mut paths, mut groups, mut first) = (paths.collect::<Result<Vec<_>>>()?, Vec::new(), 0);
    paths.sort();
    // Readers of one open file would share its position.
    let open = |path: &Path| -> Result<_> { Ok(SerializedFileReader::new(File::open(path)?)?) };
    for path in &paths {
        for (index, group) in open(path)?.metadata().row_groups().iter().enumerate() {
            groups.push((path, index, first));
            first += usize::try_from(group.num_rows())?;
        }
    }
    let read = |(path, index, first): (&_, _, _)| {
        let file = open(Path::new(path))?;
        let group = file.get_row_group(index)?;
        let columns = names.iter().map(|name| Cells::read(&*group, name));
        visit(first, &columns.collect::<Result<Vec<_>>>()?)
    };
    groups.into_par_iter().map(read).collect()
}
