//! The generations of GPU that a kernel can be compiled for.

use core::fmt::{self, Display};

/// The oldest GPUs that a kernel is for, as in `#[kernel(target = sm_80)]`.
///
/// ```
/// use kernels_gpu::{Thread, entry::Target, kernel};
///
/// #[kernel(target = sm_80)]
/// fn for_ampere(_thread: &Thread) {}
///
/// assert_eq!(for_ampere::kernel().entry().unwrap().target(), Target::Sm80);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Target {
    /// Turing and later: every GPU that is supported.
    Sm75,
    /// Ampere and later.
    Sm80,
    /// Hopper and later.
    Sm90,
    /// Hopper alone.
    Sm90a,
}

impl Target {
    /// Every one, each at the number by which the builder knows it.
    #[doc(hidden)]
    pub const ALL: [Self; 4] = [Self::Sm75, Self::Sm80, Self::Sm90, Self::Sm90a];

    /// The last target that a GPU of this compute capability runs.
    #[doc(hidden)]
    pub const fn of_gpu(major: u32, minor: u32) -> Self {
        match (major, minor) {
            (..8, _) => Self::Sm75,
            (8, _) => Self::Sm80,
            (9, 0) => Self::Sm90a,
            _ => Self::Sm90,
        }
    }

    /// Whether a GPU whose last target is this one runs the kernels for `other`.
    #[doc(hidden)]
    #[inline(always)]
    pub const fn runs(self, other: Self) -> bool {
        self as u32 >= other as u32
    }

    /// Whether a kernel for this target may use the instructions of `other`. rust-cuda never sees them.
    #[inline(always)]
    pub(crate) const fn has(self, other: Self) -> bool {
        !cfg!(all(target_arch = "nvptx64", feature = "rust-cuda")) && self.runs(other)
    }
}

impl Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Sm75 => "sm_75",
            Self::Sm80 => "sm_80",
            Self::Sm90 => "sm_90",
            Self::Sm90a => "sm_90a",
        })
    }
}
