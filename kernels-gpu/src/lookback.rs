//! Gives each tile of a one-pass algorithm the total of all tiles before it.
//!
//! The totals form a tree with 32 children to a node, and a node's last tile posts its total.
//! A tile's prefix is its earlier siblings at each level, which one warp reads at a glance. So the
//! order of operations is fixed by the tile's number, floats gather error only with the logarithm
//! of the length, and no chain of waits is longer than the tree is high.

use crate::mailbox::{self, Mailboxes};
use crate::view::{Readable, View};
use crate::{
    Integer, Ordering::Relaxed, Out, Pod, Shape, Shared, Thread, WARP_SIZE, Zeroable, unroll,
};

/// The levels of the tree.
const LEVELS: usize = 5;
/// The scratch holds the count of started blocks, then from here on the tree.
const TREE_AT: usize = 16;

/// A kernel's argument that says which tiles of an input to work on, one to a block.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Plan {
    tile_len: u32,
    first_tile: u32,
    /// The tiles in this launch.
    blocks: u32,
    /// The tiles in the whole input.
    tiles: u32,
    block: u32,
    tag: u32,
    ahead: u32,
}

// SAFETY: words with no padding.
unsafe impl Zeroable for Plan {}
// SAFETY: as above.
unsafe impl Pod for Plan {}

impl Plan {
    /// `None` if the tree has no room for so many tiles.
    pub(crate) fn new(len: usize, tile_len: usize, block: usize) -> Option<Self> {
        let tiles = len.div_ceil(tile_len).max(1);
        (tiles <= WARP_SIZE.pow(LEVELS as u32)).then_some(Self {
            tile_len: tile_len as u32,
            first_tile: 0,
            blocks: tiles as u32,
            tiles: tiles as u32,
            block: block as u32,
            tag: 1,
            ahead: 0,
        })
    }

    /// The launch shape.
    pub fn shape(self) -> Shape {
        Shape::new(self.blocks as usize, self.block as usize)
    }

    /// The `u64`s of scratch for totals of type `T`. They must be zero at first, and can be used
    /// again with [another tag](Self::tagged).
    pub fn scratch_len<T: Pod>(self) -> usize {
        TREE_AT + level_start(LEVELS, self.tiles as usize) * mailbox::words::<T>()
    }

    /// Marks what the launch leaves in the scratch. The tag is 1 unless set, and must be neither 0
    /// nor one that the scratch has seen since it was zero.
    #[must_use]
    pub fn tagged(self, tag: u32) -> Self {
        Self { tag, ..self }
    }

    /// What every chunk but the last must be a multiple of.
    pub fn chunk_unit(self) -> usize {
        self.tile_len as usize
    }

    /// The plan for the `len` elements from `start` on, which the launch gets as its whole input.
    ///
    /// Launching the chunks in order on one stream with one scratch and tag carries the totals
    /// over, with the same bits as one launch.
    #[must_use]
    pub fn chunk(self, start: usize, len: usize) -> Self {
        let unit = self.chunk_unit();
        Self {
            first_tile: (start / unit) as u32,
            blocks: len.div_ceil(unit).max(1) as u32,
            ..self
        }
    }
}

/// A block's turn in a one-pass algorithm.
#[derive(Clone, Copy)]
pub(crate) struct Turn<'a> {
    thread: &'a Thread<'a>,
    plan: Plan,
    scratch: Out<'a, u64>,
    shared: Shared<'a, u32>,
    /// The block's tile, counted from the start of this launch's input.
    pub tile: usize,
}

impl<'a> Turn<'a> {
    /// The `u32`s of shared memory for totals of up to 16 bytes.
    pub const SHARED: usize = 4 * (2 + WARP_SIZE);

    /// Gives the block the next tile of `input`, which has `tile_len` elements to a tile.
    #[inline(always)]
    pub fn take<T: Pod>(
        thread: &'a Thread,
        plan: Plan,
        scratch: Out<'a, u64>,
        shared: Shared<'a, u32>,
        (input, tile_len): (View<T, impl Readable>, usize),
    ) -> Self {
        // Memory streams on while blocks wait for each other, if tiles are fetched before their turn.
        let (line, block) = (128 / size_of::<T>(), thread.block_idx().x);
        let mut i = thread.thread_idx().x * line;
        while i < tile_len && plan.ahead != u32::MAX {
            input.prefetch((block + plan.ahead as usize) * tile_len + i);
            i += thread.block_dim().x * line;
        }
        let tile = if plan.blocks > 1 {
            mailbox::take_block_ticket(thread, scratch, shared)
        } else {
            0
        };
        Self {
            thread,
            plan,
            scratch,
            shared,
            tile,
        }
    }

    /// Whether no tile of the whole input follows.
    #[inline(always)]
    pub fn is_last(self) -> bool {
        self.plan.first_tile as usize + self.tile + 1 == self.plan.tiles as usize
    }

    /// Combines all that comes before the running warp: earlier tiles, then earlier warps. Each
    /// warp passes its own `total`, in every lane.
    #[inline(always)]
    pub fn warp_prefix<T: Pod>(self, total: T, identity: T, op: impl Fn(T, T) -> T) -> T {
        const { assert!(size_of::<T>() <= 16, "a total has at most 16 bytes") };
        let (thread, warp) = (self.thread, self.thread.warp());
        let (totals, warps) = (
            self.shared.skip(4).cast::<T>(),
            thread.block_dim().x / WARP_SIZE,
        );
        if warp.lane() == 0 {
            totals.set(warp.index(), total);
        }
        thread.sync_threads();
        if warp.index() == 0 {
            let own = if warp.lane() < warps {
                totals.get(warp.lane())
            } else {
                identity
            };
            let through = warp.inclusive_scan(own, &op);
            let (before, tile_total) = (
                warp.shuffle_up(through, 1),
                warp.shuffle(through, warps - 1),
            );
            let prefix = self.tile_prefix(tile_total, identity, &op);
            if warp.lane() < warps {
                totals.set(
                    warp.lane(),
                    if warp.lane() == 0 {
                        prefix
                    } else {
                        op(prefix, before)
                    },
                );
            }
        }
        thread.sync_threads();
        totals.get(warp.index())
    }

    /// Posts the tile's `total`, and combines those of all earlier tiles. One whole warp calls it.
    #[inline(always)]
    fn tile_prefix<T: Pod>(self, total: T, identity: T, op: impl Fn(T, T) -> T) -> T {
        let Self { thread, plan, .. } = self;
        let (warp, lane) = (thread.warp(), thread.warp().lane());
        let tile = plan.first_tile as usize + self.tile;
        let mailboxes = Mailboxes::new(self.scratch.skip(TREE_AT), plan.tag);
        let mailbox_of = |level: usize, node: usize| level_start(level, plan.tiles as usize) + node;
        if lane == 0 {
            mailboxes.post(mailbox_of(0, tile), total);
        }
        let peek = |level: usize| {
            let node = tile >> (5 * level);
            if lane < node % WARP_SIZE {
                mailboxes.peek(mailbox_of(level, node - node % WARP_SIZE + lane))
            } else {
                Some(identity)
            }
        };
        // Asking for all levels at once hides the latency of those that are long done.
        let mut siblings = [None; LEVELS];
        unroll!(level in 0..LEVELS => { siblings[level] = peek(level) });

        let (mut prefix, mut ends_node) = (identity, true);
        unroll!(level in 0..LEVELS => {
            let node = tile >> (5 * level);
            ends_node &= node % WARP_SIZE == WARP_SIZE - 1;
            if !node.is_multiple_of(WARP_SIZE) {
                let sibling = siblings[level].unwrap_or_else(|| thread.wait_for(|| peek(level)));
                prefix = op(warp.reduce(sibling, &op), prefix);
                if ends_node && level + 1 < LEVELS && lane == 0 {
                    mailboxes.post(mailbox_of(level + 1, node / WARP_SIZE), op(prefix, total));
                }
            }
        });
        prefix
    }
}

/// The first mailbox of `level`. Each level starts on a cache line.
#[inline(always)]
const fn level_start(level: usize, tiles: usize) -> usize {
    let (mut start, mut below) = (0, 0);
    while below < level {
        start += ((tiles >> (5 * below)) / WARP_SIZE + 1) * WARP_SIZE;
        below += 1;
    }
    start
}

/// The earlier tiles that [`Chain::prefix`] asks for at once.
const WINDOW: usize = 4;

/// Look-back for a row of counts per tile, with one thread to a column.
///
/// Counts add up the same in any order, so they need no tree. A tile posts its own count, adds up
/// those before it until it meets a running total, and then posts its own running total.
///
/// A word is `count << 2 | ODD | RUNNING`. A launch fills the words of all its tiles, so launches
/// that are odd and even by turns tell their words from older ones, and nothing is ever cleared.
#[derive(Clone, Copy)]
pub(crate) struct Chain<'a, W, const COLUMNS: usize> {
    /// [`Self::words`] words, none of which has this launch's `odd`.
    pub memory: Out<'a, W>,
    pub odd: bool,
    pub tile: usize,
    pub column: usize,
}

impl<W: Integer, const COLUMNS: usize> Chain<'_, W, COLUMNS> {
    const RUNNING: u64 = 1;
    const ODD: u64 = 2;
    /// The highest running total that fits a word.
    pub const MOST: u64 = u64::MAX >> (66 - 8 * size_of::<W>());

    /// The words for `tiles` tiles. Spare rows before the first keep every window in bounds.
    pub const fn words(tiles: usize) -> usize {
        (WINDOW + tiles) * COLUMNS
    }

    /// Posts the tile's own count. The first tile does not call this.
    #[inline(always)]
    pub fn post_count(self, count: W) {
        self.post(count, 0);
    }

    /// Posts the total up to the end of the tile.
    #[inline(always)]
    pub fn post_running_total(self, total: W) {
        self.post(total, Self::RUNNING);
    }

    /// The running total of the tile before this one.
    #[inline(always)]
    pub fn prefix(self, thread: &Thread) -> W {
        let (mut end, mut prefix, mut done) = (self.tile, W::ZERO, false);
        let is_posted = |word: W| (word.to_word() & Self::ODD != 0) == self.odd;
        while !done {
            let window = self
                .memory
                .slice(end * COLUMNS + self.column, (WINDOW - 1) * COLUMNS + 1);
            let peek = |back: usize| window.atomic_load((WINDOW - 1 - back) * COLUMNS, Relaxed);
            let mut words = [W::ZERO; WINDOW];
            unroll!(back in 0..WINDOW => { words[back] = peek(back) });
            if !is_posted(words[0]) {
                words[0] = thread.wait_for(|| Some(peek(0)).filter(|&word| is_posted(word)));
            }
            let mut unbroken = true;
            unroll!(back in 0..WINDOW => {
                unbroken &= !done & is_posted(words[back]);
                if unbroken {
                    prefix = prefix.wrapping_add(words[back] >> 2);
                    done = words[back].to_word() & Self::RUNNING != 0;
                    end = end.wrapping_sub(1);
                }
            });
        }
        prefix
    }

    #[inline(always)]
    fn post(self, count: W, kind: u64) {
        let word = count << 2 | W::from_word(kind | if self.odd { Self::ODD } else { 0 });
        self.memory
            .atomic_store(Self::words(self.tile) + self.column, word, Relaxed);
    }
}
