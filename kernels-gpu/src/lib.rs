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

// Each folder imports only from those above it. A type's module path is part of the descriptions of
// the entries that take it, so the modules with such types are named at the root.
mod hardware;

#[path = "types/packet.rs"]
mod packet;
mod types;

#[path = "simt/fragment.rs"]
pub mod fragment;
mod simt;
#[path = "simt/view.rs"]
pub mod view;

/// Hopper's own forms, which are not kept stable.
#[doc(hidden)]
pub mod __hopper {
    pub use crate::hardware::tiled::{MapLayout, ROW_BYTES, STORED_ROWS};
    pub use crate::simt::hopper::{GroupSums, TensorMap, side, slab_len};
}

#[doc(hidden)]
#[path = "abi/glue.rs"]
pub mod __private;
#[path = "abi/entry.rs"]
pub mod entry;

mod iter;

mod collective;
#[path = "collective/lookback/mod.rs"]
mod lookback;

/// What the hidden kernels share.
#[doc(hidden)]
pub mod __arguments {
    pub use crate::collective::carries;
    pub use crate::collective::operator::{Least, Operator, Sum};
    pub use crate::collective::order::Ranking;
    pub use crate::collective::step::{Phase, Step};
    pub use crate::lookback::{LEVELS, nodes};
}

#[doc(hidden)]
#[path = "algorithms/convert.rs"]
pub mod convert;
#[doc(hidden)]
#[path = "algorithms/groups/mod.rs"]
pub mod groups;
#[path = "algorithms/histogram/mod.rs"]
pub mod histogram;
#[path = "algorithms/map.rs"]
pub mod map;
#[path = "algorithms/matmul/mod.rs"]
pub mod matmul;
#[doc(hidden)]
#[path = "algorithms/merge/mod.rs"]
pub mod merge;
#[doc(hidden)]
#[path = "algorithms/permute.rs"]
pub mod permute;
#[path = "algorithms/reduce/mod.rs"]
pub mod reduce;
#[doc(hidden)]
#[path = "algorithms/runs/mod.rs"]
pub mod runs;
#[path = "algorithms/scan.rs"]
pub mod scan;
#[doc(hidden)]
#[path = "algorithms/search.rs"]
pub mod search;
#[doc(hidden)]
#[path = "algorithms/segments/mod.rs"]
pub mod segments;
#[path = "algorithms/select/mod.rs"]
pub mod select;
#[doc(hidden)]
#[path = "algorithms/sort/mod.rs"]
pub mod sort;
#[doc(hidden)]
#[path = "algorithms/statistics/mod.rs"]
pub mod statistics;
#[doc(hidden)]
#[path = "algorithms/tensor/mod.rs"]
pub mod tensor;
#[path = "algorithms/transpose.rs"]
pub mod transpose;

pub mod textbook;

#[doc(hidden)]
#[path = "function/mod.rs"]
pub mod __function;

/// `#[derive(Pod)]` for a crate that does not depend on bytemuck. It implements `Zeroable` too.
pub mod derive {
    pub use kernels_gpu_macros::Pod;
    #[allow(unused_imports)]
    pub use traits::*;

    // Through a glob, so that our derive hides bytemuck's if another crate turns that on.
    mod traits {
        pub use bytemuck::Pod;
    }
}

pub use bytemuck::{Pod, Zeroable};
pub use core::sync::atomic::Ordering;
pub use entry::Kernel;
#[cfg(not(target_arch = "nvptx64"))]
#[doc(hidden)]
pub use hardware::machine;
pub use hardware::{Dim3, NumberType};
pub use kernels_gpu_macros::{DeviceValue, gpu, kernel};
pub use packet::Packet;
pub use simt::{Block, Thread, WARP_SIZE, Warp};
pub use types::{DeviceValue, Float, Integer, Number, Philox, Shape};
pub use view::{Constant, In, Out, Shared};
