//! Operations on whole rows: repeating them, searching them, and dropping duplicates.

pub mod distinct;
mod find;
pub mod leading;
pub mod repeat;
pub mod search;
