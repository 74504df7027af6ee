//! cuDF's element-wise calls. Each is a small expression over columns and scalars.

pub mod binary;
pub mod choosing;
pub mod chunks;
pub mod dates;
mod numbers;
pub mod op;
pub mod operand;
mod output;
pub mod strings;
mod typing;
pub mod unary;
