//! Columns to and from Arrow's C Data Interface.

mod export;
mod host;
mod import;
mod rows;
mod types;
mod utf8;

pub use arrow_data::ffi::FFI_ArrowArray;
pub use arrow_schema::ffi::FFI_ArrowSchema;

pub use self::types::StringFormat;
use crate::{Column, Engine, Result};

impl Engine {
    /// Takes over an Arrow array. It is released with the last column that shares its memory, or
    /// before this returns if none does. Offsets, views and dictionary indices are checked.
    ///
    /// The CPU backend shares each aligned buffer whose layout is its own. Those bytes stay the
    /// producer's, and do not count against the memory limit.
    ///
    /// # Safety
    /// The interface gives no buffer's size, so each must be as long as the type, the array's
    /// length and its last offset say. Nothing may write to them until the array is released.
    pub unsafe fn import_arrow(
        &self,
        schema: &FFI_ArrowSchema,
        array: FFI_ArrowArray,
    ) -> Result<Column> {
        let data_type = types::read(schema, 0)?;
        self.run([], |backend| {
            // SAFETY: the caller promises the same.
            unsafe { import::Importer::new(backend, &self.copier, array) }.column(&data_type)
        })
    }

    /// As [`Self::import_arrow`], for a record batch: a struct array whose fields are the columns.
    ///
    /// # Safety
    /// As for [`Self::import_arrow`].
    pub unsafe fn import_arrow_batch(
        &self,
        schema: &FFI_ArrowSchema,
        array: FFI_ArrowArray,
    ) -> Result<Vec<Column>> {
        let data_type = types::read(schema, 1)?;
        self.run([], |backend| {
            // SAFETY: the caller promises the same.
            unsafe { import::Importer::new(backend, &self.copier, array) }.batch(&data_type)
        })
    }

    /// The column in host memory. The CPU backend shares its buffers where Arrow's layout is the
    /// same, and they stay live until the array is released. Strings must be UTF-8.
    pub fn export_arrow(
        &self,
        column: &Column,
        name: &str,
    ) -> Result<(FFI_ArrowSchema, FFI_ArrowArray)> {
        self.export_arrow_as(column, name, StringFormat::Utf8)
    }

    pub fn export_arrow_as(
        &self,
        column: &Column,
        name: &str,
        format: StringFormat,
    ) -> Result<(FFI_ArrowSchema, FFI_ArrowArray)> {
        let data = self.run([column], |backend| export::column(backend, column, name, format))?;
        export::structs(name, &data)
    }

    /// As [`Self::export_arrow`], for a record batch with one name for each column.
    pub fn export_arrow_batch(
        &self,
        table: &[Column],
        names: &[impl AsRef<str>],
    ) -> Result<(FFI_ArrowSchema, FFI_ArrowArray)> {
        self.export_arrow_batch_as(table, names, &vec![StringFormat::Utf8; table.len()])
    }

    /// With one format for each column.
    pub fn export_arrow_batch_as(
        &self,
        table: &[Column],
        names: &[impl AsRef<str>],
        formats: &[StringFormat],
    ) -> Result<(FFI_ArrowSchema, FFI_ArrowArray)> {
        let names: Vec<_> = names.iter().map(AsRef::as_ref).collect();
        let data = self.run(table, |backend| export::batch(backend, table, &names, formats))?;
        export::structs("", &data)
    }
}
