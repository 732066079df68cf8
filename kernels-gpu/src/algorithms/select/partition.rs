//! Stable partition: a selection that also writes what it rejects.

use super::part::Unmarked;
use super::{BLOCK, Job, Keep, Plan, SHARED, SelectTiling};
use crate::iter::{Pipeline, Read, RunOf, Write, Yields, Zip};
use crate::reduce::{self, fold::Interleaved};
use crate::{In, Number, Out, Pod, Shared, Thread, WARP_SIZE, kernel, map};

impl Job<'_> {
    /// Copies the items of a dense pipeline for which `keeps(index, item)` holds to the front of
    /// `kept`, and the others to the front of `rejected`. One thread gets the number kept.
    #[inline(always)]
    pub(crate) fn partition<P: Yields<T>, T: Pod>(
        self,
        (pipeline, len): (P, usize),
        keeps: impl Fn(usize, &T) -> bool,
        (kept, rejected): (Out<T>, Out<T>),
    ) -> Option<u64> {
        let (thread, warp) = (self.grid.thread, self.grid.thread.warp());
        let part_len = SelectTiling::<RunOf<P>, T>::TILE_LEN / (BLOCK / WARP_SIZE);
        let (look_back, start) = self.next_part::<SelectTiling<RunOf<P>, T>>(pipeline.columns());
        let part = Unmarked::<_, SelectTiling<RunOf<P>, T>>::load(
            warp,
            self.grid.staging::<u64>(),
            &pipeline,
            (start, len),
        );
        let marks = part.marks(keeps);
        let part = part.marked(marks);
        let count = part.kept() as usize;
        let before = look_back.warp_prefix(
            count as u64,
            0,
            |a, b| a + b,
            #[inline(always)]
            || part.split(),
        ) as usize;
        if start < len {
            part.staged.store_front(kept, (before, count));
            part.staged.store_from(
                count,
                rejected,
                (start - before, (len - start).min(part_len) - count),
            );
        }
        (look_back.is_last() && thread.thread_idx().x == BLOCK - 1)
            .then_some((before + count) as u64)
    }
}

/// Flags the values within bounds. Launch it with the shape of a map over the values.
#[kernel(T = Number, block = map::BLOCK)]
pub fn flag_within<T: Number>(thread: &Thread, input: In<T>, keep: Keep<T>, flags: Out<u8>) {
    let columns = Zip((Read(input), Write::<u8>(flags)));
    map::for_each::<{ map::BLOCK }, _>(
        thread,
        columns.map(|(value, flag)| *flag = keep.passes(value).into()),
        input.len(),
    );
}

/// Counts the flags that are not 0.
#[kernel(block = reduce::BLOCK)]
pub fn count_flags(
    thread: &Thread,
    flags: In<u8>,
    count: Out<u64>,
    plan: reduce::Plan,
    scratch: Out<u64>,
    #[shared(reduce::SHARED)] shared: Shared<u32>,
) {
    let grid = reduce::Grid::new(thread, plan, scratch, shared);
    let ones = Read(flags).map(|flag| u64::from(flag != 0));
    if let Some(total) = grid.reduce::<Interleaved, _, _>(ones, 0, u64::wrapping_add) {
        count.set(0, total);
    }
}

/// Puts the `count` flagged elements before the others. Each is so many `words`, which the plan is for.
#[kernel(W = [u8, u16, u32, u64], block = BLOCK, min_blocks = 2)]
pub fn partition_flagged<W: Pod>(
    thread: &Thread,
    input: In<W>,
    words: usize,
    flags: In<u8>,
    count: In<u64>,
    output: Out<W>,
    plan: Plan,
    scratch: Out<u64>,
    #[shared(SHARED)] shared: Shared<u32>,
) {
    let sides = (output, output.skip(count.get(0) as usize * words));
    let keeps =
        |index: usize, _: &W| flags.get(if words <= 1 { index } else { index / words }) != 0;
    Job::new(thread, plan, scratch, shared).partition((Read(input), input.len()), keeps, sides);
}
