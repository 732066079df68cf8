//! Values as 32-bit words, which is how they pass between threads.

use crate::unroll;
use bytemuck::{Pod, bytes_of, bytes_of_mut};

/// A `Pod` value, or several that each start on a word. A field that straddled two words would keep
/// the whole value out of the registers.
pub trait Words: Copy + 'static {
    /// How many words it takes.
    const WORDS: usize;

    /// One of them. A part's last word is filled up with zeros.
    fn word(&self, index: usize) -> u32;

    /// The value with these words, which are asked for in order.
    fn from_words(word: impl FnMut(usize) -> u32) -> Self;

    /// Replaces each `Pod` part.
    fn exchanged(self, exchange: impl Exchange) -> Self;
}

/// A function from any `Pod` type to itself.
pub trait Exchange: Copy {
    fn of<T: Pod>(self, part: T) -> T;
}

impl<T: Pod> Words for T {
    const WORDS: usize = size_of::<T>().div_ceil(4);

    #[inline(always)]
    fn word(&self, index: usize) -> u32 {
        let (mut word, len) = ([0; 4], (size_of::<T>() - 4 * index).min(4));
        word[..len].copy_from_slice(&bytes_of(self)[4 * index..][..len]);
        u32::from_ne_bytes(word)
    }

    #[inline(always)]
    fn from_words(mut word: impl FnMut(usize) -> u32) -> Self {
        let mut value = T::zeroed();
        each_word::<T>(
            #[inline(always)]
            |index| {
                let len = (size_of::<T>() - 4 * index).min(4);
                bytes_of_mut(&mut value)[4 * index..][..len]
                    .copy_from_slice(&word(index).to_ne_bytes()[..len]);
            },
        );
        value
    }

    #[inline(always)]
    #[track_caller]
    fn exchanged(self, exchange: impl Exchange) -> Self {
        exchange.of(self)
    }
}

/// The words of one value, and then those of another. It is packed, as LLVM would copy its padding.
#[derive(Clone, Copy)]
#[repr(C, packed)]
pub struct Both<A, B>(pub A, pub B);

impl<A: Words, B: Words> Words for Both<A, B> {
    const WORDS: usize = A::WORDS + B::WORDS;

    #[inline(always)]
    fn word(&self, index: usize) -> u32 {
        match index.checked_sub(A::WORDS) {
            None => { self.0 }.word(index),
            Some(index) => { self.1 }.word(index),
        }
    }

    #[inline(always)]
    fn from_words(mut word: impl FnMut(usize) -> u32) -> Self {
        Self(
            A::from_words(&mut word),
            B::from_words(|index| word(A::WORDS + index)),
        )
    }

    #[inline(always)]
    #[track_caller]
    fn exchanged(self, exchange: impl Exchange) -> Self {
        Self(self.0.exchanged(exchange), self.1.exchanged(exchange))
    }
}

/// Calls `visit` with the index of each word of a `T`: unrolled, unless it is huge.
#[inline(always)]
pub fn each_word<T: Words>(mut visit: impl FnMut(usize)) {
    const fn unrolled(words: usize) -> usize {
        if words < 32 { words } else { 32 }
    }
    unroll!(index in 0..unrolled(T::WORDS) => { visit(index) });
    (unrolled(T::WORDS)..T::WORDS).for_each(visit);
}
