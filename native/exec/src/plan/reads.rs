//! The bytes that a scan of supplied files will ask for, so that its caller can fetch them early.

use std::collections::HashMap;
use std::ops::Range;

use warpfold_core::{Backend, Result};
use warpfold_parquet::{Request, RowGroup, Step};

use super::files::{Files, Part};
use super::node::{Op, Source};
use super::prune::{Detail, Planned, lower};
use super::relation::Relation;

/// What a scan may ask for of one row group: its columns, and the indexes of their pages.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RowGroupReads {
    /// The place of its file.
    pub file: usize,
    pub ranges: Vec<Range<u64>>,
}

pub fn reads(backend: &dyn Backend, relation: &Relation) -> Result<Vec<RowGroupReads>> {
    let supplied = |of: &Planned| matches!(of.op, Op::Source(Source::Parquet(Files::Supplied(_))));
    let Some(Planned {
        op: Op::Source(Source::Parquet(files)),
        detail: Detail::Scan(scan),
        slots,
        needed,
        ..
    }) = lower(relation, usize::MAX)?.into_iter().find(supplied)
    else {
        return Ok(Vec::new());
    };
    // A reader with a filter asks for indexes first, and one without for each whole column.
    let fields = slots.iter().zip(&needed).filter(|&(_, &is_needed)| is_needed);
    let request = Request::new(fields.map(|(field, _)| field.clone()).collect());
    let unfiltered = files.parts(&Request { fetch_bytes: usize::MAX, ..request })?;
    let unfiltered: HashMap<_, _> = unfiltered.iter().map(|part| (place(part), part)).collect();
    let of_part = |part: &Part| {
        let mut ranges = first_needs(backend, part.row_group())?;
        ranges.extend(first_needs(backend, unfiltered[&place(part)].row_group())?);
        ranges.sort_by_key(|range| (range.start, range.end));
        ranges.dedup();
        Ok(RowGroupReads { file: place(part).0, ranges })
    };
    scan.parts.iter().map(of_part).collect()
}

fn place(part: &Part) -> (usize, usize) {
    (if let &Part::Supplied(file, _) = part { file } else { 0 }, part.row_group().index())
}

fn first_needs(backend: &dyn Backend, group: &RowGroup) -> Result<Vec<Range<u64>>> {
    Ok(match group.reader()?.next(backend, 1)? {
        Step::Needs(ranges) => ranges,
        Step::Batch(_) | Step::Done => Vec::new(),
    })
}
