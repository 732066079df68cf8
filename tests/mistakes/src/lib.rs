//! Kernels with the mistakes that learners make, each with its corrected twin.
//!
//! A kernel is compiled twice, with `V` as [`FAULTY`] and as [`FIXED`], so the twins differ only
//! where the source tests `V`.
#![no_std]

#[cfg(not(target_arch = "nvptx64"))]
extern crate std;

pub mod background;
pub mod barriers;
pub mod blocks;
#[cfg(not(target_arch = "nvptx64"))]
pub mod cases;
pub mod indices;
pub mod unwritten;
pub mod waits;
pub mod warps;

/// The version of a kernel that has the mistake.
pub const FAULTY: usize = 0;
/// Its corrected twin.
pub const FIXED: usize = 1;

/// The threads in a block.
pub const BLOCK: usize = 128;
/// The blocks in the grid.
pub const GRID: usize = 4;
/// The bins of a histogram.
pub const BINS: usize = 16;
