//! How the bytes of a key order it, whatever its type.

use crate::{Integer, Number, Thread};

/// The values of a digit, which is one byte of a key.
pub const RADIX: usize = 256;

/// An order of keys, as masks that turn a digit's place in that order into its bits.
///
/// Integer keys are never changed. A float is sign and magnitude, so its lower bytes are
/// folded while they are sorted.
#[derive(Clone, Copy)]
pub struct KeyOrder {
    /// For every digit.
    reverse: u8,
    /// For the top digit.
    sign: u8,
    /// For the top digit of a negative key.
    magnitude: u8,
}

impl KeyOrder {
    /// The order of `T`, which for floats is that of `total_cmp`.
    pub fn of<T: Number>(descending: bool) -> Self {
        let mask = |applies, mask| if applies { mask } else { 0 };
        Self {
            reverse: mask(descending, 0xff),
            sign: mask(T::LOWEST < T::ZERO, 0x80),
            magnitude: mask(T::TYPE.is_float(), 0x7f),
        }
    }

    /// The order as a kernel's argument.
    pub fn to_bits(self) -> u32 {
        u32::from_le_bytes([self.reverse, self.sign, self.magnitude, 0])
    }

    #[inline(always)]
    pub(super) fn from_bits(bits: u32) -> Self {
        Self {
            reverse: bits as u8,
            sign: (bits >> 8) as u8,
            magnitude: (bits >> 16) as u8,
        }
    }

    /// Flips all but the top byte of a negative float. A second fold undoes the first.
    #[inline(always)]
    pub(super) fn fold<K: Integer>(self, key: K) -> K {
        let negative = K::ZERO.wrapping_sub(key >> (8 * size_of::<K>() as u32 - 1));
        let lower_bytes = if self.is_float() {
            !K::ZERO >> 8
        } else {
            K::ZERO
        };
        key ^ (negative & lower_bytes)
    }

    #[inline(always)]
    fn is_float(self) -> bool {
        self.magnitude != 0
    }
}

/// The passes that sort keys of `K`: one for each byte, from the lowest up. It is an even number.
pub const fn passes<K>() -> usize {
    size_of::<K>()
}

/// One of the [`passes`].
#[derive(Clone, Copy)]
pub(super) struct Pass {
    pub order: KeyOrder,
    pub index: usize,
}

impl Pass {
    /// The digit of `key` that this pass sorts by.
    #[inline(always)]
    pub fn digit<K: Integer>(self, thread: &Thread, key: K) -> usize {
        thread.core.byte_of::<K>(key.to_word(), self.index as u32)
    }

    /// The digit that has `place` in the order.
    #[inline(always)]
    pub fn digit_at<K>(self, place: usize) -> usize {
        let order = self.order;
        let mut digit = place as u8 ^ order.reverse;
        if self.is_last::<K>() {
            digit ^= order.sign | if digit < 0x80 { order.magnitude } else { 0 };
        }
        digit.into()
    }

    /// A key, as this pass would read it, that no later pass puts before another.
    #[inline(always)]
    pub fn padding<K: Integer>(self) -> K {
        let (order, index) = (self.order, passes::<K>() - 1);
        let top = Self { order, index }.digit_at::<K>(RADIX - 1) as u64;
        let lower = if order.reverse == 0 {
            !K::ZERO >> 8
        } else {
            K::ZERO
        };
        let folded = K::from_word(top << (8 * index)) | lower;
        if self.index == 0 {
            order.fold(folded)
        } else {
            folded
        }
    }

    /// Whether this pass folds the keys as it reads them: the first does, and the last undoes it.
    #[inline(always)]
    pub fn folds<K>(self) -> bool {
        self.order.is_float() && (self.index == 0 || self.is_last::<K>())
    }

    #[inline(always)]
    fn is_last<K>(self) -> bool {
        self.index == passes::<K>() - 1
    }
}
