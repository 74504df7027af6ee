//! Quantiles of a column, and of t-digests.

use warpfold_ops::{digests, quantiles};

use crate::{Column, Engine, QuantileMethod, Result};

impl Engine {
    /// A FLOAT64 row for each quantile, from 0 to 1, of a numeric column in any order. They are all
    /// null if it has no valid value.
    pub fn quantile(
        &self,
        column: &Column,
        method: QuantileMethod,
        quantiles: &[f64],
    ) -> Result<Column> {
        self.run([column], |backend| quantiles::of_column(backend, column, method, quantiles))
    }

    /// For each t-digest, a LIST of its estimates of the FLOAT64 `percentiles`, which run from 0
    /// to 1. An empty or null digest gives null, and a null percentile a null element.
    pub fn approx_percentile(&self, digests: &Column, percentiles: &Column) -> Result<Column> {
        self.run([digests, percentiles], |backend| {
            digests::approx_percentile(backend, digests, percentiles)
        })
    }
}
