//! Seeded random inputs, made on all cores.

use crate::peer::Gemm;
use bytemuck::Zeroable;
use fastrand::Rng;
use host::Pod;
use rayon::prelude::*;

/// An element that can be drawn at random: floats in [0, 1), integers over their whole range.
pub trait Random: Pod + Send + Sync {
    /// The next value of `rng`.
    fn draw(rng: &mut Rng) -> Self;
}

macro_rules! random {
    ($($ty:ty: $draw:expr,)*) => {$(
        impl Random for $ty {
            fn draw(rng: &mut Rng) -> Self {
                let draw: fn(u64) -> Self = $draw;
                draw(rng.u64(..))
            }
        }
    )*};
}

random! {
    f32: |bits| (bits >> 40) as f32 / (1u32 << 24) as f32,
    f64: |bits| (bits >> 11) as f64 / (1u64 << 53) as f64,
    u16: |bits| bits as u16,
    u32: |bits| bits as u32,
    u64: |bits| bits,
}

/// A float from the standard normal distribution. The power that a product draws depends on its data.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Normal<T>(pub T);

// SAFETY: it is laid out as the `T` that it wraps.
unsafe impl<T: Pod> Zeroable for Normal<T> {}
// SAFETY: as above.
unsafe impl<T: Pod> Pod for Normal<T> {}

impl<T: Gemm> Random for Normal<T> {
    fn draw(rng: &mut Rng) -> Self {
        // Marsaglia's polar method.
        loop {
            let [x, y] = [(); 2].map(|()| 2.0 * f64::draw(rng) - 1.0);
            let square = x * x + y * y;
            if square < 1.0 && square > 0.0 {
                let scale = (-2.0 * (square as f32).ln()).max(0.0) / square as f32;
                return Self(T::nearest(x * f64::from(scale.sqrt())));
            }
        }
    }
}

/// `len` random elements. A shorter result of the same seed is a prefix of a longer one.
pub fn random<T: Random>(len: usize, seed: u64) -> Vec<T> {
    let mut values = bytemuck::zeroed_vec(len);
    let chunks = values.par_chunks_mut(1 << 16).enumerate();
    chunks.for_each(|(index, chunk)| {
        let mut rng = Rng::with_seed(seed << 32 | index as u64).fork();
        chunk.fill_with(|| T::draw(&mut rng));
    });
    values
}
