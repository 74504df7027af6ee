//! The expressions of a query, which name their columns.
//!
//! Building one never fails. It is checked, and given its type, by the query that takes it.

mod fluent;
mod literal;
mod tree;
mod window;

pub use fluent::{
    coalesce, col, concat, count, dense_rank, greatest, least, lit, percent_rank, rank, row_number,
    struct_of, when,
};
pub use literal::Literal;
pub(crate) use literal::Scalar;
pub use tree::Expr;
pub(crate) use tree::{Frame, Kind};
pub use window::Window;
