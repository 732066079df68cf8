//! Two passes of a merge sort in one trip through memory: a block merges its tile from four inputs.

use super::passes::{Pass, Pieces, TASK_WORDS};
use crate::collective::merge_path::Tile;
use crate::collective::step::{Phase, Step};
use crate::simt::run::Fixed;
use crate::{Out, Pod, Warp, unroll};

const WAYS: usize = 4;
const _: () = assert!(WAYS == TASK_WORDS, "each input has a word of the scratch");
/// The threads that search for the ends of a tile.
pub const SEARCHERS: usize = 2 * WAYS;
/// The low bits of a word of the scratch, which are the length of an input. The others are its start.
const LEN_BITS: u32 = 16;

/// Does a `step` of merging the `pieces`. The search needs [`SEARCHERS`] for each, and the merge a block.
#[inline(always)]
pub fn run<T: Pod>(
    Pass {
        thread,
        shared,
        splits,
    }: Pass,
    (step, pieces): (Step, Pieces),
    (from, to): (Out<T>, Out<T>),
    is_less: impl Fn(&T, &T) -> bool,
) {
    let (warp, tasks) = (thread.warp(), splits.len() / WAYS);
    if step.phase == Phase::SPLIT {
        let (each, rank) = (
            (tasks as u32).div_ceil(thread.grid_dim().x as u32) as usize,
            thread.thread_idx().x,
        );
        let (task, way) = (thread.block_idx().x * each + rank / SEARCHERS, rank % WAYS);
        let (has_task, level) = (rank / SEARCHERS < each && task < tasks, 2 * step.pass);
        let piece = if has_task { task } else { 0 };
        let first = piece >> level >> 2 << 2 << level;
        let [start, end] = [piece, piece + 1].map(|piece| match has_task {
            true => (pieces.start_of(piece) - pieces.start_of(first)).min(pieces.limit),
            false => 0,
        });
        let (own, is_end) = (
            pieces.sorted(first + (way << level), level),
            rank & WAYS != 0,
        );
        let outputs = if is_end && start < end {
            end
        } else if start < end {
            start
        } else {
            0
        };
        let taken = select(warp, from.slice(own.start, own.len()), outputs, is_less);

        // An order that contradicts itself can give too many items.
        let len = (warp.shuffle_xor(taken, WAYS).saturating_sub(taken)).min(end - start) as u32;
        let mut room = (end - start) as u32;
        unroll!(earlier in 0..WAYS - 1 => {
            let len = warp.shuffle(len, warp.lane() - way + earlier);
            if earlier < way {
                room = room.saturating_sub(len);
            }
        });
        if has_task && !is_end {
            let word = ((own.start + taken) as u64) << LEN_BITS | u64::from(len.min(room));
            splits.set(task * WAYS + way, word);
        }
        return;
    }

    let (tile, task) = (Tile::new(thread, shared, is_less), thread.block_idx().x);
    let input = |word: u64| {
        (
            from.slice((word >> LEN_BITS) as usize, word as u16 as usize),
            u32::from(word as u16),
        )
    };
    let (words, mut inputs) = (splits.get_run::<Fixed<WAYS>>(task), [(from, 0); WAYS]);
    unroll!(way in 0..WAYS => { inputs[way] = input(words[way]) });
    let [(_, a), (_, b), (_, c), (_, d)] = inputs;
    let len = a + b + c + d;
    if len == 0 {
        return;
    }
    tile.fill(inputs);
    tile.merge_four([a, a + b, a + b + c, len]);
    thread.sync_threads();
    tile.store(0..len, to.skip(task * pieces.width));
}

/// How many of the first `outputs` of a merge come from the lane's `own` input, where four
/// neighbouring lanes have one each.
///
/// Each looks a stride ahead. While four strides are left, the one with the least item can take its stride.
#[inline(always)]
fn select<T: Pod>(
    warp: Warp,
    own: Out<T>,
    mut outputs: usize,
    is_less: impl Fn(&T, &T) -> bool,
) -> usize {
    let (mut taken, mut stride) = (0, 1);
    while WAYS * stride < outputs {
        stride *= 2;
    }
    while warp.any(outputs > 0) {
        while stride > 1 && WAYS * (stride - 1) >= outputs {
            stride /= 2;
        }
        let has_item = outputs > 0 && taken + stride <= own.len();
        let (mut least, mut is_least) = (T::zeroed(), has_item);
        if has_item {
            least = own.get(taken + stride - 1);
        }
        let lanes = warp.ballot(has_item);
        unroll!(round in 0..2 => {
            let (width, lane) = (1 << round, warp.lane());
            let (other, is_first) = (warp.shuffle_xor(least, width), lane & width == 0);
            let has_any = |lane: usize| lanes >> (lane & !(width - 1)) & (2 * width as u32 - 1) != 0;
            let (first, second) = if is_first { (least, other) } else { (other, least) };
            let takes_second = has_any(lane | width) && (!has_any(lane & !width) || is_less(&second, &first));
            least = if takes_second { second } else { first };
            is_least &= takes_second != is_first;
        });
        taken += if is_least { stride } else { 0 };
        outputs = outputs.saturating_sub(stride);
    }
    taken
}
