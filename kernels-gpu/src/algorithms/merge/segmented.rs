//! A stable sort within segments.
//!
//! The elements are cut into tiles, which blocks sort. A cut moves back to the start of a segment if
//! that is near, so most short segments lie in one tile. The others are merged in as many passes as
//! each needs, and start in whichever copy makes them end in place.

use super::BLOCK;
use super::passes::{Pass, Pieces, Task};
use crate::collective::indices::{Indices, partition_point};
use crate::collective::merge_path::{Tile, own_len, shared_len, tile_len};
use crate::collective::order::{Ranked, Ranking};
use crate::collective::step::{Phase, Step};
use crate::hardware::{Refusal, unroll::rolled};
use crate::iter::{Sink, Source};
use crate::sort::has_values;
use crate::view::ReadOnlyMemory;
use crate::{In, Integer, Ordering::Relaxed, Out, Pod, Shared, Thread, kernel};
use core::ops::Range;

/// How far back a cut moves at most.
const REACH: usize = 256;
/// The words of the state: whether the offsets are bad, and the passes that any segment needs.
pub const STATE: usize = 2;

/// The bytes of a key and its value.
pub const fn item_bytes<K, V>() -> usize {
    size_of::<K>() + if has_values::<V>() { size_of::<V>() } else { 0 }
}

/// How far apart the cuts are before they move, for items of so many `bytes`.
pub const fn cut_distance(bytes: usize) -> usize {
    tile_len(bytes) - REACH
}

/// Where a tile begins, and the segment that is there.
#[derive(Clone, Copy, kernels_gpu_macros::Pod)]
#[repr(C, align(16))]
pub struct Cut {
    position: usize,
    /// The number of offsets up to the position.
    offsets: usize,
    start: usize,
    end: usize,
}

impl Cut {
    /// The pieces of the segment, if the cut is within it.
    #[inline(always)]
    fn pieces(self, width: usize) -> Option<Pieces> {
        let Self { start, end, .. } = self;
        (start < self.position).then(|| Pieces {
            start,
            end,
            first: (start + REACH) / width,
            width,
            limit: usize::MAX,
        })
    }
}

/// Checks the offsets and fills `cuts`, with any number of threads. `state` starts as zeros.
#[kernel(block = 256)]
pub fn cut_segments(
    thread: &Thread,
    offsets: In<u32>,
    offset_bytes: usize,
    len: usize,
    width: usize,
    cuts: Out<Cut>,
    state: Out<u32>,
) {
    let (offsets, threads) = (Indices::new(offsets, offset_bytes), thread.grid_stride().x);
    let (first, last) = (offsets.get(0), offsets.get(offsets.len() - 1));
    let mut is_bad = last > len;
    for segment in (thread.global_index()..offsets.len() - 1).step_by(threads) {
        is_bad |= offsets.get(segment) > offsets.get(segment + 1);
    }
    if is_bad {
        state.atomic_store(0, 1, Relaxed);
        thread.core.refuse(Refusal::Offsets);
    }
    for number in (thread.global_index()..cuts.len()).step_by(threads) {
        let wanted = (number * width).max(first).min(last);
        let passed = partition_point(1..offsets.len(), |index| offsets.get(index) <= wanted);
        let (start, end) = (
            offsets.get(passed - 1),
            offsets.get(passed.min(offsets.len() - 1)),
        );
        let position = if wanted.wrapping_sub(start) <= REACH {
            start
        } else {
            wanted
        };
        let cut = Cut {
            position,
            offsets: passed,
            start,
            end,
        };
        cuts.set(number, cut);
        if let Some(pieces) = cut.pieces(width.max(1)) {
            state.atomic_max(1, pieces.passes() as u32, Relaxed);
        }
    }
}

/// One launch of the sort. The first has a block for each tile, and the others any number.
#[kernel(
    K = [u32, u64], V = [u8, u32, u64],
    block = BLOCK, min_blocks = if item_bytes::<K, V>() == 4 { 3 } else { 2 },
)]
pub fn sort_segments<K: Integer, V: Pod>(
    thread: &Thread,
    keys: Out<K>,
    values: Out<V>,
    spare_keys: Out<K>,
    spare_values: Out<V>,
    ranking: Ranking,
    offsets: In<u32>,
    offset_bytes: usize,
    step: Step,
    cuts: In<Cut>,
    state: In<u32>,
    splits: Out<u64>,
    #[shared(BLOCK + shared_len(item_bytes::<K, V>()))] shared: Shared<u32>,
) {
    if state.get(0) != 0 || step.phase != Phase::TILES && step.pass >= state.get(1) as usize {
        return;
    }
    let pass = Pass {
        thread,
        shared: shared.skip(BLOCK),
        splits,
    };
    let job = Job {
        pass,
        step,
        cuts,
        offsets: Indices::new(offsets, offset_bytes),
        segments: shared.slice(0, BLOCK),
    };
    let (keys, spare_keys) = (Ranked(keys, ranking), Ranked(spare_keys, ranking));
    if const { has_values::<V>() } {
        job.run(((keys, values), (spare_keys, spare_values)), |a, b| {
            ({ a.0 }) < { b.0 }
        });
    } else {
        job.run((keys, spare_keys), |a, b| a < b);
    }
}

#[derive(Clone, Copy)]
struct Job<'a> {
    pass: Pass<'a>,
    step: Step,
    cuts: In<'a, Cut>,
    offsets: Indices<'a, ReadOnlyMemory>,
    /// For each thread, the two ends of the segment at the start of its stretch.
    segments: Shared<'a, u32>,
}

impl Job<'_> {
    #[inline(always)]
    fn run<T: Pod, S: Source<Item = T> + Sink<Item = T>>(
        self,
        (data, spare): (S, S),
        is_less: impl Fn(&T, &T) -> bool,
    ) {
        let (step, width) = (self.step, cut_distance(size_of::<T>()));
        if step.phase != Phase::TILES {
            // A cut within a segment has the piece after it, and the first such cut the piece before it too.
            let find = |task: usize| {
                let (number, is_before) = (task % self.cuts.len(), task >= self.cuts.len());
                let pieces = self.cuts.get(number).pieces(width)?;
                let (piece, left) = (
                    number - pieces.first,
                    pieces.passes().checked_sub(step.pass + 1)?,
                );
                if is_before && piece != 1 {
                    return None;
                }
                // The last pass ends in place.
                Some(Task {
                    is_back: left.is_multiple_of(2),
                    ..pieces.task(piece - usize::from(is_before), step.pass)?
                })
            };
            let memory = |is_back| match is_back {
                true => ([spare; 2], data),
                false => ([data; 2], spare),
            };
            return self.pass.run(step, find, memory, is_less);
        }

        let (thread, number) = (self.pass.thread, self.pass.thread.block_idx().x);
        let (cut, next) = (self.cuts.get(number), self.cuts.get(number + 1));
        let (start, len) = (cut.position, (next.position - cut.position) as u32);
        let (tile, own, rank) = (
            Tile::new(thread, self.pass.shared, is_less),
            data.part(start, len as usize),
            thread.thread_idx().x,
        );
        own.prefetch(rank * (128 / size_of::<T>()));
        if cut.offsets + 16 * rank <= next.offsets {
            self.offsets.prefetch(cut.offsets + 16 * rank);
        }
        let (heads, own_longest) = self.find_heads(
            start..next.position,
            cut.offsets..next.offsets,
            own_len(size_of::<T>()),
        );
        let longest = (thread.block()).reduce(own_longest, u32::max, self.pass.shared);
        tile.load((own, len), (own, 0));
        tile.sort_segments((len, longest), heads, |rank| {
            let ends = self.segments.get(rank);
            ends & 0xffff..ends >> 16
        });

        // Reading these again frees their registers for the sort.
        let (cut, next) = (self.cuts.get(number), self.cuts.get(number + 1));
        let start = cut.position;
        let starts_spare = |cut: Cut| {
            cut.pieces(width)
                .is_some_and(|pieces| pieces.passes() % 2 == 1)
        };
        let in_place_from = if starts_spare(cut) {
            (cut.end - start).min(len as usize) as u32
        } else {
            0
        };
        let in_place_to = if starts_spare(next) {
            next.start.saturating_sub(start) as u32
        } else {
            len
        };
        let ends = [0, in_place_from, in_place_to.max(in_place_from), len];
        rolled(
            3,
            #[inline(always)]
            |piece| {
                let places = match piece {
                    0 => ends[0]..ends[1],
                    1 => ends[1]..ends[2],
                    _ => ends[2]..ends[3],
                };
                if !places.is_empty() {
                    let target = if piece == 1 { data } else { spare };
                    tile.store(
                        places.clone(),
                        target.window(start + places.start as usize, places.len()),
                    );
                }
            },
        );
    }

    /// Notes the segment at the start of the thread's stretch. Returns a bit for each later one in it,
    /// and the length of the first within the tile. A search skips empty segments, however many.
    #[inline(always)]
    fn find_heads(self, tile: Range<usize>, offsets: Range<usize>, own_len: usize) -> (u32, u32) {
        let rank = self.pass.thread.thread_idx().x;
        let first = tile.start + rank * own_len;
        if first >= tile.end {
            return (0, 0);
        }
        let after = |from: usize, position: usize| {
            partition_point(from..offsets.end, |index| {
                self.offsets.get(index) <= position
            })
        };
        let mut index = after(offsets.start, first);
        let (start, mut end, mut heads) = (self.offsets.get(index - 1), self.offsets.get(index), 0);
        let [from, to] =
            [start.max(tile.start), end.min(tile.end)].map(|end| (end - tile.start) as u32);
        self.segments.set(rank, from | to << 16);
        while end < tile.end.min(first + own_len) {
            heads |= 1 << (end - first);
            index = if self.offsets.get(index + 1) == end {
                after(index + 1, end)
            } else {
                index + 1
            };
            end = self.offsets.get(index);
        }
        (heads, to - from)
    }
}
