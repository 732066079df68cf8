//! Splits work into pieces, for one core or for all.

use rayon::prelude::*;
use std::ops::Range;
use std::sync::Mutex;

/// Elements in a piece. It is fixed, so that no result depends on the number of cores.
pub const PIECE: usize = 1 << 16;

/// How much of the CPU to use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cores {
    /// The calling thread.
    One,
    /// Every core.
    All,
}

impl Cores {
    /// The number of threads.
    pub fn count(self) -> usize {
        match self {
            Self::One => 1,
            Self::All => rayon::current_num_threads(),
        }
    }

    /// What `work` makes of each [`PIECE`] of `0..len`, in order.
    pub(crate) fn map<R: Send>(
        self,
        len: usize,
        work: impl Fn(Range<usize>) -> R + Sync,
    ) -> Vec<R> {
        let starts = (0..len).step_by(PIECE);
        self.each(starts, |start| work(start..len.min(start + PIECE)))
    }

    /// Hands `work` each `piece` elements of `output`, with their place in it.
    pub(crate) fn fill<T: Send>(
        self,
        output: &mut [T],
        piece: usize,
        work: impl Fn(Range<usize>, &mut [T]) + Sync,
    ) {
        self.each(output.chunks_mut(piece).enumerate(), |(i, part)| {
            work(i * piece..i * piece + part.len(), part);
        });
    }

    /// What `work` makes of each item, in order.
    pub(crate) fn each<I: Send, R: Send>(
        self,
        items: impl Iterator<Item = I>,
        work: impl Fn(I) -> R + Sync,
    ) -> Vec<R> {
        const ONCE: &str = "each slot is visited once";
        let slots = Vec::from_iter(items.map(|item| Mutex::new((Some(item), None))));
        self.visit(slots.len(), &|i| {
            let (item, result) = &mut *slots[i].lock().expect(ONCE);
            *result = item.take().map(&work);
        });
        let result = |slot: Mutex<(_, Option<R>)>| slot.into_inner().ok()?.1;
        Vec::from_iter(slots.into_iter().map(|slot| result(slot).expect(ONCE)))
    }

    /// Not generic, so that rayon's machinery is compiled once.
    fn visit(self, count: usize, work: &(dyn Fn(usize) + Sync)) {
        if self == Self::One || count == 1 {
            (0..count).for_each(work);
        } else {
            (0..count).into_par_iter().for_each(work);
        }
    }
}
