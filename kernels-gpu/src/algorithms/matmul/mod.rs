//! Matrix products. [`Variant::best`] picks a kernel for `c = a × b` on row-major `f32` or `f64`.
//!
//! A block sums one tile of `c` in registers. It walks along `inner` with tiles of `a` and `b` in
//! shared memory, and loads the next pair while it multiplies this one. Every element is one chain
//! of fused multiply-adds in the order of `inner`, so all variants give the same bits.

mod dense;
mod load;
mod panel;
mod product;
#[doc(hidden)]
pub mod split;
#[doc(hidden)]
pub mod strided;
mod sums;
mod tile;
mod tiling;
#[doc(hidden)]
pub mod tiny;
mod unit;
#[cfg(not(target_arch = "nvptx64"))]
mod variant;

#[doc(hidden)]
pub use product::{Format, Product, Strides};
#[cfg(not(target_arch = "nvptx64"))]
pub use variant::Variant;
