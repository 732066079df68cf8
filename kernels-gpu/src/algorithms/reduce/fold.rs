//! The two orders in which a block folds its segment. Partial and misaligned tiles combine the
//! same items in the same order as whole ones.

use super::{BLOCK, Grid, PACKETS};
use crate::hardware::unroll::rolled;
use crate::iter::widths::{Widths, fitting_power};
use crate::iter::{Columns, Pipeline, RunOf, Runs, Yields};
use crate::simt::run::{Fixed, MAX_RUN, RunLen};
use crate::types::words::Words;
use crate::{WARP_SIZE, unroll};
use core::marker::PhantomData;

/// Which items a thread combines.
pub trait Order: 'static {
    /// Whether the operator must commute.
    const REORDERS: bool;

    /// The thread's share of the block's `segment`, which is some columns and their length.
    fn fold<P: Yields<A>, A: Words>(
        grid: Grid,
        pipeline: &P,
        segment: (P::Columns, usize),
        identity: A,
        op: impl Fn(A, A) -> A,
    ) -> A;

    /// The first, the step and the end of the segments whose totals thread `rank` folds.
    fn share(rank: usize, segments: usize) -> (usize, usize, usize);
}

/// Each thread keeps its own total of runs that lie a block's width apart.
pub enum Interleaved {}

/// Each warp takes a stretch of the segment, and combines neighbours only.
pub enum Consecutive {}

/// A thread's runs in a tile of columns `R`.
pub struct Tiling<O, R>(PhantomData<(O, R)>);

impl<O: Order, R: Runs> RunLen for Tiling<O, R> {
    const LEN: usize = match R::WIDTHS {
        widths if O::REORDERS || widths.total == 0 => widths.run_len(),
        // Every run costs a round of shuffles, so it is as long as the cache can bear.
        Widths { total, widest, .. } => {
            fitting_power(total, 128, fitting_power(widest, 64, MAX_RUN))
        }
    };
}

impl<O: Order, R: Runs> Tiling<O, R> {
    /// The runs that a thread has in flight.
    const ROWS: usize = match O::REORDERS {
        true if R::WIDTHS.is_one_by_one => 1,
        true => fitting_power(Self::LEN * R::WIDTHS.total, 16 * PACKETS, PACKETS),
        false => fitting_power(Self::LEN * R::WIDTHS.total, 128, PACKETS),
    };

    /// The length of a short input's segments.
    pub const SHORT: usize = if O::REORDERS && Self::ROWS > 1 {
        Self::UNIT / 2
    } else {
        Self::UNIT
    };

    /// What the length of any other segment is a multiple of.
    pub const UNIT: usize = BLOCK
        * Self::LEN
        * if O::REORDERS && Self::ROWS > 1 {
            PACKETS
        } else {
            Self::ROWS
        };
}

type Rows<P> = [RunOf<P>; PACKETS];

impl Order for Interleaved {
    const REORDERS: bool = true;

    #[inline(always)]
    fn fold<P: Yields<A>, A: Words>(
        grid: Grid,
        pipeline: &P,
        (columns, len): (P::Columns, usize),
        identity: A,
        op: impl Fn(A, A) -> A,
    ) -> A {
        let (rank, run_len) = (grid.thread.thread_idx().x, Tiling::<Self, RunOf<P>>::LEN);
        let tile_len = BLOCK * Tiling::<Self, RunOf<P>>::ROWS * run_len;
        let (mut done, mut total) = (0, identity);
        // The plainest loop leaves the most registers to the closure's own loads.
        if const { RunOf::<P>::WIDTHS.is_one_by_one } {
            let mut index = rank;
            while index < len {
                pipeline.visit_elements::<Fixed<1>>(columns, (index, 1, len), |_, item| {
                    total = op(total, item)
                });
                index += BLOCK;
            }
            return total;
        }
        while columns.has_runs::<Tiling<Self, RunOf<P>>>() && len - done >= tile_len {
            let (tile, mut in_tile) = (columns.window(done, tile_len), identity);
            let runs = load::<Self, P>(tile, rank, BLOCK);
            unroll!(row in 0..Tiling::<Self, RunOf<P>>::ROWS => {
                let run = (rank + row * BLOCK, runs[row]);
                pipeline.visit_run::<Tiling<Self, RunOf<P>>>(tile, run, |_, item| in_tile = op(in_tile, item));
            });
            (total, done) = (op(total, in_tile), done + tile_len);
        }
        let has_half = Tiling::<Self, RunOf<P>>::ROWS == PACKETS && len - done == tile_len / 2;
        if has_half && columns.has_runs::<Tiling<Self, RunOf<P>>>() {
            let (tile, mut in_tile) = (columns.window(done, tile_len / 2), identity);
            let mut runs = [RunOf::<P>::blank(); PACKETS / 2];
            unroll!(row in 0..PACKETS / 2 => { runs[row] = tile.load::<Tiling<Self, RunOf<P>>>(rank + row * BLOCK) });
            unroll!(row in 0..PACKETS / 2 => {
                let run = (rank + row * BLOCK, runs[row]);
                pipeline.visit_run::<Tiling<Self, RunOf<P>>>(tile, run, |_, item| in_tile = op(in_tile, item));
            });
            return op(total, in_tile);
        }
        while done < len {
            let mut in_tile = identity;
            rolled(
                Tiling::<Self, RunOf<P>>::ROWS,
                #[inline(always)]
                |row| {
                    let elements = (done + (rank + row * BLOCK) * run_len, 1, len);
                    pipeline.visit_elements::<Tiling<Self, RunOf<P>>>(
                        columns,
                        elements,
                        |_, item| in_tile = op(in_tile, item),
                    );
                },
            );
            done += tile_len;
            total = op(total, in_tile);
        }
        total
    }

    #[inline(always)]
    fn share(rank: usize, segments: usize) -> (usize, usize, usize) {
        (rank, BLOCK, segments)
    }
}

impl Order for Consecutive {
    const REORDERS: bool = false;

    #[inline(always)]
    fn fold<P: Yields<A>, A: Words>(
        grid: Grid,
        pipeline: &P,
        (columns, len): (P::Columns, usize),
        identity: A,
        op: impl Fn(A, A) -> A,
    ) -> A {
        let (warp, run_len) = (grid.thread.warp(), Tiling::<Self, RunOf<P>>::LEN);
        let tile_len = WARP_SIZE * Tiling::<Self, RunOf<P>>::ROWS * run_len;
        let stretch = grid.plan.segment_len / (BLOCK / WARP_SIZE);
        let mut done = (warp.index() * stretch).min(len);
        let (end, mut total) = ((done + stretch).min(len), identity);
        // The last lane keeps the warp's total, and the others the identity.
        let mut add_row = |in_run: A| {
            let through = warp.scan_words(in_run, &op);
            if warp.lane() == WARP_SIZE - 1 {
                total = op(total, through);
            }
        };
        while columns.has_runs::<Tiling<Self, RunOf<P>>>() && end - done >= tile_len {
            let tile = columns.window(done, tile_len);
            let runs = load::<Self, P>(tile, warp.lane(), WARP_SIZE);
            // Otherwise ptxas moves each load down to its use, and they wait one after another.
            warp.sync();
            unroll!(row in 0..Tiling::<Self, RunOf<P>>::ROWS => {
                let (run, mut in_run) = ((warp.lane() + row * WARP_SIZE, runs[row]), identity);
                pipeline.visit_run::<Tiling<Self, RunOf<P>>>(tile, run, |_, item| in_run = op(in_run, item));
                add_row(in_run);
            });
            done += tile_len;
        }
        while done < end {
            // A few elements at a time, since a whole run of them would set the kernel's registers.
            let (first, mut in_run) = (done + warp.lane() * run_len, identity);
            rolled(
                run_len.div_ceil(4),
                #[inline(always)]
                |part| {
                    let elements = (first + 4 * part, 1, len.min(first + run_len));
                    pipeline.visit_elements::<Fixed<4>>(columns, elements, |_, item| {
                        in_run = op(in_run, item)
                    });
                },
            );
            add_row(in_run);
            done += WARP_SIZE * run_len;
        }
        total
    }

    #[inline(always)]
    fn share(rank: usize, segments: usize) -> (usize, usize, usize) {
        let each = segments.div_ceil(BLOCK);
        (rank * each, 1, segments.min((rank + 1) * each))
    }
}

/// The runs of `tile` from `first` on, `step` apart.
#[inline(always)]
fn load<O: Order, P: Pipeline>(tile: P::Columns, first: usize, step: usize) -> Rows<P> {
    let mut runs = [RunOf::<P>::blank(); PACKETS];
    unroll!(row in 0..Tiling::<O, RunOf<P>>::ROWS => { runs[row] = tile.load::<Tiling<O, RunOf<P>>>(first + row * step) });
    runs
}
