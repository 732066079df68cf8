//! The seeded choices of a checked launch: which blocks are live, and which of them lag.

use fastrand::Rng;

/// How many blocks are live, by seed. The most lets a look-back pass a whole warp of tiles.
const LIVE_BLOCKS: [usize; 4] = [4, 2, 8, 48];
const MAX_LIVE_THREADS: usize = 12288;
/// Blocks start in a random order within groups of at least this many.
const MIN_GROUP: usize = 8;

pub(crate) struct Schedule {
    pub live_blocks: usize,
    random: Rng,
    blocks: usize,
    /// The blocks of the current group that have yet to start.
    group: Vec<usize>,
}

impl Schedule {
    pub fn new(seed: u64, blocks: usize, block_threads: usize) -> Self {
        let wanted = LIVE_BLOCKS[(seed % LIVE_BLOCKS.len() as u64) as usize];
        Self {
            live_blocks: wanted.min(MAX_LIVE_THREADS / block_threads).min(blocks),
            random: Rng::with_seed(seed),
            blocks,
            group: Vec::new(),
        }
    }

    /// The number of the block to start after `started` others.
    pub fn next_block(&mut self, started: usize) -> usize {
        if self.group.is_empty() {
            let size = self.live_blocks.max(MIN_GROUP);
            self.group.extend((started..self.blocks).take(size));
        }
        self.group
            .swap_remove(self.random.usize(..self.group.len()))
    }

    /// The source of one block's choices among its threads.
    pub fn fork(&mut self) -> Rng {
        self.random.fork()
    }

    /// A new block runs in one of this many rounds, on average.
    pub fn lag(&mut self) -> u8 {
        1 << self.random.u8(..4)
    }

    pub fn runs(&mut self, lag: u8) -> bool {
        self.random.u8(..lag) == 0
    }
}
