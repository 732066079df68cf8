//! Calling `#[gpu]` functions: what can be passed for each parameter, and where a result can go.
//!
//! A function holds one pipeline, which runs as one kernel. The manual's page on GPU functions lists
//! the sources, adapters and terminals.
//!
//! ```
//! use host::prelude::*;
//!
//! #[gpu]
//! fn norm(x: &[f32]) -> f32 {
//!     x.gpu_iter().map(|x| x * x).sum::<f32>().sqrt()
//! }
//!
//! #[gpu]
//! fn divide(x: &mut [f32], by: f32) {
//!     x.gpu_iter().for_each(|x| *x /= by);
//! }
//!
//! let stream = Device::emulator().stream()?;
//! assert_eq!(norm(&stream, &[3.0, 4.0])?, 5.0);
//!
//! // Nothing here waits: the norm stays on the device.
//! let mut x = stream.upload(&[3.0, 4.0])?;
//! let length = norm::queue(&stream, &x)?;
//! divide(&stream, &mut x, &length)?;
//! assert_eq!(stream.download(&x)?, [0.6, 0.8]);
//! # Ok::<(), host::Error>(())
//! ```

mod across_ranks;
mod argument;
mod extent;
mod invocation;
mod launch;
mod phases;
pub(crate) mod scalar;
mod target;

#[doc(hidden)]
pub use argument::Argument;
pub use argument::{Input, InputMut, Value};
#[doc(hidden)]
pub use extent::Extent;
#[doc(hidden)]
pub use invocation::{Invocation, common_length};
pub use target::Target;
