//! The general matrix product.

#[cfg(feature = "ndarray")]
pub(crate) mod array;
pub(super) mod dispatch;
mod layout;
mod plain;
pub(super) mod split;
pub mod tensor;
pub(crate) mod view;

use crate::{Error, Matrix, MatrixMut, Number, Pod, Result, Stream};
use kernels_gpu::NumberType;
use kernels_gpu::matmul::{Format, Product};
use layout::Layout;

mod sealed {
    pub trait Sealed<C = Self> {
        const INPUT: super::Format;
        const OUTPUT: super::Format;
    }
}
use sealed::Sealed;

/// A type of which [`gemm`] multiplies matrices, into a matrix of `C`.
///
/// | `a` and `b` | Sums, `alpha` and `beta` | `c` |
/// |---|---|---|
/// | `f32` | `f32` | `f32` |
/// | `f64` | `f64` | `f64` |
/// | `f16`, `bf16`, with the feature `half` | `f32` | the same type, or `f32` |
#[diagnostic::on_unimplemented(
    message = "matrices of `{Self}` cannot be multiplied into one of `{C}`",
    note = "use one float type for all three, or `f32` for the product of `f16` or `bf16`, which need the feature `half`; `ops::matmul` takes integers"
)]
pub trait GemmElement<C = Self>: Sealed<C> + Pod {
    /// The type of the sums and of the factors.
    type Sum: Number;
}

macro_rules! elements {
    ($($type:ty: $input:ident, $sum:ty => $c:ty: $output:ident;)*) => {$(
        impl Sealed<$c> for $type {
            const INPUT: Format = Format::$input;
            const OUTPUT: Format = Format::$output;
        }
        impl GemmElement<$c> for $type {
            type Sum = $sum;
        }
    )*};
}

elements! {
    f32: F32, f32 => f32: F32;
    f64: F64, f64 => f64: F64;
}

#[cfg(feature = "half")]
elements! {
    half::f16: F16, f32 => half::f16: F16;
    half::f16: F16, f32 => f32: F32;
    half::bf16: BF16, f32 => half::bf16: BF16;
    half::bf16: BF16, f32 => f32: F32;
}

/// `c = alpha × a × b + beta × c`, for vectors, matrices or batches of them.
///
/// In a batch, `a` or `b` may be one matrix that all the products share. If `beta` is 0, `c` is not
/// read, and if `alpha` is 0, `a` and `b` are not. `f32` keeps its full precision.
///
/// A small `c` with a long inner size is summed in pieces, by a rule that depends on the shape alone.
/// So `f32` and `f64` have the same bits on every device and for any strides, though not always
/// those of [`matmul`](super::matmul). 16-bit products repeat on one kind of device.
///
/// ```
/// use host::{Device, Matrix, MatrixMut, ops};
///
/// let stream = Device::auto().stream()?;
/// let data = stream.upload(&[1.0f32, 2.0, 3.0, 4.0, 5.0, 6.0])?;
/// let mut gram = stream.device().alloc::<f32>(4)?;
/// let x = Matrix::new(&data, [3, 2])?;
/// ops::gemm(&stream, 1.0, x.transposed(), x, 0.0, MatrixMut::new(&mut gram, [2, 2])?)?;
/// assert_eq!(stream.download(&gram)?, [35.0, 44.0, 44.0, 56.0]);
/// # Ok::<(), host::Error>(())
/// ```
pub fn gemm<'a, T: GemmElement<C>, C: Pod>(
    stream: &Stream,
    alpha: T::Sum,
    a: impl Into<Matrix<'a, T>>,
    b: impl Into<Matrix<'a, T>>,
    beta: T::Sum,
    c: impl Into<MatrixMut<'a, C>>,
) -> Result<()> {
    let (mut a, mut b, mut c) = (a.into(), b.into(), c.into());
    check_shapes(a.layout, b.layout, c.layout)?;
    if c.layout.is_empty() {
        return Ok(());
    }
    let strides = c.layout.strides();
    if (1..strides.col).contains(&strides.row) {
        (a, b, c) = (b.transposed(), a.transposed(), c.transposed());
    }
    let ([batches, rows, cols], inner) = (c.shape(), a.shape()[2]);
    let product = Product {
        batches,
        rows,
        inner,
        cols,
        pieces: 1,
        piece_len: inner,
        a: a.layout.strides(),
        b: b.layout.strides(),
        c: c.layout.strides(),
        alpha: alpha.to_f64(),
        beta: beta.to_f64(),
        input: T::INPUT,
        output: T::OUTPUT,
    };
    split::multiply(
        stream,
        product,
        a.elements.cast()?,
        b.elements.cast()?,
        c.elements.cast()?,
    )
}

fn check_shapes(a: Layout, b: Layout, c: Layout) -> Result<()> {
    let [batches, rows, cols] = c.shape;
    let is_shared_or_batch = |operand: Layout| [1, batches].contains(&operand.shape[0]);
    let rule = if a.shape[2] != b.shape[1] {
        "a must have as many columns as b has rows"
    } else if (rows, cols) != (a.shape[1], b.shape[2]) {
        "c must have the rows of a and the columns of b"
    } else if !is_shared_or_batch(a) || !is_shared_or_batch(b) {
        "a and b must each be one matrix, or as many as c"
    } else {
        return Ok(());
    };
    Err(Error::invalid(format!(
        "a is {a}, b is {b} and c is {c}, but {rule}"
    )))
}

/// The format of a float.
pub(super) fn format_of<T: Number>() -> Option<Format> {
    match T::TYPE {
        NumberType::F32 => Some(Format::F32),
        NumberType::F64 => Some(Format::F64),
        _ => None,
    }
}
