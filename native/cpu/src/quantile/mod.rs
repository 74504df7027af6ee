//! Quantiles.

pub mod position;
