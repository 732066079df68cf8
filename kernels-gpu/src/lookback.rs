//! Gives each tile of a one-pass algorithm the total of all tiles before it.
//!
//! The totals form a tree with 32 children to a node, and a node's last tile posts its total.
//! A tile's prefix is its earlier siblings at each level, which one warp reads at a glance. So the
//! order of operations is fixed by the tile's number, floats gather error only with the logarithm
//! of the length, and no chain of waits is longer than the tree is high.

use crate::mailbox::{self, Mailboxes};
use crate::{Integer, Ordering::Relaxed, Out, Pod, Thread, WARP_SIZE, unroll};

/// The levels of the tree.
const LEVELS: usize = 5;
/// The most tiles that the tree has room for.
pub(crate) const MOST_TILES: usize = WARP_SIZE.pow(LEVELS as u32);

/// The `u64`s that the totals of `tiles` tiles take.
pub(crate) const fn words<T>(tiles: usize) -> usize {
    level_start(LEVELS, tiles) * mailbox::words::<T>()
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

/// The totals of `tiles` tiles, in [`words`] of `memory` that do not hold `tag` yet.
#[derive(Clone, Copy)]
pub(crate) struct Tree<'a> {
    pub memory: Out<'a, u64>,
    pub tag: u32,
    pub tiles: usize,
}

/// Posts `total` for `tile`, and returns `identity` combined with the totals of all earlier tiles.
/// One whole warp calls it, with the same arguments in every lane.
#[inline(always)]
pub(crate) fn prefix<T: Pod>(
    thread: &Thread,
    tree: Tree,
    tile: usize,
    total: T,
    identity: T,
    op: impl Fn(T, T) -> T,
) -> T {
    let (warp, mailboxes) = (thread.warp(), Mailboxes::new(tree.memory, tree.tag));
    let mailbox_of = |level: usize, node: usize| level_start(level, tree.tiles) + node;
    let lane = warp.lane();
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
        if node % WARP_SIZE != 0 {
            let sibling = siblings[level].unwrap_or_else(|| thread.wait_for(|| peek(level)));
            prefix = op(warp.reduce(sibling, &op), prefix);
            if ends_node && level + 1 < LEVELS && lane == 0 {
                mailboxes.post(mailbox_of(level + 1, node / WARP_SIZE), op(prefix, total));
            }
        }
    });
    prefix
}

/// The earlier tiles that [`Chain::prefix`] asks for at once.
const WINDOW: usize = 8;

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
            let window = self.memory.slice(end * COLUMNS, WINDOW * COLUMNS);
            let peek = |back: usize| {
                window.atomic_load((WINDOW - 1 - back) * COLUMNS + self.column, Relaxed)
            };
            let mut words = [W::ZERO; WINDOW];
            unroll!(back in 0..WINDOW => { words[back] = peek(back) });
            unroll!(back in 0..WINDOW => {
                if !done {
                    let mut word = words[back];
                    if !is_posted(word) {
                        word = thread.wait_for(|| Some(peek(back)).filter(|&word| is_posted(word)));
                    }
                    prefix = prefix.wrapping_add(word >> 2);
                    done = word.to_word() & Self::RUNNING != 0;
                }
            });
            end = end.wrapping_sub(WINDOW);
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
