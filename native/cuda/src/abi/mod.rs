//! What the host and the kernels must agree on, declared once: each kernel's parameters, and the
//! structs, enums and constants that both sides use. Each folder of `kernels` has a module.
//!
//! A declaration becomes a Rust item, and CUDA text that is put before the file it is listed under.
//!
//! | declaration | in Rust | in the kernel file |
//! |---|---|---|
//! | `kernel name(field: type, ...);` | a struct to launch | `KERNEL(name) { ... }` |
//! | `struct Name<'a> { field: type, ... }` | a struct to pass | `FIELDS(Name);` in a struct |
//! | `pod Name { field: type, ... }` | a struct to read back, of exactly those types | the same |
//! | `enum Name: u64 { A, ... }` | an enum | `Name::A` |
//! | `core_enum Name: u64 { A, ... }` | nothing: core has the enum | `Name::A` |
//! | `const NAME: usize = value;` | a constant | `NAME`, a `u32` |
//!
//! | type of a field | in Rust | in CUDA |
//! |---|---|---|
//! | `u32`, only in a kernel | `usize`, cut to 32 bits | `u32` |
//! | `usize`, `u128` | the same | `u64`, `Halves` |
//! | `bool` | the same | `bool` in a kernel, `u64` in a struct |
//! | `u64`, `i64`, `f64`, `&Column`, an enum or a struct | the same | the same |
//! | `*const T`, `*mut T` | `&Buffer` | `const T*`, `T*`; null for an empty buffer |
//! | `[T; N]` | an array | `T[N]` |
//! | `[T; dyn N]`, only in a struct | a slice | `T[N]`, where the program defines `N` |
//! | `&dyn Name` | any declared struct | `Name`, which the program defines as that struct |
//!
//! A kernel's parameter may be marked `#[restrict]` or `#[grid_constant]`. Without the second, a
//! struct that is indexed at run time, or whose address is taken, is copied to local memory.
//!
//! A kernel that builds one of these structs must not rely on the order of fields of one type.

#[macro_use]
mod macros;

mod aggregates;
mod arrange;
mod common;
mod copy;
pub(crate) mod cuda;
mod digest;
mod expr;
mod groupby;
mod join;
mod long;
mod pages;
mod pieces;
mod quantile;
mod scan;
mod segments;
mod sort;
mod window;

pub(crate) use self::aggregates::*;
pub(crate) use self::arrange::*;
pub(crate) use self::common::*;
pub(crate) use self::copy::*;
pub(crate) use self::digest::*;
pub(crate) use self::expr::*;
pub(crate) use self::groupby::*;
pub(crate) use self::join::*;
pub(crate) use self::long::*;
pub(crate) use self::pages::*;
pub(crate) use self::pieces::*;
pub(crate) use self::quantile::*;
pub(crate) use self::scan::*;
pub(crate) use self::segments::*;
pub(crate) use self::sort::*;
pub(crate) use self::window::*;

/// The name of each kernel file that has declarations, with their CUDA text.
pub(crate) fn cuda_texts() -> Vec<(&'static str, String)> {
    let families = [
        aggregates::texts,
        arrange::texts,
        common::texts,
        copy::texts,
        digest::texts,
        expr::texts,
        groupby::texts,
        join::texts,
        long::texts,
        pages::texts,
        pieces::texts,
        quantile::texts,
        scan::texts,
        segments::texts,
        sort::texts,
        window::texts,
    ];
    families.into_iter().flat_map(|family| family()).collect()
}
