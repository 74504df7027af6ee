//! COUNT and WIDE_COUNT, of the valid values or of all the rows.

use super::definition::Builder;
use crate::aggregation::{NullPolicy, Parameters};
use crate::dtype::DType;
use crate::expr::Expr;
use crate::fold::{Fold, State, StatePart};
use crate::kind::Kind;

pub(super) fn define(of: &mut Builder) -> Option<Expr> {
    let dtype = if of.aggregation.kind() == Kind::Count { DType::INT32 } else { DType::INT64 };
    Some(match of.aggregation.parameters() {
        Parameters::Nulls(NullPolicy::Include) => of.column(State::Rows, StatePart::Value, dtype),
        _ => of.value(Fold::Count, dtype),
    })
}
