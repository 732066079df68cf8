//! Writes a sorted tile from shared memory to its places in the output.
//!
//! Neighbouring threads take neighbouring elements, so the writes of a digit's run coalesce.

use super::digit::Pass;
use super::rows::{Packed, Rows};
use super::{Size, has_values};
use crate::{Integer, Number, Out, Pod, Shared, Thread};

/// Where the elements of a tile go.
pub(super) struct Scatter<'a, K, V, S: Size> {
    pub thread: &'a Thread<'a>,
    pub rows: &'a Rows<K, V, S>,
    /// For each digit, its keys' index in the output less their index in the tile.
    pub offsets: Shared<'a, S::Index>,
    /// The length of the output. As an `Index`, it keeps each write's check that narrow.
    pub len: S::Index,
}

impl<K: Integer, V: Pod, S: Size> Scatter<'_, K, V, S> {
    /// Writes the keys, and returns their digits if they have values.
    #[inline(always)]
    pub fn keys(&self, pass: Pass, tile: Shared<K>, output: Out<K>) -> Packed<1> {
        let (output, mut digits) = (output.slice(0, self.len.to_word() as usize), Packed::ZERO);
        self.rows.each(
            #[inline(always)]
            |row| {
                let key = tile.get(self.source(row));
                let digit = pass.digit(self.thread, key);
                self.write(output, row, digit, key);
                if has_values::<V>() {
                    digits.set(self.thread, row, digit as u32);
                }
            },
        );
        digits
    }

    /// Writes the values of the keys that had `digits`.
    #[inline(always)]
    pub fn values(&self, digits: &Packed<1>, tile: Shared<V>, output: Out<V>) {
        let output = output.slice(0, self.len.to_word() as usize);
        self.rows.each(
            #[inline(always)]
            |row| {
                self.write(
                    output,
                    row,
                    digits.get(row) as usize,
                    tile.get(self.source(row)),
                );
            },
        );
    }

    #[inline(always)]
    fn source(&self, row: usize) -> usize {
        row * self.thread.block_dim().x + self.thread.thread_idx().x
    }

    #[inline(always)]
    fn write<T: Pod>(&self, output: Out<T>, row: usize, digit: usize, element: T) {
        let source = S::Index::from_word(self.source(row) as u64);
        let target = self.offsets.get(digit).wrapping_add(source).to_word() as usize;
        // The last tile's padding comes after all keys, so it falls past the end.
        if target < output.len() {
            output.set(target, element);
        }
    }
}
