//! Finds where each digit's keys start in the output of every pass, with one read of the keys.

use super::digit::{KeyOrder, Pass, RADIX, passes};
use crate::collective::tile::Layout;
use crate::{In, Integer, Ordering::Relaxed, Out, Packet, Shared, Thread, WARP_SIZE, Zeroable};
use crate::{Shape, kernel, unroll};

const BLOCK: usize = 1024;
const PACKETS: usize = 4;
/// Keeps a block's counts well within 32 bits.
const MAX_KEYS_PER_BLOCK: usize = 1 << 30;

/// The launch shape of [`sort_count()`] for `len` keys.
pub fn count_shape<K: Integer>(len: usize, multiprocessors: usize) -> Shape {
    let tiles = len.div_ceil(BLOCK * PACKETS * Packet::<K>::LEN);
    let blocks = tiles
        .min(multiprocessors)
        .max(len.div_ceil(MAX_KEYS_PER_BLOCK));
    Shape::new(blocks, BLOCK)
}

/// Adds to `starts[pass * RADIX + place]` the number of keys whose digit comes before `place`.
#[kernel(K = [u32, u64], block = BLOCK)]
pub fn sort_count<K: Integer>(
    thread: &Thread,
    keys: In<K>,
    order: u32,
    starts: Out<u64>,
    #[shared(RADIX * WARP_SIZE)] counts: Shared<u32>,
    #[shared(RADIX * passes::<K>())] totals: Shared<u32>,
) {
    let (order, rank, warp) = (
        KeyOrder::from_bits(order),
        thread.thread_idx().x,
        thread.warp(),
    );
    unroll!(row in 0..RADIX * WARP_SIZE / Packet::<u32>::LEN / BLOCK => {
        counts.cast::<Packet<u32>>().set(row * BLOCK + rank, Packet::zeroed());
    });
    thread.sync_threads();

    let layout = Layout::<PACKETS>::new(rank, BLOCK, BLOCK);
    let mut start = thread.block_idx().x * layout.len::<K>();
    while start < keys.len() {
        let rest = keys.skip(start);
        let packets = layout.load(rest, K::ZERO);
        let len = rest.len().min(layout.len::<K>());
        unroll!(p in 0..PACKETS => {
            unroll!(k in 0..Packet::<K>::LEN => {
                if layout.index::<K>(p, k) < len {
                    count_key(thread, order, packets[p].get(k), counts);
                }
            });
        });
        start += thread.grid_dim().x * layout.len::<K>();
    }
    thread.sync_threads();

    unroll!(row in 0..RADIX * passes::<K>() / BLOCK => {
        let (digit, pass) = ((row * BLOCK + rank) / passes::<K>(), rank % passes::<K>());
        let mut total = 0;
        unroll!(copy in 0..WARP_SIZE / passes::<K>() => {
            total += counts.get(digit * WARP_SIZE + (rank + copy * passes::<K>()) % WARP_SIZE);
        });
        totals.set(pass * RADIX + digit, total);
    });
    thread.sync_threads();

    // The scan of a sum is the sum of the scans, so no block needs to see the whole count.
    if warp.index() < passes::<K>() {
        let (pass, mut before) = (
            Pass {
                order,
                index: warp.index(),
            },
            0,
        );
        unroll!(row in 0..RADIX / WARP_SIZE => {
            let place = row * WARP_SIZE + warp.lane();
            let total = totals.get(pass.index * RADIX + pass.digit_at::<K>(place));
            let through = before + warp.inclusive_scan(total, u32::wrapping_add);
            starts.atomic_add(pass.index * RADIX + place, (through - total).into(), Relaxed);
            before = warp.shuffle(through, WARP_SIZE - 1);
        });
    }
}

/// Counts every digit of `key`. Column `c` of `counts` belongs to pass `c % passes`, and the lanes
/// take the passes in turn. So no two use one column at once, and no data causes a bank conflict.
#[inline(always)]
fn count_key<K: Integer>(thread: &Thread, order: KeyOrder, key: K, counts: Shared<u32>) {
    let key = order.fold(key);
    unroll!(turn in 0..passes::<K>() => {
        let column = thread.warp().lane() ^ turn;
        let pass = Pass { order, index: column % passes::<K>() };
        counts.atomic_add(pass.digit(thread, key) * WARP_SIZE + column, 1, Relaxed);
    });
}
