//! What one instruction moves to or from global memory.

use super::product::Format;
use crate::hardware::Half;
use crate::{Number, Packet, Pod};

/// A packet where every row starts on one, and otherwise a single element.
pub trait Unit: Pod {
    /// The type in which products of its elements are summed.
    type Sum: Number;
    /// The number of elements.
    const LEN: usize;
    /// Element `index`. Only 16-bit floats need to be told their `format`.
    fn element(&self, index: usize, format: Format) -> Self::Sum;
    /// The unit whose element `i` is the nearest to `element(i)`.
    fn gather(format: Format, element: impl FnMut(usize) -> Self::Sum) -> Self;
}

impl<T: Number> Unit for T {
    type Sum = T;
    const LEN: usize = 1;

    #[inline(always)]
    fn element(&self, _: usize, _: Format) -> T {
        *self
    }

    #[inline(always)]
    fn gather(_: Format, mut element: impl FnMut(usize) -> T) -> Self {
        element(0)
    }
}

impl<T: Number> Unit for Packet<T> {
    type Sum = T;
    const LEN: usize = Packet::<T>::LEN;

    #[inline(always)]
    fn element(&self, index: usize, _: Format) -> T {
        self.get(index)
    }

    #[inline(always)]
    fn gather(_: Format, element: impl FnMut(usize) -> T) -> Self {
        Self::from_fn(element)
    }
}

#[inline(always)]
fn half(format: Format) -> Half {
    match format {
        Format::BF16 => Half::Bf16,
        _ => Half::F16,
    }
}

/// The bits of an `f16` or a `bf16`.
impl Unit for u16 {
    type Sum = f32;
    const LEN: usize = 1;

    #[inline(always)]
    fn element(&self, _: usize, format: Format) -> f32 {
        half(format).widen(*self)
    }

    #[inline(always)]
    fn gather(format: Format, mut element: impl FnMut(usize) -> f32) -> Self {
        half(format).narrow(element(0))
    }
}
