//! Casts, and counting.

use crate::error::same_len;
use crate::{Number, Result, Slice, SliceMut, Stream};
use kernels_gpu::convert::{self, Kind};

/// `output[i] = input[i] as B`. From a float to an integer it saturates, and NaN becomes 0.
///
/// ```
/// # use host::ops;
/// # let stream = host::Device::auto().stream()?;
/// let input = stream.upload(&[1.9f32, -1.0, f32::NAN])?;
/// let mut output = stream.zeros::<u32>(3)?;
/// ops::cast(&stream, &input, &mut output)?;
/// assert_eq!(stream.download(&output)?, [1, 0, 0]);
/// # Ok::<(), host::Error>(())
/// ```
pub fn cast<'a, A: Number, B: Number>(
    stream: &Stream,
    input: impl Into<Slice<'a, A>>,
    output: impl Into<SliceMut<'a, B>>,
) -> Result<()> {
    let (input, output) = (input.into(), output.into());
    same_len(("the input", input.len()), ("the output", output.len()))?;
    let arguments = (
        input.cast()?,
        [Kind::of::<A>(), Kind::of::<B>()],
        output.cast()?,
    );
    stream.launch(
        convert::cast::kernel::<A::Bits, B::Bits>(),
        convert::shape::<A, B>(input.len()),
        arguments,
    )
}

/// `output[i] = i as T`.
pub fn iota<'a, T: Number>(stream: &Stream, output: impl Into<SliceMut<'a, T>>) -> Result<()> {
    let output = output.into();
    let shape = convert::shape::<T, T>(output.len());
    stream.launch(
        convert::iota::kernel::<T::Bits>(),
        shape,
        (Kind::of::<T>(), output.cast()?),
    )
}
