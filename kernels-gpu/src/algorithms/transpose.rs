//! Transposes a row-major matrix at the speed of memory. It only moves bits, so the kernels are
//! compiled for each width of element and not for each type.
//!
//! A block takes one tile. Neighbouring blocks go down the input, which is along the output.

use crate::{In, Out, Packet, Pod, Shape, Shared, Thread, Zeroable, kernel, unroll};

/// The threads in a block.
const BLOCK: usize = 256;
/// The threads of [`by_packets()`] form a square with this side.
const SIDE: usize = BLOCK.isqrt();
/// The bytes in a tile of [`by_elements()`].
const TILE_BYTES: usize = 16 * 1024;
/// The banks of shared memory.
const BANKS: u32 = 32;

/// The launch shape of [`by_packets()`], or `None` if the matrix does not suit it.
pub fn packets_shape<T: Pod>(rows: usize, cols: usize) -> Option<Shape> {
    let side = SIDE * Packet::<T>::LEN;
    let suits = |len: usize| len.is_multiple_of(Packet::<T>::LEN) && len >= side / 2;
    (suits(rows) && suits(cols)).then(|| one_block_a_tile(rows, cols, side, side))
}

/// The launch shape of [`by_elements()`] for a matrix that is not empty, and its `height_bits`.
pub fn elements_shape<T: Pod>(rows: usize, cols: usize) -> (Shape, u32) {
    let bits = tile_len::<T>().ilog2();
    let covering = |len: usize| len.min(tile_len::<T>()).next_power_of_two().ilog2();
    let height_bits = bits
        .div_ceil(2)
        .max(bits - covering(cols))
        .min(covering(rows));
    let (height, width) = (1 << height_bits, tile_len::<T>() >> height_bits);
    (one_block_a_tile(rows, cols, height, width), height_bits)
}

fn one_block_a_tile(rows: usize, cols: usize, height: usize, width: usize) -> Shape {
    Shape::new(rows.div_ceil(height) * cols.div_ceil(width), BLOCK)
}

const fn tile_len<T>() -> usize {
    TILE_BYTES / size_of::<T>()
}

/// The block's tile, counted down and across a matrix that is `tiles_down` tiles high.
#[inline(always)]
fn tile_position(thread: &Thread, tiles_down: usize) -> (usize, usize) {
    let (block, tiles_down) = (thread.block_idx().x as u32, (tiles_down as u32).max(1));
    ((block % tiles_down) as usize, (block / tiles_down) as usize)
}

/// The transpose where every row of both matrices starts on a packet. Launch it with
/// [`packets_shape`].
///
/// A thread turns a square of packets in its registers, and swaps it for the mirror-image thread's.
#[kernel(T = [u32, u64], block = BLOCK)]
pub fn by_packets<T: Pod>(
    thread: &Thread,
    input: In<Packet<T>>,
    rows: usize,
    cols: usize,
    output: Out<Packet<T>>,
    #[shared(BLOCK * Packet::<T>::LEN)] tile: Shared<Packet<T>>,
) {
    let len = Packet::<T>::LEN;
    // From here on, everything is counted in squares.
    let (height, width) = (rows / len, cols / len);
    let (down, across) = tile_position(thread, height.div_ceil(SIDE));
    let (top, left) = (down * SIDE, across * SIDE);
    let (y, x) = (thread.thread_idx().x / SIDE, thread.thread_idx().x % SIDE);

    let mut square: [Packet<T>; 4] = Zeroable::zeroed();
    if top + y < height && left + x < width {
        let first = (top + y) * len * width + left + x;
        unroll!(i in 0..Packet::<T>::LEN => { square[i] = input.get_or(first + i * width, square[i]) });
        unroll!(i in 0..Packet::<T>::LEN => {
            let column = Packet::from_fn(#[inline(always)] |j| square[j].get(i));
            // The XOR keeps both sides free of bank conflicts.
            tile.set(i * BLOCK + x * SIDE + (x ^ y), column);
        });
    }
    thread.sync_threads();
    if left + y < width && top + x < height {
        let first = (left + y) * len * height + top + x;
        unroll!(i in 0..Packet::<T>::LEN => { square[i] = tile.get(i * BLOCK + y * SIDE + (x ^ y)) });
        unroll!(i in 0..Packet::<T>::LEN => { output.set(first + i * height, square[i]) });
    }
}

/// The transpose for any shape and alignment. Launch it with [`elements_shape`].
///
/// A tile is `2^height_bits` high and has a fixed area, so a skinny matrix gets skinny tiles.
#[kernel(T = [u32, u64], block = BLOCK)]
pub fn by_elements<T: Pod>(
    thread: &Thread,
    input: In<T>,
    rows: usize,
    cols: usize,
    height_bits: u32,
    output: Out<T>,
    #[shared(tile_len::<T>() + tile_len::<T>() / BANKS as usize)] tile: Shared<T>,
) {
    let width_bits = const { tile_len::<T>().ilog2() } - height_bits;
    let (height, width) = (1u32 << height_bits, 1u32 << width_bits);
    let (down, across) = tile_position(thread, (rows + height as usize - 1) >> height_bits);
    let (top, left) = (down << height_bits, across << width_bits);
    let rows_here = (rows - top).min(height as usize) as u32;
    let cols_here = (cols - left).min(width as usize) as u32;
    let (input, output) = (
        input.skip(top * cols + left),
        output.skip(left * rows + top),
    );

    // Gaps in the tile put a warp's elements in different banks, whichever way it runs.
    let (gap, period_bits) = ((BANKS >> height_bits).max(1), width_bits.max(BANKS.ilog2()));
    // The `min` changes nothing, but is cheaper than a check.
    let last = tile.len() as u32 - 1;
    let place = |index: u32| (index + (index >> period_bits) * gap).min(last) as usize;
    let index = |round: usize| (round * BLOCK + thread.thread_idx().x) as u32;

    // What is loaded from past the edge is never written out.
    let mut values: [T; tile_len::<u32>() / BLOCK] = Zeroable::zeroed();
    unroll!(round in 0..tile_len::<T>() / BLOCK => {
        let (row, col) = (index(round) >> width_bits, index(round) & (width - 1));
        values[round] = input.get_or(row as usize * cols + col as usize, T::zeroed());
    });
    unroll!(round in 0..tile_len::<T>() / BLOCK => { tile.set(place(index(round)), values[round]) });
    thread.sync_threads();
    unroll!(round in 0..tile_len::<T>() / BLOCK => {
        let (col, row) = (index(round) >> height_bits, index(round) & (height - 1));
        values[round] = tile.get(place(row << width_bits | col));
    });
    unroll!(round in 0..tile_len::<T>() / BLOCK => {
        let (col, row) = (index(round) >> height_bits, index(round) & (height - 1));
        if row < rows_here && col < cols_here {
            output.set(col as usize * rows + row as usize, values[round]);
        }
    });
}

/// The transpose of elements of any size, as so many `words` each, with a thread for each word.
#[doc(hidden)]
#[kernel(W = [u8, u16, u32, u64])]
pub fn by_words<W: Pod>(
    thread: &Thread,
    input: In<W>,
    rows: usize,
    cols: usize,
    words: usize,
    output: Out<W>,
) {
    let i = thread.global_index();
    if i < output.len() {
        let (element, word) = (i / words, i % words);
        let (col, row) = (element / rows, element % rows);
        output.set(i, input.get((row * cols + col) * words + word));
    }
}
