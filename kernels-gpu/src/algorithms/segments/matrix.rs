//! Sums along the long rows of a matrix, and down its columns. Each leaves a smaller matrix to sum.

use crate::collective::tile::Layout;
use crate::simt::run::{Fixed, MAX_RUN};
use crate::types::additive_identity;
use crate::{In, Number, Out, Packet, Thread, WARP_SIZE, kernel, unroll};

/// The threads in a block.
pub const MATRIX_BLOCK: usize = 128;
/// The rows in a slab.
pub const SLAB_ROWS: usize = 64;
/// The columns that a thread takes.
pub const OWN_COLUMNS: usize = 4;
/// The rows that a thread has in flight.
const AT_ONCE: usize = 8;

/// Takes `input` as rows of `width`, of which the last may be short, and writes a row of sums for
/// each slab of them.
#[kernel(T = [f32, f64, u32, u64], block = MATRIX_BLOCK)]
pub fn sum_slabs<T: Number>(thread: &Thread, input: In<T>, width: usize, sums: Out<T>) {
    type Own = Fixed<OWN_COLUMNS>;
    let across = width.div_ceil(OWN_COLUMNS).max(1);
    let (slab, column) = (
        thread.global_index() / across,
        thread.global_index() % across * OWN_COLUMNS,
    );
    if slab * width >= sums.len() {
        return;
    }
    let (mut rest, zero) = (
        input.skip(slab * SLAB_ROWS * width + column),
        additive_identity::<T>(),
    );
    let (mut totals, mut rows) = ([zero; MAX_RUN], 0);
    if width.is_multiple_of(OWN_COLUMNS) && rest.has_runs::<Own>() {
        while rows < SLAB_ROWS && rest.len() >= (AT_ONCE - 1) * width + OWN_COLUMNS {
            let mut runs = [[zero; MAX_RUN]; AT_ONCE];
            unroll!(row in 0..AT_ONCE => { runs[row] = rest.get_run::<Own>(row * across) });
            unroll!(row in 0..AT_ONCE => {
                unroll!(k in 0..OWN_COLUMNS => { totals[k] = totals[k].wrapping_add(runs[row][k]) });
            });
            (rest, rows) = (rest.skip(AT_ONCE * width), rows + AT_ONCE);
        }
    }
    while rows < SLAB_ROWS && !rest.is_empty() {
        let mut runs = [[zero; OWN_COLUMNS]; AT_ONCE / 2];
        unroll!(row in 0..AT_ONCE / 2 => {
            unroll!(k in 0..OWN_COLUMNS => { runs[row][k] = rest.get_or(row * width + k, zero) });
        });
        unroll!(row in 0..AT_ONCE / 2 => {
            unroll!(k in 0..OWN_COLUMNS => { totals[k] = totals[k].wrapping_add(runs[row][k]) });
        });
        (rest, rows) = (rest.skip(AT_ONCE / 2 * width), rows + AT_ONCE / 2);
    }
    unroll!(k in 0..OWN_COLUMNS => {
        if column + k < width {
            sums.set(slab * width + column + k, totals[k]);
        }
    });
}

/// The most elements of a row that a warp takes.
pub const PIECE_LEN: usize = 4096;

/// Writes the sum of each piece of each row of `cols` elements, with a warp to a piece.
#[kernel(T = [f32, f64, u32, u64], block = MATRIX_BLOCK)]
pub fn sum_pieces<T: Number>(thread: &Thread, input: In<T>, cols: usize, sums: Out<T>) {
    let (warp, number, across) = (
        thread.warp(),
        thread.global_index() / WARP_SIZE,
        cols.div_ceil(PIECE_LEN).max(1),
    );
    if number >= sums.len() {
        return;
    }
    let (start, zero) = (number % across * PIECE_LEN, additive_identity::<T>());
    let mut rest = input.slice(
        number / across * cols + start,
        (cols - start).min(PIECE_LEN),
    );
    let (layout, mut total) = (Layout::<4>::new(warp.lane(), WARP_SIZE, WARP_SIZE), zero);
    while !rest.is_empty() {
        let (packets, mut in_tile) = (layout.load(rest, zero), zero);
        unroll!(p in 0..4 => {
            unroll!(k in 0..Packet::<T>::LEN => { in_tile = in_tile.wrapping_add(packets[p].get(k)) });
        });
        (rest, total) = (rest.skip(layout.len::<T>()), total.wrapping_add(in_tile));
    }
    let total = warp.reduce(total, T::wrapping_add);
    if warp.lane() == 0 {
        sums.set(number, total);
    }
}

/// The sums of rows of `1 << lane_bits` packets, which is at most one for each lane.
#[kernel(T = [f32, f64, u32, u64], block = MATRIX_BLOCK)]
pub fn sum_short_rows<T: Number>(thread: &Thread, input: In<T>, lane_bits: u32, sums: Out<T>) {
    let (warp, rank) = (thread.warp(), thread.thread_idx().x);
    let (layout, zero) = (
        Layout::<4>::new(rank, MATRIX_BLOCK, MATRIX_BLOCK),
        additive_identity::<T>(),
    );
    let start = thread.block_idx().x * layout.len::<T>();
    let (packets, mut totals) = (layout.load(input.skip(start), zero), [zero; 4]);
    unroll!(p in 0..4 => {
        unroll!(k in 0..Packet::<T>::LEN => { totals[p] = totals[p].wrapping_add(packets[p].get(k)) });
    });
    crate::hardware::unroll::rolled(lane_bits as usize, |bit| {
        unroll!(p in 0..4 => { totals[p] = totals[p].wrapping_add(warp.shuffle_down(totals[p], 1 << bit)) });
    });
    let rest = sums.skip((start / Packet::<T>::LEN) >> lane_bits);
    if rank >> lane_bits << lane_bits == rank {
        unroll!(p in 0..4 => {
            let row = ((p * MATRIX_BLOCK + rank) as u32 >> lane_bits) as usize;
            if row < rest.len() {
                rest.set(row, totals[p]);
            }
        });
    }
}
