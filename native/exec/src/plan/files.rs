//! The Parquet files that a plan reads, and the row groups that it needs of them.

use std::ops::Range;
use std::sync::Arc;

use warpfold_core::Result;
use warpfold_parquet::{Dataset, Footer, Request, RowGroup, Split};

#[derive(Clone, Debug)]
pub enum Files {
    Local(Arc<Dataset>),
    /// Their bytes come from the caller.
    Supplied(Vec<SuppliedFile>),
}

/// A Parquet file whose bytes the caller fetches.
#[derive(Clone, Debug)]
pub struct SuppliedFile {
    pub footer: Arc<Footer>,
    /// The row groups whose middles lie in these bytes are read, as for a split of Hadoop's.
    pub range: Range<u64>,
}

#[derive(Clone, Debug)]
pub enum Part {
    Local(Split),
    /// With the place of its file.
    Supplied(usize, RowGroup),
}

impl Part {
    pub fn row_group(&self) -> &RowGroup {
        match self {
            Self::Local(split) => split.row_group(),
            Self::Supplied(_, group) => group,
        }
    }
}

impl Files {
    pub fn row_groups(&self) -> usize {
        match self {
            Self::Local(dataset) => dataset.row_groups(),
            Self::Supplied(files) => files.iter().map(|file| file.footer.row_groups()).sum(),
        }
    }

    /// `None` for supplied files, of which only a split is read.
    pub fn rows(&self) -> Option<u64> {
        if let Self::Local(dataset) = self { Some(dataset.rows()) } else { None }
    }

    /// In the order of their rows. It reads nothing.
    pub fn parts(&self, request: &Request) -> Result<Vec<Part>> {
        let files = match self {
            Self::Local(dataset) => {
                return Ok(dataset.splits(request)?.into_iter().map(Part::Local).collect());
            }
            Self::Supplied(files) => files,
        };
        let mut parts = Vec::new();
        for (at, SuppliedFile { footer, range }) in files.iter().enumerate() {
            let groups = RowGroup::select(footer, request, &[])?.into_iter();
            let own = groups.filter(|group| range.contains(&group.midpoint()));
            parts.extend(own.map(|group| Part::Supplied(at, group)));
        }
        Ok(parts)
    }
}
