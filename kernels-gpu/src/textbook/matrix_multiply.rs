//! Matrix multiply through shared memory.

use crate::{In, Number, Out, Shared, Thread, kernel};

/// `c = a × b` for row-major matrices, on a 2-D grid of any size. `a` is `rows` × `inner`.
///
/// A thread sums one element of `c`. Its block walks along `inner` and shares a tile of `a` and one
/// of `b` at each step. Each tile needs as many elements as the block has threads.
#[kernel(T = Number)]
pub fn matmul<T: Number>(
    thread: &Thread,
    a: In<T>,
    b: In<T>,
    rows: usize,
    inner: usize,
    cols: usize,
    c: Out<T>,
    a_tile: Shared<T>,
    b_tile: Shared<T>,
) {
    let (block, me) = (thread.block_dim(), thread.thread_idx());
    let mut top = thread.block_idx().y * block.y;
    while top < rows {
        let mut left = thread.block_idx().x * block.x;
        while left < cols {
            let (row, col) = (top + me.y, left + me.x);
            let (mut sum, mut start) = (T::ZERO, 0);
            while start < inner {
                let depth = block.x.min(block.y).min(inner - start);
                if row < rows && me.x < depth {
                    a_tile.set(me.y * block.x + me.x, a.get(row * inner + start + me.x));
                }
                if col < cols && me.y < depth {
                    b_tile.set(me.y * block.x + me.x, b.get((start + me.y) * cols + col));
                }
                thread.sync_threads();
                if row < rows && col < cols {
                    for k in 0..depth {
                        let from_a = a_tile.get(me.y * block.x + k);
                        sum = from_a.mul_add(b_tile.get(k * block.x + me.x), sum);
                    }
                }
                thread.sync_threads();
                start += depth;
            }
            if row < rows && col < cols {
                c.set(row * cols + col, sum);
            }
            left += thread.grid_stride().x;
        }
        top += thread.grid_stride().y;
    }
}
