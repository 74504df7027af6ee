//! The native half of the Java API: it turns handles and arrays into calls on one engine.
//!
//! Each module of `entry` holds the native methods of the Java class `Native<Module>`, and each of
//! those runs inside `guard::guarded`.

mod arrays;
mod engine;
mod entry;
mod guard;
mod handles;
mod results;
mod wire;
