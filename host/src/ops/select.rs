//! Stable selection. The kept elements go to the front of an `output` as long as the input, whose
//! other elements stay as they were, and their number goes to a `count` of one element.

use super::scan::with_look_back;
use crate::error::same_len;
use crate::{Arg, Number, Pod, Result, Slice, SliceMut, Stream};
use kernels_gpu::select::{self, Keep, SelectKernel};

/// Keeps the elements within the bounds of `keep`, in order, at the front of `output`.
pub fn select<'a, T: Number>(
    stream: &Stream,
    input: impl Into<Slice<'a, T>>,
    keep: Keep<T>,
    output: impl Into<SliceMut<'a, T>>,
    count: impl Into<SliceMut<'a, u64>>,
) -> Result<()> {
    select_with(
        stream,
        select::select_within::kernel::<T>(),
        input,
        keep,
        output,
        count,
    )
}

/// Keeps the elements whose flag is not 0, in order, at the front of `output`.
pub fn select_flagged<'a, T: Number>(
    stream: &Stream,
    input: impl Into<Slice<'a, T>>,
    flags: impl Into<Slice<'a, u8>>,
    output: impl Into<SliceMut<'a, T>>,
    count: impl Into<SliceMut<'a, u64>>,
) -> Result<()> {
    let (input, flags, output) = (
        input.into().cast::<T::Bits>()?,
        flags.into(),
        output.into().cast()?,
    );
    same_len(
        ("the input", input.len()),
        ("the list of flags", flags.len()),
    )?;
    select_with(
        stream,
        select::select_flagged::kernel::<T::Bits>(),
        input,
        flags,
        output,
        count,
    )
}

/// Selects by your own predicate, which gets `parameter`. [`kernels_gpu::select`] shows how to
/// write the kernel.
pub fn select_with<'a, T: Pod, P>(
    stream: &Stream,
    kernel: SelectKernel<T, P>,
    input: impl Into<Slice<'a, T>>,
    parameter: impl Arg<P>,
    output: impl Into<SliceMut<'a, T>>,
    count: impl Into<SliceMut<'a, u64>>,
) -> Result<()> {
    let (input, output, count) = (input.into(), output.into(), count.into());
    same_len(("the input", input.len()), ("the output", output.len()))?;
    same_len(("a count", 1), ("its buffer", count.len()))?;
    with_look_back::<u64>(stream, select::plan::<T>(input.len()), |plan, scratch| {
        stream.launch(
            kernel,
            plan.shape(),
            (input, parameter, output, count, plan, scratch),
        )
    })
}
