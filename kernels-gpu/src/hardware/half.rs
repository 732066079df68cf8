//! The 16-bit floats that tensor cores multiply, converted in software.

/// A format of 16 bits.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Half {
    F16,
    Bf16,
}

/// The smallest normal `f16`, and what scales an `f32` with the exponent bits of an `f16` to its value.
const F16_NORMAL: f32 = 1.0 / 16384.0;
const REBIAS: f32 = f32::from_bits((127 + 112) << 23);

impl Half {
    /// The value of `bits`, exactly.
    #[inline(always)]
    pub fn widen(self, bits: u16) -> f32 {
        let bits = u32::from(bits);
        if self == Self::Bf16 {
            return f32::from_bits(bits << 16);
        }
        let shifted = (bits & 0x7fff) << 13;
        let magnitude = match bits & 0x7c00 {
            0x7c00 => shifted | 0x7f80_0000,
            _ => (f32::from_bits(shifted) * REBIAS).to_bits(),
        };
        f32::from_bits(magnitude | (bits & 0x8000) << 16)
    }

    /// The bits that are nearest to `value`, with ties to even.
    #[inline(always)]
    pub fn narrow(self, value: f32) -> u16 {
        let rounded =
            |bits: u32, lost: u32| (bits + (1 << (lost - 1)) - 1 + (bits >> lost & 1)) >> lost;
        let (sign, size) = (value.to_bits() >> 16 & 0x8000, value.abs());
        let magnitude = match self {
            _ if value.is_nan() => 0x7fff,
            Self::Bf16 => rounded(size.to_bits(), 16),
            // The floats from 0.5 on are as far apart as the subnormals, so the sum rounds to one.
            Self::F16 if size < F16_NORMAL => (size + 0.5).to_bits() - 0.5f32.to_bits(),
            Self::F16 => rounded(size.to_bits() - (112 << 23), 13).min(0x7c00),
        };
        (sign | magnitude) as u16
    }
}
