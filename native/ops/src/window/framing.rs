//! From the definition of a frame to the rows of each.

use warpfold_core::frames::{Edges, Extent, Frames, Step};
use warpfold_core::{Backend, Column, Result, Segments};

use super::bounds::Side::{Following, Preceding};
use super::bounds::{UNBOUNDED_ROWS, along_order, has_distances, in_rows, stops_at_peers};
use super::groups::Runs;
use super::request::{Frame, Table};
use crate::dictionary::decode;

pub struct Found {
    pub frames: Frames,
    /// Every frame holds its own row, so none is empty.
    pub holds_own_row: bool,
    /// Set when each frame is its row's whole group.
    pub whole_groups: Option<Segments>,
}

/// A validated frame.
pub enum Framing {
    Extent(Box<Extent>),
    /// At least one side stops at the rows with the same order values; any other is unbounded.
    Peers {
        order: Vec<Column>,
        at_start: bool,
        at_end: bool,
    },
}

const WHOLE_GROUP: Extent =
    Extent::Rows { offsets: -UNBOUNDED_ROWS..UNBOUNDED_ROWS, preceding: None, following: None };

impl Framing {
    pub(super) fn new(backend: &dyn Backend, table: Table, frame: &Frame) -> Result<Self> {
        let order =
            frame.order.iter().map(|order| table.column(order.column, "the order").cloned());
        let order = order.collect::<Result<Vec<_>>>()?;
        match &order[..] {
            [] => {
                let (before, preceding) = in_rows(backend, table, frame.preceding, Preceding)?;
                let (after, following) = in_rows(backend, table, frame.following, Following)?;
                let offsets = 1 - before..(after + 1).min(UNBOUNDED_ROWS);
                Ok(Self::Extent(Extent::Rows { offsets, preceding, following }.into()))
            }
            [order] if has_distances(order.dtype()) => {
                let start = along_order(order.dtype(), frame.preceding, Preceding)?;
                let end = along_order(order.dtype(), frame.following, Following)?;
                let (order, descending) = (order.clone(), frame.order[0].descending);
                let extent = match (start, end) {
                    (None, None) => WHOLE_GROUP,
                    _ => Extent::Values { order, descending, start, end },
                };
                Ok(Self::Extent(extent.into()))
            }
            _ => {
                let name = match &order[..] {
                    [only] => only.type_name(),
                    _ => "several columns".into(),
                };
                let at_start = stops_at_peers(frame.preceding, Preceding, &name)?;
                let at_end = stops_at_peers(frame.following, Following, &name)?;
                Ok(match at_start || at_end {
                    true => Self::Peers { order, at_start, at_end },
                    false => Self::Extent(WHOLE_GROUP.into()),
                })
            }
        }
    }

    pub fn find(self, backend: &dyn Backend, groups: &Runs, rows: usize) -> Result<Found> {
        let (order, at_start, at_end) = match self {
            Self::Peers { order, at_start, at_end } => (order, at_start, at_end),
            Self::Extent(extent) => {
                let holds_own_row = holds_own_row(&extent);
                let whole_groups = is_whole_group(&extent, rows).then(|| groups.segments.clone());
                let frames = find_frames(backend, &groups.segments, *extent, rows)?;
                return Ok(Found { frames, holds_own_row, whole_groups });
            }
        };
        let peers = groups.split_by(backend, &order)?.segments;
        let mut frames = backend.find_frames(&peers, &WHOLE_GROUP, rows)?;
        if !(at_start && at_end) {
            let whole = backend.find_frames(&groups.segments, &WHOLE_GROUP, rows)?;
            let (first, last) = if at_start { (frames, whole) } else { (whole, frames) };
            let ([starts, _], [_, ends]) = (first.edges, last.edges);
            frames =
                Frames { rows, reach: first.reach.start..last.reach.end, edges: [starts, ends] };
        }
        Ok(Found { frames, holds_own_row: true, whole_groups: None })
    }
}

fn find_frames(
    backend: &dyn Backend,
    groups: &Segments,
    extent: Extent,
    rows: usize,
) -> Result<Frames> {
    let plain = |column: Option<Column>| column.map(|column| decode(backend, &column)).transpose();
    let extent = match extent {
        Extent::Rows { offsets, preceding: None, following: None } if groups.count() == 1 => {
            let cut = |offset: i64| offset.clamp(-(rows as i64), rows as i64);
            let edges = [Edges::AtReach, Edges::AtReach];
            return Ok(Frames { rows, reach: cut(offsets.start)..cut(offsets.end), edges });
        }
        Extent::Rows { offsets, preceding, following } => {
            Extent::Rows { offsets, preceding: plain(preceding)?, following: plain(following)? }
        }
        Extent::Values { order, descending, start, end } => {
            Extent::Values { order: decode(backend, &order)?, descending, start, end }
        }
    };
    backend.find_frames(groups, &extent, rows)
}

fn is_whole_group(extent: &Extent, rows: usize) -> bool {
    let Extent::Rows { offsets, preceding: None, following: None } = extent else { return false };
    offsets.start <= 1 - rows as i64 && offsets.end >= rows as i64
}

fn holds_own_row(extent: &Extent) -> bool {
    let goes = |step: Option<Step>, back: bool| match step {
        None | Some(Step::Integer { length: Some(0), .. } | Step::Float(0.0)) => true,
        Some(Step::Integer { backward, .. }) => backward == back,
        Some(Step::Float(step)) => (step < 0.0) == back,
    };
    match extent {
        Extent::Rows { offsets, preceding: None, following: None } => offsets.contains(&0),
        Extent::Rows { .. } => false,
        Extent::Values { start, end, .. } => goes(*start, true) && goes(*end, false),
    }
}
