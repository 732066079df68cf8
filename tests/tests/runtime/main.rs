//! Buffers, streams, the cache and graphs.

mod cache;
mod foreign;
mod graphs;
mod memory;
