//! Stable partition. The elements that a selection would keep go to the front of `output`, and the
//! others after them, both in order. The number at the front goes to a `count` of one element.

use super::words::{by_words, word_bytes};
use super::{Keep, Part, reduce, scan};
use crate::error::same_len;
use crate::memory::scratch::Author;
use crate::{Number, Pod, Result, Slice, SliceMut, Stream};
use kernels_gpu::map;
use kernels_gpu::select::{self, partition};

/// Puts the elements within the bounds of `keep` before the others.
pub fn partition<'a, T: Number>(
    stream: &Stream,
    input: impl Into<Slice<'a, T>>,
    keep: Keep<T>,
    output: impl Into<SliceMut<'a, T>>,
    count: impl Into<SliceMut<'a, u64>>,
) -> Result<()> {
    let (input, mut output, mut count) = (input.into(), output.into(), count.into());
    let mut flags = stream.device().alloc(input.len())?;
    stream.exclusively([input.region()], || {
        stream.launch(
            partition::flag_within::kernel::<T>(),
            map::shape::<T>(input.len()),
            (input, keep, &mut flags),
        )?;
        partition_flagged(stream, input, &flags, &mut output, &mut count)
    })
}

/// Puts the elements whose flag is not 0 before the others.
///
/// ```
/// # use host::ops;
/// # let stream = host::Device::auto().stream()?;
/// let input = stream.upload(&[30i32, 10, 40, 20])?;
/// let flags = stream.upload(&[0u8, 1, 0, 1])?;
/// let mut output = stream.zeros::<i32>(4)?;
/// let mut count = stream.zeros::<u64>(1)?;
/// ops::partition_flagged(&stream, &input, &flags, &mut output, &mut count)?;
/// assert_eq!(stream.download(&output)?, [10, 20, 30, 40]);
/// assert_eq!(stream.download(&count)?, [2]);
/// # Ok::<(), host::Error>(())
/// ```
pub fn partition_flagged<'a, T: Pod>(
    stream: &Stream,
    input: impl Into<Slice<'a, T>>,
    flags: impl Into<Slice<'a, u8>>,
    output: impl Into<SliceMut<'a, T>>,
    count: impl Into<SliceMut<'a, u64>>,
) -> Result<()> {
    fn run<W: Pod>(
        stream: &Stream,
        input: Slice<W>,
        flags: Slice<u8>,
        output: SliceMut<W>,
        mut count: SliceMut<u64>,
    ) -> Result<()> {
        reduce::launch_whole::<u8, u64, u64>(
            stream,
            flags.len(),
            (&mut count).into(),
            |plan, scratch, count| {
                stream.launch(
                    partition::count_flags::kernel(),
                    plan.shape(),
                    (flags, count, plan, scratch),
                )
            },
        )?;
        let (len, words) = (
            input.len(),
            input.len().checked_div(flags.len()).unwrap_or(1),
        );
        scan::launch_part::<u64>(
            stream,
            Author::Library,
            select::plan::<W>(len),
            Part::whole(len),
            |plan, scratch| {
                let arguments = (input, words, flags, count.as_slice(), output, plan, scratch);
                stream.launch(
                    partition::partition_flagged::kernel::<W>(),
                    plan.shape(),
                    arguments,
                )
            },
        )
    }
    let (input, flags, output, count) = (input.into(), flags.into(), output.into(), count.into());
    same_len(
        ("the input", input.len()),
        ("the list of flags", flags.len()),
    )?;
    same_len(("the input", input.len()), ("the output", output.len()))?;
    let word = word_bytes([input, output.as_slice()]);
    stream.exclusively([flags.region(), count.region()], || {
        by_words!(
            word,
            run(stream, input.cast()?, flags, output.cast()?, count)
        )
    })
}
