//! Runs kernels written in Rust on an NVIDIA GPU, or on a CPU emulator where there is none.
//!
//! ```
//! use host::{Device, ops};
//!
//! let stream = Device::auto().stream()?;
//! let a = stream.upload(&[1.0f32, 2.0, 3.0])?;
//! let b = stream.upload(&[10.0, 20.0, 30.0])?;
//! let mut c = stream.device().alloc(3)?;
//! ops::add(&stream, &a, &b, &mut c)?;
//! assert_eq!(stream.download(&c)?, [11.0, 22.0, 33.0]);
//! # Ok::<(), host::Error>(())
//! ```

// Each folder imports only from those above it.
mod error;

mod backend;

mod runtime;

mod memory;

pub mod ops;

mod slices;

#[doc(hidden)]
pub mod distributed;

pub mod function;

#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod reference;

#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;

pub use backend::DeviceInfo;
pub use error::{Error, Memory, Result};
pub use function::scalar::Scalar;
#[cfg(feature = "half")]
pub use half::{bf16, f16};
pub use kernels_gpu::__function::prelude::{DeviceValue, gpu};
pub use kernels_gpu::{self, Dim3, Integer, Kernel, Number, Pod, Shape};
pub use memory::buffer::{Buffer, Slice, SliceMut};
pub use memory::pinned::{Pinned, Transfer, TransferError};
#[cfg(feature = "ndarray")]
pub use ops::product::array::DeviceArray;
pub use ops::product::view::{Matrix, MatrixMut};
pub use runtime::launch::{Arg, Args, SharedLen};
pub use runtime::{device::Device, event::Event, graph::Graph, stream::Stream};
pub use slices::{calls::*, uploaded::*};

/// What a program with `#[gpu]` functions or kernels needs: `use host::prelude::*;`.
pub mod prelude {
    pub use crate::{Buffer, Device, Scalar, Shape, Stream};
    pub use kernels_gpu::__function::prelude::*;
}

/// The emulator's options and reports.
pub mod emulator {
    pub use host_emulator::{Options, Problem, Report};
}
