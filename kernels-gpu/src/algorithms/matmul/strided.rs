//! The kernels for any `Product`, with no tensor cores. They take the bytes of the matrices.

use super::panel::Panel;
use super::product::{Format, Product};
use super::tile::Tile;
use super::tiling::TILINGS;
use super::unit::Unit;
use crate::{In, Out, Packet, Shared, Thread, kernel};
#[cfg(not(target_arch = "nvptx64"))]
use {super::tiling::Tiling, crate::Kernel, crate::Shape};

macro_rules! kernels {
    ($($name:ident: $unit:ty => $sum:ty, [$($tiling:literal),*];)*) => {
        $(
            #[kernel(
                TILING = [$($tiling),*],
                block = TILINGS[TILING].threads(),
                min_blocks = TILINGS[TILING].min_blocks
            )]
            fn $name<const TILING: usize>(
                thread: &Thread,
                a: In<u8>,
                b: In<u8>,
                product: Product,
                c: Out<u8>,
                #[shared(2 * Panel::stage_len::<$unit>(TILING, false))] stages: Shared<$sum>,
            ) {
                multiply::<$unit, TILING>(thread, (a.cast(), b.cast()), &product, c, stages);
            }
        )*

        #[cfg(not(target_arch = "nvptx64"))]
        impl Strided {
            /// Every kernel. Those for packets come first.
            pub fn all() -> impl Iterator<Item = Self> {
                [$($(Self {
                    kernel: $name::kernel::<$tiling>,
                    tiling: &TILINGS[$tiling],
                    unit_len: <$unit>::LEN,
                    unit_bytes: size_of::<$unit>(),
                },)*)*]
                .into_iter()
            }
        }
    };
}

kernels! {
    matmul_strided_packets: Packet<f32> => f32, [0, 13, 2, 9, 10];
    matmul_strided_elements: f32 => f32, [1, 11];
    matmul_strided_doubles: f64 => f64, [6, 11];
    matmul_strided_halves: u16 => f32, [11, 12];
}

#[inline(always)]
fn multiply<U: Unit, const TILING: usize>(
    thread: &Thread,
    operands: (In<U>, In<U>),
    product: &Product,
    c: Out<u8>,
    stages: Shared<U::Sum>,
) {
    let tile = Tile::among_all(
        thread.block_idx().x as u32,
        const { TILINGS[TILING] },
        product,
    );
    let mut sums = tile.sums::<U, TILING, false>(thread, product, operands, stages);
    let start = (tile.batch * product.pieces + tile.piece) * product.c.batch;
    if size_of::<U>() == 2 && product.output != Format::F32 {
        return sums.store_elements(product, c.cast::<U>().skip(start), tile.corner);
    }
    let c = c.cast::<U::Sum>().skip(start);
    let has_packets = const { U::LEN > 1 && TILINGS[TILING].cols > U::LEN }
        && product.c.has_rows_of(U::LEN, product.cols);
    match c.try_cast() {
        Some(c) if has_packets => sums.store_units(product, c, tile.corner),
        _ => sums.store_elements(product, c, tile.corner),
    }
}

/// A `c` of at most so many columns has kernels of its own, which go at the speed of memory.
pub const NARROW: usize = 4;

/// `a`, `b`, the product and `c`.
#[cfg(not(target_arch = "nvptx64"))]
type Params = (In<'static, u8>, In<'static, u8>, Product, Out<'static, u8>);

/// A kernel for one unit and one shape of tile.
#[cfg(not(target_arch = "nvptx64"))]
#[derive(Clone, Copy)]
pub struct Strided {
    kernel: fn() -> Kernel<Params>,
    tiling: &'static Tiling,
    unit_len: usize,
    unit_bytes: usize,
}

#[cfg(not(target_arch = "nvptx64"))]
impl Strided {
    /// The kernel that should finish first. `aligned` says that `a` and `b` start on a packet.
    pub fn best(product: &Product, aligned: bool, multiprocessors: usize) -> Self {
        let time = |kernel: &Self| {
            let turns = kernel
                .shape(product)
                .grid
                .x
                .div_ceil(multiprocessors.max(1));
            turns.saturating_mul(kernel.tiling.cost)
        };
        Self::all()
            .filter(|kernel| kernel.takes(product, aligned))
            .filter(|kernel| product.cols > NARROW || kernel.tiling.cols == NARROW)
            .min_by_key(time)
            .expect("each format has a narrow kernel for single elements")
    }

    /// Whether it can compute `product`.
    pub fn takes(self, product: &Product, aligned: bool) -> bool {
        let len = self.unit_len;
        let has_units = |strides: super::Strides, lines| {
            strides.has_rows_of(len, product.inner)
                || (strides.col != 1 && strides.transposed().has_rows_of(len, lines))
        };
        let has_packets = aligned
            && has_units(product.a, product.rows)
            && has_units(product.b.transposed(), product.cols);
        self.unit_bytes == len * product.input.bytes() && (len == 1 || has_packets)
    }

    /// The kernel. Its arguments are `(a, b, product, c)`.
    pub fn kernel(self) -> Kernel<Params> {
        (self.kernel)()
    }

    /// The launch shape: a block for each tile of each piece of each product.
    pub fn shape(self, product: &Product) -> Shape {
        let tiles = self.tiling.tiles(product.rows, product.cols);
        let blocks = tiles.saturating_mul(product.batches * product.pieces);
        Shape::new(blocks, self.tiling.threads())
    }

    /// The rows, depth along `inner` and columns of a tile.
    pub fn tile(self) -> (usize, usize, usize) {
        (self.tiling.rows, self.tiling.depth, self.tiling.cols)
    }
}
