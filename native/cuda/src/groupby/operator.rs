//! One call's keys and states, and the steps that its strategies share.
//!
//! A strategy may leave rows to another, but only all the rows of a group. So partial results have
//! no group in common, and are simply put end to end.

use warpfold_core::fold::{Folded, KeyedFold, Keys};
use warpfold_core::{Buffer, Column, DType, Result};

use super::ids::{Groups, find_groups, fold_by_id};
use super::passes::StateLayout;
use super::sample::fresh_seed;
use super::selection::{Marks, Selection};
use super::strategy::Strategy;
use super::totals::{Totals, Wanted};
use crate::abi::{self, Numbering};
use crate::compiler::Fixed;
use crate::concatenate::concatenate;
use crate::copy::gather;
use crate::driver::Grid;
use crate::gpu::Gpu;
use crate::keys::GroupingKeys;

pub(super) struct GroupByOperator<'a> {
    pub gpu: &'a Gpu,
    pub fold: &'a KeyedFold<'a>,
    pub states: StateLayout<'a>,
    pub keys: GroupingKeys<'a>,
    pub forced: Option<Strategy>,
}

impl<'a> GroupByOperator<'a> {
    pub fn new(gpu: &'a Gpu, fold: &'a KeyedFold<'a>) -> Result<Self> {
        let (states, keys) = (StateLayout::new(fold), GroupingKeys::new(gpu, fold.keys)?);
        Ok(Self { gpu, fold, states, keys, forced: fold.strategy.and_then(Strategy::named) })
    }

    pub fn all_rows(&self) -> Selection {
        Selection::All(self.fold.keys.rows())
    }

    pub fn general(&self, selection: &Selection) -> Result<Folded> {
        let Groups { representatives, ids } = find_groups(self.gpu, &self.keys, selection)?;
        self.by_id(
            selection,
            Numbering { ids: &ids, marks: Buffer::EMPTY, ranks: Buffer::EMPTY },
            &representatives,
            Strategy::General,
        )
    }

    pub fn by_id(
        &self,
        selection: &Selection,
        numbering: Numbering,
        representatives: &Buffer,
        strategy: Strategy,
    ) -> Result<Folded> {
        let totals =
            fold_by_id(self.gpu, &self.states, selection, numbering, representatives.len() / 4)?;
        self.finish(representatives, &totals, strategy)
    }

    /// The result for the first groups of `totals`, given a row of each.
    pub fn finish(
        &self,
        representatives: &Buffer,
        totals: &Totals,
        strategy: Strategy,
    ) -> Result<Folded> {
        let Self { gpu, fold: KeyedFold { keys: Keys { columns, .. }, outputs, .. }, .. } = self;
        let is_bare = |key: &Column| key.dtype().element().is_some() && key.validity().is_none();
        let (keys, outputs) = if columns.iter().all(is_bare) {
            totals.finish_with_keys(gpu, (columns, representatives), outputs)?
        } else {
            let outputs = totals.finish(gpu, outputs, Wanted::First(representatives.len() / 4))?;
            (self.keys_at(representatives)?, outputs)
        };
        Ok(Folded { keys, outputs, strategy: strategy.name() })
    }

    pub fn keys_at(&self, rows: &Buffer) -> Result<Vec<Column>> {
        let rows = Column::fixed(DType::INT32, rows.clone(), None);
        self.fold.keys.columns.iter().map(|key| gather(self.gpu, key, &rows)).collect()
    }

    /// Takes its strategy from the first part. There is at least one.
    pub fn joined(&self, parts: Vec<Folded>) -> Result<Folded> {
        let (strategy, key_count) = (parts[0].strategy, parts[0].keys.len());
        let mut pieces = vec![Vec::new(); key_count + parts[0].outputs.len()];
        for part in parts {
            pieces
                .iter_mut()
                .zip(part.keys.into_iter().chain(part.outputs))
                .for_each(|(pieces, piece)| pieces.push(piece));
        }
        // Each column's pieces are freed as soon as they are joined.
        let join = |mut pieces: Vec<Column>| {
            let dtype = pieces[0].dtype();
            pieces.retain(|piece| piece.rows() > 0);
            if pieces.is_empty() {
                Ok(Column::empty(dtype))
            } else {
                concatenate(self.gpu, &pieces)
            }
        };
        let mut keys = pieces.into_iter().map(join).collect::<Result<Vec<_>>>()?;
        Ok(Folded { outputs: keys.split_off(key_count), keys, strategy })
    }

    /// Cuts a non-empty selection by the hash of its keys, and has `solve` fold each slice.
    pub fn in_slices(
        &self,
        selection: &Selection,
        slices: usize,
        solve: impl Fn(&Selection) -> Result<Folded>,
    ) -> Result<Folded> {
        let (gpu, seed) = (self.gpu, fresh_seed());
        let (module, grid) = (gpu.module(Fixed::GroupIds)?, Grid::over(selection.count()));
        let mut parts = Vec::new();
        for slice in 0..slices {
            let marks = Marks::new(gpu, selection.count())?;
            // SAFETY: the selection is within the keys, and there is a mark for each position.
            unsafe {
                module.launch(
                    grid,
                    abi::mark_slice {
                        keys: self.keys.view(),
                        selection: selection.view(),
                        seed,
                        slice,
                        slices,
                        marks: &marks.bits,
                    },
                )?
            };
            let (rows, _) = marks.count(gpu)?.list(gpu, selection, false)?;
            if !rows.is_empty() {
                parts.push(solve(&Selection::Listed(rows))?);
            }
        }
        Ok(Folded { strategy: Strategy::Sliced.name(), ..self.joined(parts)? })
    }
}
