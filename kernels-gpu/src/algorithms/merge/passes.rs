//! Merging sorted ranges of global memory, a tile of the output to a block.
//!
//! One launch finds where each tile begins and ends in the two inputs, and the next merges them.

use crate::collective::merge_path::{Tile, split, tile_len};
use crate::collective::step::{Phase, Step};
use crate::iter::{Sink, Source};
use crate::{Out, Shared, Thread, Zeroable};
use core::ops::Range;

/// One tile's work: the `outputs` of a merge of `a` and `b`, whose first output goes to `target`.
pub struct Task {
    pub a: Range<usize>,
    pub b: Range<usize>,
    pub outputs: Range<usize>,
    pub target: usize,
    /// Whether it reads the spare copy of the data and writes the first, where there are two.
    pub is_back: bool,
}

/// A task after the search: where its items are, and where they go.
#[derive(Clone, Copy, kernels_gpu_macros::Pod)]
#[repr(C, align(16))]
struct Split {
    a: usize,
    b: usize,
    target: usize,
    a_len: u16,
    b_len: u16,
    is_back: u32,
}

/// The `u64`s of scratch for each task.
pub const TASK_WORDS: usize = size_of::<Split>() / 8;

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
        // There are far fewer than 2^32 pieces, and rust-cuda counts the bits of no wider integer.
        (u32::BITS - (later as u32).leading_zeros()) as usize
    }

    #[inline(always)]
    pub fn start_of(self, piece: usize) -> usize {
        if piece == 0 {
            self.start
        } else {
            self.end.min((self.first + piece) * self.width)
        }
    }

    /// What so many `passes` have made of the pieces from the `first` on.
    #[inline(always)]
    pub fn sorted(self, first: usize, passes: usize) -> Range<usize> {
        let start = self.start_of(first);
        start..(self.start_of(first + (1 << passes))).min(start.saturating_add(self.limit))
    }

    /// What a `pass` does in the place of a `piece`.
    #[inline(always)]
    pub fn task(self, piece: usize, pass: usize) -> Option<Task> {
        let (start, sorted) = (
            |piece| self.start_of(piece),
            |first| self.sorted(first, pass),
        );
        let pair = piece >> (pass + 1) << (pass + 1);
        let (a, b) = (sorted(pair), sorted(pair + (1 << pass)));
        let outputs = start(piece) - a.start..(start(piece + 1) - a.start).min(self.limit);
        (!outputs.is_empty()).then_some(Task {
            target: a.start,
            a,
            b,
            outputs,
            is_back: false,
        })
    }
}

/// The arguments of both launches. The first needs two threads for each task, and the second may have
/// any number of blocks.
#[derive(Clone, Copy)]
pub struct Pass<'a> {
    pub thread: &'a Thread<'a>,
    pub shared: Shared<'a, u32>,
    /// [`TASK_WORDS`] for each task.
    pub splits: Out<'a, u64>,
}

impl Pass<'_> {
    /// Does a `step` of the tasks that `find` gives. `memory(is_back)` is their inputs and their output.
    #[inline(always)]
    pub fn run<S: Source, W: Sink<Item = S::Item>>(
        self,
        step: Step,
        find: impl Fn(usize) -> Option<Task>,
        memory: impl Fn(bool) -> ([S; 2], W),
        is_less: impl Fn(&S::Item, &S::Item) -> bool,
    ) {
        if step.phase == Phase::SPLIT {
            self.split(find, |is_back| memory(is_back).0, is_less);
        } else {
            self.merge(memory, is_less);
        }
    }

    /// Two lanes search for the ends of each task. Few threads of each block do, so that all
    /// multiprocessors share the waiting.
    #[inline(always)]
    fn split<S: Source>(
        self,
        find: impl Fn(usize) -> Option<Task>,
        inputs: impl Fn(bool) -> [S; 2],
        is_less: impl Fn(&S::Item, &S::Item) -> bool,
    ) {
        let (thread, splits) = (self.thread, self.splits.cast::<Split>());
        let (rank, tasks) = (thread.thread_idx().x, splits.len());
        let each = (tasks as u32).div_ceil(thread.grid_dim().x as u32) as usize;
        let (number, is_end) = (thread.block_idx().x * each + rank / 2, rank % 2 == 1);
        let (has_task, mut found) = (rank / 2 < each && number < tasks, Split::zeroed());
        if has_task && let Some(task) = find(number) {
            let ([a, b], Range { start, end }) = (inputs(task.is_back), task.outputs);
            let (a, b, outputs) = (
                a.part(task.a.start, task.a.len()),
                b.part(task.b.start, task.b.len()),
                if is_end { end } else { start },
            );
            let from_a = split(
                (task.a.len(), task.b.len()),
                (outputs, tile_len(size_of::<S::Item>())),
                |j, i| is_less(&b.take(j), &a.take(i)),
            );
            found = Split {
                a: task.a.start + from_a,
                b: task.b.start + outputs - from_a,
                target: task.target + start,
                a_len: 0,
                b_len: (end - start) as u16,
                is_back: task.is_back.into(),
            };
        }
        // An order that contradicts itself gives any splits, which must still lie in the inputs.
        let a_len = thread
            .warp()
            .shuffle_xor(found.a, 1)
            .saturating_sub(found.a);
        found.a_len = a_len.min(found.b_len.into()) as u16;
        found.b_len -= found.a_len;
        if has_task && !is_end {
            splits.set(number, found);
        }
    }

    #[inline(always)]
    fn merge<S: Source, W: Sink<Item = S::Item>>(
        self,
        memory: impl Fn(bool) -> ([S; 2], W),
        is_less: impl Fn(&S::Item, &S::Item) -> bool,
    ) {
        let (thread, splits) = (self.thread, self.splits.cast::<Split>());
        let tile = Tile::new(thread, self.shared, is_less);
        let mut number = thread.block_idx().x as u32;
        while (number as usize) < splits.len() {
            let task = splits.get(number as usize);
            let (a_len, b_len) = (u32::from(task.a_len), u32::from(task.b_len));
            let (len, ([a, b], target)) = (a_len + b_len, memory(task.is_back != 0));
            if len > 0 {
                tile.load(
                    (a.part(task.a, a_len as usize), a_len),
                    (b.part(task.b, b_len as usize), b_len),
                );
                tile.merge::<false>(
                    [0, a_len, len],
                    #[inline(always)]
                    || thread.sync_threads(),
                );
                thread.sync_threads();
                tile.store(0..len, target.window(task.target, len as usize));
                thread.sync_threads();
            }
            number += thread.grid_dim().x as u32;
        }
    }
}
