//! The programs that a group-by is likely to need, before its sample says which.

use std::hash::{DefaultHasher, Hash, Hasher};

use warpfold_core::Column;
use warpfold_core::fold::{KeyedFold, Keys};

use super::ids::FoldById;
use super::operator::GroupByOperator;
use super::packing::Packing;
use super::passes::StateLayout;
use super::records::RecordShape;
use super::runs::MarkRuns;
use super::shared::SharedShape;
use super::strategy::Strategy;
use super::thresholds::{FEW_ROWS, FEWEST_DIRECT_GROUPS};
use crate::compiler::Fixed;
use crate::forecast::{Forecast, Odds};
use crate::gpu::Gpu;
use crate::keys::GroupingKeys;

impl GroupByOperator<'_> {
    /// The packing of the keys, unless it takes the lengths of strings, which only a sample has.
    pub fn foreseen_packing(&self) -> Option<Packing> {
        let keys = self.fold.keys.columns;
        Packing::new(keys, 0).filter(|_| keys.iter().all(|key| key.dtype().element().is_some()))
    }

    /// Does nothing but take a hash, if a fold like this one has come lately.
    pub fn prepare(&self) {
        let (Self { gpu, fold, .. }, mut hasher) = (self, DefaultHasher::new());
        for column in fold.keys.columns.iter().chain(fold.inputs) {
            let form = (column.validity().is_some(), column.is_dictionary());
            (column.dtype().element(), form).hash(&mut hasher);
        }
        fold.states.hash(&mut hasher);
        if self.forced.is_none() && gpu.is_new_request(hasher.finish()) {
            let rows = fold.keys.rows();
            // A dry run has a better idea of the groups, and makes the guesses.
            let groups = if gpu.has_dry_run_to_make() { 1 } else { rows };
            let add = |forecast: &mut _| forecast_fold(gpu, fold, rows, groups, forecast);
            // The program for strings is only a guess, and a wrong one must not cost a wait.
            match self.foreseen_packing().and(shared_shapes(fold.keys, &self.states).next()) {
                Some(first) => gpu.prepare(&first, add),
                None => gpu.prepare(&Fixed::Sample, add),
            }
        }
    }
}

/// For a fold like this one, but of so many rows in at most so many groups. It reads no buffer.
/// The rarer strategies are not guessed at, since each program delays all the others.
pub(crate) fn forecast_fold(
    gpu: &Gpu,
    fold: &KeyedFold,
    rows: usize,
    groups: usize,
    forecast: &mut Forecast,
) {
    let (keys, states) = (fold.keys, StateLayout::new(fold));
    forecast.add(Odds::Sure, shared_shapes(keys, &states));
    forecast.add(Odds::Sure, [Fixed::Sample, Fixed::Finish, Fixed::Columns]);
    if groups < FEWEST_DIRECT_GROUPS {
        return;
    }
    forecast.add(Odds::Even, [Fixed::Marks]);
    if rows <= FEW_ROWS {
        forecast.add(Odds::Even, [Fixed::GroupIds]);
        return forecast.add(Odds::Even, by_id_shapes(&states));
    }
    let records = record_shapes(gpu, fold);
    let are_numbered = records.iter().any(|record| record.by_id);
    forecast.add(Odds::Even, are_numbered.then_some(Fixed::GroupIds));
    forecast.add(Odds::Even, records);
}

pub(crate) fn forecast_runs(fold: &KeyedFold, forecast: &mut Forecast) {
    forecast_marks(fold.keys.columns, forecast);
    forecast.add(Odds::Sure, by_id_shapes(&StateLayout::new(fold)));
    forecast.add(Odds::Sure, [Fixed::GroupIds, Fixed::Marks, Fixed::Finish, Fixed::Columns]);
}

pub(crate) fn forecast_marks(keys: &[Column], forecast: &mut Forecast) {
    match MarkRuns::of(keys) {
        Some(program) => forecast.add(Odds::Sure, [program]),
        None => forecast.add(Odds::Sure, [Fixed::GroupIds]),
    }
}

fn longest_string(keys: Keys) -> usize {
    keys.columns.iter().map(Column::likely_string_bound).max().unwrap_or(0)
}

fn shared_shapes(keys: Keys, states: &StateLayout) -> impl Iterator<Item = SharedShape> {
    let packing = Packing::new(keys.columns, longest_string(keys));
    states.pass_shapes().map(move |pass| SharedShape {
        packing: packing.clone(),
        pass,
        combine: false,
    })
}

fn by_id_shapes(states: &StateLayout) -> impl Iterator<Item = FoldById> {
    states.pass_shapes().map(FoldById)
}

fn record_shapes(gpu: &Gpu, fold: &KeyedFold) -> Vec<RecordShape> {
    // This operator launches nothing, and one key takes no upload to describe.
    let first = Keys { columns: &fold.keys.columns[..1], dropping: 0 };
    let passes = GroupingKeys::new(gpu, first).ok().and_then(|keys| {
        let operator =
            GroupByOperator { gpu, fold, states: StateLayout::new(fold), keys, forced: None };
        operator.passes(longest_string(fold.keys), Strategy::Partitioned)
    });
    let both = |(_, shape): (_, RecordShape)| [shape.halved(gpu.device.shared_bytes), Some(shape)];
    passes.into_iter().flatten().flat_map(both).flatten().collect()
}
