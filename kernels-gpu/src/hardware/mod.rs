//! The only code that differs between rustc, rust-cuda and the emulator.
//!
//! Each back end provides `Core`, the running thread's instruction set, with the same methods.
//! A number crosses this layer as a word: its bits, extended with zeros.

mod dim3;
mod half;
mod number_type;
mod refusal;
mod target;
pub mod tiled;
pub mod unroll;

pub use dim3::Dim3;
pub use half::Half;
pub use number_type::NumberType;
pub use refusal::Refusal;
pub use target::Target;

#[cfg(target_arch = "nvptx64")]
mod gpu;
#[cfg(target_arch = "nvptx64")]
pub use gpu::{CASTS_SATURATE, Core, Map, glue, math};

#[cfg(not(target_arch = "nvptx64"))]
mod emulated;
#[cfg(not(target_arch = "nvptx64"))]
pub mod machine;
#[cfg(not(target_arch = "nvptx64"))]
pub use emulated::{CASTS_SATURATE, Core, Map, glue, math};

/// Where an address points.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Space {
    /// Global memory that nothing writes during the launch.
    ReadOnly,
    /// Global memory.
    Global,
    /// The block's shared memory.
    Shared,
    /// The module's constant memory.
    Constant,
}

/// Work that goes on after the instruction that starts it, and is waited for in groups.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Background {
    /// A thread's copies into shared memory.
    Copies,
    /// A warp's part of the products of shared tiles.
    Products,
    /// A thread's copies of boxes out of shared memory.
    Stores,
}

/// The most sums that a thread holds for a product of shared tiles.
pub const MAX_SUMS: usize = 128;

/// An atomic read-modify-write.
#[derive(Clone, Copy)]
pub enum Update {
    Add,
    Min,
    Max,
    And,
    Or,
    Xor,
    Swap,
    /// Adds one to a `u32`, or goes back to zero from the operand.
    Increment,
    CompareSwap {
        expected: u64,
    },
}

/// How a shuffle picks its source lane.
#[derive(Clone, Copy)]
pub enum Shuffle {
    Index,
    Up,
    Down,
    Xor,
}

impl Shuffle {
    /// The lane that `lane` reads, which is 32 or more if that is outside the warp.
    #[inline(always)]
    pub fn source(self, lane: usize, operand: usize) -> usize {
        match self {
            Self::Index => operand,
            Self::Up => lane.wrapping_sub(operand),
            Self::Down => lane + operand,
            Self::Xor => lane ^ operand,
        }
    }
}
