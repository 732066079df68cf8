//! The choice of what to do with each group of numbers.

use crate::Number;

/// How the numbers of a segment, a run or a group become one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Reduction {
    /// Their sum, which is 0 for none.
    Sum,
    /// The least, as [`min`](super::min) finds it. For none it is [`Number::HIGHEST`].
    Min,
    /// The greatest, as [`max`](super::max) finds it. For none it is [`Number::LOWEST`].
    Max,
}

impl Reduction {
    /// The bits that turn this on `T` into the kernels' sum or minimum, of floats or unsigned integers.
    pub(super) fn flip<T: Number>(self) -> u64 {
        let sign = sign_bit::<T>();
        match (self, T::TYPE.is_float()) {
            (Self::Sum, _) | (Self::Min, true) => 0,
            (Self::Min, false) | (Self::Max, true) => sign,
            (Self::Max, false) => !sign,
        }
    }

    pub(super) fn of_none<T: Number>(self) -> T {
        match self {
            Self::Sum => T::ZERO,
            Self::Min => T::HIGHEST,
            Self::Max => T::LOWEST,
        }
    }
}

/// The top bit of a signed type, and else 0.
pub(super) fn sign_bit<T: Number>() -> u64 {
    u64::from(T::LOWEST < T::ZERO) << (8 * size_of::<T>() - 1)
}

/// Calls `function::<S, …>`, where `S` is `T` if that is a float, and else the unsigned integer of its width.
macro_rules! by_storage {
    ($T:ident, $function:ident $(::<$($rest:ty),*>)? ($($argument:expr),*)) => {
        match $T::TYPE.is_float() {
            true => $function::<$T $($(, $rest)*)?>($($argument),*),
            false => $function::<$T::Bits $($(, $rest)*)?>($($argument),*),
        }
    };
}

/// [`by_storage`], with the kernels' operator for the reduction as the second type.
macro_rules! by_operator {
    ($T:ident, $reduction:expr, $function:ident $(::<$rest:ty>)? ($($argument:expr),*)) => {{
        use kernels_gpu::__arguments::{Least, Sum};
        match $reduction {
            Reduction::Sum => $crate::ops::reduction::by_storage!($T, $function::<Sum $(, $rest)?>($($argument),*)),
            _ => $crate::ops::reduction::by_storage!($T, $function::<Least $(, $rest)?>($($argument),*)),
        }
    }};
}

pub(crate) use {by_operator, by_storage};
