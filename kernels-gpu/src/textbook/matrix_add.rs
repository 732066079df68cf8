//! Matrix add.

use crate::{In, Number, Out, Thread, kernel};

/// `c = a + b` for row-major matrices, on a 2-D grid of any size. `x` runs along a row, so that
/// neighbouring threads touch neighbouring elements.
#[kernel(T = Number)]
pub fn matadd<T: Number>(thread: &Thread, a: In<T>, b: In<T>, rows: usize, cols: usize, c: Out<T>) {
    let (first, stride) = (thread.global_position(), thread.grid_stride());
    let mut row = first.y;
    while row < rows {
        let mut col = first.x;
        while col < cols {
            let i = row * cols + col;
            c.set(i, a.get(i).wrapping_add(b.get(i)));
            col += stride.x;
        }
        row += stride.y;
    }
}
