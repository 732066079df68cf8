//! Merging sorted ranges of global memory, a tile of the output to a block.
//!
//! One launch finds where each tile begins and ends in the two inputs, and the next merges them.

use crate::collective::merge_path::{Tile, split};
use crate::collective::step::Phase;
use crate::iter::{Sink, Source};
use crate::{Out, Shared, Thread};
use core::ops::Range;

/// One tile's work: the `outputs` of a merge of `a` and `b`, whose first output goes to `target`.
pub struct Task {
    pub a: Range<usize>,
    pub b: Range<usize>,
    pub outputs: Range<usize>,
    pub target: usize,
}

/// The sorted pieces of a range, which are cut at multiples of `width`, but for the first one's start.
#[derive(Clone, Copy)]
pub struct Pieces {
    pub start: usize,
    pub end: usize,
    /// The multiple before the one at which the first piece ends.
    pub first: usize,
    pub width: usize,
    /// Only so many of the least items are wanted.
    pub limit: usize,
}

impl Pieces {
    /// The passes that merge them into one.
    #[inline(always)]
    pub fn passes(self) -> usize {
        let later = (self.end.saturating_sub(1) / self.width).saturating_sub(self.first);
        (usize::BITS - later.leading_zeros()) as usize
    }

    /// What a `pass` does in the place of a `piece`.
    #[inline(always)]
    pub fn task(self, piece: usize, pass: usize) -> Option<Task> {
        let start = |piece: usize| {
            if piece == 0 {
                self.start
            } else {
                self.end.min((self.first + piece) * self.width)
            }
        };
        let sorted = |first: usize| {
            start(first)..start(first + (1 << pass)).min(start(first).saturating_add(self.limit))
        };
        let pair = piece >> (pass + 1) << (pass + 1);
        let (a, b) = (sorted(pair), sorted(pair + (1 << pass)));
        let outputs = start(piece) - a.start..(start(piece + 1) - a.start).min(self.limit);
        (!outputs.is_empty()).then_some(Task {
            target: a.start,
            a,
            b,
            outputs,
        })
    }
}

/// The arguments of both launches, which may have any number of blocks.
#[derive(Clone, Copy)]
pub struct Pass<'a> {
    pub thread: &'a Thread<'a>,
    pub shared: Shared<'a, u32>,
    /// Two for each task.
    pub splits: Out<'a, u64>,
}

impl Pass<'_> {
    /// Does a `phase` of so many `tasks`. `find` gives each, with its two inputs and its output.
    #[inline(always)]
    pub fn run<S: Source, W: Sink<Item = S::Item>>(
        self,
        (phase, tasks): (Phase, usize),
        find: impl Fn(usize) -> Option<(Task, [S; 2], W)>,
        is_less: impl Fn(&S::Item, &S::Item) -> bool,
    ) {
        let Self {
            thread,
            shared,
            splits,
        } = self;
        let (block, blocks) = (thread.block_idx().x, thread.grid_dim().x);
        if phase == Phase::SPLIT {
            // Few threads of each block search, so that all multiprocessors share the waiting.
            let each = (2 * tasks).div_ceil(blocks);
            let (mut end, last) = (
                block * each + thread.thread_idx().x,
                (2 * tasks).min((block + 1) * each),
            );
            while end < last {
                if let Some((task, [a, b], _)) = find(end / 2) {
                    let outputs = if end % 2 == 0 {
                        task.outputs.start
                    } else {
                        task.outputs.end
                    };
                    let (a, b) = (
                        a.part(task.a.start, task.a.len()),
                        b.part(task.b.start, task.b.len()),
                    );
                    let from_a = split((task.a.len(), task.b.len()), outputs, |j, i| {
                        is_less(&b.take(j), &a.take(i))
                    });
                    splits.set(end, from_a as u64);
                }
                end += thread.block_dim().x;
            }
            return;
        }
        let (tile, mut number) = (Tile::new(thread, shared, is_less), block);
        while number < tasks {
            if let Some((task, [a, b], target)) = find(number) {
                let (first, len) = (task.outputs.start, task.outputs.len());
                let [a_start, a_end] = [0, 1].map(|end| splits.get(2 * number + end) as usize);
                // An order that contradicts itself gives any splits, which must still lie in the inputs.
                let b_left = task.b.len() - (first - a_start);
                let a_len = a_end
                    .saturating_sub(a_start)
                    .min(len)
                    .max(len.saturating_sub(b_left));
                let a = a.part(task.a.start + a_start, a_len);
                let b = b.part(task.b.start + first - a_start, len - a_len);
                let target = target.window(task.target + first, len);
                let (a_len, len) = (a_len as u32, len as u32);
                tile.load((a, a_len), (b, len - a_len));
                tile.merge(
                    [0, a_len, len],
                    #[inline(always)]
                    || thread.sync_threads(),
                );
                thread.sync_threads();
                tile.store(0..len, target);
                thread.sync_threads();
            }
            number += blocks;
        }
    }
}
