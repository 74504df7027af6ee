//! Runs a request, and compares some of its rows with the reference.

use std::fmt::Display;
use std::ops::Range;

use warpfold::{Aggregation, Column, DType, Engine, Kind, OverWindow, Parameters, Windows};

use crate::reference::window::{frame_of, groups, result, result_type, rows_by_group};
use crate::reference::{Key, canonical_key};
use crate::support::{
    Data, Wanted, any_overflow, check_wanted, succeed, succeed_or_overflow, upload_slice,
};

pub struct Workload<'a> {
    pub engine: &'a Engine,
    pub table: Vec<Data>,
    pub columns: Vec<Column>,
}

impl<'a> Workload<'a> {
    /// The columns are slices from `offset` on, and may be dictionaries.
    pub fn new(engine: &'a Engine, table: Vec<Data>, offset: usize, dictionaries: bool) -> Self {
        let upload = |data| upload_slice(engine, data, offset, dictionaries);
        Self { engine, columns: table.iter().map(upload).collect(), table }
    }

    pub fn check(&self, request: &Windows, rows: impl Iterator<Item = usize>, what: impl Display) {
        let input_rows = rows_by_group(&self.table, &request.keys).concat();
        let table = self.table.iter().map(|column| column.take(input_rows.iter().copied()));
        let results = self.engine.windows(&self.columns, request);
        Arranged { engine: self.engine, table: table.collect(), input_rows }
            .check(request, results, rows, what);
    }
}

/// The table, group after group, as the reference takes it.
struct Arranged<'a> {
    engine: &'a Engine,
    table: Vec<Data>,
    input_rows: Vec<usize>,
}

impl Arranged<'_> {
    fn check(
        &self,
        request: &Windows,
        results: warpfold::Result<Vec<Column>>,
        rows: impl Iterator<Item = usize>,
        what: impl Display,
    ) {
        let (rows, groups): (Vec<_>, _) = (rows.collect(), groups(&self.table, &request.keys));
        let overflows = |over: &OverWindow| {
            rows.iter().any(|&row| {
                let frame = frame_of(&self.table, &over.frame, groups[row].clone(), row);
                result(&self.table, over, frame, row, &self.input_rows)
                    .is_some_and(|wanted| any_overflow(&wanted))
            })
        };
        let mut sums = request.aggregations.iter().filter(|of| of.aggregation == Aggregation::SUM);
        let Some(results) = succeed_or_overflow(results, sums.any(overflows), &what) else {
            return;
        };
        assert_eq!(results.len(), request.aggregations.len(), "{what}");
        let mut frames = Vec::new();
        for (at, (over, got)) in request.aggregations.iter().zip(results).enumerate() {
            if at == 0 || request.aggregations[at - 1].frame != over.frame {
                let frame = |&row: &usize| {
                    (row, frame_of(&self.table, &over.frame, groups[row].clone(), row))
                };
                frames = rows.iter().map(frame).collect();
            }
            let what =
                format!("{what}, {over:?} of {}, keys {:?}", self.table[over.column], request.keys);
            assert_eq!(got.rows(), groups.len(), "{what}");
            self.compare(over, &frames, &got, &what);
        }
    }

    fn compare(
        &self,
        over: &OverWindow,
        frames: &[(usize, Range<usize>)],
        got: &Column,
        what: &str,
    ) {
        let kind = over.aggregation.kind();
        let dtype = result_type(kind, self.table[over.column].dtype).unwrap();
        let wanted = frames
            .iter()
            .map(|(row, frame)| result(&self.table, over, frame.clone(), *row, &self.input_rows));
        let is_list = match over.aggregation.parameters() {
            Parameters::Quantiles { quantiles, .. } => quantiles.len() > 1,
            _ => matches!(kind, Kind::CollectList | Kind::CollectSet),
        };
        if !is_list {
            let wanted: Vec<_> =
                wanted.map(|one| one.map_or(Wanted::Null, |mut one| one.remove(0))).collect();
            let rows = frames.iter().map(|(row, _)| self.input_rows[*row]);
            let got = Data::download(self.engine, got, what).take(rows);
            return check_wanted(&got, dtype, &wanted, what, |at| format!(" {:?}", frames[at]));
        }
        assert_eq!(got.dtype(), DType::LIST, "{what}");
        let lists = succeed(self.engine.download(got), what);
        let elements =
            Data::download(self.engine, &succeed(self.engine.children(got), what)[0], what);
        assert_eq!(elements.dtype, dtype, "{what}");
        for ((row, frame), wanted) in frames.iter().zip(wanted) {
            let row = self.input_rows[*row];
            let what = format_args!("{what}, row {row} with frame {frame:?}");
            assert_eq!(lists.is_valid(row), wanted.is_some(), "{what}: whether it is valid");
            let Some(wanted) = wanted else { continue };
            let mut list = elements.take(lists.element_rows(row).unwrap());
            if kind == Kind::CollectSet {
                let mut order: Vec<_> = (0..list.rows()).collect();
                order.sort_by_key(|&at| Key::of(list.get(at)));
                list = list.take(order.into_iter()).map(dtype, |value| canonical_key(dtype, value));
            }
            check_wanted(&list, dtype, &wanted, what, |_| String::new());
        }
    }
}
