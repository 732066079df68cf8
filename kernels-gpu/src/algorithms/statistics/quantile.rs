//! An exact quantile, by finding its two neighbours a digit at a time from the top.
//!
//! Each pass counts the next digit of the keys that begin as a neighbour does. One block then picks
//! the digit whose keys hold that neighbour's place in the order.

use crate::collective::order::Ranking;
use crate::collective::tile::Layout;
use crate::hardware::unroll::rolled;
use crate::reduce::BLOCK;
use crate::{In, Integer, Number, Ordering::Relaxed, Out, Packet, Shared, Thread, kernel, unroll};
use kernels_gpu_macros::Pod;

/// The bits in a digit.
pub const DIGIT_BITS: u32 = 11;
const DIGITS: usize = 1 << DIGIT_BITS;
/// The counts for both neighbours, and then one of NaNs. They are zero between quantiles.
pub const COUNTS: usize = 2 * DIGITS + 1;

/// Which digit a pass is for. The lowest may overlap the one before it.
#[derive(Clone, Copy, Pod)]
#[repr(C)]
pub struct Digit {
    /// The bits of a rank that earlier passes have found.
    pub known: u64,
    /// The bits below the digit.
    pub shift: u64,
}

/// Where a quantile lies.
#[derive(Clone, Copy, Pod)]
#[repr(C)]
pub struct Wanted {
    /// The places of its two neighbours among the sorted keys.
    pub places: [u64; 2],
    /// How far it is from the first to the second.
    pub fraction: f64,
}

/// For each neighbour, the bits of its rank so far, and its place among the keys that have those.
type Found = [[u64; 2]; 2];

/// Adds up `counts`, with any number of blocks.
#[kernel(K = [u32, u64], block = BLOCK, min_blocks = 4)]
pub fn count_digits<K: Integer>(
    thread: &Thread,
    keys: In<K>,
    ranking: Ranking,
    digit: Digit,
    found: In<[[u64; 2]; 2]>,
    counts: Out<u64>,
    #[shared(2 * DIGITS)] own_counts: Shared<u32>,
) {
    let (rank, known) = (thread.thread_idx().x, K::from_word(digit.known));
    let found: Found = if digit.known == 0 {
        [[0; 2]; 2]
    } else {
        found.get(0)
    };
    let (low, high) = (K::from_word(found[0][0]), K::from_word(found[1][0]));
    unroll!(row in 0..2 * DIGITS / BLOCK => { own_counts.set(row * BLOCK + rank, 0) });
    thread.sync_threads();

    let mut has_nan = false;
    let mut count = |key: K| {
        let bits = ranking.rank(key);
        has_nan |= ranking.is_nan(key);
        if (bits & known == low) | (bits & known == high) {
            let side = if bits & known == low { 0 } else { DIGITS };
            own_counts.atomic_add(
                side + (bits >> digit.shift as u32).to_word() as usize % DIGITS,
                1,
                Relaxed,
            );
        }
    };
    let layout = Layout::<4>::new(rank, BLOCK, BLOCK);
    let mut rest = keys.skip(thread.block_idx().x * layout.len::<K>());
    while !rest.is_empty() {
        let (packets, len) = (
            layout.load(rest, K::ZERO),
            rest.len().min(layout.len::<K>()) as u32,
        );
        unroll!(p in 0..4 => {
            unroll!(k in 0..Packet::<K>::LEN => {
                if (layout.index::<K>(p, k) as u32) < len {
                    count(packets[p].get(k));
                }
            });
        });
        rest = rest.skip(thread.grid_dim().x * layout.len::<K>());
    }
    thread.sync_threads();
    for index in (rank..2 * DIGITS).step_by(BLOCK) {
        if own_counts.get(index) != 0 {
            counts.atomic_add(index, own_counts.get(index).into(), Relaxed);
        }
    }
    if has_nan {
        counts.atomic_store(2 * DIGITS, 1, Relaxed);
    }
}

/// Picks each neighbour's digit and clears the counts, in one block. The last pass writes `result`.
#[kernel(T = Number, block = BLOCK)]
pub fn choose_digit<T: Number>(
    thread: &Thread,
    ranking: Ranking,
    digit: Digit,
    wanted: Wanted,
    found: Out<[u64; 2]>,
    counts: Out<u64>,
    result: Out<f64>,
    #[shared(32)] totals: Shared<u64>,
) {
    const OWN: usize = DIGITS / BLOCK;
    let first = thread.thread_idx().x * OWN;
    let so_far = |side: usize| {
        if digit.known == 0 {
            [0, wanted.places[side]]
        } else {
            found.get(side)
        }
    };
    let sides = [so_far(0), so_far(1)];
    rolled(2, |side| {
        let [bits, place] = if side == 0 { sides[0] } else { sides[1] };
        let own = counts.slice(
            if bits == sides[0][0] {
                first
            } else {
                DIGITS + first
            },
            OWN,
        );
        let total = (0..OWN).map(|k| own.get(k)).sum();
        let mut before = thread
            .block()
            .exclusive_scan(total, 0, u64::wrapping_add, totals);
        for k in 0..OWN {
            if (before..before + own.get(k)).contains(&place) {
                found.set(
                    side,
                    [bits | ((first + k) as u64) << digit.shift, place - before],
                );
            }
            before += own.get(k);
        }
    });
    unroll!(k in 0..2 * OWN => { counts.set(k / OWN * DIGITS + first + k % OWN, 0) });
    thread.sync_threads();
    if digit.shift == 0 && first == 0 {
        let value = |side: usize| {
            T::from_word(
                ranking
                    .key(T::Bits::from_word(found.get(side)[0]))
                    .to_word(),
            )
            .to_f64()
        };
        let quantile = interpolate(value(0), value(1), wanted.fraction);
        result.set(
            0,
            if counts.get(2 * DIGITS) == 0 {
                quantile
            } else {
                f64::NAN
            },
        );
        counts.set(2 * DIGITS, 0);
    }
}

/// NumPy's formula, except where it would make a NaN or an infinity of neighbours that have a quantile.
#[inline(always)]
fn interpolate(low: f64, high: f64, fraction: f64) -> f64 {
    let gap = high - low;
    if fraction == 0.0 || low == high {
        low
    } else if !gap.is_finite() {
        low * (1.0 - fraction) + high * fraction
    } else if fraction < 0.5 {
        low + gap * fraction
    } else {
        high - gap * (1.0 - fraction)
    }
}
