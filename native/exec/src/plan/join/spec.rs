//! A join as its operator sees it: a side that is built, and one that probes.

use std::ops::Bound::Included;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use warpfold_core::expr::{Expr as Typed, Field};
use warpfold_ops::join::NullKeys;
use warpfold_parquet::{Filter, Literal};

use crate::indexed::{IndexedRows, null_keys};
use crate::join::{JoinKind, Side};
use crate::plan::node::{Joined, Node, Op, Source, mark_reads};

/// Which rows of a side are given by themselves, and not as part of a pair.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Alone {
    None,
    Matched,
    Unmatched,
    /// All, with whether each has a match in the join's last slot.
    Flagged,
}

impl Alone {
    pub fn drops_unmatched(self) -> bool {
        matches!(self, Self::None | Self::Matched)
    }
}

#[derive(Clone, Debug)]
pub struct JoinSide {
    /// Where its slots start among the join's.
    pub offset: usize,
    pub slots: Vec<Field>,
    pub keys: Vec<usize>,
    /// For each of its slots, whether the join or anything above reads it.
    pub reads: Vec<bool>,
    pub alone: Alone,
}

impl JoinSide {
    pub fn places(&self) -> Range<usize> {
        self.offset..self.offset + self.slots.len()
    }
}

#[derive(Clone, Debug)]
pub struct JoinSpec {
    pub probe: JoinSide,
    pub build: JoinSide,
    pub gives_pairs: bool,
    pub is_null_aware: bool,
    pub nulls: NullKeys,
    /// With the slots that it reads.
    pub condition: Option<(Typed, Vec<bool>)>,
    /// The slots to fill.
    pub needed: Vec<bool>,
    /// The build side, if its index is already there.
    pub shared: Option<Arc<IndexedRows>>,
    /// For each key, set once the build side is in memory.
    bounds: OnceLock<Vec<Option<(i64, i64)>>>,
}

impl JoinSpec {
    pub fn new(join: &Joined, left: &Node, needed: &[bool]) -> Self {
        let (gives_pairs, alone) = match join.kind {
            JoinKind::Inner => (true, [Alone::None; 2]),
            JoinKind::Left => (true, [Alone::Unmatched, Alone::None]),
            JoinKind::Right => (true, [Alone::None, Alone::Unmatched]),
            JoinKind::Full => (true, [Alone::Unmatched; 2]),
            JoinKind::Semi => (false, [Alone::Matched, Alone::None]),
            JoinKind::Anti | JoinKind::NullAwareAnti => (false, [Alone::Unmatched, Alone::None]),
            JoinKind::Exists(_) => (false, [Alone::Flagged, Alone::None]),
        };
        let mut tested = vec![false; needed.len()];
        join.condition.iter().for_each(|condition| mark_reads(condition, &mut tested));
        let nodes = [left, &join.right];
        let side = |at: usize| {
            let (offset, slots) = (at * left.slots.len(), nodes[at].slots.clone());
            let keys: Vec<_> = join.keys.iter().map(|pair| pair[at]).collect();
            let is_read =
                |slot| needed[offset + slot] || tested[offset + slot] || keys.contains(&slot);
            let reads = (0..slots.len()).map(is_read).collect();
            JoinSide { offset, slots, keys, reads, alone: alone[at] }
        };
        let built = usize::from(join.built == Side::Right);
        let (probe, build, nulls) = (side(1 - built), side(built), null_keys(join.nulls_equal));
        let shared = match &nodes[built].op {
            Op::Source(Source::Shared(rows)) => Some(Arc::clone(rows)),
            _ => None,
        };
        let spec = Self {
            shared: shared.filter(|rows| rows.keys == build.keys && rows.index.nulls() == nulls),
            probe,
            build,
            gives_pairs,
            is_null_aware: join.kind == JoinKind::NullAwareAnti,
            nulls,
            condition: join.condition.clone().map(|condition| (condition, tested)),
            needed: needed.into(),
            bounds: OnceLock::new(),
        };
        spec.shared.iter().for_each(|rows| spec.publish_bounds(rows));
        spec
    }

    /// The same join, reading its build side even if that has an index.
    pub fn unshared(&self) -> Self {
        Self { shared: None, ..self.clone() }
    }

    /// `rows` are all of the build side.
    pub fn publish_bounds(&self, rows: &IndexedRows) {
        self.bounds
            .get_or_init(|| (0..rows.keys.len()).map(|key| rows.index.bounds(key)).collect());
    }

    /// Whether the index must have every row of a key.
    pub fn lists_rows(&self) -> bool {
        self.gives_pairs || self.condition.is_some()
    }
}

/// A slot whose rows are of use only within the bounds of a key of a join above.
#[derive(Clone, Debug)]
pub struct KeyBounds {
    join: Arc<JoinSpec>,
    key: usize,
    pub slot: usize,
}

impl KeyBounds {
    /// Those that hold for the build side and for the probe side, given those of the join's result.
    pub fn below(join: &Arc<JoinSpec>, above: &[Self]) -> [Vec<Self>; 2] {
        // Dropping a row of one side must not bring out a row of the other.
        let passed = |side: &JoinSide, other: &JoinSide| -> Vec<_> {
            let passes =
                |of: &&Self| other.alone == Alone::None && side.places().contains(&of.slot);
            let moved = |of: &Self| Self { slot: of.slot - side.offset, ..of.clone() };
            above.iter().filter(passes).map(moved).collect()
        };
        let mut probe = passed(&join.probe, &join.build);
        if join.probe.alone.drops_unmatched() && !join.is_null_aware {
            let own = |(key, &slot)| Self { join: Arc::clone(join), key, slot };
            probe.extend(join.probe.keys.iter().enumerate().map(own));
        }
        [passed(&join.build, &join.probe), probe]
    }

    /// In terms of slots. `None` until the join has been built, or if its keys have no bounds.
    pub fn filter(&self) -> Option<Filter> {
        let (least, most) = self.join.bounds.get()?[self.key]?;
        let bound = |value: i64| Included(Literal::Integer(value.into()));
        Some(Filter::Within(self.slot, bound(least), bound(most)))
    }
}
