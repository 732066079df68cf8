//! Stable partition. The elements that a selection would keep go to the front of `output`, and the
//! others after them, both in order. The number at the front goes to a `count` of one element.

use super::words::{by_words, word_bytes};
use super::{Keep, Part, reduce, scan};
use crate::error::same_len;
use crate::memory::scratch::Author;
use crate::{Number, Pod, Result, Slice, SliceMut, Stream};
use kernels_gpu::reduce::Plan;
use kernels_gpu::select::{self, partition};

/// Puts the elements within the bounds of `keep` before the others.
pub fn partition<'a, T: Number>(
    stream: &Stream,
    input: impl Into<Slice<'a, T>>,
    keep: Keep<T>,
    output: impl Into<SliceMut<'a, T>>,
    count: impl Into<SliceMut<'a, u64>>,
) -> Result<()> {
    let (input, output, count) = (input.into(), output.into(), count.into());
    same_len(("the input", input.len()), ("the output", output.len()))?;
    in_two_passes::<T, T>(
        stream,
        (input, input.len(), count),
        |plan, scratch, count| {
            stream.launch(
                partition::count_within::kernel::<T>(),
                plan.shape(),
                (input, keep, count, plan, scratch),
            )
        },
        |plan, scratch, count| {
            stream.launch(
                partition::partition_within::kernel::<T>(),
                plan.shape(),
                (input, keep, count, output, plan, scratch),
            )
        },
    )
}

/// Puts the elements whose flag is not 0 before the others.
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
        count: SliceMut<u64>,
    ) -> Result<()> {
        let words = input.len().checked_div(flags.len()).unwrap_or(1);
        in_two_passes::<u8, W>(
            stream,
            (flags, input.len(), count),
            |plan, scratch, count| {
                stream.launch(
                    partition::count_flags::kernel(),
                    plan.shape(),
                    (flags, count, plan, scratch),
                )
            },
            |plan, scratch, count| {
                stream.launch(
                    partition::partition_flagged::kernel::<W>(),
                    plan.shape(),
                    (input, words, flags, count, output, plan, scratch),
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
    by_words!(
        word_bytes([input, output.as_slice()]),
        run(stream, input.cast()?, flags, output.cast()?, count)
    )
}

/// Counts by what is `tested`, and then moves `len` elements of `W`.
fn in_two_passes<T: Pod, W: Pod>(
    stream: &Stream,
    (tested, len, mut count): (Slice<T>, usize, SliceMut<u64>),
    counts: impl FnOnce(Plan, SliceMut<u64>, SliceMut<u64>) -> Result<()>,
    moves: impl FnOnce(select::Plan, SliceMut<u64>, Slice<u64>) -> Result<()>,
) -> Result<()> {
    stream.exclusively([tested.region(), count.region()], || {
        reduce::launch_whole::<T, u64, u64>(stream, tested.len(), (&mut count).into(), counts)?;
        scan::launch_part::<u64>(
            stream,
            Author::Library,
            select::plan::<W>(len),
            Part::whole(len),
            |plan, scratch| moves(plan, scratch, count.as_slice()),
        )
    })
}
