//! Writing a file, which takes its name only once it is whole.

mod levels;
mod schema;
mod values;

use std::fs::File;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use parquet::basic::Compression as Codec;
use parquet::file::properties::WriterProperties;
use parquet::file::writer::SerializedFileWriter;
use tempfile::TempPath;
use warpfold_core::expr::Field;
use warpfold_core::{Backend, Column, Error, Result, invalid};
use warpfold_ops::nested::memory_size;
use warpfold_ops::slice::slice;

use self::schema::Leaf;
use crate::errors::{file_error, in_column, in_file};

/// A row group ends once its columns take this much, or an eighth of the memory limit.
const ROW_GROUP_BYTES: usize = 128 << 20;
/// Levels and values are made for this many rows at a time.
const ROWS_AT_ONCE: usize = 1 << 14;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Compression {
    None,
    #[default]
    Snappy,
    Gzip,
    Lz4,
    Zstd,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct WriteOptions {
    pub compression: Compression,
    /// Whether a file of the same name is replaced. Otherwise it is an error.
    pub overwrite: bool,
    /// The most rows in a row group.
    pub row_group_rows: usize,
}

impl Default for WriteOptions {
    fn default() -> Self {
        Self { compression: Compression::default(), overwrite: false, row_group_rows: 1 << 20 }
    }
}

/// Writes to a hidden file beside the final one. Dropped before [`Self::finish`], it leaves nothing.
pub struct Writer {
    path: PathBuf,
    /// `None` after an error.
    open: Option<Open>,
}

struct Open {
    file: SerializedFileWriter<File>,
    hidden: TempPath,
    options: WriteOptions,
    fields: Vec<Field>,
    leaves: Vec<Leaf>,
    /// The batches of the next row group.
    held: Vec<Vec<Column>>,
    held_rows: usize,
    held_bytes: usize,
}

impl Writer {
    /// A list's type must say what its elements are. [`Self::fields_of`] gives such types.
    pub fn create(path: &Path, fields: &[Field], options: &WriteOptions) -> Result<Self> {
        let open = in_file(&path.display().to_string(), || Open::new(path, fields, options))?;
        Ok(Self { path: path.into(), open: Some(open) })
    }

    /// Fields that admit whatever these columns can hold.
    pub fn fields_of(names: &[impl AsRef<str>], columns: &[Column]) -> Result<Vec<Field>> {
        if names.len() != columns.len() {
            return Err(invalid!("there are {} names for {} columns", names.len(), columns.len()));
        }
        let field = |(name, column): (&_, _)| {
            Ok(Field { name: AsRef::<str>::as_ref(name).into(), ty: schema::type_of(column)? })
        };
        names.iter().zip(columns).map(field).collect()
    }

    /// Takes a column for each field. It keeps them until their row group is full.
    pub fn write(&mut self, backend: &dyn Backend, columns: &[Column]) -> Result<()> {
        let mut open = self.open.take().ok_or_else(failed)?;
        in_file(&self.path.display().to_string(), || open.write(backend, columns))?;
        self.open = Some(open);
        Ok(())
    }

    pub fn finish(self, backend: &dyn Backend) -> Result<()> {
        let mut open = self.open.ok_or_else(failed)?;
        in_file(&self.path.display().to_string(), || {
            open.flush(backend)?;
            open.file.into_inner().map_err(file_error)?.sync_all().map_err(file_error)?;
            let named = match open.options.overwrite {
                true => open.hidden.persist(&self.path),
                false => open.hidden.persist_noclobber(&self.path),
            };
            named.map_err(|refusal| match refusal.error.kind() {
                ErrorKind::AlreadyExists => exists(),
                _ => file_error(refusal.error),
            })
        })
    }
}

fn failed() -> Error {
    Error::InvalidState("this Parquet writer has failed".into())
}

fn exists() -> Error {
    file_error("it exists already; choose another name, or ask to overwrite it")
}

impl Open {
    fn new(path: &Path, fields: &[Field], options: &WriteOptions) -> Result<Self> {
        if options.row_group_rows == 0 {
            return Err(invalid!("a row group has 0 rows; use 1 or more"));
        }
        let (schema, leaves) = schema::of(fields)?;
        if path.is_dir() {
            return Err(file_error("it is a folder; name a file"));
        }
        if !options.overwrite && path.symlink_metadata().is_ok() {
            return Err(exists());
        }
        let folder = path.parent().ok_or_else(|| file_error("it is not the name of a file"))?;
        // Made as any other file is, since a temporary one is for its owner alone.
        let hidden = tempfile::Builder::new()
            .prefix(".warpfold-")
            .make_in(folder, |path| File::create_new(path));
        let (file, hidden) = hidden.map_err(file_error)?.into_parts();
        let codec = match options.compression {
            Compression::None => Codec::UNCOMPRESSED,
            Compression::Snappy => Codec::SNAPPY,
            Compression::Gzip => Codec::GZIP(Default::default()),
            Compression::Lz4 => Codec::LZ4_RAW,
            Compression::Zstd => Codec::ZSTD(Default::default()),
        };
        let properties = WriterProperties::builder().set_compression(codec).build();
        Ok(Self {
            file: SerializedFileWriter::new(file, schema, properties.into()).map_err(file_error)?,
            hidden,
            options: options.clone(),
            fields: fields.to_vec(),
            leaves,
            held: Vec::new(),
            held_rows: 0,
            held_bytes: 0,
        })
    }

    fn write(&mut self, backend: &dyn Backend, columns: &[Column]) -> Result<()> {
        schema::check(&self.fields, columns)?;
        let (rows, mut start) = (warpfold_ops::table_rows(columns)?, 0);
        let sizes = columns.iter().map(|column| memory_size(backend, column));
        let row_bytes = sizes.sum::<Result<usize>>()?.div_ceil(rows.max(1));
        let most_bytes = ROW_GROUP_BYTES.min(backend.memory().limit() / 8);
        while start < rows {
            let room = self.options.row_group_rows - self.held_rows;
            let count = (rows - start).min(room).min(ROWS_AT_ONCE);
            let part = columns.iter().map(|column| slice(backend, column, start..start + count));
            self.held.push(part.collect::<Result<_>>()?);
            self.held_rows += count;
            self.held_bytes += count * row_bytes;
            start += count;
            if count == room || self.held_bytes >= most_bytes {
                self.flush(backend)?;
            }
        }
        Ok(())
    }

    fn flush(&mut self, backend: &dyn Backend) -> Result<()> {
        if self.held.is_empty() {
            return Ok(());
        }
        let mut group = self.file.next_row_group().map_err(file_error)?;
        for leaf in &self.leaves {
            let mut chunk = group.next_column().map_err(file_error)?.expect("one for each leaf");
            for batch in &self.held {
                levels::shred(backend, &batch[leaf.column], &leaf.children)
                    .and_then(|it| values::write(backend, &it, &leaf.ty, chunk.untyped()))
                    .map_err(|error| in_column(&leaf.path, error))?;
            }
            chunk.close().map_err(file_error)?;
        }
        group.close().map_err(file_error)?;
        (self.held, self.held_rows, self.held_bytes) = (Vec::new(), 0, 0);
        Ok(())
    }
}
