//! Guesses of how many rows an operator gives. They only choose the side that a join builds.

/// Of a filter's rows, and of an aggregate's.
const KEPT: f64 = 0.25;
/// Of batches that are pushed.
const UNKNOWN_ROWS: f64 = 1e15;

#[derive(Clone, Copy, Debug)]
pub struct Size {
    pub rows: f64,
    /// The part that they are of all there would be without any filter.
    kept: f64,
}

impl Size {
    pub fn of(rows: Option<u64>) -> Self {
        Self { rows: rows.map_or(UNKNOWN_ROWS, |rows| rows as f64), kept: 1.0 }
    }

    pub fn filtered(self) -> Self {
        self.keeping(KEPT)
    }

    fn keeping(self, part: f64) -> Self {
        Self { rows: self.rows * part, kept: self.kept * part }
    }

    pub fn grouped(self) -> Self {
        Self { rows: self.rows * KEPT, ..self }
    }

    pub fn limited(self, rows: usize) -> Self {
        self.keeping((rows as f64 / self.rows.max(1.0)).min(1.0))
    }

    /// Takes each row of the larger table to name one of the smaller, which its filters may drop.
    pub fn joined(self, other: Self) -> Self {
        match self.rows * other.kept >= other.rows * self.kept {
            true => self.keeping(other.kept),
            false => other.keeping(self.kept),
        }
    }

    pub fn crossed(self, other: Self) -> Self {
        Self { rows: self.rows * other.rows, ..self }
    }

    pub fn max(self, other: Self) -> Self {
        if self.rows >= other.rows { self } else { other }
    }
}
