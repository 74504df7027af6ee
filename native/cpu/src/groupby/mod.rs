//! Grouping by key.
//!
//! Keys become a few [`words`] each ([`packed`], [`general`]), and a [`table`] turns words into
//! dense ids. In a [`scan`] each thread folds rows into a table of its own, its front, and puts the
//! rows that the front has no room for in its [`buffer`], sorted by radix partition. Each partition
//! then has its share of every front and buffer folded in one small table ([`fold`]).
//!
//! Every strategy is a setting of that one flow, which the [`plan`] chooses from a [`sample`]. So
//! when the sample misleads, the scan changes course and no work is lost.

mod buffer;
mod fold;
mod general;
mod grouper;
mod groups;
pub mod hash;
mod ids;
mod keys;
mod lists;
mod numbers;
mod packed;
mod partition;
mod passes;
mod perfect;
mod plan;
mod runs;
mod sample;
mod scan;
mod table;
#[cfg(test)]
mod tests;
mod unpack;
mod words;

pub use self::fold::{explain, fold_by_key};
pub use self::general::hash_rows;
pub use self::ids::group_ids;
pub use self::numbers::{have_same_key, number_rows};
pub use self::plan::STRATEGIES;
pub use self::runs::fold_runs;
