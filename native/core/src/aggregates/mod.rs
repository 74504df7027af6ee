//! The aggregates whose states have a fixed size, each defined in a file with its name.
//!
//! A definition names the columns of states that it needs, and writes its result as an expression
//! over them. A mean of integers asks for an exact sum and a count, and divides the one by the
//! other. Group-by, streaming, reductions and windows differ only in how they fill those columns.

mod any_all;
mod bitwise;
mod co_moments;
mod count;
mod definition;
mod mean;
mod merge_m2;
mod min_max;
mod moments;
mod product;
mod regression;
mod skewness_kurtosis;
mod state_part;
mod sum;
mod sum_overflow;
mod totals;
mod variance;
mod wide_sum;

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, PoisonError};

use self::definition::Builder;
pub use self::definition::{Definition, EmptyGroups, Folding, ResultField, StateColumn};
use crate::aggregation::{Aggregation, Parameters};
use crate::dtype::DType;
use crate::kind::Kind;

/// Writing a program takes about as long as a small group-by, so the latest definitions are kept.
const MOST_KEPT: usize = 64;

/// `None` if the kind has no state of a fixed size, or does not take inputs of these types.
pub fn define(
    aggregation: &Aggregation,
    inputs: &[DType],
    folding: Folding,
) -> Option<Arc<Definition>> {
    type Entry = (Aggregation, Vec<DType>, Folding, Arc<Definition>);
    static KEPT: Mutex<VecDeque<Entry>> = Mutex::new(VecDeque::new());
    let kept = || KEPT.lock().unwrap_or_else(PoisonError::into_inner);
    let is_it = |of: &&Entry| (&of.0, &of.1[..], of.2) == (aggregation, inputs, folding);
    if let Some((.., definition)) = kept().iter().find(is_it) {
        return Some(Arc::clone(definition));
    }
    let (definition, mut kept) = (Arc::new(write(aggregation, inputs, folding)?), kept());
    kept.truncate(MOST_KEPT - 1);
    kept.push_front((aggregation.clone(), inputs.into(), folding, Arc::clone(&definition)));
    Some(definition)
}

fn write(aggregation: &Aggregation, inputs: &[DType], folding: Folding) -> Option<Definition> {
    let define = match aggregation.kind() {
        _ if matches!(aggregation.parameters(), Parameters::StatePart(..)) => state_part::define,
        Kind::Any | Kind::All => any_all::define,
        Kind::BitwiseAgg => bitwise::define,
        Kind::Count | Kind::WideCount => count::define,
        Kind::CoMoments => co_moments::define_state,
        Kind::Covariance | Kind::Correlation => co_moments::define,
        Kind::Mean => mean::define,
        Kind::MergeM2 => merge_m2::define,
        Kind::Min | Kind::Max | Kind::ArgMin | Kind::ArgMax => min_max::define,
        Kind::Moments => moments::define,
        Kind::Product | Kind::SumOfSquares => product::define,
        Kind::Regression => regression::define,
        Kind::Skewness | Kind::Kurtosis => skewness_kurtosis::define,
        Kind::Sum => sum::define,
        Kind::SumOverflow => sum_overflow::define,
        Kind::Variance | Kind::Std | Kind::M2 => variance::define,
        Kind::WideSum => wide_sum::define,
        _ => return None,
    };
    let mut builder = Builder::new(aggregation, inputs, folding);
    let result = define(&mut builder)?;
    Some(builder.finish(result))
}
