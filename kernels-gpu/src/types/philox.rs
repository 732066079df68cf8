//! Counter-based random numbers.

use crate::unroll;
use core::convert::Infallible;
use rand_core::{TryRng, utils};

const MULTIPLIERS: [u64; 2] = [0xd251_1f53, 0xcd9e_8d57];
const KEY_STEPS: [u32; 2] = [0x9e37_79b9, 0xbb67_ae85];

/// The Philox4x32-10 generator of Salmon, Moraes, Dror and Shaw, for `rand` and `rand_distr`.
///
/// Its numbers depend only on a seed, a stream and a position, and it costs nothing to make one. So
/// give element `i` stream `i`, and a simulation does not depend on the shape of its launch. It is
/// not for cryptography.
///
/// ```
/// use kernels_gpu::Philox;
/// use rand_core::Rng;
///
/// assert_eq!(Philox::new(0, 0).next_u32(), 0x6627_e8d5);
/// assert_ne!(Philox::new(0, 1).next_u32(), 0x6627_e8d5);
/// ```
#[derive(Clone, Debug)]
pub struct Philox {
    seed: u64,
    stream: u64,
    next_block: u64,
    /// What is left of the last block. Words move to the front, as an index would need local memory.
    words: [u32; 4],
    words_left: u32,
}

impl Philox {
    /// The start of one of the 2^64 independent streams of `seed`.
    #[inline]
    pub const fn new(seed: u64, stream: u64) -> Self {
        Self {
            seed,
            stream,
            next_block: 0,
            words: [0; 4],
            words_left: 0,
        }
    }

    /// Goes to the start of one of the stream's 2^64 blocks, each of which holds four `u32`s.
    ///
    /// ```
    /// use kernels_gpu::Philox;
    /// use rand_core::Rng;
    ///
    /// let mut rng = Philox::new(7, 0);
    /// let words = [(); 5].map(|()| rng.next_u32());
    /// rng.seek(1);
    /// assert_eq!(rng.next_u32(), words[4]);
    /// ```
    #[inline]
    pub const fn seek(&mut self, block: u64) {
        self.next_block = block;
        self.words_left = 0;
    }

    #[inline(always)]
    fn refill(&mut self) {
        let halves = |word: u64| [word as u32, (word >> 32) as u32];
        let ([mut a, mut b], [mut c, mut d]) = (halves(self.next_block), halves(self.stream));
        let mut key = halves(self.seed);
        unroll!(_ in 0..10 => {
            let [low_a, high_a] = halves(u64::from(a) * MULTIPLIERS[0]);
            let [low_c, high_c] = halves(u64::from(c) * MULTIPLIERS[1]);
            (a, b, c, d) = (high_c ^ b ^ key[0], low_c, high_a ^ d ^ key[1], low_a);
            key = [key[0].wrapping_add(KEY_STEPS[0]), key[1].wrapping_add(KEY_STEPS[1])];
        });
        self.next_block = self.next_block.wrapping_add(1);
        (self.words, self.words_left) = ([a, b, c, d], 4);
    }
}

impl TryRng for Philox {
    type Error = Infallible;

    #[inline(always)]
    fn try_next_u32(&mut self) -> Result<u32, Infallible> {
        if self.words_left == 0 {
            self.refill();
        }
        let [word, b, c, d] = self.words;
        self.words = [b, c, d, 0];
        self.words_left -= 1;
        Ok(word)
    }

    #[inline(always)]
    fn try_next_u64(&mut self) -> Result<u64, Infallible> {
        utils::next_u64_via_u32(self)
    }

    #[inline]
    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), Infallible> {
        utils::fill_bytes_via_next_word(bytes, || self.try_next_u32())
    }
}
