//! Compiles the programs that a new group-by is likely to need, before its sample says which.

use super::operator::GroupByOperator;
use super::packing::Packing;
use super::shared::SharedShape;
use super::thresholds::FEW_ROWS;
use crate::compiler::Fixed;
use crate::gpu::likely;

impl GroupByOperator<'_> {
    /// The packing of the keys, unless it takes the lengths of strings, which only a sample has.
    pub fn foreseen_packing(&self) -> Option<Packing> {
        let keys = self.fold.keys.columns;
        Packing::new(keys, 0).filter(|_| keys.iter().all(|key| key.dtype().element().is_some()))
    }

    /// Those for few groups, and with many rows those that partition them.
    pub fn prepare(&self) {
        let Some(packing) = self.foreseen_packing().filter(|_| self.forced.is_none()) else {
            return;
        };
        let Self { gpu, states, .. } = self;
        let passes = states.rounds().flat_map(|round| states.passes(Some(round), usize::MAX));
        let mut shapes = passes.map(|pass| SharedShape {
            packing: Some(packing.clone()),
            pass: pass.shape,
            combine: false,
        });
        let Some(first) = shapes.next() else { return };
        gpu.prepare(&first, || {
            let mut others: Vec<_> = shapes.map(likely).chain([likely(Fixed::Sample)]).collect();
            if self.fold.keys.rows() > FEW_ROWS {
                others.extend(self.record_shapes().map(likely).chain([likely(Fixed::Marks)]));
            }
            others
        });
    }
}
