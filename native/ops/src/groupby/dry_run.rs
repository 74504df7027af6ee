//! A group-by that first tells its backend what it is about to do.

use std::sync::Arc;

use warpfold_core::buffer::Location;
use warpfold_core::dry_run::DryRun;
use warpfold_core::kind::Kind;
use warpfold_core::{Backend, Column, Result};

use super::{GroupBy, Grouped, group_by};
use crate::made_up::ColumnForm;

struct Call {
    table: Vec<Column>,
    request: GroupBy,
}

impl DryRun for Call {
    fn rows(&self) -> usize {
        self.table.first().map_or(0, Column::rows)
    }

    fn run(&self, backend: &dyn Backend, _: usize) -> Result<()> {
        let table = self.table.iter().map(|column| ColumnForm::of(column).made_up(backend));
        let mut request = self.request.clone();
        // A user's function must never see made-up rows.
        request.aggregations.retain(|(_, of)| of.kind() != Kind::HostUdf);
        group_by(backend, &table.collect::<Result<Vec<_>>>()?, &request).map(drop)
    }
}

/// [`group_by`], for a call that is no step of a larger one.
pub fn group_by_announced(
    backend: &dyn Backend,
    table: &[Column],
    request: &GroupBy,
) -> Result<Grouped> {
    if backend.location() == Location::Host || request.options.strategy.is_some() {
        return group_by(backend, table, request);
    }
    let call: Arc<dyn DryRun> = Arc::new(Call { table: table.into(), request: request.clone() });
    group_by(backend.expecting(Arc::downgrade(&call)).as_deref().unwrap_or(backend), table, request)
}
