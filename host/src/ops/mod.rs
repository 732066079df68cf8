//! The tuned operations, on device memory.
//!
//! Each is queued on a stream and returns at once. Inputs are `&Buffer` or [`Slice`](crate::Slice),
//! and outputs `&mut Buffer` or [`SliceMut`](crate::SliceMut), of any length and alignment.
//! Integers wrap. Floats get the same bits on every run and device, NaN payloads aside.

mod map;
mod matrix;
mod sort;
pub mod textbook;

pub use map::*;
pub use matrix::{matadd, matmul, transpose};
pub use sort::*;
