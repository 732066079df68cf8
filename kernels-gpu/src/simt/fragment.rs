//! Small matrices that the lanes of a warp hold between them, and multiply on tensor cores.
//!
//! An [`Accumulator`] is 16 × 8. It gains the product of a [`MatrixA`] of 16 × [`K`](Factor::K) and a
//! [`MatrixB`] of `K` × 8. Closures say where the elements come from and go to, so a kernel need
//! not know which lane holds which.
//!
//! Tensor cores need `target = sm_80` or later. A kernel for `sm_75` shuffles instead, which is slow.
//!
//! ```
//! use kernels_gpu::fragment::{Accumulator, MatrixA, MatrixB};
//! use kernels_gpu::{In, Out, Thread, kernel};
//!
//! /// Multiplies 16 × `inner` by `inner` × 8, where `inner` is a multiple of 8.
//! #[kernel(block = 32, target = sm_80)]
//! fn product(thread: &Thread, a: In<f64>, b: In<f64>, inner: usize, c: Out<f64>) {
//!     let warp = thread.warp();
//!     let mut sums = Accumulator::from_fn(warp, |_, _| 0.0);
//!     for done in (0..inner).step_by(8) {
//!         let left = MatrixA::from_fn(warp, |row, k| a.get(row * inner + done + k));
//!         let right = MatrixB::from_fn(warp, |k, col| b.get((done + k) * 8 + col));
//!         sums.mma(left, right);
//!     }
//!     sums.for_each(|row, col, sum| c.set(row * 8 + col, sum));
//! }
//! ```

use crate::hardware::{Core, Half};
use crate::{Float, Number, Pod, WARP_SIZE, Warp, Zeroable, unroll};

pub(crate) mod sealed {
    use super::{Core, Half, Pod};

    /// A lane holds its elements in words, each of one or two neighbours along the inner size.
    pub trait Words<Sum>: Pod {
        type Word: Pod;
        fn word(element: impl FnMut(usize) -> Self) -> Self::Word;
        fn element(core: Core, word: Self::Word, index: usize) -> Sum;
        fn multiply(
            core: Core,
            a: [Self::Word; 4],
            b: [Self::Word; 2],
            c: [Sum; 4],
        ) -> Option<[Sum; 4]>;
    }

    /// A factor of 16 bits.
    pub trait Narrow: Pod {
        const HALF: Half;
    }
}

/// A type that tensor cores multiply: `f64`, [`F16`] or [`Bf16`].
///
/// A sum of `f64` is one chain of fused multiply-adds along the inner size. A sum of 16-bit products
/// is an `f32` that tensor cores round in their own way, so its last bits depend on the device.
pub trait Factor: sealed::Words<Self::Sum> {
    /// The type of the sums.
    type Sum: Float;
    /// The inner size of one product: 8 for `f64`, and 16 for the others.
    const K: usize;
}

impl Factor for f64 {
    type Sum = f64;
    const K: usize = 8;
}

impl sealed::Words<f64> for f64 {
    type Word = f64;

    #[inline(always)]
    fn word(mut element: impl FnMut(usize) -> f64) -> f64 {
        element(0)
    }

    #[inline(always)]
    fn element(_: Core, word: f64, _: usize) -> f64 {
        word
    }

    #[inline(always)]
    fn multiply(core: Core, a: [f64; 4], b: [f64; 2], c: [f64; 4]) -> Option<[f64; 4]> {
        core.multiply_doubles(a, b, c)
    }
}

macro_rules! halves {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, kernels_gpu_macros::Pod)]
        #[repr(transparent)]
        pub struct $name(u16);

        impl $name {
            /// The float with these bits.
            #[inline(always)]
            pub const fn from_bits(bits: u16) -> Self {
                Self(bits)
            }

            /// Its bits.
            #[inline(always)]
            pub const fn to_bits(self) -> u16 {
                self.0
            }

            /// The nearest to `value`, with ties to even.
            #[inline(always)]
            pub fn from_f32(value: f32) -> Self {
                Self(Half::$name.narrow(value))
            }

            /// The same value.
            #[inline(always)]
            pub fn to_f32(self) -> f32 {
                Half::$name.widen(self.0)
            }
        }

        impl Factor for $name {
            type Sum = f32;
            const K: usize = 16;
        }

        impl sealed::Narrow for $name {
            const HALF: Half = Half::$name;
        }

        impl sealed::Words<f32> for $name {
            type Word = u32;

            #[inline(always)]
            fn word(mut element: impl FnMut(usize) -> Self) -> u32 {
                u32::from(element(0).0) | u32::from(element(1).0) << 16
            }

            #[inline(always)]
            fn element(core: Core, word: u32, index: usize) -> f32 {
                core.widen(Half::$name, (word >> (16 * index)) as u16)
            }

            #[inline(always)]
            fn multiply(core: Core, a: [u32; 4], b: [u32; 2], c: [f32; 4]) -> Option<[f32; 4]> {
                core.multiply_halves(Half::$name, a, b, c)
            }
        }
    )*};
}

halves! {
    /// The bits of an IEEE half-precision float.
    F16;
    /// The bits of a bfloat16: the upper half of an `f32`.
    Bf16;
}

/// The lanes that share a row of a [`MatrixA`], or a column of a [`MatrixB`].
const QUAD: usize = 4;

/// The elements in a word.
const fn per_word<T: Factor>() -> usize {
    T::K / (2 * QUAD)
}

/// Where the first or the second of a lane's words in a row or column starts.
#[inline(always)]
fn start<T: Factor>(warp: Warp, second: usize) -> usize {
    (warp.lane % QUAD + second * QUAD) * per_word::<T>()
}

/// A lane's part of the left factor, which is 16 × [`T::K`](Factor::K).
#[derive(Clone, Copy)]
pub struct MatrixA<T: Factor>([T::Word; 4]);

impl<T: Factor> MatrixA<T> {
    /// Calls `element(row, k)` for each element that this lane holds.
    #[inline(always)]
    pub fn from_fn(warp: Warp, mut element: impl FnMut(usize, usize) -> T) -> Self {
        let mut words: [T::Word; 4] = Zeroable::zeroed();
        unroll!(i in 0..4 => {
            let (row, k) = (warp.lane / QUAD + i % 2 * 8, start::<T>(warp, i / 2));
            words[i] = T::word(#[inline(always)] |next| element(row, k + next));
        });
        Self(words)
    }
}

/// A lane's part of the right factor, which is [`T::K`](Factor::K) × 8.
#[derive(Clone, Copy)]
pub struct MatrixB<T: Factor>([T::Word; 2]);

impl<T: Factor> MatrixB<T> {
    /// Calls `element(k, col)` for each element that this lane holds.
    #[inline(always)]
    pub fn from_fn(warp: Warp, mut element: impl FnMut(usize, usize) -> T) -> Self {
        let mut words: [T::Word; 2] = Zeroable::zeroed();
        unroll!(i in 0..2 => {
            let (k, col) = (start::<T>(warp, i), warp.lane / QUAD);
            words[i] = T::word(#[inline(always)] |next| element(k + next, col));
        });
        Self(words)
    }
}

/// A lane's part of 16 × 8 sums of products of `T`.
#[derive(Clone, Copy)]
pub struct Accumulator<'a, T: Factor> {
    warp: Warp<'a>,
    sums: [T::Sum; 4],
}

impl<'a, T: Factor> Accumulator<'a, T> {
    /// Calls `element(row, col)` for each sum that this lane holds. Panics unless the warp has 32 lanes.
    #[inline(always)]
    #[track_caller]
    pub fn from_fn(warp: Warp<'a>, mut element: impl FnMut(usize, usize) -> T::Sum) -> Self {
        assert!(warp.lanes == WARP_SIZE, "a fragment needs a full warp");
        let mut sums = [T::Sum::ZERO; 4];
        unroll!(i in 0..4 => {
            let (row, col) = place_of_sum(warp.lane, i);
            sums[i] = element(row, col);
        });
        Self { warp, sums }
    }

    /// Adds `left × right`. All the warp's lanes must make this call together.
    #[inline(always)]
    #[track_caller]
    pub fn mma(&mut self, MatrixA(a): MatrixA<T>, MatrixB(b): MatrixB<T>) {
        let (core, lane) = (self.warp.core.called_from_here(), self.warp.lane);
        if let Some(sums) = T::multiply(core, a, b, self.sums) {
            self.sums = sums;
            return;
        }
        unroll!(half in 0..2 => {
            let rows = [core.of_lanes(a[2 * half]), core.of_lanes(a[2 * half + 1])];
            let cols = core.of_lanes(b[half]);
            unroll!(word in 0..QUAD => {
                let (row, col) = (lane / QUAD * QUAD + word, lane % QUAD * 2 * QUAD + word);
                let (a, b) = ([rows[0](row), rows[1](row)], [cols(col), cols(col + QUAD)]);
                unroll!(step in 0..4 * per_word::<T>() => {
                    let (i, k) = (step % 4, step / 4);
                    let (a, b) = (T::element(core, a[i / 2], k), T::element(core, b[i % 2], k));
                    self.sums[i] = a.mul_add(b, self.sums[i]);
                });
            });
        });
    }

    /// Calls `visit(row, col, sum)` for each sum that this lane holds.
    #[inline(always)]
    pub fn for_each(&self, mut visit: impl FnMut(usize, usize, T::Sum)) {
        unroll!(i in 0..4 => {
            let (row, col) = place_of_sum(self.warp.lane, i);
            visit(row, col, self.sums[i]);
        });
    }
}

/// The row and column of a lane's sum `index`, with four sums for every eight columns.
#[inline(always)]
pub(crate) fn place_of_sum(lane: usize, index: usize) -> (usize, usize) {
    (
        lane / QUAD + index / 2 % 2 * 8,
        index / 4 * 8 + lane % QUAD * 2 + index % 2,
    )
}
