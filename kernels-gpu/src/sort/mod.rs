//! Stable radix sort, a byte at a time from the lowest. `host::ops::sort` launches it.
//!
//! [`sort_count()`] reads the keys once, and finds where each digit starts in every pass. Each
//! pass is then one launch, which reads and writes each key once. Keys that fit one tile take a
//! single launch of [`sort_block()`] instead.
//!
//! `K` and `V` are the unsigned integers as wide as the keys and values.

mod count;
mod digit;
mod tile;
mod tuning;

pub use count::{count_shape, sort_count};
pub use digit::{KeyOrder, RADIX, passes};
pub use tuning::{Huge, Large, Single, Size, Small, Tiling, tiling};

use crate::lookback::Chain;
use crate::mailbox::take_block_ticket;
use crate::view::{View, Writable};
use crate::{In, Integer, Number, Ordering::Relaxed, Out, Pod, Shared, Thread, WARP_SIZE};
use crate::{kernel, unroll};
use digit::Pass;
use tile::{MOST_ROWS, Tile, clear_counters, counters};

/// The `V` of a sort of keys alone. Views of it are empty.
pub type NoValue = u8;

type Index<S> = <S as Size>::Index;

/// Whether `V` is other than [`NoValue`].
#[inline(always)]
pub const fn has_values<V>() -> bool {
    size_of::<V>() != size_of::<NoValue>()
}

/// The length of the `starts` that [`sort_count()`] fills. Tickets are counted in the last word.
pub const STARTS: usize = passes::<u64>() * RADIX + 1;

/// The length of the `chain` of a pass over `tiles` tiles.
pub const fn chain_len<S: Size>(tiles: usize) -> usize {
    Chain::<S::Index, RADIX>::words(tiles)
}

/// The most keys that a pass of size `S` can sort, allowing for the last tile's padding.
pub const fn most_keys<S: Size>() -> u64 {
    Chain::<S::Index, RADIX>::MOST - (1 << 16)
}

/// Moves `keys` and `values` to the outputs in the order of one digit, with a block for each tile.
///
/// `starts` and `chain` are zero when new, and fit for the next sort after the last pass.
#[kernel(
    K = [u32, u64], V = [u8, u32, u64], S = [Small, Large, Huge],
    block = tiling::<K, V, S>().threads, min_blocks = tiling::<K, V, S>().min_blocks,
)]
pub fn sort_pass<K: Integer, V: Pod, S: Size>(
    thread: &Thread,
    keys: In<K>,
    values: In<V>,
    sorted_keys: Out<K>,
    sorted_values: Out<V>,
    order: u32,
    pass: u32,
    starts: Out<u64>,
    chain: Out<Index<S>>,
    #[shared(tiling::<K, V, S>().keys())] tile_keys: Shared<K>,
    #[shared(values_in_tile::<K, V, S>())] tile_values: Shared<V>,
    #[shared(counters(tiling::<K, V, S>().threads))] counters: Shared<u32>,
    #[shared(RADIX)] offsets: Shared<Index<S>>,
    #[shared(WARP_SIZE)] scratch: Shared<u32>,
) {
    let pass = Pass {
        order: KeyOrder::from_bits(order),
        index: pass as usize,
    };
    let (rank, tiling) = (thread.thread_idx().x, const { tiling::<K, V, S>() });
    let index = |value: usize| Index::<S>::from_word(value as u64);

    clear_counters(thread, counters);
    let number = take_block_ticket(thread, starts.skip(STARTS - 1), scratch);
    let first = number * tiling.keys();
    let tile = Tile::<K, V, S>::load(
        thread,
        pass,
        tiling.rows,
        counters,
        keys.skip(first),
        values.skip(first),
    );

    // Thread `rank` looks after the digit with that place in the order.
    let chain = Chain::<_, RADIX> {
        memory: chain,
        odd: pass.index.is_multiple_of(2),
        tile: number,
        column: rank,
    };
    let count = tile.count();
    if rank < RADIX && number > 0 {
        chain.post_count(index(count as usize));
    }
    let start_in_tile = tile.scan(count, scratch);
    tile.reorder(tile_keys, tile_values);
    if rank < RADIX {
        let start = match number {
            0 => Index::<S>::from_word(starts.atomic_swap(pass.index * RADIX + rank, 0, Relaxed)),
            _ => chain.prefix(thread),
        };
        chain.post_running_total(start.wrapping_add(index(count as usize)));
        offsets.set(
            pass.digit_at::<K>(rank),
            start.wrapping_sub(index(start_in_tile as usize)),
        );
    }
    thread.sync_threads();

    // The padding comes last, so it falls past the end.
    let len = index(keys.len()).to_word() as usize;
    let sorted_keys = sorted_keys.slice(0, len);
    let sorted_values = sorted_values.slice(0, if has_values::<V>() { len } else { 0 });
    unroll!(row in 0..self::tiling::<K, V, S>().rows => {
        let i = row * tiling.threads + rank;
        let key = tile_keys.get(i);
        let target = offsets.get(pass.digit(thread, key)).wrapping_add(index(i)).to_word() as usize;
        if target < len {
            sorted_keys.set(target, key);
            if has_values::<V>() {
                sorted_values.set(target, tile_values.get(i));
            }
        }
    });
}

/// Sorts `keys` and `values` that fit one tile, in one block.
#[kernel(K = [u32, u64], V = [u8, u32, u64], block = tiling::<K, V, Single>().threads)]
pub fn sort_block<K: Integer, V: Pod>(
    thread: &Thread,
    keys: Out<K>,
    values: Out<V>,
    order: u32,
    #[shared(tiling::<K, V, Single>().keys())] tile_keys: Shared<K>,
    #[shared(values_in_tile::<K, V, Single>())] tile_values: Shared<V>,
    #[shared(counters(tiling::<K, V, Single>().threads))] counters: Shared<u32>,
    #[shared(WARP_SIZE)] scratch: Shared<u32>,
) {
    let (order, rows) = (
        KeyOrder::from_bits(order),
        keys.len().div_ceil(thread.block_dim().x),
    );
    let (own_keys, own_values) = (
        tile_keys.slice(0, keys.len()),
        tile_values.slice(0, values.len()),
    );
    copy::<K, V, _>(thread, keys, own_keys);
    copy::<K, V, _>(thread, values, own_values);
    thread.sync_threads();
    for index in 0..passes::<K>() {
        clear_counters(thread, counters);
        let tile = Tile::<K, V, Single>::load(
            thread,
            Pass { order, index },
            rows,
            counters,
            own_keys,
            own_values,
        );
        tile.scan(tile.count(), scratch);
        tile.reorder(tile_keys, tile_values);
        thread.sync_threads();
    }
    copy::<K, V, _>(thread, own_keys, keys);
    copy::<K, V, _>(thread, own_values, values);
}

/// Copies a lone block's keys or values, with all reads in flight at once.
#[inline(always)]
fn copy<K, V, T: Pod>(thread: &Thread, from: View<T, impl Writable>, to: View<T, impl Writable>) {
    if !has_values::<T>() {
        return;
    }
    let (rank, threads) = (thread.thread_idx().x, thread.block_dim().x);
    let mut elements = [T::zeroed(); MOST_ROWS];
    unroll!(row in 0..tiling::<K, V, Single>().rows => {
        elements[row] = from.get_or(row * threads + rank, T::zeroed());
    });
    unroll!(row in 0..tiling::<K, V, Single>().rows => {
        if row * threads + rank < to.len() {
            to.set(row * threads + rank, elements[row]);
        }
    });
}

/// The values that a tile holds.
const fn values_in_tile<K, V, S: Size>() -> usize {
    if has_values::<V>() {
        tiling::<K, V, S>().keys()
    } else {
        0
    }
}
