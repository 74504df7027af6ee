//! A statistic over a window at each row.

use std::ops::Range;

use warpfold::{Aggregation, Bound, DType, Frame, OverWindow, WindowOrder, Windows};

use crate::data::{DOUBLES, Input, Key, Spelling, Spread, Values};
use crate::runs::RunLengths;

/// A group is this many times as long as its window is wide.
const WINDOWS_IN_A_GROUP: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Statistic {
    Sum,
    Mean,
    Min,
    Max,
    Std,
    Median,
}

impl Statistic {
    pub fn values(self) -> Values {
        if self == Self::Sum { Values::Longs } else { DOUBLES }
    }

    /// Like `sum_int64`.
    pub fn name(self) -> String {
        format!("{self:?}_{}", self.values().dtype()).to_lowercase()
    }

    fn aggregation(self) -> Aggregation {
        match self {
            Self::Sum => Aggregation::SUM,
            Self::Mean => Aggregation::MEAN,
            Self::Min => Aggregation::MIN,
            Self::Max => Aggregation::MAX,
            Self::Std => Aggregation::standard_deviation(0),
            Self::Median => Aggregation::MEDIAN,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Framing {
    Fixed,
    /// The same, within runs of equal keys.
    Grouped,
    /// By [`Values::Times`], over about as many rows.
    Range,
    /// The same, with the row in the middle.
    Centred,
    /// From the first row. This and the next have no width of their own.
    Running,
    /// All rows.
    Whole,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rolling {
    pub statistic: Statistic,
    pub framing: Framing,
    pub width: usize,
}

impl Rolling {
    /// The values, then any keys or times.
    pub fn inputs(self) -> Vec<Input> {
        let length = (self.width * WINDOWS_IN_A_GROUP) as u64;
        let ids = (warpfold::MAX_ROWS as u64).div_ceil(length);
        let key = Key {
            spelling: Spelling::Dense,
            spread: Spread::Runs(RunLengths::All(length as usize)),
            ids,
        };
        let mut inputs = vec![Input::Values(self.statistic.values())];
        inputs.extend((self.framing == Framing::Grouped).then_some(Input::Key(key)));
        let is_by_time = matches!(self.framing, Framing::Range | Framing::Centred);
        inputs.extend(is_by_time.then_some(Input::Values(Values::Times)));
        inputs
    }

    pub fn request(self) -> Windows {
        let mut frame = Frame::rows(self.width as i32, 0);
        match self.framing {
            Framing::Fixed | Framing::Grouped => {}
            Framing::Range | Framing::Centred => {
                frame.order.push(WindowOrder { column: 1, descending: false });
                [frame.preceding, frame.following] = self
                    .sides()
                    .map(|rows| Bound::Integer { dtype: DType::INT64, value: ticks(rows).into() });
            }
            Framing::Running => frame.preceding = Bound::Unbounded,
            Framing::Whole => {
                (frame.preceding, frame.following) = (Bound::Unbounded, Bound::Unbounded)
            }
        }
        let keys = (self.framing == Framing::Grouped).then_some(1).into_iter().collect();
        Windows {
            keys,
            aggregations: vec![OverWindow::new(0, self.statistic.aggregation(), frame)],
        }
    }

    /// About how many rows a range reaches back, and ahead.
    fn sides(self) -> [usize; 2] {
        let ahead = if self.framing == Framing::Centred { self.width / 2 } else { 0 };
        [self.width - ahead, ahead]
    }

    /// The rows in a row's window.
    pub fn window(self, row: usize, rows: usize) -> Range<usize> {
        let start = (row + 1).saturating_sub(self.width);
        match self.framing {
            Framing::Fixed => start..row + 1,
            Framing::Grouped => start.max(row - row % (self.width * WINDOWS_IN_A_GROUP))..row + 1,
            Framing::Range | Framing::Centred => {
                // Only the row that is just so many rows away may lie on either side of a bound.
                let ([back, ahead], time) = (self.sides(), |row| Values::Times.unscaled(row));
                let has_first = row >= back && time(row) - time(row - back) <= ticks(back);
                let has_last = time(row + ahead) - time(row) <= ticks(ahead);
                let start = (row + usize::from(!has_first)).saturating_sub(back);
                start..rows.min(row + ahead + usize::from(has_last))
            }
            Framing::Running => 0..row + 1,
            Framing::Whole => 0..rows,
        }
    }
}

fn ticks(rows: usize) -> i64 {
    rows as i64 * Values::TICKS_A_ROW
}
