//! Scans that start again at each segment, in one pass.

use super::tile::Tile;
use super::{BLOCK, Boundaries};
use crate::collective::operator::Monoid;
use crate::collective::staged::{Stretches, Tiling};
use crate::collective::tails::{earlier_lanes, on_tails};
use crate::hardware::unroll::opaque;
use crate::iter::{Columns, Counting, Pair, Yields};
use crate::lookback::{Grid, Plan};
use crate::scan::Mode;
use crate::simt::run::RunLen;
use crate::{Out, Pod, Shared, Thread, WARP_SIZE, unroll};

/// Scans the span that the look-back gives the block. The plan has a tile for each span.
#[inline(always)]
pub(crate) fn scan<T: Pod>(
    thread: &Thread,
    (plan, scratch, shared): (Plan, Out<u64>, Shared<u32>),
    boundaries: impl Boundaries,
    pipeline: impl Yields<T>,
    (output, mode): (Out<T>, Mode),
    Monoid {
        identity,
        empty,
        op,
    }: Monoid<T, impl Fn(T, T) -> T>,
) {
    let near = boundaries.span(thread.block_idx().x, Tile::<T>::LEN);
    let look_back = Grid::<BLOCK>::new(thread, plan, scratch, shared).next_tile(Counting(0), 0);
    // The ticket is near the block's number, so some block is about to want that span.
    let share = (thread.thread_idx().x, BLOCK);
    (pipeline.columns()).prefetch((near.start, Tile::<T>::LEN), share);
    let span = boundaries.span(look_back.tile, Tile::<T>::LEN);
    let tile = Tile::load(thread, shared, (boundaries, span), &pipeline, identity);

    // Each stretch is scanned alone. As in a plain scan, what came before it is added last.
    let (warp, own, mut total) = (thread.warp(), tile.staged.stretch(), identity);
    unroll!(row in 0..Stretches::<T>::ROWS => {
        let mut run = own.get_run::<Stretches<T>>(row);
        unroll!(k in 0..Stretches::<T>::LEN => {
            let is_head = tile.is_head(row * Stretches::<T>::LEN + k);
            let (earlier, through) = if is_head { (empty, run[k]) } else { (total, op(total, run[k])) };
            (run[k], total) = (if mode == Mode::EXCLUSIVE { earlier } else { through }, through);
        });
        own.set_run::<Stretches<T>>(row, &run);
    });
    let join = on_tails(&op);
    let in_warp = earlier_lanes(warp, Pair(tile.heads, total), &op);
    let before = look_back.warp_prefix(warp.shuffle(in_warp, 0), Pair(0, identity), &join, || ());
    let before = if warp.lane() > 0 {
        join(before, in_warp).1
    } else {
        before.1
    };

    let open = opaque(!tile.heads & tile.heads.wrapping_sub(1));
    unroll!(row in 0..Stretches::<T>::ROWS => {
        let mut run = own.get_run::<Stretches<T>>(row);
        unroll!(k in 0..Stretches::<T>::LEN => {
            if open >> (row * Stretches::<T>::LEN + k) & 1 != 0 {
                run[k] = op(before, run[k]);
            }
        });
        own.set_run::<Stretches<T>>(row, &run);
    });

    let part = tile.place.start + warp.index() * WARP_SIZE * Tile::<T>::OWN_LEN;
    if span.start <= part {
        tile.staged.store(output.slice(0, span.end).skip(part));
    } else {
        let end = span.end.min(part + WARP_SIZE * Tile::<T>::OWN_LEN);
        warp.sync();
        if span.start < end {
            tile.staged
                .store_from(span.start - part, output, (span.start, end - span.start));
        }
    }
}
