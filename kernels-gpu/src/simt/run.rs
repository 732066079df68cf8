//! Runs: the few neighbouring elements that one thread moves with the widest instructions that fit.

use crate::types::words::{Words, each_word};
use crate::view::{Readable, View, Writable};
use crate::{Packet, Shared, unroll};
use bytemuck::{Pod, bytes_of, bytes_of_mut};

/// Room for the longest run. The compiler drops the elements that a shorter one leaves unused.
pub type Run<T> = [T; MAX_RUN];
pub const MAX_RUN: usize = 16;

/// A choice of the elements in a run: a power of two.
pub trait RunLen {
    const LEN: usize;
}

/// Runs of `N` elements.
pub enum Fixed<const N: usize> {}

impl<const N: usize> RunLen for Fixed<N> {
    const LEN: usize = N;
}

/// The widest access of which so many `bytes` are a multiple.
pub const fn piece_bytes(bytes: usize) -> usize {
    1 << (bytes | 16).trailing_zeros()
}

/// Calls a method with the type of the pieces of a run.
macro_rules! by_pieces {
    ($view:ident.$method:ident $arguments:tt) => {
        if const { piece_bytes(L::LEN * size_of::<T>()) == 16 } {
            $view.$method::<L, Packet<u32>> $arguments
        } else if const { piece_bytes(L::LEN * size_of::<T>()) == 8 } {
            $view.$method::<L, u64> $arguments
        } else if const { piece_bytes(L::LEN * size_of::<T>()) == 4 } {
            $view.$method::<L, u32> $arguments
        } else if const { piece_bytes(L::LEN * size_of::<T>()) == 2 } {
            $view.$method::<L, u16> $arguments
        } else {
            $view.$method::<L, u8> $arguments
        }
    };
}

/// Runs `$body` for each `$W` in a run: unrolled, so that it stays in registers, unless it is huge.
macro_rules! each_piece {
    ($piece:ident => $body:block) => {
        unroll!($piece in 0..unrolled_pieces::<T, L, W>() => $body);
        for $piece in unrolled_pieces::<T, L, W>()..L::LEN * size_of::<T>() / size_of::<W>() $body
    };
}

const fn unrolled_pieces<T, L: RunLen, W>() -> usize {
    let pieces = L::LEN * size_of::<T>() / size_of::<W>();
    if pieces < 32 { pieces } else { 32 }
}

/// Larger elements may move in a loop. That works on a copy of each, or it would keep the whole
/// [`Run`] in local memory.
const MAX_UNROLLED_BYTES: usize = 128;

/// Copies a `W` to or from a run of `T`s. Where those straddle words it goes byte by byte, since LLVM
/// leaves in memory whatever has accesses that overlap in part.
#[inline(always)]
fn copy<T, W>(from: &[u8], to: &mut [u8]) {
    if const { size_of::<T>() > 2 && !size_of::<T>().is_multiple_of(4) } {
        unroll!(byte in 0..size_of::<W>() => { to[byte] = from[byte] });
    } else {
        to[..size_of::<W>()].copy_from_slice(&from[..size_of::<W>()]);
    }
}

impl<T: Pod, M: Readable> View<'_, T, M> {
    /// Whether the view can be moved as runs.
    #[inline(always)]
    pub(crate) fn has_runs<L: RunLen>(self) -> bool {
        self.is_aligned_to(const { piece_bytes(L::LEN * size_of::<T>()) })
    }

    /// The run with this `index`, in a view that [has runs](Self::has_runs).
    #[inline(always)]
    pub(crate) fn get_run<L: RunLen>(self, index: usize) -> Run<T> {
        let mut run = [T::zeroed(); MAX_RUN];
        if const { size_of::<T>() > MAX_UNROLLED_BYTES } {
            unroll!(k in 0..L::LEN => {
                let mut element = T::zeroed();
                self.read_run::<Fixed<1>>(index * L::LEN + k, bytes_of_mut(&mut element));
                run[k] = element;
            });
        } else {
            self.read_run::<L>(index, bytes_of_mut(&mut run));
        }
        run
    }

    #[inline(always)]
    fn read_run<L: RunLen>(self, index: usize, bytes: &mut [u8]) {
        by_pieces!(self.read_pieces(index, bytes));
    }

    #[inline(always)]
    fn read_pieces<L: RunLen, W: Pod>(self, index: usize, bytes: &mut [u8]) {
        let pieces = self.slice(index * L::LEN, L::LEN).cast::<W>();
        each_piece!(piece => {
            copy::<T, W>(bytes_of(&pieces.get(piece)), &mut bytes[piece * size_of::<W>()..]);
        });
    }
}

impl<T: Pod, M: Writable> View<'_, T, M> {
    #[inline(always)]
    pub(crate) fn set_run<L: RunLen>(self, index: usize, run: &Run<T>) {
        if const { size_of::<T>() > MAX_UNROLLED_BYTES } {
            unroll!(k in 0..L::LEN => { self.write_run::<Fixed<1>>(index * L::LEN + k, bytes_of(&{ run[k] })) });
        } else {
            self.write_run::<L>(index, bytes_of(run));
        }
    }

    #[inline(always)]
    fn write_run<L: RunLen>(self, index: usize, bytes: &[u8]) {
        by_pieces!(self.write_pieces(index, bytes));
    }

    #[inline(always)]
    fn write_pieces<L: RunLen, W: Pod>(self, index: usize, bytes: &[u8]) {
        let pieces = self.slice(index * L::LEN, L::LEN).cast::<W>();
        each_piece!(piece => {
            let mut value = W::zeroed();
            copy::<T, W>(&bytes[piece * size_of::<W>()..], bytes_of_mut(&mut value));
            pieces.set(piece, value);
        });
    }
}

/// Places for values in shared memory.
pub(crate) trait Slots<T>: Copy {
    fn get(self, index: usize) -> T;
    fn set(self, index: usize, value: T);
}

impl<T: Pod> Slots<T> for Shared<'_, T> {
    #[inline(always)]
    #[track_caller]
    fn get(self, index: usize) -> T {
        View::get(self, index)
    }

    #[inline(always)]
    #[track_caller]
    fn set(self, index: usize, value: T) {
        View::set(self, index, value);
    }
}

/// Slots that start on 16 bytes, so that a value moves as widely as its size allows.
#[derive(Clone, Copy)]
pub(crate) struct Wide<'a, T>(pub Shared<'a, T>);

impl<T: Pod> Wide<'_, T> {
    /// The one slot that begins so many `bytes` in, with no check on a GPU.
    ///
    /// # Safety
    /// A slot must begin there, and the first must be aligned to [`piece_bytes`].
    #[inline(always)]
    pub unsafe fn slot_at(self, bytes: u32) -> Self {
        // SAFETY: the caller's promise. A slot is a whole number of pieces.
        unsafe {
            let slot = self.0.element_at(bytes);
            core::hint::assert_unchecked(slot.is_aligned_to(const { piece_bytes(size_of::<T>()) }));
            Self(slot)
        }
    }
}

impl<T: Pod> Slots<T> for Wide<'_, T> {
    #[inline(always)]
    fn get(self, index: usize) -> T {
        if const { piece_bytes(size_of::<T>()) <= align_of::<T>() } {
            return self.0.get(index);
        }
        let mut value = T::zeroed();
        self.0.read_run::<Fixed<1>>(index, bytes_of_mut(&mut value));
        value
    }

    #[inline(always)]
    fn set(self, index: usize, value: T) {
        match const { piece_bytes(size_of::<T>()) <= align_of::<T>() } {
            true => self.0.set(index, value),
            false => self.0.write_run::<Fixed<1>>(index, bytes_of(&value)),
        }
    }
}

/// Slots for values that are not `Pod`.
#[derive(Clone, Copy)]
pub(crate) struct InWords<'a>(pub Shared<'a, u32>);

impl<T: Words> Slots<T> for InWords<'_> {
    #[inline(always)]
    fn get(self, index: usize) -> T {
        let slot = self.0.slice(index * T::WORDS, T::WORDS);
        T::from_words(|word| slot.get(word))
    }

    #[inline(always)]
    fn set(self, index: usize, value: T) {
        let slot = self.0.slice(index * T::WORDS, T::WORDS);
        each_word::<T>(|word| slot.set(word, value.word(word)));
    }
}
