//! Expressions: what is computed from each row of a table.
//!
//! An [`Expr`] is typed and checked as it is built. Each function writes its meaning as [`Term`]s
//! over a few primitive [`Op`]s, with nulls and errors as values of their own. So the rules of
//! types, nulls and errors exist once, and a backend runs only a [`Program`] of primitives.

mod arithmetic;
mod cast;
mod decimal;
mod digits;
mod hash;
mod interval;
mod logic;
mod math;
mod narrow;
mod node;
mod op;
mod program;
mod rules;
mod term;
mod text;
mod time;
mod types;
mod zone;

pub use arithmetic::Arithmetic;
pub use digits::{exact_power_of_ten, integer_range};
pub use logic::Comparison;
pub use math::BitCount;
pub use node::{Expr, MAX_EXPR_DEPTH, MAX_EXPR_NODES, Value};
pub use op::{ANY_CHARACTER, ANY_TEXT, Lane, Math, Op, Rounding};
pub use program::{Evaluated, Form, Output, Program, Step};
pub use rules::{Mode, Rules};
pub use term::{Failure, Source, Table, Term, rewrite};
pub use text::{Side, like_pattern};
pub use time::{DateField, TimeUnit};
pub use types::{Field, MAX_PRECISION, Type};
pub use zone::Zone;
