//! Sums of columns by one key, checked by digest: what the sweep and the limits measure.

use std::ops::Range;

use anyhow::Result;
use warpfold::{Aggregation, Column, Engine, GroupBy, GroupByOptions};

use crate::check::digest::Digest;
use crate::data::{Input, Key, Values};
use crate::measure::{Clock, Measurement, measure};
use crate::operation::Answer;
use crate::upload::upload;

/// Columns to sum, uploaded once for any number of keys.
pub struct Summands<'a> {
    engine: &'a Engine,
    values: Vec<Values>,
    columns: Vec<Column>,
    rows: usize,
}

impl<'a> Summands<'a> {
    pub fn new(engine: &'a Engine, values: &[Values], rows: usize) -> Result<Self> {
        let columns = values.iter().map(|&values| upload(engine, Input::Values(values), rows));
        let columns = columns.collect::<warpfold::Result<_>>()?;
        Ok(Self { engine, values: values.to_vec(), columns, rows })
    }

    pub fn by(&self, key: Key) -> Result<Sums<'a>> {
        let mut table = vec![upload(self.engine, Input::Key(key), self.rows)?];
        table.extend_from_slice(&self.columns);
        Ok(Sums { engine: self.engine, table, digest: Digest::of(key, &self.values, self.rows) })
    }
}

pub struct Sums<'a> {
    engine: &'a Engine,
    /// The key, then the summands.
    pub table: Vec<Column>,
    pub digest: Digest,
}

impl Sums<'_> {
    /// One call that sums the summands with these indices.
    pub fn measure(&self, summed: Range<usize>, clock: Clock) -> Result<Measurement> {
        self.measure_with(summed, clock, GroupByOptions::default())
    }

    pub fn measure_with(
        &self,
        summed: Range<usize>,
        clock: Clock,
        options: GroupByOptions,
    ) -> Result<Measurement> {
        let request = GroupBy { options, ..request(summed.clone(), &Aggregation::SUM) };
        let check = |answer: &[Column]| self.digest.check(self.engine, summed, answer);
        measure_request(self.engine, &self.table, &request, clock, check)
    }
}

/// For a table of a key and then summands.
pub fn request(summed: Range<usize>, aggregation: &Aggregation) -> GroupBy {
    let aggregations = summed.map(|index| (1 + index, aggregation.clone())).collect();
    GroupBy { keys: vec![0], aggregations, ..GroupBy::default() }
}

pub fn measure_request(
    engine: &Engine,
    table: &[Column],
    request: &GroupBy,
    clock: Clock,
    check: impl FnOnce(&[Column]) -> Result<()>,
) -> Result<Measurement> {
    measure(engine, clock, || engine.group_by(table, request).map(Answer::from), check)
}
