//! Transpose through shared memory.

use crate::{In, Number, Out, Shared, Thread, kernel};

/// Transposes a row-major `rows` × `cols` matrix, on a 2-D grid of any size.
///
/// A block reads a tile of its own shape along the rows of `input`, and writes it along the rows of
/// `output`, so both are coalesced. `tile` needs `(block.x + 1) * block.y` elements: the spare
/// column spreads each column over the banks of shared memory.
#[kernel(T = Number)]
pub fn transpose<T: Number>(
    thread: &Thread,
    input: In<T>,
    rows: usize,
    cols: usize,
    output: Out<T>,
    tile: Shared<T>,
) {
    let (block, me) = (thread.block_dim(), thread.thread_idx());
    let (pitch, rank) = (block.x + 1, me.y * block.x + me.x);
    // The place in the tile that this thread writes out: neighbours go down a column.
    let (x, y) = (rank / block.y, rank % block.y);

    let mut top = thread.block_idx().y * block.y;
    while top < rows {
        let mut left = thread.block_idx().x * block.x;
        while left < cols {
            if top + me.y < rows && left + me.x < cols {
                let value = input.get((top + me.y) * cols + left + me.x);
                tile.set(me.y * pitch + me.x, value);
            }
            thread.sync_threads();
            if top + y < rows && left + x < cols {
                output.set((left + x) * rows + top + y, tile.get(y * pitch + x));
            }
            thread.sync_threads();
            left += thread.grid_stride().x;
        }
        top += thread.grid_stride().y;
    }
}
