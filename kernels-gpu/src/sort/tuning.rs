//! How many keys a block takes, measured on an H100. No block needs over 64 KB of shared memory.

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
    /// For a key and its value of 4, 8, 12 and 16 bytes together.
    const TILINGS: [Tiling; 4];
}

/// The tiling of size `S` for keys of `K` with values of `V`.
#[inline(always)]
pub const fn tiling<K, V, S: Size>() -> Tiling {
    let value_bytes = if has_values::<V>() { size_of::<V>() } else { 0 };
    S::TILINGS[(size_of::<K>() + value_bytes) / 4 - 1]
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

sizes! {
    /// One block sorts it all.
    Single: u32, (512, 16, 1), (512, 10, 1), (512, 7, 1), (512, 5, 1);
    /// Too few keys to give every multiprocessor a large tile.
    Small: u32, (256, 12, 4), (256, 8, 4), (256, 8, 4), (256, 8, 4);
    /// Up to about 2^30 keys.
    Large: u32, (256, 32, 4), (256, 24, 3), (256, 16, 3), (256, 12, 3);
    /// Any number of keys.
    Huge: u64, (256, 32, 4), (256, 24, 3), (256, 16, 3), (256, 12, 3);
}
