//! Passes values between the blocks of one launch, with no fence.
//!
//! Each 32-bit word of a value travels in a 64-bit atomic together with a tag, so a reader that
//! sees the tag has the word. A new tag for each launch saves clearing the memory.

use crate::types::words::Words;
use crate::{Ordering::Relaxed, Out, Shared, Thread, unroll};
use core::marker::PhantomData;

/// A word of a value, as it lies in a mailbox.
#[inline(always)]
pub(crate) fn tagged(word: u32, tag: u32) -> u64 {
    u64::from(tag) << 32 | u64::from(word)
}

/// A row of mailboxes for `T`s, each of a `u64` for every word of a `T`.
#[derive(Clone, Copy)]
pub(crate) struct Mailboxes<'a, T> {
    memory: Out<'a, u64>,
    tag: u32,
    value: PhantomData<T>,
}

impl<'a, T: Words> Mailboxes<'a, T> {
    /// No word of `memory` may have `tag` in its high half until it is posted.
    #[inline(always)]
    pub fn new(memory: Out<'a, u64>, tag: u32) -> Self {
        Self {
            memory,
            tag,
            value: PhantomData,
        }
    }

    /// Fills mailbox `index`.
    #[inline(always)]
    pub fn post(self, index: usize, value: T) {
        let slot = self.slot(index);
        unroll!(w in 0..T::WORDS => {
            slot.atomic_store(w, tagged(value.word(w), self.tag), Relaxed);
        });
    }

    /// What is in mailbox `index`, and whether all of it has arrived.
    #[inline(always)]
    pub fn peek(self, index: usize) -> (T, bool) {
        let (slot, mut arrived) = (self.slot(index), true);
        let value = T::from_words(
            #[inline(always)]
            |w| {
                let word = slot.atomic_load(w, Relaxed);
                arrived &= (word >> 32) as u32 == self.tag;
                word as u32
            },
        );
        (value, arrived)
    }

    /// Sets mailbox `index` back to zero.
    #[inline(always)]
    pub fn empty(self, index: usize) {
        let slot = self.slot(index);
        unroll!(w in 0..T::WORDS => { slot.atomic_store(w, 0, Relaxed) });
    }

    #[inline(always)]
    fn slot(self, index: usize) -> Out<'a, u64> {
        self.memory.slice(index * T::WORDS, T::WORDS)
    }
}

/// Numbers `blocks` blocks in the order in which they start, so a block that waits only for lower
/// numbers never waits for one that has not started. Call it from one thread of each block.
///
/// `counter[0]` must be zero, and is left zero.
#[inline(always)]
pub(crate) fn take_ticket(counter: Out<u64>, blocks: usize) -> usize {
    counter.cast::<u32>().atomic_increment(0, blocks as u32 - 1) as usize
}

/// [`take_ticket`] for a whole block of a one-dimensional grid, passed on through `shared[0]`.
#[inline(always)]
pub(crate) fn take_block_ticket(thread: &Thread, counter: Out<u64>, shared: Shared<u32>) -> usize {
    if thread.thread_idx().x == 0 {
        shared.set(0, take_ticket(counter, thread.grid_dim().x) as u32);
    }
    thread.sync_threads();
    shared.get(0) as usize
}
