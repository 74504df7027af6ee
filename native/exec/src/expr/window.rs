//! The rows that a window function sees.

use super::tree::{Expr, Frame, Kind};

/// Without a frame, a row sees its whole partition; or, if there is an order, the rows up to the
/// last that ties with it.
#[derive(Clone, Debug, Default)]
pub struct Window {
    keys: Vec<Expr>,
    order: Vec<Expr>,
    frame: Option<Frame>,
}

impl Window {
    pub fn partition_by(keys: impl IntoIterator<Item = Expr>) -> Self {
        Self { keys: keys.into_iter().collect(), ..Self::default() }
    }

    pub fn order_by(self, order: impl IntoIterator<Item = Expr>) -> Self {
        Self { order: order.into_iter().collect(), ..self }
    }

    /// `rows_between(Some(-2), Some(0))` is a row and the two before it. `None` is unbounded.
    pub fn rows_between(self, start: Option<i64>, end: Option<i64>) -> Self {
        Self { frame: Some(Frame { is_range: false, start, end }), ..self }
    }

    /// The same by distances along one order column: whole numbers, days of a date, or
    /// microseconds of a timestamp.
    pub fn range_between(self, start: Option<i64>, end: Option<i64>) -> Self {
        Self { frame: Some(Frame { is_range: true, start, end }), ..self }
    }
}

impl Expr {
    /// This aggregate or window function, for each row.
    pub fn over(&self, window: &Window) -> Self {
        let arguments = [self].into_iter().chain(&window.keys).chain(&window.order).cloned();
        Self::new(Kind::Over { keys: window.keys.len(), frame: window.frame }, arguments.collect())
    }
}
