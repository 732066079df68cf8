//! The look-back's tree as the host sees it, so that a scan can go on from another device's totals.

use crate::collective::mailbox::tagged;
use crate::types::{additive_identity, words::Words};
use crate::{Number, WARP_SIZE};

/// The children of a node.
pub const FAN_OUT: usize = WARP_SIZE;

/// How many nodes a tile of a scan looks back over, at most, on any level.
pub const REACH: usize = (crate::scan::BLOCK / WARP_SIZE + 1 - super::LEVELS as usize) * FAN_OUT;

/// The sum that a node's last tile posts. A warp adds up the earlier `children` in a balanced tree.
pub fn parent<T: Number>(mut children: [T; FAN_OUT]) -> T {
    let last = core::mem::replace(&mut children[FAN_OUT - 1], additive_identity());
    let mut len = FAN_OUT;
    while len > 1 {
        len /= 2;
        for index in 0..len {
            children[index] = children[2 * index].wrapping_add(children[2 * index + 1]);
        }
    }
    children[0].wrapping_add(last)
}

/// The words of a mailbox in which `total` has been posted.
pub fn posted<T: Number>(total: T, tag: u32) -> impl Iterator<Item = u64> {
    (0..T::WORDS).map(move |index| tagged(total.word(index), tag))
}

/// The total in the words of a `mailbox`.
pub fn received<T: Number>(mailbox: &[u64]) -> T {
    T::from_words(|index| mailbox[index] as u32)
}
