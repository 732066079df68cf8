//! Look-back for counts, along a chain of tiles.

use crate::{Integer, Ordering::Relaxed, Out, Thread, unroll};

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
    pub const ODD: u64 = 2;
    /// The highest running total that fits a word.
    pub const MAX: u64 = u64::MAX >> (66 - 8 * size_of::<W>());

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
