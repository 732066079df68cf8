//! The tile shapes.

/// How a product is divided among blocks and threads. No choice here changes a result.
#[derive(Clone, Copy)]
pub struct Tiling {
    /// The rows and columns of `c` that a block sums.
    pub rows: usize,
    pub cols: usize,
    /// How far a block goes along `inner` between barriers.
    pub depth: usize,
    /// The rows and columns that a thread sums.
    pub thread_rows: usize,
    pub thread_cols: usize,
    /// The lanes of a warp that lie side by side.
    pub lanes_across: usize,
    /// How far the innermost loop is unrolled. At about 256 multiply-adds the assembler keeps each
    /// sum in one register. Given more, it reorders them into conflicts between register banks.
    pub run: usize,
    /// The blocks that must fit on a multiprocessor.
    #[cfg_attr(not(target_arch = "nvptx64"), allow(dead_code))]
    pub min_blocks: usize,
    /// A Hopper multiprocessor's nanoseconds for one tile and one element of `inner`.
    #[cfg_attr(target_arch = "nvptx64", allow(dead_code))]
    pub cost: usize,
}

#[rustfmt::skip]
pub const TILINGS: [Tiling; 14] = [
    // For f32: large, medium, small and tiny products, then few rows and few columns.
    Tiling { rows: 128, cols: 256, depth: 16, thread_rows: 16, thread_cols: 8, lanes_across: 8, run: 2, min_blocks: 1, cost: 163 },
    Tiling { rows: 64, cols: 128, depth: 16, thread_rows: 8, thread_cols: 8, lanes_across: 8, run: 4, min_blocks: 2, cost: 44 },
    Tiling { rows: 32, cols: 64, depth: 32, thread_rows: 4, thread_cols: 4, lanes_across: 8, run: 16, min_blocks: 1, cost: 14 },
    Tiling { rows: 16, cols: 16, depth: 64, thread_rows: 1, thread_cols: 4, lanes_across: 4, run: 16, min_blocks: 1, cost: 6 },
    Tiling { rows: 4, cols: 32, depth: 128, thread_rows: 1, thread_cols: 1, lanes_across: 8, run: 32, min_blocks: 1, cost: 7 },
    Tiling { rows: 32, cols: 4, depth: 128, thread_rows: 1, thread_cols: 1, lanes_across: 4, run: 32, min_blocks: 1, cost: 7 },
    // For f64: large, small and tiny products.
    Tiling { rows: 128, cols: 64, depth: 8, thread_rows: 8, thread_cols: 8, lanes_across: 4, run: 2, min_blocks: 2, cost: 90 },
    Tiling { rows: 32, cols: 64, depth: 16, thread_rows: 4, thread_cols: 4, lanes_across: 8, run: 8, min_blocks: 1, cost: 27 },
    Tiling { rows: 16, cols: 16, depth: 32, thread_rows: 1, thread_cols: 2, lanes_across: 8, run: 16, min_blocks: 1, cost: 8 },
    // For any strides: a small square, a narrow `c` in packets and in elements, and 16-bit floats.
    Tiling { rows: 64, cols: 64, depth: 16, thread_rows: 8, thread_cols: 8, lanes_across: 8, run: 4, min_blocks: 6, cost: 23 },
    Tiling { rows: 32, cols: 4, depth: 64, thread_rows: 1, thread_cols: 4, lanes_across: 1, run: 8, min_blocks: 1, cost: 6 },
    Tiling { rows: 32, cols: 4, depth: 32, thread_rows: 1, thread_cols: 2, lanes_across: 2, run: 8, min_blocks: 1, cost: 8 },
    Tiling { rows: 128, cols: 128, depth: 8, thread_rows: 8, thread_cols: 8, lanes_across: 8, run: 4, min_blocks: 1, cost: 110 },
    // The medium tile in packets, held to the registers that let three blocks hide each other's starts.
    Tiling { rows: 64, cols: 128, depth: 16, thread_rows: 8, thread_cols: 8, lanes_across: 8, run: 4, min_blocks: 3, cost: 44 },
];

impl Tiling {
    /// The threads in a block.
    pub const fn threads(self) -> usize {
        self.rows / self.thread_rows * (self.cols / self.thread_cols)
    }

    /// The tiles that cover a `c` of `rows` × `cols`.
    #[inline(always)]
    pub const fn tiles(self, rows: usize, cols: usize) -> usize {
        rows.div_ceil(self.rows)
            .saturating_mul(cols.div_ceil(self.cols))
    }
}
