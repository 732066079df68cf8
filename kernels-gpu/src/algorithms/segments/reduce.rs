//! A total for each segment. A block scans its span in place, picks out the value at each segment's
//! end, and leaves a [carry](Carries) for the segment that goes on.

use super::tile::Tile;
use super::{BLOCK, Boundaries};
use crate::collective::carries::{Carries, NONE};
use crate::collective::operator::Monoid;
use crate::collective::staged::{Stretches, Tiling};
use crate::collective::tails::{Tail, earlier_lanes, on_tails};
use crate::iter::{Pair, Yields};
use crate::simt::run::{RunLen, Slots, Wide};
use crate::{Out, Pod, Shared, Thread, WARP_SIZE, unroll};

/// Reduces the span with the block's number.
#[inline(always)]
pub(crate) fn reduce<T: Pod>(
    thread: &Thread,
    (scratch, shared): (Out<u64>, Shared<u32>),
    boundaries: impl Boundaries,
    pipeline: impl Yields<T>,
    totals: Out<T>,
    Monoid {
        identity,
        empty,
        op,
    }: Monoid<T, impl Fn(T, T) -> T>,
) {
    let number = thread.block_idx().x;
    let span = boundaries.span(number, Tile::<T>::LEN);
    let tile = Tile::load(thread, shared, (boundaries, span), &pipeline, identity);

    let (own, mut running) = (tile.staged.stretch(), identity);
    unroll!(row in 0..Stretches::<T>::ROWS => {
        let mut run = own.get_run::<Stretches<T>>(row);
        unroll!(k in 0..Stretches::<T>::LEN => {
            running = if tile.is_head(row * Stretches::<T>::LEN + k) { run[k] } else { op(running, run[k]) };
            run[k] = running;
        });
        own.set_run::<Stretches<T>>(row, &run);
    });
    let (tail, join) = (Pair(tile.heads, running), on_tails(&op));
    let before = earlier_threads(thread, shared, tail, identity, &op);
    // Only the last item of the segment that was open is read, so only it needs what came before.
    let open_len = (tile.heads.trailing_zeros() as usize).min(Tile::<T>::OWN_LEN);
    if open_len > 0 {
        Wide(own).set(open_len - 1, op(before.1, Wide(own).get(open_len - 1)));
    }
    thread.sync_threads();

    let own_totals = totals.slice(span.first, tile.place.segments() as usize);
    boundaries.each_end(
        thread,
        tile.place,
        #[inline(always)]
        |number, is_empty, end| {
            let last = end.wrapping_sub(1).min(Tile::<T>::LEN as u32 - 1);
            let total = Wide(tile.items).get(last as usize);
            own_totals.set(number as usize, if is_empty { empty } else { total });
        },
    );
    if thread.thread_idx().x == BLOCK - 1 {
        let link = match span.first < span.next && boundaries.offset(span.first) < span.start {
            true => (
                boundaries.first_span(span.first, Tile::<T>::LEN),
                span.first,
            ),
            false => (number, NONE),
        };
        Carries::new(scratch, thread.grid_dim().x).leave(number, link, join(before, tail).1);
    }
}

/// Joins the tails of the threads before this one.
#[inline(always)]
fn earlier_threads<T: Pod>(
    thread: &Thread,
    shared: Shared<u32>,
    tail: Tail<T>,
    identity: T,
    op: impl Fn(T, T) -> T,
) -> Tail<T> {
    let (warp, warp_tails) = (thread.warp(), Wide(shared.cast()));
    let (in_warp, join) = (earlier_lanes(warp, tail, &op), on_tails(&op));
    if warp.lane() == 0 {
        warp_tails.set(warp.index(), in_warp);
    }
    thread.sync_threads();
    let mut before = Pair(0, identity);
    unroll!(earlier in 0..BLOCK / WARP_SIZE - 1 => {
        if earlier < warp.index() {
            before = join(before, warp_tails.get(earlier));
        }
    });
    if warp.lane() > 0 {
        join(before, in_warp)
    } else {
        before
    }
}
