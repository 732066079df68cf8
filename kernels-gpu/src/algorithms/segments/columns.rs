//! Sums down the columns of a matrix, a slab of rows at a time.

use crate::simt::run::{Fixed, MAX_RUN};
use crate::types::additive_identity;
use crate::{In, Number, Out, Thread, kernel, unroll};

/// The threads in a block.
pub const COLUMN_BLOCK: usize = 128;
/// The rows in a slab.
pub const SLAB_ROWS: usize = 64;
/// The columns that a thread takes.
pub const OWN_COLUMNS: usize = 4;
/// The rows that a thread has in flight.
const AT_ONCE: usize = 8;

/// Takes `input` as rows of `width`, of which the last may be short, and writes a row of sums for
/// each slab of them.
#[kernel(T = [f32, f64, u32, u64], block = COLUMN_BLOCK)]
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
