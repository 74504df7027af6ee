//! Which row groups a scan reads.

use warpfold_core::Result;
use warpfold_core::expr::Field;
use warpfold_parquet::{Filter, Request};

use super::files::{Files, Part};
use super::join::KeyBounds;
use super::pushdown::among;

#[derive(Clone, Debug)]
pub struct Scan {
    files: Files,
    request: Request,
    needed: Vec<bool>,
    /// Those that were not known when it was planned.
    awaited: Vec<KeyBounds>,
    pub parts: Vec<Part>,
}

impl Scan {
    /// `filters` are in terms of slots. It fetches this many bytes of a row group at a time.
    pub fn new(
        files: &Files,
        (slots, needed): (&[Field], &[bool]),
        filters: &[&Filter],
        mut bounds: Vec<KeyBounds>,
        fetch_bytes: usize,
    ) -> Result<Self> {
        let known: Vec<_> = bounds.iter().filter_map(KeyBounds::filter).collect();
        let filter = filters.iter().copied().chain(&known).map(|of| among(of, needed)).collect();
        let fields = slots.iter().zip(needed).filter(|&(_, &is_needed)| is_needed);
        let request = Request::new(fields.map(|(field, _)| field.clone()).collect());
        let request = Request { filter: Filter::All(filter), fetch_bytes, ..request };
        // The caller of a supplied scan has been told what it will read.
        bounds.retain(|of| of.filter().is_none() && matches!(files, Files::Local(_)));
        let parts = files.parts(&request)?;
        Ok(Self { files: files.clone(), request, needed: needed.into(), awaited: bounds, parts })
    }

    /// Skips what the joins above rule out, now that they have been built.
    pub fn narrow(&mut self) -> Result<()> {
        let known = self.awaited.drain(..).filter_map(|of| of.filter());
        let mut filters: Vec<_> = known.map(|of| among(&of, &self.needed)).collect();
        if !filters.is_empty() {
            filters.push(self.request.filter.clone());
            self.request.filter = Filter::All(filters);
            self.parts = self.files.parts(&self.request)?;
        }
        Ok(())
    }

    pub fn rows(&self) -> u64 {
        self.parts.iter().map(|part| part.row_group().rows()).fold(0, u64::saturating_add)
    }

    pub fn describe(&self) -> String {
        let (read, all) = (self.parts.len(), self.files.row_groups());
        let (columns, known) = (self.request.fields.len(), self.needed.len());
        format!("Parquet, {read} of {all} row groups and {columns} of {known} columns")
    }
}
