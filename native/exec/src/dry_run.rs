//! A query's operators, run on made-up rows in place of its sources.

use std::sync::atomic::AtomicBool;
use std::sync::{Arc, OnceLock};

use warpfold_core::dry_run::{DryRun, MADE_UP_ROWS};
use warpfold_core::{Backend, Column, Memory, Result};
use warpfold_ops::made_up::ColumnForm;

use crate::operators::{Context, Inbox, Output, Poll, Pushed, Spilling, build};
use crate::plan::{Detail, Op, Planned, Source};
use crate::query::Query;
use crate::schema::empty_column;

/// No filter's condition suits made-up rows, so in each variant they all keep this many eighths. An
/// aggregate takes the first as a mask, and has the second copied.
const KEPT_EIGHTHS: [usize; 2] = [7, 1];
/// Cross joins can make any number of rows from a few.
const MOST_POLLS_AN_OPERATOR: usize = 32;
/// A table of more rows may well come in several batches, whose states are then merged.
const ONE_BATCH_ROWS: usize = 1 << 24;

pub struct QueryDryRun {
    query: Query,
    reproducible_sums: bool,
    has_filter: bool,
    /// Whether it keeps some columns in the backend's memory, as its query does.
    pub holds_tables: bool,
    /// Of the largest source that is not pushed.
    rows: usize,
    /// The rows and columns of each input's first batch.
    pushed: Vec<OnceLock<(usize, Vec<ColumnForm>)>>,
}

impl QueryDryRun {
    pub fn new(query: &Query, plan: &[Planned], reproducible_sums: bool) -> Self {
        let rows = |planned: &Planned| match (&planned.op, &planned.detail) {
            (Op::Source(Source::Table(table)), _) => table[0].rows(),
            (_, Detail::Scan(scan)) => scan.rows() as usize,
            _ => 0,
        };
        Self {
            query: query.clone(),
            reproducible_sums,
            has_filter: plan.iter().any(|planned| matches!(planned.op, Op::Filter(..))),
            holds_tables: plan.iter().any(|of| matches!(of.op, Op::Source(Source::Table(_)))),
            rows: plan.iter().map(rows).max().unwrap_or(0),
            pushed: vec![OnceLock::new(); query.inputs()],
        }
    }

    pub fn note_pushed(&self, input: usize, batch: &[Column]) {
        self.pushed[input]
            .get_or_init(|| (batch[0].rows(), batch.iter().map(ColumnForm::of).collect()));
    }

    /// The forms of a source's slots, and whether it may give several batches.
    fn forms(&self, source: &Planned) -> Result<(Vec<ColumnForm>, bool)> {
        let of_table = |table: &[Column]| {
            (table.iter().map(ColumnForm::of).collect(), table[0].rows() > ONE_BATCH_ROWS)
        };
        let plain = source.slots.iter().map(|field| Ok(ColumnForm::of(&empty_column(&field.ty)?)));
        let mut forms = plain.collect::<Result<Vec<_>>>()?;
        Ok(match (&source.op, &source.detail) {
            (Op::Source(Source::Table(table)), _) => of_table(table),
            (Op::Source(Source::Shared(rows)), _) => of_table(&rows.batch.columns()),
            (_, &Detail::Input(input)) => {
                (self.pushed[input].get().map_or(forms, |(_, forms)| forms.clone()), true)
            }
            (_, Detail::Scan(scan)) => {
                let read = forms.iter_mut().zip(&source.needed).filter(|(_, is)| **is);
                if let Some(part) = scan.parts.first() {
                    read.enumerate().for_each(|(at, (form, _))| part.row_group().refine(at, form));
                }
                (forms, scan.parts.len() > 1)
            }
            _ => (forms, false),
        })
    }

    fn batches(&self, backend: &dyn Backend, source: &Planned) -> Result<Pushed> {
        let (forms, has_several) = self.forms(source)?;
        let column = |(form, &is_needed): (&ColumnForm, &bool)| match is_needed {
            true => form.made_up(backend),
            false => Ok(Column::of_fields(MADE_UP_ROWS, Vec::new(), None)),
        };
        let batch = |_| forms.iter().zip(&source.needed).map(column).collect();
        let batches = (0..1 + usize::from(has_several)).map(batch).collect::<Result<_>>()?;
        Ok(Pushed { batches, has_ended: true })
    }
}

impl DryRun for QueryDryRun {
    fn rows(&self) -> usize {
        let pushed = self.pushed.iter().filter_map(OnceLock::get);
        pushed.map(|&(rows, _)| rows).fold(self.rows, usize::max)
    }

    fn variants(&self) -> usize {
        if self.has_filter { KEPT_EIGHTHS.len() } else { 1 }
    }

    fn run(&self, backend: &dyn Backend, variant: usize) -> Result<()> {
        // A plan of its own, since a join tells the scans of its plan which keys it has.
        let (mut plan, mut inbox) = (self.query.plan(1)?, Inbox::default());
        for planned in &mut plan {
            match (&mut planned.op, &mut planned.detail) {
                (Op::Aggregate(of), _) => of.reproducible_sums = self.reproducible_sums,
                (_, Detail::Join(spec)) => *spec = spec.unshared().into(),
                (Op::Source(_), _) => {
                    inbox.inputs.push(self.batches(backend, planned)?);
                    planned.op = Op::Source(Source::Input { has_plain_times: false });
                    planned.detail = Detail::Input(inbox.inputs.len() - 1);
                }
                _ => {}
            }
        }
        let metrics: Vec<_> = plan.iter().map(|_| Arc::default()).collect();
        let spilling = Spilling { host: Memory::new(0), directory: None };
        let kept_eighths = Some(KEPT_EIGHTHS[variant]);
        let mut root = build(backend, &plan, &metrics, &spilling, &Output::Batches, kept_eighths)?;
        let mut context =
            Context { backend, cancelled: &AtomicBool::new(false), inbox: &mut inbox };
        for _ in 0..MOST_POLLS_AN_OPERATOR * plan.len() {
            if !matches!(root.next(&mut context)?, Poll::Batch(_) | Poll::Pending) {
                break;
            }
        }
        Ok(())
    }
}
