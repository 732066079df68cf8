//! Elements of any type as words, for the operations that only move them.

use crate::{Pod, Slice};

/// The bytes of the widest word, up to 8, of which `T` and the address of each slice are made.
pub fn word_bytes<T: Pod>(slices: [Slice<T>; 2]) -> usize {
    const { assert!(size_of::<T>() != 0, "an element must have a size") };
    let fits = |&bytes: &usize| {
        size_of::<T>().is_multiple_of(bytes)
            && slices.iter().all(|slice| slice.is_aligned_to(bytes))
    };
    [8, 4, 2].into_iter().find(fits).unwrap_or(1)
}
