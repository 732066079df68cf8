//! One product in fragments, for each target.

use kernels_gpu::fragment::{Accumulator, Bf16, F16, Factor, MatrixA, MatrixB};
use kernels_gpu::{In, Out, Packet, Shared, Thread, kernel};

/// The inner size. `a` has 16 rows, and `b` 8 columns.
pub const INNER: usize = 32;

macro_rules! kernels {
    ($($name:ident: $target:ident;)*) => {$(
        /// Adds `a × b` to `c`, in one warp.
        #[kernel(T = [f64, F16, Bf16], block = 32, target = $target)]
        pub fn $name<T: Factor>(
            thread: &Thread,
            a: In<T>,
            b: In<T>,
            c: Out<<T as Factor>::Sum>,
            #[shared(24 * INNER)] tiles: Shared<T>,
        ) {
            add_product(thread, a, b, c, tiles);
        }
    )*};
}

kernels! {
    fragments_on_turing: sm_75;
    fragments_on_ampere: sm_80;
    fragments_on_hopper: sm_90;
}

/// Not inlined, so that it holds the code of every target.
#[inline(never)]
fn add_product<T: Factor>(thread: &Thread, a: In<T>, b: In<T>, c: Out<T::Sum>, tiles: Shared<T>) {
    let (warp, (a_tile, b_tile)) = (thread.warp(), (tiles, tiles.skip(16 * INNER)));
    for index in (warp.lane()..a.cast::<Packet<T>>().len()).step_by(32) {
        (a_tile.cast::<Packet<T>>()).copy_async(index, a.cast(), index);
    }
    for index in (warp.lane()..b.cast::<u32>().len()).step_by(32) {
        b_tile.cast::<u32>().copy_async(index, b.cast(), index);
    }
    thread.commit_copies();
    let mut sums = Accumulator::from_fn(warp, |row, col| c.get(row * 8 + col));
    thread.wait_for_copies::<0>();
    warp.sync();
    for done in (0..INNER).step_by(T::K) {
        let left = MatrixA::from_fn(warp, |row, k| a_tile.get(row * INNER + done + k));
        let right = MatrixB::from_fn(warp, |k, col| b_tile.get((done + k) * 8 + col));
        sums.mma(left, right);
    }
    sums.for_each(|row, col, sum| c.set(row * 8 + col, sum));
}
