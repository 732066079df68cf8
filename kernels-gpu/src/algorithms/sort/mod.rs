//! Stable radix sort, a byte at a time from the lowest. `host::ops::sort` launches it.
//!
//! [`sort_count()`] reads the keys once, and finds where each digit starts in every pass. Each
//! pass is then one launch, which reads and writes each key once. Keys that fit one tile take a
//! single launch of [`sort_block()`] instead.
//!
//! `K` and `V` are the unsigned integers as wide as the keys and values.

mod count;
mod digit;
mod rows;
mod scatter;
mod tile;
mod tuning;

pub use count::{count_shape, sort_count};
pub use digit::{KeyOrder, RADIX, passes};
pub use tuning::{Huge, Large, Single, Size, Small, Tiling, tiling};

use crate::collective::mailbox::take_block_ticket;
use crate::lookback::Chain;
use crate::{In, Integer, Number, Ordering::Relaxed, Out, Packet, Pod, Shared, Thread, kernel};
use digit::Pass;
use rows::Rows;
use scatter::Scatter;
use tile::{Tile, clear_counters, counters};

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

/// What each byte of the `chain` must be for a sort that begins with its second pass, in place of 0.
pub const CHAIN_AFTER_FIRST_PASS: u8 = Chain::<u32, RADIX>::ODD as u8;

/// The length of the `chain` of a pass over `tiles` tiles.
pub const fn chain_len<S: Size>(tiles: usize) -> usize {
    Chain::<S::Index, RADIX>::words(tiles)
}

/// The most keys that a pass of size `S` can sort, allowing for the last tile's padding.
pub const fn max_keys<S: Size>() -> u64 {
    Chain::<S::Index, RADIX>::MAX - (1 << 16)
}

/// Moves `len` keys and values to the outputs in the order of one digit, with a block to a tile.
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
    len: Index<S>,
    starts: Out<u64>,
    chain: Out<Index<S>>,
    #[shared(staging_len::<K, V, S>())] staging: Shared<Packet<u32>>,
    #[shared(counters::<K, V, S>())] counters: Shared<u32>,
    #[shared(RADIX)] offsets: Shared<Index<S>>,
) {
    let pass = Pass {
        order: KeyOrder::from_bits(order),
        index: pass as usize,
    };
    let (rank, tiling) = (thread.thread_idx().x, const { tiling::<K, V, S>() });
    let index = |value: u32| Index::<S>::from_word(value.into());

    clear_counters(thread, counters);
    let number = take_block_ticket(thread, starts.skip(STARTS - 1), staging.cast());
    let (rows, first) = (Rows::<K, V, S>::all(thread), number * tiling.keys());
    let keys = rows.load(keys.skip(first), pass.padding());
    let tile = Tile::new(thread, &rows, pass, counters, keys);

    // Thread `rank` finds where the run of the digit with that place in the order goes.
    let chain = Chain::<_, RADIX> {
        memory: chain,
        odd: pass.index.is_multiple_of(2),
        tile: number,
        column: rank,
    };
    let run = tile.count(
        #[inline(always)]
        |len| {
            if number > 0 {
                chain.post_count(index(len));
            }
        },
    );
    let places = tile.reorder(staging.cast());
    // These arrive during the look-back.
    let values = rows.load(values.skip(first), V::zeroed());
    if rank < RADIX {
        let start = match number {
            0 => Index::<S>::from_word(starts.atomic_swap(pass.index * RADIX + rank, 0, Relaxed)),
            _ => chain.prefix(thread),
        };
        chain.post_running_total(start.wrapping_add(index(run.len)));
        let offset = start.wrapping_sub(index(run.start));
        offsets.set(pass.digit_at::<K>(rank), offset);
    }
    thread.sync_threads();

    let scatter = Scatter {
        thread,
        rows: &rows,
        offsets,
        len,
    };
    let digits = scatter.keys(pass, staging.cast(), sorted_keys);
    if has_values::<V>() {
        thread.sync_threads();
        rows.place(staging.cast(), &places, &values);
        thread.sync_threads();
        scatter.values(&digits, staging.cast(), sorted_values);
    }
}

/// Sorts `keys` and `values` that fit one tile, in one block.
#[kernel(
    K = [u32, u64], V = [u8, u32, u64],
    block = tiling::<K, V, Single>().threads, min_blocks = tiling::<K, V, Single>().min_blocks,
)]
pub fn sort_block<K: Integer, V: Pod>(
    thread: &Thread,
    keys: Out<K>,
    values: Out<V>,
    order: u32,
    #[shared(tiling::<K, V, Single>().keys())] staged_keys: Shared<K>,
    #[shared(tiling::<K, V, Single>().keys())] staged_values: Shared<V>,
    #[shared(counters::<K, V, Single>())] counters: Shared<u32>,
) {
    let order = KeyOrder::from_bits(order);
    let rows = Rows::<K, V, Single>::covering(thread, keys.len());
    let mut own_keys = rows.load(keys, Pass { order, index: 0 }.padding());
    let mut own_values = rows.load(values, V::zeroed());
    for index in 0..passes::<K>() {
        clear_counters(thread, counters);
        let tile = Tile::new(thread, &rows, Pass { order, index }, counters, own_keys);
        tile.count(|_| ());
        rows.place(staged_values, &tile.reorder(staged_keys), &own_values);
        thread.sync_threads();
        own_keys = rows.load(staged_keys, K::ZERO);
        own_values = rows.load(staged_values, V::zeroed());
    }
    rows.store(keys, &own_keys);
    rows.store(values, &own_values);
}

/// The packets that hold a tile's keys, and after them its values.
const fn staging_len<K, V, S: Size>() -> usize {
    let widest = if size_of::<K>() > size_of::<V>() {
        size_of::<K>()
    } else {
        size_of::<V>()
    };
    tiling::<K, V, S>().keys() * widest / size_of::<Packet<u32>>()
}
