//! Typed device memory, pinned host memory, and the copies between them.

mod arguments;
pub mod buffer;
mod copier;
pub mod copy;
mod fill;
#[cfg(feature = "gpu")]
mod foreign;
pub mod pinned;
mod pool;
pub mod scratch;
pub mod staging;
mod value;
pub mod workspace;
