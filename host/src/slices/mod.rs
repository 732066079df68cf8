//! One-line calls on plain slices: upload, run an operation of [`crate::ops`], download.
//!
//! `calls` lists them. Those of `chunked` describe a `job`, which runs over memory of any size, and
//! those of `whole` need all their data on the device at once. Either borrows a workspace from the
//! device, and moves data through its staging memory.

pub mod calls;
mod chunked;
pub mod job;
mod layout;
pub mod uploaded;
mod whole;
