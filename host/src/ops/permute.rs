//! Moving elements by their indices. An index out of range is an error, which the next wait for the
//! stream reports.

use super::indices::Integers;
use super::words::{by_words, widest_word, word_bytes};
use crate::error::same_len;
use crate::{Integer, Pod, Result, Slice, SliceMut, Stream};
use kernels_gpu::permute::{self, shape};

/// The items of a scatter that one round of claims can number.
const BATCH_LEN: usize = 1 << 31;

/// `output[i] = input[indices[i]]`.
///
/// ```
/// # use host::ops;
/// # let stream = host::Device::auto().stream()?;
/// let input = stream.upload(&[30i32, 10, 40, 20])?;
/// let indices = stream.upload(&[3u32, 0, 3])?;
/// let mut output = stream.zeros::<i32>(3)?;
/// ops::gather(&stream, &input, &indices, &mut output)?;
/// assert_eq!(stream.download(&output)?, [20, 30, 20]);
/// # Ok::<(), host::Error>(())
/// ```
pub fn gather<'a, T: Pod, I: Integer>(
    stream: &Stream,
    input: impl Into<Slice<'a, T>>,
    indices: impl Into<Slice<'a, I>>,
    output: impl Into<SliceMut<'a, T>>,
) -> Result<()> {
    fn run<W: Pod>(
        stream: &Stream,
        input: Slice<W>,
        (len, bytes): (usize, usize),
        indices: Integers,
        output: SliceMut<W>,
    ) -> Result<()> {
        let shape = shape(output.len());
        stream.launch(
            permute::gather::kernel::<W>(),
            shape,
            (
                input,
                len,
                bytes / size_of::<W>(),
                indices.words,
                indices.bytes,
                output,
            ),
        )
    }
    let (input, output) = (input.into(), output.into());
    let (indices, size) = (
        Integers::within(indices.into(), input.len())?,
        (input.len(), size_of::<T>()),
    );
    same_len(("indices", indices.len()), ("the output", output.len()))?;
    by_words!(
        word_bytes([input, output.as_slice()]),
        run(stream, input.cast()?, size, indices, output.cast()?)
    )
}

/// `target[indices[i]] = values[i]`, where the last of those with one index wins. With a bad index,
/// the target stays as it was. The scratch is 4 bytes for each element of the target.
///
/// ```
/// # use host::ops;
/// # let stream = host::Device::auto().stream()?;
/// let values = stream.upload(&[10i32, 20, 30])?;
/// let indices = stream.upload(&[3u32, 0, 3])?;
/// let mut target = stream.zeros::<i32>(4)?;
/// ops::scatter(&stream, &values, &indices, &mut target)?;
/// assert_eq!(stream.download(&target)?, [20, 0, 0, 30]);
/// # Ok::<(), host::Error>(())
/// ```
pub fn scatter<'a, T: Pod, I: Integer>(
    stream: &Stream,
    values: impl Into<Slice<'a, T>>,
    indices: impl Into<Slice<'a, I>>,
    target: impl Into<SliceMut<'a, T>>,
) -> Result<()> {
    const { assert!(size_of::<T>() != 0, "an element must have a size") };
    let (values, target) = (values.into(), target.into());
    let indices = Integers::within(indices.into(), target.len())?;
    same_len(("values", values.len()), ("indices", indices.len()))?;
    stream.exclusively([indices.words.region(), target.region()], || {
        scatter_bytes(
            stream,
            (values.cast()?, size_of::<T>()),
            (indices, false),
            target.cast()?,
        )
    })
}

/// [`scatter`] for elements of so many `bytes`, with gaps among the indices if that is allowed.
pub(crate) fn scatter_bytes(
    stream: &Stream,
    (values, bytes): (Slice<u8>, usize),
    (indices, has_gaps): (Integers, bool),
    mut target: SliceMut<u8>,
) -> Result<()> {
    fn write<W: Pod>(
        stream: &Stream,
        (values, bytes): (Slice<W>, usize),
        indices: Integers,
        [winners, is_bad]: [Slice<u32>; 2],
        target: SliceMut<W>,
    ) -> Result<()> {
        let arguments = (
            values,
            bytes / size_of::<W>(),
            indices.words,
            indices.bytes,
            winners,
            is_bad,
            target,
        );
        stream.launch(
            permute::scatter::kernel::<W>(),
            shape(values.len()),
            arguments,
        )
    }
    let (items, len) = (indices.len(), target.len() / bytes);
    let (mut winners, mut is_bad) = (stream.device().alloc(len)?, stream.zeros(1)?);
    let arguments = (
        indices.words,
        indices.bytes,
        len,
        u32::from(has_gaps),
        &mut is_bad,
    );
    stream.launch(permute::check_indices::kernel(), shape(items), arguments)?;
    for start in (0..items).step_by(BATCH_LEN) {
        let (end, words) = (items.min(start + BATCH_LEN), indices.bytes / 4);
        let batch = Integers {
            words: indices.words.slice(start * words..end * words)?,
            ..indices
        };
        let claim = |resets: bool, winners: SliceMut<u32>| {
            stream.launch(
                permute::claim_places::kernel(),
                shape(end - start),
                (batch.words, batch.bytes, u32::from(resets), winners),
            )
        };
        // A write at random costs as much as about 32 in a row.
        match items < len / 32 {
            true => claim(true, winners.as_slice_mut())?,
            false => stream.clear(&mut winners)?,
        }
        claim(false, winners.as_slice_mut())?;
        let (values, state) = (
            values.slice(start * bytes..end * bytes)?,
            [winners.as_slice(), is_bad.as_slice()],
        );
        let word = widest_word(bytes, [values, target.as_slice()]);
        by_words!(
            word,
            write(
                stream,
                (values.cast()?, bytes),
                batch,
                state,
                SliceMut::from(&mut target).cast()?
            )
        )?;
    }
    Ok(())
}
