//! Floats stored as scaled integers, which the `parquet` crate decodes.

use std::sync::Arc;

use bytes::Bytes;
use parquet::basic::{Encoding, Repetition};
use parquet::column::page::{Page, PageMetadata, PageReader};
use parquet::column::reader::ColumnReaderImpl;
use parquet::data_type::DataType;
use parquet::errors::Result as CrateResult;
use parquet::schema::types::{ColumnDescriptor, ColumnPath, Type};
use warpfold_core::Result;

use super::stream::cut_short;
use crate::errors::parsing;

const AT_ONCE: usize = 1024;

/// Fills bytes with the page's next values.
pub(super) type Alp = Box<dyn FnMut(&mut [u8]) -> Result<()> + Send>;

/// The crate takes the values as the only page of a column without levels.
pub(super) fn open<T: DataType<T: bytemuck::Pod>>(buf: Bytes, most: usize) -> Result<Alp> {
    let ty = Type::primitive_type_builder("", T::get_physical_type());
    let ty = parsing("an ALP page", || ty.with_repetition(Repetition::REQUIRED).build())?;
    let column = Arc::new(ColumnDescriptor::new(ty.into(), 0, 0, ColumnPath::new(Vec::new())));
    let page = Page::DataPage {
        buf,
        num_values: most as u32,
        encoding: Encoding::ALP,
        def_level_encoding: Encoding::RLE,
        rep_level_encoding: Encoding::RLE,
        statistics: None,
    };
    let mut reader = ColumnReaderImpl::<T>::new(column, Box::new(OnePage(Some(page))));
    Ok(Box::new(move |into| {
        for into in bytemuck::cast_slice_mut::<_, T::T>(into).chunks_mut(AT_ONCE) {
            let mut values = Vec::new();
            parsing("an ALP page", || reader.read_records(into.len(), None, None, &mut values))?;
            into.copy_from_slice(values.get(..into.len()).ok_or_else(cut_short)?);
        }
        Ok(())
    }))
}

struct OnePage(Option<Page>);

impl Iterator for OnePage {
    type Item = CrateResult<Page>;

    fn next(&mut self) -> Option<Self::Item> {
        self.0.take().map(Ok)
    }
}

impl PageReader for OnePage {
    fn get_next_page(&mut self) -> CrateResult<Option<Page>> {
        self.next().transpose()
    }

    fn peek_next_page(&mut self) -> CrateResult<Option<PageMetadata>> {
        let levels = self.0.as_ref().map(|page| page.num_values() as usize);
        Ok(levels.map(|_| PageMetadata { num_rows: levels, num_levels: levels, is_dict: false }))
    }

    fn skip_next_page(&mut self) -> CrateResult<()> {
        self.get_next_page().map(drop)
    }
}
