//! Stable selection. The kept elements go to the front of an `output` as long as the input, whose
//! other elements stay as they were, and their number goes to a `count` of one element.

use super::words::{by_words, word_bytes};
use super::{Needs, Part, scan};
use crate::error::same_len;
use crate::memory::scratch::Author;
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
    let kernel = (Author::Library, select::select_within::kernel::<T>());
    select_by(
        stream,
        kernel,
        input.into(),
        keep,
        output.into(),
        count.into(),
    )
}

/// Keeps the elements whose flag is not 0, in order, at the front of `output`.
pub fn select_flagged<'a, T: Pod>(
    stream: &Stream,
    input: impl Into<Slice<'a, T>>,
    flags: impl Into<Slice<'a, u8>>,
    output: impl Into<SliceMut<'a, T>>,
    count: impl Into<SliceMut<'a, u64>>,
) -> Result<()> {
    let (input, flags, output, count) = (input.into(), flags.into(), output.into(), count.into());
    same_len(
        ("the input", input.len()),
        ("the list of flags", flags.len()),
    )?;
    same_len(("the input", input.len()), ("the output", output.len()))?;
    by_words!(
        word_bytes([input, output.as_slice()]),
        flagged_words(stream, input.cast()?, flags, output.cast()?, count)
    )
}

fn flagged_words<W: Pod>(
    stream: &Stream,
    input: Slice<W>,
    flags: Slice<u8>,
    output: SliceMut<W>,
    count: SliceMut<u64>,
) -> Result<()> {
    let words = input.len().checked_div(flags.len()).unwrap_or(1);
    if words == 1 {
        let kernel = (Author::Library, select::select_flagged::kernel::<W>());
        return select_by(stream, kernel, input, flags, output, count);
    }
    same_len(("a count", 1), ("its buffer", count.len()))?;
    let (plan, part) = (select::plan::<W>(input.len()), Part::whole(input.len()));
    scan::launch_part::<u64>(stream, Author::Library, plan, part, |plan, scratch| {
        let arguments = (input, words, flags, output, count, plan, scratch);
        stream.launch(
            select::select_flagged_words::kernel::<W>(),
            plan.shape(),
            arguments,
        )
    })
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
    select_by(
        stream,
        (Author::User, kernel),
        input.into(),
        parameter,
        output.into(),
        count.into(),
    )
}

/// What a selection of at most `len` elements at a time needs. Each part is a selection of its own.
pub(crate) fn needs<T: Pod>(len: usize) -> Result<Needs> {
    // An odd size or alignment may have the elements moved as smaller words.
    let plan = match (size_of::<T>(), align_of::<T>()) {
        (4, 4) | (8, 8) => select::plan::<T>(len),
        (bytes, _) => select::plan::<u8>(len.saturating_mul(bytes)),
    };
    Ok(Needs::anywhere(scan::needs::<u64>(plan)?.scratch_bytes))
}

fn select_by<T: Pod, P>(
    stream: &Stream,
    (author, kernel): (Author, SelectKernel<T, P>),
    input: Slice<T>,
    parameter: impl Arg<P>,
    output: SliceMut<T>,
    count: SliceMut<u64>,
) -> Result<()> {
    same_len(("the input", input.len()), ("the output", output.len()))?;
    same_len(("a count", 1), ("its buffer", count.len()))?;
    let (plan, part) = (select::plan::<T>(input.len()), Part::whole(input.len()));
    scan::launch_part::<u64>(stream, author, plan, part, |plan, scratch| {
        stream.launch(
            kernel,
            plan.shape(),
            (input, parameter, output, count, plan, scratch),
        )
    })
}
