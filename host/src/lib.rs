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

mod allocation;
mod backend;
mod buffer;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
mod copy;
mod device;
mod error;
mod event;
#[cfg(feature = "gpu")]
mod foreign;
mod info;
mod launch;
pub mod ops;
mod pinned;
mod scratch;
mod slices;
mod stream;

pub use buffer::{Buffer, Slice, SliceMut};
pub use device::Device;
pub use error::{Error, Memory, Result};
pub use event::Event;
pub use info::DeviceInfo;
pub use kernels_gpu::{self, Dim3, Kernel, Number, Pod, Shape};
pub use launch::{Arg, Args, SharedLen};
pub use pinned::{Pinned, Transfer, TransferError};
pub use slices::calls::*;
pub use stream::Stream;

/// The emulator's options and reports.
pub mod emulator {
    pub use host_emulator::{Options, Problem, Report};
}
