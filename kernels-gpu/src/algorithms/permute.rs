//! Gather and scatter, for elements of so many words each. `host::ops::permute` launches them.

use crate::collective::indices::Indices;
use crate::hardware::Refusal;
use crate::{In, Ordering::Relaxed, Out, Pod, Shape, Thread, kernel, unroll};

const BLOCK: usize = 256;
/// The words or indices that a thread takes.
const OWN_LEN: usize = 4;

/// In a scatter with gaps, the index of an item that is not there.
pub const GAP: usize = usize::MAX;

/// The launch shape for `len` words or indices.
pub fn shape(len: usize) -> Shape {
    Shape::covering(len.div_ceil(OWN_LEN), BLOCK)
}

/// Calls `first` for each of the thread's places below `len`, and then `second` with what it gave,
/// so that their loads are in flight together.
#[inline(always)]
fn in_two_steps<T: Copy + Default>(
    thread: &Thread,
    len: usize,
    first: impl Fn(usize) -> T,
    mut second: impl FnMut(usize, usize, T),
) {
    let (start, mut values) = (first_place(thread), [T::default(); OWN_LEN]);
    unroll!(k in 0..OWN_LEN => {
        if start + k * BLOCK < len {
            values[k] = first(start + k * BLOCK);
        }
    });
    unroll!(k in 0..OWN_LEN => {
        if start + k * BLOCK < len {
            second(k, start + k * BLOCK, values[k]);
        }
    });
}

#[inline(always)]
fn first_place(thread: &Thread) -> usize {
    thread.block_idx().x * BLOCK * OWN_LEN + thread.thread_idx().x
}

/// The element that a word belongs to, and its place in that.
#[inline(always)]
fn element_of(word: usize, words: usize) -> (usize, usize) {
    if words <= 1 {
        (word, 0)
    } else {
        (word / words, word % words)
    }
}

/// `output[i] = input[indices[i]]`, where `input` has `len` elements.
#[kernel(W = [u8, u16, u32, u64], block = BLOCK)]
pub fn gather<W: Pod>(
    thread: &Thread,
    input: In<W>,
    len: usize,
    words: usize,
    indices: In<u32>,
    index_bytes: usize,
    output: Out<W>,
) {
    let (indices, mut found) = (Indices::new(indices, index_bytes), [W::zeroed(); OWN_LEN]);
    let locate = |word| {
        let (element, within) = element_of(word, words);
        (indices.get(element), within)
    };
    in_two_steps(
        thread,
        output.len(),
        locate,
        #[inline(always)]
        |k, _, (index, within)| {
            if index >= len {
                thread.core.refuse(Refusal::Index);
            }
            found[k] = input.get(index * words + within);
        },
    );
    in_two_steps(
        thread,
        output.len(),
        |_| (),
        #[inline(always)]
        |k, word, ()| output.set(word, found[k]),
    );
}

/// Checks that each index is below `len`, or is a [`GAP`] if `has_gaps` is not 0, and else sets `is_bad`.
#[kernel(block = BLOCK)]
pub fn check_indices(
    thread: &Thread,
    indices: In<u32>,
    index_bytes: usize,
    len: usize,
    has_gaps: u32,
    is_bad: Out<u32>,
) {
    let indices = Indices::new(indices, index_bytes);
    in_two_steps(
        thread,
        indices.len(),
        |item| indices.get(item),
        |_, _, index| {
            if index >= len && (has_gaps == 0 || index != GAP) {
                is_bad.atomic_store(0, 1, Relaxed);
                thread.core.refuse(Refusal::Index);
            }
        },
    );
}

/// Leaves the number of the last item with each index in `winners`. If `resets` is not 0, it
/// instead sets those to zero, as they must be before.
#[kernel(block = BLOCK)]
pub fn claim_places(
    thread: &Thread,
    indices: In<u32>,
    index_bytes: usize,
    resets: u32,
    winners: Out<u32>,
) {
    let indices = Indices::new(indices, index_bytes);
    in_two_steps(
        thread,
        indices.len(),
        |item| indices.get(item),
        |_, item, index| {
            if index < winners.len() && resets != 0 {
                winners.atomic_store(index, 0, Relaxed);
            } else if index < winners.len() {
                winners.atomic_max(index, item as u32, Relaxed);
            }
        },
    );
}

/// `target[indices[i]] = values[i]` for the `winners`, unless `is_bad` is set.
#[kernel(W = [u8, u16, u32, u64], block = BLOCK)]
pub fn scatter<W: Pod>(
    thread: &Thread,
    values: In<W>,
    words: usize,
    indices: In<u32>,
    index_bytes: usize,
    winners: In<u32>,
    is_bad: In<u32>,
    target: Out<W>,
) {
    let (indices, len) = (
        Indices::new(indices, index_bytes),
        if is_bad.get(0) == 0 { values.len() } else { 0 },
    );
    let claim = |word| {
        let (item, within) = element_of(word, words);
        let index = indices.get(item);
        (
            winners.get_or(index, u32::MAX),
            item as u32,
            index.wrapping_mul(words).wrapping_add(within),
        )
    };
    in_two_steps(thread, len, claim, |_, word, (winner, item, place)| {
        if winner == item {
            target.set(place, values.get(word));
        }
    });
}
