//! Totals that start again at the head of each segment.

use crate::iter::Pair;
use crate::{Pod, WARP_SIZE, Warp, unroll};

/// Whether a segment begins among some items, and their total since the last one did.
pub type Tail<T> = Pair<u32, T>;

/// `op` on tails.
#[inline(always)]
pub fn on_tails<T: Pod>(op: impl Fn(T, T) -> T) -> impl Fn(Tail<T>, Tail<T>) -> Tail<T> {
    move |Pair(a_heads, a), Pair(b_heads, b)| {
        Pair(a_heads | b_heads, if b_heads != 0 { b } else { op(a, b) })
    }
}

/// Joins the tails of the earlier lanes of a full warp. Lane 0 has none, and gets those of all lanes.
#[inline(always)]
pub fn earlier_lanes<T: Pod>(
    warp: Warp,
    Pair(heads, mut total): Tail<T>,
    op: impl Fn(T, T) -> T,
) -> Tail<T> {
    // A scan that reaches back only to the last lane with a head.
    let (lanes, lane) = (warp.ballot(heads != 0), warp.lane() as u32);
    let reach = ((lanes | 1) << (31 - lane)).leading_zeros();
    unroll!(step in 0..5 => {
        let earlier = warp.shuffle_up(total, 1 << step);
        if reach >= 1 << step {
            total = op(earlier, total);
        }
    });
    Pair(
        lanes.wrapping_shl(lane.wrapping_neg()),
        warp.shuffle(total, warp.lane() + WARP_SIZE - 1),
    )
}
