//! One-line calls on plain slices: upload, run an operation of [`crate::ops`], download.
//!
//! `calls` lists them. Those of `chunked` describe a job for the `pipeline`, and those of `whole`
//! need all their data on the device at once. Either borrows a `workspace` from the device's
//! `pool`, and moves data through its `staging` memory: by a crew, or for one chunk by `feed`.

pub mod calls;
mod chunked;
mod feed;
mod layout;
mod pipeline;
mod pool;
mod staging;
mod whole;
mod workspace;

pub(crate) use pool::{Pool, ProgressHook};
