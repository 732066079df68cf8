//! A warp's part of a tile, and where runs of equal keys begin in it.
//!
//! The head of a run is its first item. The place after the last item counts as a head too, so that
//! every run is ended by one.

use crate::collective::carries::NONE;
use crate::collective::staged::{MAX_ROWS, Staged, Tiling, lined_up, load_rows};
use crate::hardware::unroll::opaque;
use crate::iter::widths::{fitting, fitting_power};
use crate::iter::{Columns, Yields};
use crate::lookback::{Grid, LookBack};
use crate::simt::run::{MAX_RUN, Run, RunLen, Slots, Wide};
use crate::{Out, Pod, Shared, WARP_SIZE, Warp, unroll};
use core::marker::PhantomData;

const LANE_BYTES: usize = 176;

/// A lane's runs, where a key `K` and a value `V` are kept for each head. `V` may be `()`.
pub struct Rows<K, V>(PhantomData<(K, V)>);

impl<K, V> RunLen for Rows<K, V> {
    const LEN: usize = fitting_power(size_of::<K>() + size_of::<V>(), 32, 4);
}

impl<K, V> Tiling for Rows<K, V> {
    /// An odd count keeps the lanes' stretches in different banks.
    const ROWS: usize = (fitting(
        Self::LEN * (size_of::<K>() + size_of::<V>()),
        LANE_BYTES,
        MAX_ROWS,
    ) - 1)
        | 1;
    const IN_FLIGHT: usize = LANE_BYTES;
}

impl<K, V> Rows<K, V> {
    /// The items in a lane's stretch, which are at most 64.
    pub const OWN_LEN: usize = Self::ROWS * Self::LEN;

    /// The `u32`s in which a `block` of threads parks its tile.
    pub const fn parked_len(block: usize) -> usize {
        block * Self::OWN_LEN * (size_of::<K>() + size_of::<V>()) / 4
    }

    /// Those and the look-back's.
    pub const fn shared_len(block: usize) -> usize {
        LookBack::shared_len::<u64>() + Self::parked_len(block)
    }
}

/// A lane's stretch of items.
pub type Stretch<T> = [Run<T>; MAX_ROWS];

pub struct Part<'a, K, V> {
    pub warp: Warp<'a>,
    look_back: LookBack<'a>,
    /// The part's number in the whole input.
    pub number: usize,
    keys: Shared<'a, K>,
    values: Shared<'a, u32>,
    /// Bit `k` says that item `k` of the lane's stretch is a head.
    pub own_heads: u64,
    /// The number of heads in earlier lanes, and in the whole part.
    pub earlier_heads: u32,
    pub heads: u32,
    holds_end: bool,
    value: PhantomData<V>,
}

impl<'a, K: Pod, V: Pod> Part<'a, K, V> {
    const OWN_LEN: usize = Rows::<K, V>::OWN_LEN;
    pub const LEN: usize = WARP_SIZE * Self::OWN_LEN;

    /// The running warp's part of the next tile, which is prefetched from `columns`.
    #[inline(always)]
    pub fn next<const BLOCK: usize>(grid: Grid<'a, BLOCK>, columns: impl Columns) -> Self {
        let (warp, look_back) = (
            grid.thread.warp(),
            grid.next_tile(columns, BLOCK * Self::OWN_LEN),
        );
        let (key_words, value_words) = (
            Self::LEN * size_of::<K>() / 4,
            Self::LEN * size_of::<V>() / 4,
        );
        let own = grid.staging::<u64>().slice(
            warp.index() * (key_words + value_words),
            key_words + value_words,
        );
        Self {
            warp,
            look_back,
            number: look_back.tile * (BLOCK / WARP_SIZE) + warp.index(),
            keys: own.slice(0, key_words).cast(),
            values: own.skip(key_words),
            own_heads: 0,
            earlier_heads: 0,
            heads: 0,
            holds_end: false,
            value: PhantomData,
        }
    }

    /// A place for a value of each item, and later of each head.
    #[inline(always)]
    pub fn values(&self) -> Wide<'a, V> {
        Wide(self.values.cast())
    }

    /// Parks the keys and finds the heads. `park` gets each row of values, with `fill` past the end.
    #[inline(always)]
    pub fn load<A: Copy, P: Yields<(K, A)>>(
        &mut self,
        (pipeline, len): (P, usize),
        fill: A,
        is_same: impl Fn(K, K) -> bool,
        park: impl Fn(usize, &Run<A>),
    ) {
        let (warp, keys, start) = (self.warp, self.keys, self.number * Self::LEN);
        // The key before the part also stands past the end, so that only real keys are compared.
        let before = pipeline
            .item_at(start.saturating_sub(1), len)
            .map(|item| item.0);
        let mut previous = before.unwrap_or(K::zeroed());
        load_rows::<Rows<K, V>, _, _>(
            warp,
            (&pipeline, (start, 0..len)),
            (previous, fill),
            |_, _| (),
            #[inline(always)]
            |row, items| {
                let (mut own_keys, mut values) = ([K::zeroed(); MAX_RUN], [fill; MAX_RUN]);
                unroll!(k in 0..Rows::<K, V>::LEN => { (own_keys[k], values[k]) = items[k] });
                Staged::<K, Rows<K, V>>::over(warp, keys).set_run(row, &own_keys);
                park(row, &values);
            },
        );

        let (first, mut heads) = (warp.lane() * Self::OWN_LEN, 0u64);
        if before.is_some() {
            if first > 0 {
                previous = Wide(keys).get(first - 1);
            }
            let own = self.stretch(keys);
            Self::each_item(
                #[inline(always)]
                |k, row, place| {
                    if !is_same(previous, own[row][place]) {
                        heads |= 1 << k;
                    }
                    previous = own[row][place];
                },
            );
        }
        self.holds_end = len.wrapping_sub(start) < Self::LEN;
        if self.holds_end {
            let left = (len - start) as i32 - first as i32;
            if left < 0 {
                heads = 0;
            } else if left < Self::OWN_LEN as i32 {
                heads = heads & !(u64::MAX << left) | 1 << left;
            }
        }
        self.own_heads = (heads | u64::from(start + first == 0)) & !(u64::MAX << Self::OWN_LEN);
        let own: u32 = self.head_words().map(u32::count_ones).iter().sum();
        let through = warp.inclusive_scan(own, |a, b| a + b);
        (self.earlier_heads, self.heads) = (through - own, warp.shuffle(through, WARP_SIZE - 1));
    }

    #[inline(always)]
    fn head_words(&self) -> [u32; 2] {
        [self.own_heads as u32, (self.own_heads >> 32) as u32]
    }

    /// Calls `visit` with the number of each item of a stretch, and its row and place there.
    #[inline(always)]
    fn each_item(mut visit: impl FnMut(usize, usize, usize)) {
        unroll!(row in 0..Rows::<K, V>::ROWS => {
            unroll!(place in 0..Rows::<K, V>::LEN => { visit(row * Rows::<K, V>::LEN + place, row, place) });
        });
    }

    /// The lane's stretch of some parked `items`.
    #[inline(always)]
    pub fn stretch<T: Pod>(&self, items: Shared<T>) -> Stretch<T> {
        let (own, mut runs) = (
            items.slice(self.warp.lane() * Self::OWN_LEN, Self::OWN_LEN),
            [[T::zeroed(); MAX_RUN]; MAX_ROWS],
        );
        unroll!(row in 0..Rows::<K, V>::ROWS => { runs[row] = own.get_run::<Rows<K, V>>(row) });
        runs
    }

    /// Packs a value for each head into `slots`, once all lanes have read those. `value` gets the row
    /// and place of each item in turn, and whether it is a head.
    #[inline(always)]
    pub fn pack<T: Pod>(&self, slots: Wide<T>, mut value: impl FnMut(usize, usize, bool) -> T) {
        self.warp.sync();
        let first = (self.earlier_heads as usize).min(Self::LEN - Self::OWN_LEN);
        let (own, mut bytes) = (Wide(slots.0.slice(first, Self::OWN_LEN)), 0);
        // Hidden, or LLVM would keep each bit in a register for the next call.
        let heads = self.head_words().map(opaque);
        Self::each_item(
            #[inline(always)]
            |k, row, place| {
                let is_head = heads[k / 32] >> (k % 32) & 1 != 0;
                let value = value(row, place, is_head);
                if is_head {
                    // SAFETY: a part starts on 16 bytes, and has a slot for each item. This passes at most one.
                    unsafe { own.slot_at(bytes) }.set(0, value);
                    bytes += size_of::<T>() as u32;
                }
            },
        );
    }

    /// The number of heads before the part. While the look-back is under way, this packs the keys and
    /// calls `prepare`, and a barrier follows.
    #[inline(always)]
    pub fn heads_before(&self, prepare: impl FnOnce()) -> usize {
        self.look_back.warp_prefix(
            u64::from(self.heads),
            0,
            |a, b| a + b,
            #[inline(always)]
            || {
                if self.heads > 0 {
                    let own = self.stretch(self.keys);
                    self.pack(
                        Wide(self.keys),
                        #[inline(always)]
                        |row, place, _| own[row][place],
                    );
                }
                prepare();
            },
        ) as usize
    }

    /// Writes the keys after so many heads `before`, and `total(head)` for each run that a head ends if
    /// there are `totals`. One thread gets the number of all runs.
    #[inline(always)]
    pub fn store<T: Pod>(
        &self,
        before: usize,
        (run_keys, totals): (Out<K>, Option<Out<T>>),
        total: impl Fn(usize) -> T,
    ) -> Option<u64> {
        // Hidden, these lengths stay 32 bits wide.
        let keys = opaque(self.heads - u32::from(self.holds_end)) as usize;
        if keys > 0 {
            let (source, target) = (Wide(self.keys.slice(0, keys)), run_keys.slice(before, keys));
            lined_up(
                self.warp,
                (before, keys),
                #[inline(always)]
                |head| target.set(head, source.get(head)),
            );
        }
        // The first head of all ends no run.
        let first = u32::from(before == 0);
        if let Some(totals) = totals.filter(|_| self.heads > first) {
            let (start, len) = (
                before.saturating_sub(1),
                opaque(self.heads - first) as usize,
            );
            let target = totals.slice(start, len);
            lined_up(
                self.warp,
                (start, len),
                #[inline(always)]
                |n| {
                    target.set(
                        n,
                        total((first + n as u32).min(Self::LEN as u32 - 1) as usize),
                    )
                },
            );
        }
        (self.holds_end && self.warp.lane() == 0).then_some((before + keys) as u64)
    }

    /// The [link](crate::collective::carries) of a part that has so many heads `before` it.
    #[inline(always)]
    pub fn link(&self, before: usize) -> (usize, usize) {
        (
            before,
            if self.heads > 0 && before > 0 {
                before - 1
            } else {
                NONE
            },
        )
    }
}
