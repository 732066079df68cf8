//! What one instruction moves to or from global memory.

use super::product::Format;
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

/// The difference between the exponent biases of `f32` and `f16`, in its place in an `f32`.
const REBIAS: u32 = (127 - 15) << 23;
/// The bits of an `f32`'s fraction that an `f16` lacks.
const DROPPED: u32 = 13;
const F16_INFINITY: u32 = 0x7c00;
/// A NaN in both 16-bit formats.
const NAN: u16 = 0x7fff;

/// The bits of an `f16` or a `bf16`.
impl Unit for u16 {
    type Sum = f32;
    const LEN: usize = 1;

    #[inline(always)]
    fn element(&self, _: usize, format: Format) -> f32 {
        let high = u32::from(*self) << 16;
        let shifted = high << 1 >> (17 - DROPPED);
        let magnitude = match shifted < F16_INFINITY << DROPPED {
            // A multiplication corrects the exponent of a subnormal too.
            true => (f32::from_bits(shifted) * f32::from_bits(REBIAS + 1f32.to_bits())).to_bits(),
            false => shifted | f32::INFINITY.to_bits(),
        };
        f32::from_bits(match format {
            Format::BF16 => high,
            _ => high & 1 << 31 | magnitude,
        })
    }

    #[inline(always)]
    fn gather(format: Format, mut element: impl FnMut(usize) -> f32) -> Self {
        let value = element(0);
        let (bits, magnitude) = (value.to_bits(), value.abs());
        let rounded = match format {
            Format::BF16 => shift_to_even(magnitude.to_bits(), 16),
            // The last place of 0.5 is worth the least `f16`, so the addition does the rounding.
            _ if magnitude < 1.0 / 16384.0 => (magnitude + 0.5).to_bits() - 0.5f32.to_bits(),
            _ => shift_to_even(magnitude.to_bits() - REBIAS, DROPPED).min(F16_INFINITY),
        };
        match value.is_nan() {
            true => NAN,
            false => (bits >> 16 & 0x8000 | rounded) as u16,
        }
    }
}

/// `bits / 2^places`, to the nearest, with ties to even.
#[inline(always)]
fn shift_to_even(bits: u32, places: u32) -> u32 {
    (bits + ((1 << (places - 1)) - 1) + (bits >> places & 1)) >> places
}
