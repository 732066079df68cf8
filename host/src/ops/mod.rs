//! The tuned operations, on device memory.
//!
//! Each is queued on a stream and returns at once. Inputs are `&Buffer` or [`Slice`](crate::Slice),
//! and outputs `&mut Buffer` or [`SliceMut`](crate::SliceMut), of any length and alignment.
//! Integers wrap. Floats get the same bits on every run and device, NaN payloads aside.
//!
//! Most are also methods of [`Stream`](crate::Stream), which return a new buffer or a value.

pub(crate) mod histogram;
mod map;
pub(crate) mod matrix;
mod part;
pub(crate) mod reduce;
mod returning;
pub(crate) mod scan;
pub(crate) mod select;
mod sort;
pub mod textbook;
mod words;

pub use histogram::{histogram, histogram_bytes};
pub use kernels_gpu::{scan::Mode, select::Keep};
pub use map::*;
pub use matrix::{matadd, matmul, transpose};
pub(crate) use part::{Needs, Part};
pub use reduce::*;
pub use scan::*;
pub use select::*;
pub use sort::*;
