//! Histograms with even bins. NaN and values out of range are left out.
//!
//! Blocks count in shared memory and add their counts to the result at the end. Where the bins do
//! not fit there, shared memory caches the bins that a block meets first, so a crowded bin still
//! costs no global atomics. Launch each kernel with its [`Plan`].

mod bins;

pub use bins::{Bins, MOST_BINS};

use crate::Ordering::{Acquire, Relaxed, Release};
use crate::collective::mailbox::take_ticket;
use crate::collective::tile::Layout;
use crate::{In, Number, Out, Packet, Pod, Shape, Shared, Thread, WARP_SIZE, kernel, unroll};

/// The threads in a block.
const BLOCK: usize = 512;
/// The packets that a thread has in flight.
const PACKETS: usize = 2;
/// The blocks that a multiprocessor holds at once.
const RESIDENT: usize = 3;
/// Long inputs get further rounds of blocks, each with about this many elements, to even out the load.
const BLOCK_LEN: usize = 1 << 17;
/// The most counters in shared memory: 64 KiB, which every supported GPU has.
const MAX_COUNTERS: usize = 1 << 14;
/// The bins that a block caches when they do not all fit.
const CACHED_BINS: usize = 1 << 11;

/// The bin of a value that is left out.
const NO_BIN: u32 = u32::MAX;

/// The `u64`s of scratch. They must be zero at first.
pub const SCRATCH_LEN: usize = 2;

/// How to launch a histogram.
#[derive(Clone, Copy, Debug)]
pub struct Plan {
    blocks: usize,
    bins: usize,
}

impl Plan {
    /// The plan for `len` elements of `T` in `bins` bins, on a GPU with so many multiprocessors.
    pub fn new<T: Pod>(len: usize, bins: usize, multiprocessors: usize) -> Self {
        let tiles = len.div_ceil(BLOCK * PACKETS * Packet::<T>::LEN);
        // Every block adds every bin to the result, which must stay small beside its counting.
        let worthwhile = (len / (2 * bins.clamp(1, MAX_COUNTERS))).max(1);
        let at_once = multiprocessors.max(1) * RESIDENT;
        // No block gets near the 2^32 elements that would overflow a counter.
        let blocks = tiles
            .min(worthwhile)
            .min(at_once * (len / (at_once * BLOCK_LEN)).max(1));
        Self {
            blocks: blocks.max(1),
            bins: if size_of::<T>() == 1 { 256 } else { bins },
        }
    }

    /// The launch shape.
    pub fn shape(self) -> Shape {
        Shape::new(self.blocks, BLOCK)
    }

    /// The length of the `counters` argument.
    pub fn shared_len(self) -> usize {
        if self.fits() {
            self.bins
        } else {
            2 * CACHED_BINS
        }
    }

    /// Whether the bins fit in shared memory, which is when [`histogram()`] serves and
    /// [`wide_histogram()`] does not.
    pub fn fits(self) -> bool {
        self.bins <= MAX_COUNTERS
    }
}

/// Counts `input` in bins that fit in shared memory. `edges` holds [`Bins::edges`].
///
/// A `tag` of 0 adds to `counts`. Any other replaces them, and must differ from the last such tag
/// that `scratch` saw.
#[kernel(T = Number, block = BLOCK, min_blocks = RESIDENT)]
pub fn histogram<T: Number>(
    thread: &Thread,
    input: In<T>,
    bins: Bins<T>,
    edges: In<T>,
    counts: Out<u64>,
    tag: u32,
    scratch: Out<u64>,
    counters: Shared<u32>,
) {
    // A length that fits 32 bits makes the checks on it cheap.
    let counters = counters.slice(0, bins.count());
    begin(thread, counts, tag, scratch, counters);
    each_bin(
        thread,
        input,
        bins,
        edges,
        #[inline(always)]
        |bin| {
            if (bin as usize) < counters.len() {
                counters.atomic_add(bin as usize, 1, Relaxed);
            }
        },
    );
    end(thread, counts, tag, scratch, counters, Some);
}

/// Counts bytes in even bins over `range[0]..range[1]`. The other arguments are as for [`histogram()`].
#[kernel(block = BLOCK)]
pub fn byte_histogram(
    thread: &Thread,
    input: In<u8>,
    range: [u32; 2],
    counts: Out<u64>,
    tag: u32,
    scratch: Out<u64>,
    counters: Shared<u32>,
) {
    let counters = counters.slice(0, 256);
    begin(thread, counts, tag, scratch, counters);
    each_packet(
        thread,
        input,
        #[inline(always)]
        |packet, len| {
            unroll!(k in 0..16 => {
                if k < len {
                    counters.atomic_add(packet.get(k).into(), 1, Relaxed);
                }
            });
        },
    );
    let [low, high] = range.map(|bound| bound as usize);
    let bin_of = |byte: usize| {
        (low <= byte && byte < high).then(|| (byte - low) * counts.len() / (high - low))
    };
    end(thread, counts, tag, scratch, counters, bin_of);
}

/// Adds `input` to `counts`, in any number of bins. `edges` holds [`Bins::edges`].
#[kernel(T = Number, block = BLOCK)]
pub fn wide_histogram<T: Number>(
    thread: &Thread,
    input: In<T>,
    bins: Bins<T>,
    edges: In<T>,
    counts: Out<u64>,
    cache: Shared<u32>,
) {
    // An owner is a bin plus one, or 0 while the slot is free.
    let (counters, owners) = (
        cache.slice(0, CACHED_BINS),
        cache.slice(CACHED_BINS, CACHED_BINS),
    );
    begin(thread, counts, 0, counts, cache);
    each_bin(
        thread,
        input,
        bins,
        edges,
        #[inline(always)]
        |bin| {
            if bin == NO_BIN {
                return;
            }
            let slot =
                (bin.wrapping_mul(0x9e37_79b9) >> const { 32 - CACHED_BINS.ilog2() }) as usize;
            let mut owner = owners.atomic_load(slot, Relaxed);
            if owner == 0 {
                owner = owners.atomic_compare_swap(slot, 0, bin + 1, Relaxed);
            }
            if owner == 0 || owner == bin + 1 {
                counters.atomic_add(slot, 1, Relaxed);
            } else {
                counts.atomic_add(bin as usize, 1, Relaxed);
            }
        },
    );
    end(thread, counts, 0, counts, counters, |slot| {
        Some(owners.get(slot) as usize - 1)
    });
}

/// Clears the block's counters. With a tag, the block that starts first also clears the result,
/// which saves a launch.
#[inline(always)]
fn begin(thread: &Thread, counts: Out<u64>, tag: u32, scratch: Out<u64>, counters: Shared<u32>) {
    let (rank, warp) = (thread.thread_idx().x, thread.warp());
    let mut i = rank;
    while i < counters.len() {
        counters.set(i, 0);
        i += BLOCK;
    }
    thread.sync_threads();
    if tag != 0
        && warp.index() == 0
        && warp.any(rank == 0 && take_ticket(scratch, thread.grid_dim().x) == 0)
    {
        let mut i = rank;
        while i < counts.len() {
            counts.set(i, 0);
            i += WARP_SIZE;
        }
        warp.sync();
        if rank == 0 {
            scratch.atomic_store(1, tag.into(), Release);
        }
    }
}

/// Adds the block's counters to the result, once that is cleared.
#[inline(always)]
fn end(
    thread: &Thread,
    counts: Out<u64>,
    tag: u32,
    scratch: Out<u64>,
    counters: Shared<u32>,
    bin_of: impl Fn(usize) -> Option<usize>,
) {
    let mut i = thread.thread_idx().x;
    if tag != 0 && i == BLOCK - 1 {
        thread.wait_for(|| (scratch.atomic_load(1, Acquire) == tag.into()).then_some(()));
    }
    thread.sync_threads();
    while i < counters.len() {
        let count = counters.get(i);
        if count != 0
            && let Some(bin) = bin_of(i)
        {
            counts.atomic_add(bin, count.into(), Relaxed);
        }
        i += BLOCK;
    }
}

/// Calls `count` with the bin of each of the thread's elements, or with [`NO_BIN`].
#[inline(always)]
fn each_bin<T: Number>(
    thread: &Thread,
    input: In<T>,
    bins: Bins<T>,
    edges: In<T>,
    count: impl Fn(u32),
) {
    each_packet(
        thread,
        input,
        #[inline(always)]
        |packet, len| {
            let (mut nearest, mut is_before, mut unsure) = ([0; 4], [false; 4], false);
            unroll!(k in 0..Packet::<T>::LEN => {
                let (edge, past_edge) = bins.estimate(packet.get(k));
                (nearest[k], is_before[k]) = (edge, past_edge < 0.0);
                unsure |= bins.is_unsure(past_edge);
            });
            if unsure {
                unroll!(k in 0..Packet::<T>::LEN => {
                    is_before[k] = packet.get(k) < edges.get_or(nearest[k] as usize, T::ZERO);
                });
            }
            unroll!(k in 0..Packet::<T>::LEN => {
                let counts = (k < len) & bins.contains(packet.get(k));
                count(if counts { nearest[k].wrapping_sub(is_before[k].into()) } else { NO_BIN });
            });
        },
    );
}

/// Calls `visit` with each of the thread's packets, and the number of elements in it.
#[inline(always)]
fn each_packet<T: Pod>(thread: &Thread, input: In<T>, visit: impl Fn(Packet<T>, usize)) {
    let layout = Layout::<PACKETS>::new(thread.thread_idx().x, BLOCK, BLOCK);
    let mut rest = input.skip(thread.block_idx().x * layout.len::<T>());
    while !rest.is_empty() {
        if let Some(tile) = layout.whole(rest) {
            let packets = layout.load_whole(tile);
            unroll!(p in 0..PACKETS => { visit(packets[p], Packet::<T>::LEN) });
        } else {
            for p in 0..PACKETS {
                let own = rest.skip(layout.index::<T>(p, 0));
                visit(
                    Packet::from_fn(
                        #[inline(always)]
                        |k| own.get_or(k, T::zeroed()),
                    ),
                    own.len(),
                );
            }
        }
        rest = rest.skip(thread.grid_dim().x * layout.len::<T>());
    }
}
