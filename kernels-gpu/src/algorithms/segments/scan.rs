//! Scans that start again at each segment, in one pass.

use super::tile::{Tile, on_tails};
use super::{BLOCK, Boundaries};
use crate::collective::operator::Monoid;
use crate::collective::staged::{Stretches, Tiling};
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
    // The ticket will be near the block's number, so some block is about to want that span.
    let near = boundaries.span(thread.block_idx().x, Tile::<T>::LEN);
    pipeline.columns().prefetch(
        (near.start, near.end - near.start),
        (thread.thread_idx().x, BLOCK),
    );
    let look_back = Grid::<BLOCK>::new(thread, plan, scratch, shared).next_tile(Counting(0), 0);
    let span = boundaries.span(look_back.tile, Tile::<T>::LEN);
    let tile = Tile::load(thread, shared, (boundaries, span), &pipeline, identity);

    let (warp, own, mut total) = (thread.warp(), tile.staged.stretch(), identity);
    unroll!(row in 0..Stretches::<T>::ROWS => {
        let run = own.get_run::<Stretches<T>>(row);
        unroll!(k in 0..Stretches::<T>::LEN => {
            total = if tile.is_head(row * Stretches::<T>::LEN + k) { run[k] } else { op(total, run[k]) };
        });
    });
    let join = on_tails(&op);
    let through = warp.inclusive_scan(Pair(tile.heads, total), &join);
    let earlier_lanes = warp.shuffle_up(through, 1);
    let in_warp = warp.shuffle(through, WARP_SIZE - 1);
    let before = look_back.warp_prefix(in_warp, Pair(0, identity), &join, || ());
    let mut before = if warp.lane() > 0 {
        join(before, earlier_lanes).1
    } else {
        before.1
    };

    // As in a plain scan, what came before the stretch is added last.
    let mut running = identity;
    unroll!(row in 0..Stretches::<T>::ROWS => {
        let mut run = own.get_run::<Stretches<T>>(row);
        unroll!(k in 0..Stretches::<T>::LEN => {
            let is_head = tile.is_head(row * Stretches::<T>::LEN + k);
            let (earlier, through) = if is_head { (empty, run[k]) } else { (running, op(running, run[k])) };
            if is_head {
                before = identity;
            }
            (run[k], running) = (op(before, if mode == Mode::EXCLUSIVE { earlier } else { through }), through);
        });
        own.set_run::<Stretches<T>>(row, &run);
    });

    let part = tile.start + warp.index() * WARP_SIZE * Tile::<T>::OWN_LEN;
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
