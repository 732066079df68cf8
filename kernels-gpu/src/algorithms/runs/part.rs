//! A warp's items, and where runs of equal keys begin among them.

use super::BLOCK;
use crate::collective::staged::{Staged, Stretches, Tiling};
use crate::iter::{Pair, Yields};
use crate::lookback::{Grid, LookBack};
use crate::simt::run::{RunLen, Slots, Wide};
use crate::{Pod, WARP_SIZE, Warp, unroll};

/// The number of heads among some items, and the total of the items since the last one.
pub type Tally<A> = Pair<u64, A>;

/// `op` on tallies, or on their like with a narrower count.
#[inline(always)]
pub fn on_tallies<N: crate::Number, A: Pod>(
    op: impl Fn(A, A) -> A,
) -> impl Fn(Pair<N, A>, Pair<N, A>) -> Pair<N, A> {
    move |Pair(a_heads, a), Pair(b_heads, b)| {
        Pair(
            a_heads.wrapping_add(b_heads),
            if b_heads != N::ZERO { b } else { op(a, b) },
        )
    }
}

/// The head of a run is its first item. The place after the last item counts as a head too, so that
/// every run is ended by one.
pub struct Part<'a, T> {
    pub warp: Warp<'a>,
    pub look_back: LookBack<'a>,
    pub staged: Staged<'a, T, Stretches<T>>,
    /// The item before the warp's first, in lane 0.
    pub previous: T,
    /// Bit `k` says that item `k` of the lane's stretch is a head.
    pub heads: u32,
    /// Whether the warp's last head is the one after the last item.
    pub holds_end: bool,
}

impl<'a, T: Pod> Part<'a, T> {
    pub const OWN_LEN: usize = Stretches::<T>::OWN_LEN;
    pub const TILE_LEN: usize = BLOCK * Self::OWN_LEN;

    /// The `u32`s of shared memory, with totals of type `A`.
    pub const fn shared_len<A>() -> usize {
        LookBack::shared_len::<Tally<A>>() + Self::TILE_LEN * size_of::<T>() / 4
    }

    /// Loads the warp's part of the next tile, with `fill` past the end of the pipeline.
    #[inline(always)]
    pub fn load<A>(
        grid: Grid<'a, BLOCK>,
        (pipeline, len): (impl Yields<T>, usize),
        fill: T,
        is_same: impl Fn(&T, &T) -> bool,
    ) -> Self {
        let (warp, part_len) = (grid.thread.warp(), WARP_SIZE * Self::OWN_LEN);
        let staged = Staged::new(warp, grid.staging::<Tally<A>>());
        let look_back = grid.next_tile(pipeline.columns(), Self::TILE_LEN);
        let start = look_back.tile * Self::TILE_LEN + warp.index() * part_len;
        let before_warp = if warp.lane() == 0 {
            start.wrapping_sub(1)
        } else {
            len
        };
        let mut previous = pipeline.item_at(before_warp, len).unwrap_or(fill);
        staged.load(&pipeline, (start, len), fill, |_, _| ());
        if warp.lane() > 0 {
            previous = Wide(staged.elements()).get(warp.lane() * Self::OWN_LEN - 1);
        }

        let (first, own) = (start + warp.lane() * Self::OWN_LEN, staged.stretch());
        let (left, mut last, mut heads) = (
            len.saturating_sub(first).min(Self::OWN_LEN) as u32,
            previous,
            0,
        );
        unroll!(row in 0..Stretches::<T>::ROWS => {
            let run = own.get_run::<Stretches<T>>(row);
            unroll!(k in 0..Stretches::<T>::LEN => {
                let place = (row * Stretches::<T>::LEN + k) as u32;
                if place < left && (place == 0 && first == 0 || !is_same(&last, &run[k])) {
                    heads |= 1 << place;
                }
                last = run[k];
            });
        });
        if len.wrapping_sub(first) < Self::OWN_LEN {
            heads |= 1 << left;
        }
        warp.sync();
        Self {
            warp,
            look_back,
            staged,
            previous,
            heads,
            holds_end: len.wrapping_sub(start) < part_len,
        }
    }

    /// Calls `visit` in every lane, for 32 heads at a time, with the number of one in the warp and
    /// its place. `earlier` is the number of heads in earlier lanes, and `count` that in all.
    #[inline(always)]
    pub fn each_head(&self, (earlier, count): (u32, u32), mut visit: impl FnMut(u32, usize)) {
        let mut first = 0;
        while first < count {
            let number = first + self.warp.lane() as u32;
            let (mut owner, mut skipped) = (0, 0);
            unroll!(step in 0..5 => {
                let before = self.warp.shuffle(earlier, owner + (16 >> step));
                if before <= number {
                    (owner, skipped) = (owner + (16 >> step), before);
                }
            });
            let bit = nth_bit(self.warp.shuffle(self.heads, owner), number - skipped);
            visit(number, owner * Self::OWN_LEN + bit.min(Self::OWN_LEN - 1));
            first += WARP_SIZE as u32;
        }
    }

    /// Moves the heads' items to the front, which is never past those that have been read.
    #[inline(always)]
    pub fn pack(&self, (earlier, count): (u32, u32)) {
        let items = Wide(self.staged.elements());
        self.each_head(
            (earlier, count),
            #[inline(always)]
            |number, place| {
                let item = items.get(place);
                self.warp.sync();
                if number < count {
                    items.set(number as usize, item);
                }
            },
        );
        self.warp.sync();
    }
}

/// The place of the set bit that has `n` others below it.
#[inline(always)]
fn nth_bit(mut word: u32, mut n: u32) -> usize {
    let mut place = 0;
    unroll!(step in 0..5 => {
        let width = 16 >> step;
        let below = (word & ((1 << width) - 1)).count_ones();
        if below <= n {
            (word, n, place) = (word >> width, n - below, place + width);
        }
    });
    place
}
