//! Any `Pod` value as 32-bit words, the last of them filled up with zeros.

use bytemuck::{Pod, Zeroable, bytes_of, bytes_of_mut};

/// The words that a `T` takes.
pub const fn words<T>() -> usize {
    size_of::<T>().div_ceil(4)
}

/// Word `index` of `value`.
#[inline(always)]
pub fn word<T: Pod>(value: &T, index: usize) -> u32 {
    let (mut word, len) = ([0; 4], (size_of::<T>() - 4 * index).min(4));
    word[..len].copy_from_slice(&bytes_of(value)[4 * index..][..len]);
    u32::from_ne_bytes(word)
}

/// Replaces word `index` of `value`.
#[inline(always)]
pub fn set_word<T: Pod>(value: &mut T, index: usize, word: u32) {
    let len = (size_of::<T>() - 4 * index).min(4);
    bytes_of_mut(value)[4 * index..][..len].copy_from_slice(&word.to_ne_bytes()[..len]);
}

/// Two values with no padding between them.
#[derive(Clone, Copy)]
#[repr(C, packed)]
pub struct Pair<A, B>(pub A, pub B);

// SAFETY: the fields are `Pod`, and a packed struct has no padding.
unsafe impl<A: Pod, B: Pod> Zeroable for Pair<A, B> {}
// SAFETY: as above.
unsafe impl<A: Pod, B: Pod> Pod for Pair<A, B> {}
