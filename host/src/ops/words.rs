//! Elements of any type as words, for the operations that only move them.

use crate::{Pod, Slice};

/// The bytes of the widest word, up to 8, of which `T` and the address of each slice are made.
pub fn word_bytes<T: Pod>(slices: [Slice<T>; 2]) -> usize {
    const { assert!(size_of::<T>() != 0, "an element must have a size") };
    widest_word(size_of::<T>(), slices)
}

/// [`word_bytes`] for elements of so many `bytes`.
pub fn widest_word<T: Pod>(bytes: usize, slices: [Slice<T>; 2]) -> usize {
    let fits = |&word: &usize| {
        bytes.is_multiple_of(word) && slices.iter().all(|slice| slice.is_aligned_to(word))
    };
    [8, 4, 2].into_iter().find(fits).unwrap_or(1)
}

/// Calls `function::<W>`, where `W` is the unsigned integer of so many bytes.
macro_rules! by_words {
    ($bytes:expr, $function:ident $arguments:tt) => {
        match $bytes {
            8 => $function::<u64> $arguments,
            4 => $function::<u32> $arguments,
            2 => $function::<u16> $arguments,
            _ => $function::<u8> $arguments,
        }
    };
}

pub(super) use by_words;
