//! What can go wrong.

use host_emulator::{Problem, Report};
use kernels_gpu::{Dim3, entry::Refusal};
use std::fmt;

/// The result of a call into this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure. Its text names the cause and, where there is one, the cure.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Error {
    /// The NVIDIA driver is not installed, or this build has no GPU back end.
    #[error("no NVIDIA driver ({cause}); install one, or use the emulator")]
    #[non_exhaustive]
    NoDriver { cause: String },

    /// The driver has no GPU with this number.
    #[error(
        "there is no GPU {ordinal}: the driver sees {count}; check nvidia-smi and CUDA_VISIBLE_DEVICES"
    )]
    #[non_exhaustive]
    NoSuchGpu { ordinal: usize, count: usize },

    /// The driver cannot load the PTX.
    #[error("the NVIDIA driver supports CUDA {}.{}, but {needed} is needed; update the driver", found.0, found.1)]
    #[non_exhaustive]
    DriverTooOld { found: (u32, u32), needed: String },

    /// The GPU is older than Turing.
    #[error("{name} has compute capability {}.{}, but 7.5 is needed; use a newer GPU or the emulator", found.0, found.1)]
    #[non_exhaustive]
    GpuTooOld { name: String, found: (u32, u32) },

    /// An allocation failed. `memory` says where.
    #[error(
        "out of {memory} memory: {needed} bytes are needed and {free} are free; use less data or free a buffer"
    )]
    #[non_exhaustive]
    OutOfMemory {
        memory: Memory,
        needed: u128,
        free: usize,
    },

    /// A launch is outside a limit of the device or the kernel.
    #[error("cannot launch `{kernel}`: {cause}")]
    #[non_exhaustive]
    BadLaunch { kernel: &'static str, cause: String },

    /// Two lengths that must agree do not.
    #[error("unequal lengths: {} has {} elements, but {} has {}", first.0, first.1, second.0, second.1)]
    #[non_exhaustive]
    LengthMismatch {
        first: (&'static str, usize),
        second: (&'static str, usize),
    },

    /// Any other argument that makes no sense.
    #[error("{cause}")]
    #[non_exhaustive]
    InvalidArgument { cause: String },

    /// The kernel was not compiled for the GPU.
    #[error("`{kernel}` has no PTX: {cause}")]
    #[non_exhaustive]
    NoPtx {
        kernel: &'static str,
        cause: &'static str,
    },

    /// A thread on the GPU failed a bounds check or panicked. The device is still usable.
    #[error("`{kernel}` {} in block {block}, thread {thread}; run it on the emulator to see the source line",
        if *out_of_bounds { "indexed out of bounds" } else { "panicked" })]
    #[non_exhaustive]
    KernelFault {
        kernel: &'static str,
        out_of_bounds: bool,
        block: Dim3,
        thread: Dim3,
    },

    /// The emulator found a mistake in a kernel. The device is still usable.
    #[error(transparent)]
    Emulator(Box<Report>),

    /// The system refused a thread for a large copy.
    #[error("could not start a thread to copy with: {cause}")]
    #[non_exhaustive]
    Thread { cause: String },

    /// A call that the ranks of an MPI job make together failed on `rank`. Every rank gets this error.
    #[error("on rank {rank}: {cause}")]
    #[non_exhaustive]
    Rank { rank: usize, cause: String },

    /// Any other failure of the driver.
    #[error("the NVIDIA driver could not {action}: {cause} (error {code})")]
    #[non_exhaustive]
    Driver {
        action: &'static str,
        code: i32,
        cause: String,
    },
}

/// The memory that ran out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Memory {
    /// The GPU's, or the emulator's.
    Device,
    /// The host's ordinary memory.
    Host,
    /// The host's page-locked memory.
    Pinned,
}

impl fmt::Display for Memory {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Device => "device",
            Self::Host => "host",
            Self::Pinned => "pinned host",
        })
    }
}

impl Error {
    pub(crate) fn invalid(cause: impl Into<String>) -> Self {
        Self::InvalidArgument {
            cause: cause.into(),
        }
    }

    /// Bad input that a kernel found.
    pub(crate) fn refused(kernel: &str, refusal: Refusal) -> Self {
        Self::invalid(format!("{} (found by `{kernel}`)", refusal.cause()))
    }

    /// A launch that failed on the emulator, where a refusal is a panic.
    pub(crate) fn emulated(report: Box<Report>) -> Self {
        let text = report.to_string();
        let is_named =
            |refusal: &Refusal| report.kind() == Problem::Panic && text.contains(refusal.cause());
        match Refusal::ALL.into_iter().find(is_named) {
            Some(refusal) => Self::refused(report.kernel(), refusal),
            None => Self::Emulator(report),
        }
    }

    /// Whether memory or threads ran out, so that a way that needs less may work.
    pub(crate) fn is_shortage(&self) -> bool {
        /// `CUDA_ERROR_OUT_OF_MEMORY`.
        const FULL: i32 = 2;
        matches!(
            self,
            Self::OutOfMemory { .. } | Self::Thread { .. } | Self::Driver { code: FULL, .. }
        )
    }
}

/// Checks that two named lengths agree.
pub(crate) fn same_len(first: (&'static str, usize), second: (&'static str, usize)) -> Result<()> {
    if first.1 == second.1 {
        Ok(())
    } else {
        Err(Error::LengthMismatch { first, second })
    }
}

/// Checks that an input of `len` elements has a `result`, such as a minimum.
pub fn not_empty(result: &str, len: usize) -> Result<()> {
    match len {
        0 => Err(Error::invalid(format!("an empty input has no {result}"))),
        _ => Ok(()),
    }
}
