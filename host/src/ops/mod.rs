//! The tuned operations, on device memory.
//!
//! Each is queued on a stream and returns at once. Inputs are `&Buffer` or [`Slice`](crate::Slice),
//! and outputs `&mut Buffer` or [`SliceMut`](crate::SliceMut), of any length and alignment.
//! Integers wrap. Floats get the same bits on every run and device, NaN payloads aside. The
//! exception is a [`gemm`] of 16-bit floats, whose last bits depend on the kind of device.
//!
//! Most are also methods of [`Stream`](crate::Stream), which return a new buffer or a value.

mod convert;
pub(crate) mod groups;
pub(crate) mod histogram;
pub(crate) mod indices;
mod keys;
mod map;
pub(crate) mod matrix;
pub(crate) mod merge;
pub(crate) mod moments;
mod part;
mod partition;
pub(crate) mod permute;
pub(crate) mod product;
pub(crate) mod reduce;
pub(crate) mod reduction;
mod returning;
pub(crate) mod scan;
pub(crate) mod search;
pub(crate) mod segments;
pub(crate) mod select;
mod sort;
pub(crate) mod statistics;
pub mod textbook;
mod words;

pub use convert::*;
pub use groups::reduce_groups;
pub use histogram::{histogram, histogram_bytes};
pub use kernels_gpu::{scan::Mode, select::Keep};
pub use keys::*;
pub use map::*;
pub use matrix::{matadd, matmul, transpose};
pub use merge::*;
pub use moments::{mean, variance};
pub(crate) use part::{Needs, Part};
pub use partition::*;
pub use permute::*;
pub use product::{GemmElement, gemm};
pub use reduce::*;
pub use reduction::Reduction;
pub use scan::{
    Scan, exclusive_scan, exclusive_scan_in_place, inclusive_scan, inclusive_scan_in_place, scan,
    scan_with,
};
pub use search::{lower_bound, upper_bound};
pub use segments::*;
pub use select::*;
pub use sort::*;
pub use statistics::{argmax, argmin, quantiles, top_k};

/// Lets the tests run each kernel for tensor cores.
#[doc(hidden)]
pub use product::tensor as __tensor;
