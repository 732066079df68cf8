//! How many keys a block takes, measured on Hopper. No block needs over 64 KB of shared memory, and
//! a GPU that has no room for two [`Large`] ones is given [`Small`] ones.
//!
//! A pass is bound by its scattered writes, so the longer a tile's run of each digit, the better.

use super::has_values;
use crate::Integer;

/// The shape of a block's tile.
#[derive(Clone, Copy)]
pub struct Tiling {
    /// The threads in a block: at least one for each digit.
    pub threads: usize,
    /// The keys that a thread holds.
    pub rows: usize,
    /// The blocks that should fit on a multiprocessor.
    pub min_blocks: usize,
}

impl Tiling {
    /// The keys in a tile.
    #[inline(always)]
    pub const fn keys(self) -> usize {
        self.threads * self.rows
    }
}

/// A range of input lengths, and the tuning for it.
pub trait Size: 'static {
    /// An unsigned integer that holds any index, with two bits to spare.
    type Index: Integer;
    /// For 4-byte keys, those with 4-byte values, 8-byte keys, and all other pairs.
    const TILINGS: [Tiling; 4];
}

/// The tiling of size `S` for keys of `K` with values of `V`.
#[inline(always)]
pub const fn tiling<K, V, S: Size>() -> Tiling {
    let wide = size_of::<K>() == 8 || size_of::<V>() == 8;
    S::TILINGS[2 * wide as usize + has_values::<V>() as usize]
}

macro_rules! sizes {
    ($($(#[$doc:meta])* $name:ident: $index:ty, $(($threads:expr, $rows:expr, $min_blocks:expr)),*;)*) => {$(
        $(#[$doc])*
        pub enum $name {}

        impl Size for $name {
            type Index = $index;
            const TILINGS: [Tiling; 4] =
                [$(Tiling { threads: $threads, rows: $rows, min_blocks: $min_blocks }),*];
        }
    )*};
}

// Threads, rows and blocks on a multiprocessor.
sizes! {
    /// One block sorts it all.
    Single: u32, (512, 16, 1), (512, 11, 1), (512, 10, 1), (256, 12, 1);
    /// Too few keys to give most multiprocessors a large tile, or too little shared memory.
    Small: u32, (256, 16, 4), (256, 16, 4), (256, 12, 4), (256, 12, 3);
    /// Up to about 2^30 keys.
    Large: u32, (384, 32, 3), (384, 32, 2), (256, 24, 3), (384, 16, 2);
    /// Any number of keys.
    Huge: u64, (384, 28, 3), (384, 24, 2), (256, 24, 3), (256, 22, 2);
}
