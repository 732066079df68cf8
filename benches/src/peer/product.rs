//! cuBLAS's matrix products.

use super::{Peer, input, int, output};
use anyhow::Result;
use host::ops::GemmElement;
use host::{Slice, SliceMut, bf16, f16};
use std::ffi::c_int;

/// An element type of the products.
pub trait Gemm: GemmElement + Send + Sync + Into<f64> {
    /// Its `cudaDataType_t`.
    const CODE: c_int;
    /// The distance from 1 to the next value.
    const EPSILON: f64;
    /// The nearest value.
    fn nearest(value: f64) -> Self;
}

macro_rules! elements {
    ($($type:ty: $code:literal, $nearest:expr;)*) => {$(
        impl Gemm for $type {
            const CODE: c_int = $code;
            const EPSILON: f64 = 2.0 / (1u64 << <$type>::MANTISSA_DIGITS) as f64;
            fn nearest(value: f64) -> Self {
                $nearest(value)
            }
        }
    )*};
}

elements! {
    f32: 0, |value| value as f32;
    f64: 1, |value| value;
    f16: 2, f16::from_f64;
    bf16: 14, bf16::from_f64;
}

/// Products of dense matrices, each set after the one before.
#[derive(Clone, Copy, Debug)]
pub struct Products {
    /// How many there are.
    pub batches: usize,
    /// The rows, the inner size and the columns of each.
    pub size: (usize, usize, usize),
    /// Whether `a` and `b` are stored as their transposes. The rest is row-major.
    pub turned: [bool; 2],
}

impl Products {
    /// The elements of `a`, `b` and `c`.
    pub fn lens(self) -> [usize; 3] {
        let (rows, inner, cols) = self.size;
        [rows * inner, inner * cols, rows * cols].map(|len| self.batches * len)
    }
}

impl Peer<'_> {
    /// cuBLAS `gemm`, its strided batch, or `gemv`. Sums have 32 bits or more, and there is no TF32.
    pub fn product<'a, T: Gemm>(
        &self,
        products: Products,
        a: impl Into<Slice<'a, T>>,
        b: impl Into<Slice<'a, T>>,
        c: impl Into<SliceMut<'a, T>>,
    ) -> Result<()> {
        let ([a_len, b_len, c_len], (rows, inner, cols)) = (products.lens(), products.size);
        let (a, b, c) = (input(a, a_len)?, input(b, b_len)?, output(c, c_len)?);
        int(a_len.max(b_len).max(c_len))?;
        let [is_a_turned, is_b_turned] = products.turned.map(c_int::from);
        let (batches, rows, inner, cols) =
            (int(products.batches)?, int(rows)?, int(inner)?, int(cols)?);
        call_named!(self.product(
            T::CODE,
            a,
            is_a_turned,
            b,
            is_b_turned,
            c,
            batches,
            rows,
            inner,
            cols
        ))
    }
}
