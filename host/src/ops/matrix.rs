//! Operations on row-major matrices.

use super::{product, words::word_bytes};
use crate::{Error, Number, Pod, Result, Shape, Slice, SliceMut, Stream};
use kernels_gpu::transpose::{by_elements, by_packets, by_words, elements_shape, packets_shape};
use kernels_gpu::{Packet, matmul::Product};

/// `c = a + b` for matrices of `rows` × `cols`.
pub fn matadd<'a, T: Number>(
    stream: &Stream,
    a: impl Into<Slice<'a, T>>,
    b: impl Into<Slice<'a, T>>,
    (rows, cols): (usize, usize),
    c: impl Into<SliceMut<'a, T>>,
) -> Result<()> {
    let (a, b, c) = (a.into(), b.into(), c.into());
    check_matadd(a.len(), b.len(), (rows, cols), c.len())?;
    super::add(stream, a, b, c)
}

/// Writes the transpose of the `rows` × `cols` matrix `input` to `output`. Both are row-major.
pub fn transpose<'a, T: Pod>(
    stream: &Stream,
    input: impl Into<Slice<'a, T>>,
    (rows, cols): (usize, usize),
    output: impl Into<SliceMut<'a, T>>,
) -> Result<()> {
    let (input, output) = (input.into(), output.into());
    check_transpose(input.len(), (rows, cols), output.len())?;
    if input.is_empty() {
        return Ok(());
    }
    let size = (rows, cols);
    match (word_bytes([input, output.as_slice()]), size_of::<T>()) {
        (8, 8) => transpose_bits::<u64>(stream, input.cast()?, size, output.cast()?),
        (4, 4) => transpose_bits::<u32>(stream, input.cast()?, size, output.cast()?),
        (8, _) => transpose_words::<u64>(stream, input.cast()?, size, output.cast()?),
        (4, _) => transpose_words::<u32>(stream, input.cast()?, size, output.cast()?),
        (2, _) => transpose_words::<u16>(stream, input.cast()?, size, output.cast()?),
        _ => transpose_words::<u8>(stream, input.cast()?, size, output.cast()?),
    }
}

fn transpose_words<W: Pod>(
    stream: &Stream,
    input: Slice<W>,
    (rows, cols): (usize, usize),
    output: SliceMut<W>,
) -> Result<()> {
    let (shape, words) = (
        Shape::covering(input.len(), 256),
        input.len() / (rows * cols),
    );
    stream.launch(
        by_words::kernel::<W>(),
        shape,
        (input, rows, cols, words, output),
    )
}

fn transpose_bits<T: Pod>(
    stream: &Stream,
    input: Slice<T>,
    (rows, cols): (usize, usize),
    output: SliceMut<T>,
) -> Result<()> {
    let aligned = starts_on_packet(input) && starts_on_packet(output.as_slice());
    if let Some(shape) = packets_shape::<T>(rows, cols).filter(|_| aligned) {
        let (input, output) = (input.cast::<Packet<T>>()?, output.cast::<Packet<T>>()?);
        return stream.launch(
            by_packets::kernel::<T>(),
            shape,
            (input, rows, cols, output),
        );
    }
    let (shape, height_bits) = elements_shape::<T>(rows, cols);
    let args = (input, rows, cols, height_bits, output);
    stream.launch(by_elements::kernel::<T>(), shape, args)
}

/// `c = a × b`, where `a` is `rows` × `inner` and `b` is `inner` × `cols`. All are row-major.
///
/// Each element is one chain of fused multiply-adds along `inner`, in the type's full precision.
/// [`gemm`](super::gemm) takes transposes, batches and 16-bit floats, and splits a long `inner`.
///
/// ```
/// let stream = host::Device::auto().stream()?;
/// let a = stream.upload(&[1.0f32, 2.0, 3.0, 4.0, 5.0, 6.0])?;
/// let b = stream.upload(&[1.0, 10.0, 100.0])?;
/// let mut c = stream.device().alloc(2)?;
/// host::ops::matmul(&stream, &a, &b, (2, 3, 1), &mut c)?;
/// assert_eq!(stream.download(&c)?, [321.0, 654.0]);
/// # Ok::<(), host::Error>(())
/// ```
pub fn matmul<'a, T: Number>(
    stream: &Stream,
    a: impl Into<Slice<'a, T>>,
    b: impl Into<Slice<'a, T>>,
    size: (usize, usize, usize),
    c: impl Into<SliceMut<'a, T>>,
) -> Result<()> {
    matmul_by(
        product::dispatch::multiply,
        stream,
        (a.into(), b.into()),
        size,
        c.into(),
    )
}

/// Like [`matmul`], with floats summed in the order of [`gemm`](super::gemm).
#[cfg(feature = "cli")]
pub(crate) fn matmul_in_pieces<'a, T: Number>(
    stream: &Stream,
    a: impl Into<Slice<'a, T>>,
    b: impl Into<Slice<'a, T>>,
    size: (usize, usize, usize),
    c: impl Into<SliceMut<'a, T>>,
) -> Result<()> {
    matmul_by(
        product::split::multiply,
        stream,
        (a.into(), b.into()),
        size,
        c.into(),
    )
}

fn matmul_by<T: Number>(
    multiply_floats: impl FnOnce(&Stream, Product, Slice<u8>, Slice<u8>, SliceMut<u8>) -> Result<()>,
    stream: &Stream,
    (a, b): (Slice<T>, Slice<T>),
    (rows, inner, cols): (usize, usize, usize),
    c: SliceMut<T>,
) -> Result<()> {
    check_matmul(a.len(), b.len(), (rows, inner, cols), c.len())?;
    if c.is_empty() || inner == 0 {
        return stream.clear(c);
    }
    if let Some(format) = product::format_of::<T>() {
        let product = Product::dense(format, (rows, inner, cols));
        return multiply_floats(stream, product, a.cast()?, b.cast()?, c.cast()?);
    }
    let mut shape = Shape::covering((cols, rows), (16, 16));
    shape.grid.y = shape.grid.y.min(stream.device().info().max_grid.y);
    super::textbook::matmul(stream, shape, a, b, (rows, inner, cols), c)
}

pub(super) fn starts_on_packet<T: Pod>(slice: Slice<T>) -> bool {
    slice.is_aligned_to(size_of::<Packet<T>>())
}

pub(crate) fn check_matadd(a: usize, b: usize, size: (usize, usize), c: usize) -> Result<()> {
    check_size("a", a, size)?;
    check_size("b", b, size)?;
    check_size("c", c, size)
}

pub(crate) fn check_transpose(
    input: usize,
    (rows, cols): (usize, usize),
    output: usize,
) -> Result<()> {
    check_size("input", input, (rows, cols))?;
    check_size("output", output, (cols, rows))
}

/// The elements of a product, which may be too many to count.
pub(crate) fn product_len((rows, _, cols): (usize, usize, usize)) -> Result<usize> {
    rows.checked_mul(cols).ok_or_else(|| {
        Error::invalid(format!(
            "a {rows} × {cols} matrix is too large for any memory"
        ))
    })
}

pub(crate) fn check_matmul(
    a: usize,
    b: usize,
    (rows, inner, cols): (usize, usize, usize),
    c: usize,
) -> Result<()> {
    check_size("a", a, (rows, inner))?;
    check_size("b", b, (inner, cols))?;
    check_size("c", c, (rows, cols))
}

fn check_size(name: &str, len: usize, (rows, cols): (usize, usize)) -> Result<()> {
    let needed = rows as u128 * cols as u128;
    if needed == len as u128 {
        return Ok(());
    }
    Err(Error::invalid(format!(
        "{name} has {len} elements, but a {rows} × {cols} matrix has {needed}"
    )))
}
