//! Look-back through a fixed tree.
//!
//! The totals form a tree with 32 children to a node, and a node's last tile posts its total.
//! A tile's prefix is a few rows of that tree, which its warps read side by side. The latest tiles
//! are read one by one, so that nobody waits for their parent. The order of operations is fixed
//! by the tile's number, floats gather error only with the logarithm of the length, and no chain
//! of waits is longer than the tree is high.

use super::{LEVELS, Plan};
use crate::collective::mailbox::{self, Mailboxes};
use crate::iter::{Columns, widths::max};
use crate::simt::run::{Slots, Wide};
use crate::{Out, Pod, Shared, Thread, WARP_SIZE};
use core::ops::Range;

/// The arguments that every one-pass algorithm takes, in blocks of `BLOCK` threads.
#[derive(Clone, Copy)]
pub(crate) struct Grid<'a, const BLOCK: usize> {
    pub thread: &'a Thread<'a>,
    plan: Plan,
    scratch: Out<'a, u64>,
    shared: Shared<'a, u32>,
}

impl<'a, const BLOCK: usize> Grid<'a, BLOCK> {
    #[inline(always)]
    pub fn new(
        thread: &'a Thread,
        plan: Plan,
        scratch: Out<'a, u64>,
        shared: Shared<'a, u32>,
    ) -> Self {
        assert!(
            thread.block_dim().x == BLOCK,
            "this algorithm needs blocks of {BLOCK} threads"
        );
        Self {
            thread,
            plan,
            scratch,
            shared,
        }
    }

    /// The shared memory that the look-back leaves for the tile, with totals of type `T`.
    #[inline(always)]
    pub fn staging<T>(self) -> Shared<'a, u32> {
        self.shared.skip(const { LookBack::shared_len::<T>() })
    }

    /// Gives the block the next tile of `input`, which has `tile_len` elements to a tile.
    #[inline(always)]
    pub fn next_tile(self, input: impl Columns, tile_len: usize) -> LookBack<'a> {
        let Self {
            thread,
            plan,
            scratch,
            shared,
        } = self;
        // The ticket will be near the block's number, so some block is about to want this tile.
        input.prefetch(
            (thread.block_idx().x * tile_len, tile_len),
            (thread.thread_idx().x, BLOCK),
        );
        let tile = if plan.blocks > 1 {
            mailbox::take_block_ticket(thread, scratch, shared)
        } else {
            0
        };
        LookBack {
            thread,
            plan,
            scratch,
            shared,
            tile,
        }
    }
}

/// A block's tile, and its way to the totals of the tiles before it.
#[derive(Clone, Copy)]
pub(crate) struct LookBack<'a> {
    thread: &'a Thread<'a>,
    plan: Plan,
    scratch: Out<'a, u64>,
    shared: Shared<'a, u32>,
    /// The block's tile, counted from the start of this launch's input.
    pub tile: usize,
}

impl<'a> LookBack<'a> {
    /// The `u32`s of shared memory for totals of type `T`: a ticket, and two for each of 16 warps.
    pub const fn shared_len<T>() -> usize {
        4 + 8 * max(16, size_of::<T>())
    }

    /// Whether this is the first tile of the whole input.
    #[inline(always)]
    pub fn is_first(self) -> bool {
        self.node(0) == 0
    }

    /// Whether no tile of the whole input follows.
    #[inline(always)]
    pub fn is_last(self) -> bool {
        self.plan.first_tile as usize + self.tile + 1 == self.plan.tiles as usize
    }

    /// Combines all that comes before the running warp: earlier tiles, then earlier warps. Each
    /// warp passes its own `total`, in every lane. `meanwhile` runs while the tile's total travels.
    #[inline(always)]
    pub fn warp_prefix<T: Pod>(
        self,
        total: T,
        identity: T,
        op: impl Fn(T, T) -> T,
        meanwhile: impl FnOnce(),
    ) -> T {
        let (thread, warp) = (self.thread, self.thread.warp());
        let warps = thread.block_dim().x / WARP_SIZE;
        let totals = self.shared.skip(4).cast::<T>();
        let (warp_totals, row_totals) =
            (Wide(totals.slice(0, warps)), Wide(totals.slice(16, warps)));
        if warp.lane() == 0 {
            warp_totals.set(warp.index(), total);
        }
        thread.sync_threads();

        let own = if warp.lane() < warps {
            warp_totals.get(warp.lane())
        } else {
            identity
        };
        let through = warp.inclusive_scan(own, &op);
        let earlier_warps = warp.shuffle(through, warp.index().wrapping_sub(1));
        let tile_total = warp.shuffle(through, warps - 1);
        if thread.thread_idx().x == 0 {
            self.post(0, tile_total);
        }
        meanwhile();
        let row_total = self.read_row(tile_total, identity, &op);
        if warp.lane() == 0 {
            row_totals.set(warp.index(), row_total);
        }
        thread.sync_threads();

        let mut prefix = if warp.index() == 0 {
            identity
        } else {
            earlier_warps
        };
        for row in (0..warps).rev() {
            prefix = op(row_totals.get(row), prefix);
        }
        prefix
    }

    /// The running warp's row of earlier nodes, as a level and a range. In the warps' order the
    /// rows cover all earlier tiles: the upper levels first, then the latest rows of tiles.
    #[inline(always)]
    fn own_row(self) -> (u32, Range<u32>) {
        let (warp, warps) = (
            self.thread.warp().index() as u32,
            (self.thread.block_dim().x / WARP_SIZE) as u32,
        );
        let rows_back = |rows: u32| self.node(1).saturating_sub(rows) * 32;
        if warp < LEVELS - 1 {
            let level = LEVELS - 1 - warp;
            let end = rows_back(warps - LEVELS) >> (5 * level);
            (level, end - end % 32..end)
        } else if warp < warps - 1 {
            (0, rows_back(warps - 1 - warp)..rows_back(warps - 2 - warp))
        } else {
            (0, rows_back(0)..self.node(0))
        }
    }

    /// Combines the warp's row. The last warp goes on to post each node that the tile ends.
    #[inline(always)]
    fn read_row<T: Pod>(self, tile_total: T, identity: T, op: impl Fn(T, T) -> T) -> T {
        let (thread, warp) = (self.thread, self.thread.warp());
        let posts = warp.index() == thread.block_dim().x / WARP_SIZE - 1;
        let (mut level, mut row) = self.own_row();
        let (mut row_total, mut node_total) = (identity, tile_total);
        while !row.is_empty() {
            let (node, mut value) = (row.start + warp.lane() as u32, identity);
            if node < row.end {
                value = thread.wait_for(
                    #[inline(always)]
                    || {
                        let (value, arrived) =
                            self.mailboxes().peek(self.plan.mailbox(level, node));
                        arrived.then_some(value)
                    },
                );
            }
            let total = warp.reduce(value, &op);
            if !posts || level == 0 {
                row_total = total;
            }
            if !posts || row.end % 32 != 31 {
                break;
            }
            (level, node_total) = (level + 1, op(total, node_total));
            if warp.lane() == 0 {
                self.post(level, node_total);
            }
            let end = self.node(level);
            row = if end % 32 == 31 { end - 31..end } else { 0..0 };
        }
        row_total
    }

    /// The number of the tile's node at `level`.
    #[inline(always)]
    fn node(self, level: u32) -> u32 {
        (self.plan.first_tile + self.tile as u32) >> (5 * level)
    }

    #[inline(always)]
    fn post<T: Pod>(self, level: u32, total: T) {
        self.mailboxes()
            .post(self.plan.mailbox(level, self.node(level)), total);
    }

    #[inline(always)]
    fn mailboxes<T: Pod>(self) -> Mailboxes<'a, T> {
        Mailboxes::new(self.scratch, self.plan.tag)
    }
}
