//! A block's work: one tile of `c`, over one piece of `inner`.

use super::load::{Load, Part};
use super::panel::{A, B, Panel};
use super::product::Product;
use super::sums::Sums;
use super::tiling::{TILINGS, Tiling};
use super::unit::Unit;
use crate::{In, Shared, Thread};

/// Blocks go down this many tiles before they go across, so that they meet in the L2 cache.
const BAND: u32 = 16;

/// Which sums a block makes.
#[derive(Clone, Copy)]
pub struct Tile {
    pub batch: usize,
    pub piece: usize,
    /// The first row and column.
    pub corner: (usize, usize),
}

impl Tile {
    /// Tile `index` of the first piece of the first product.
    #[inline(always)]
    pub fn at(index: u32, tiling: Tiling, Product { rows, cols, .. }: &Product) -> Self {
        let down = rows.div_ceil(tiling.rows) as u32;
        let across = cols.div_ceil(tiling.cols) as u32;
        let band_len = across.saturating_mul(BAND).max(1);
        let (first, rest) = (index / band_len * BAND, index % band_len);
        let height = down.wrapping_sub(first).clamp(1, BAND);
        let (y, x) = (first + rest % height, rest / height);
        Self {
            batch: 0,
            piece: 0,
            corner: (y as usize * tiling.rows, x as usize * tiling.cols),
        }
    }

    /// Tile `index` among those of all the pieces of all the products.
    #[inline(always)]
    pub fn among_all(index: u32, tiling: Tiling, product: &Product) -> Self {
        let tiles = (tiling.tiles(product.rows, product.cols) as u32).max(1);
        let (matrix, pieces) = (index / tiles, (product.pieces as u32).max(1));
        Self {
            batch: (matrix / pieces) as usize,
            piece: (matrix % pieces) as usize,
            ..Self::at(index % tiles, tiling, product)
        }
    }

    /// Multiplies the tile's rows of `a` by its columns of `b`.
    #[inline(always)]
    pub fn sums<U: Unit, const TILING: usize, const DENSE: bool>(
        self,
        thread: &Thread,
        product: &Product,
        (a, b): (In<U>, In<U>),
        stages: Shared<U::Sum>,
    ) -> Sums<U::Sum, U, TILING, DENSE> {
        let (rank, (top, left)) = (thread.thread_idx().x, self.corner);
        let k = self.piece * product.piece_len;
        let len = product.piece_len.min(product.inner - k);
        let part = |strides, line, lines| Part {
            strides,
            batch: self.batch,
            line,
            lines,
            k,
            len,
        };
        let mut a = Load::<U, TILING, A, DENSE>::new(rank, a, part(product.a, top, product.rows));
        let columns = part(product.b.transposed(), left, product.cols);
        let mut b = Load::<U, TILING, B, DENSE>::new(rank, b, columns);
        let mut sums = Sums::new(rank);

        let a_len = const { Panel::of::<U>(TILING, A, DENSE).len() };
        let stage_len = const { Panel::stage_len::<U>(TILING, DENSE) };
        // With one warp to a scheduler, nothing hides a longer count or a stage worked out from it.
        let steps = u32::try_from(len.div_ceil(TILINGS[TILING].depth));
        let (mut steps, mut is_second) = (steps.expect("a product is too long"), false);
        loop {
            // Two stages take turns, so one barrier a step is enough.
            let stage = stages.slice(usize::from(is_second) * stage_len, stage_len);
            let (a_tile, b_tile) = (stage.slice(0, a_len), stage.skip(a_len));
            a.store(a_tile, product.input);
            b.store(b_tile, product.input);
            thread.sync_threads();
            a.advance();
            b.advance();
            sums.add_product(a_tile, b_tile);
            (steps, is_second) = (steps.wrapping_sub(1), !is_second);
            if steps == 0 {
                return sums;
            }
        }
    }
}
