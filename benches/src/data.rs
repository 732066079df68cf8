//! Seeded random inputs, made on all cores.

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
