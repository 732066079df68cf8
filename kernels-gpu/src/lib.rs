//! GPU kernels in safe Rust, and the pieces to write your own.
//!
//! The same source becomes PTX for NVIDIA GPUs and runs on the `host` crate's CPU emulator.
//!
//! ```
//! use kernels_gpu::{In, Number, Out, Thread, kernel};
//!
//! #[kernel(T = [f32, i32])]
//! pub fn double<T: Number>(thread: &Thread, input: In<T>, output: Out<T>) {
//!     let i = thread.global_index();
//!     if i < output.len() {
//!         output.set(i, input.get(i).wrapping_add(input.get(i)));
//!     }
//! }
//!
//! assert_eq!(double::kernel::<f32>().entry().unwrap().name(), "double_f32");
//! ```
#![no_std]
// rust-cuda gives every crate a second `no_std`.
#![cfg_attr(target_arch = "nvptx64", allow(unused_attributes))]
#![cfg_attr(
    target_arch = "nvptx64",
    feature(asm_experimental_arch, link_llvm_intrinsics),
    allow(internal_features)
)]

extern crate self as kernels_gpu;

mod atomic;
mod block;
pub mod entry;
mod float;
mod hardware;
mod lookback;
mod mailbox;
mod number;
mod packet;
mod shape;
mod staged;
mod thread;
mod tile;
mod unroll;
pub mod view;
mod warp;

pub mod histogram;
pub mod map;
pub mod matmul;
pub mod reduce;
pub mod scan;
pub mod select;
#[doc(hidden)]
pub mod sort;
pub mod textbook;
pub mod transpose;

#[doc(hidden)]
#[path = "glue.rs"]
pub mod __private;

pub use block::Block;
pub use bytemuck::{Pod, Zeroable};
pub use core::sync::atomic::Ordering;
pub use entry::Kernel;
pub use float::Float;
#[cfg(not(target_arch = "nvptx64"))]
#[doc(hidden)]
pub use hardware::machine;
pub use kernels_gpu_macros::kernel;
pub use number::{Integer, Number, NumberType};
pub use packet::Packet;
pub use shape::{Dim3, Shape};
pub use thread::Thread;
pub use view::{Constant, In, Out, Shared};
pub use warp::{WARP_SIZE, Warp};
