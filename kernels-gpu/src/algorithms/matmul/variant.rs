//! Picks a kernel for a product of dense matrices.

use super::dense::{matmul_doubles, matmul_elements, matmul_packets};
use super::tiling::{TILINGS, Tiling};
use crate::{In, Kernel, Number, Out, Packet, Shape};

/// `a`, `b`, `rows`, `inner`, `cols` and `c`.
type Params<T> = (
    In<'static, T>,
    In<'static, T>,
    usize,
    usize,
    usize,
    Out<'static, T>,
);

/// A kernel for one shape of tile. It takes any product in which no size is 0.
#[derive(Clone, Copy)]
pub struct Variant<T: Number> {
    kernel: Kernel<Params<T>>,
    tiling: Tiling,
    needs_packets: bool,
}

impl<T: Number> Variant<T> {
    /// Every variant for `T`. Integers have none.
    #[doc(hidden)]
    pub fn all() -> impl Iterator<Item = Self> {
        macro_rules! variants {
            ($($name:ident, $needs_packets:literal: $($tiling:literal)*;)*) => {[$($(Self {
                kernel: $name::kernel::<T, $tiling>(),
                tiling: TILINGS[$tiling],
                needs_packets: $needs_packets,
            },)*)*]};
        }
        let variants = variants! {
            matmul_packets, true: 0 1 2 3;
            matmul_elements, false: 0 1 2 3 4 5;
            matmul_doubles, false: 6 7 8;
        };
        variants
            .into_iter()
            .filter(|variant| variant.kernel.entry().is_some())
    }

    /// The variant that should finish first. `aligned` says that all three matrices start on a packet.
    pub fn best(
        (rows, inner, cols): (usize, usize, usize),
        aligned: bool,
        multiprocessors: usize,
    ) -> Option<Self> {
        let packets = aligned && (inner | cols).is_multiple_of(Packet::<T>::LEN);
        let time = |variant: &Self| {
            let turns = variant
                .shape(rows, cols)
                .grid
                .x
                .div_ceil(multiprocessors.max(1));
            turns.saturating_mul(variant.tiling.cost)
        };
        // A tie goes to the first, and packets are listed first.
        Self::all()
            .filter(|variant| packets || !variant.needs_packets)
            .min_by_key(time)
    }

    /// The kernel. Its arguments are `(a, b, rows, inner, cols, c)`.
    pub fn kernel(self) -> Kernel<Params<T>> {
        self.kernel
    }

    /// The launch shape for a `c` of `rows` × `cols`.
    pub fn shape(self, rows: usize, cols: usize) -> Shape {
        Shape::new(self.tiling.tiles(rows, cols), self.tiling.threads())
    }

    /// The rows, depth along `inner` and columns of a tile.
    #[doc(hidden)]
    pub fn tile(self) -> (usize, usize, usize) {
        (self.tiling.rows, self.tiling.depth, self.tiling.cols)
    }

    /// Whether every row of every matrix must start on a 16-byte packet.
    #[doc(hidden)]
    pub fn needs_packets(self) -> bool {
        self.needs_packets
    }
}
