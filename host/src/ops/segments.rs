//! Reductions and scans within segments, and sums along the sides of a matrix.
//!
//! Segment `i` is the elements from `offsets[i]` up to `offsets[i + 1]`.

use super::indices::Integers;
use super::reduction::{Reduction, by_operator, by_storage};
use super::scan;
use crate::error::same_len;
use crate::{Buffer, Error, Integer, Number, Result, Shape, Slice, SliceMut, Stream};
use kernels_gpu::__arguments::{Operator, Phase, Step};
use kernels_gpu::scan::Mode;
use kernels_gpu::segments::{
    self, BLOCK, COLUMN_BLOCK, OWN_COLUMNS, PLAN_BLOCK, SLAB_ROWS, Span, span_count, tile_len,
};

/// Queues one launch of an algorithm that takes several, with its scratch.
pub(crate) type Launch<'a> = &'a mut dyn FnMut(Step, Shape, SliceMut<u64>) -> Result<()>;

/// Reduces each segment of `input`. There is one more of the `offsets` than of the `totals`.
///
/// Offsets that fall or pass the end are an error, which the next wait for the stream reports.
pub fn segmented_reduce<'a, T: Number, I: Integer>(
    stream: &Stream,
    reduction: Reduction,
    input: impl Into<Slice<'a, T>>,
    offsets: impl Into<Slice<'a, I>>,
    totals: impl Into<SliceMut<'a, T>>,
) -> Result<()> {
    fn run<T: Number, O: Operator>(
        stream: &Stream,
        input: Slice<T>,
        flip: u64,
        offsets: Integers,
        mut totals: SliceMut<T>,
    ) -> Result<()> {
        let spans = plan(stream, offsets, (input.len(), tile_len::<T>()), false)?;
        reduce_spans(
            stream,
            (spans.len(), size_of::<T>()),
            0,
            &mut |step, shape, scratch| {
                let arguments = (
                    input,
                    flip,
                    offsets.words,
                    offsets.bytes,
                    &mut totals,
                    step,
                    &spans,
                    scratch,
                );
                stream.launch(
                    segments::reduce_segments::kernel::<T, O>(),
                    shape,
                    arguments,
                )
            },
        )
    }
    let (input, totals) = (input.into(), totals.into());
    let offsets = Integers::within(offsets.into(), input.len())?;
    same_len(
        ("the list of segments", count(offsets.len())?),
        ("the totals", totals.len()),
    )?;
    stream.exclusively([offsets.words.region(), totals.region()], || {
        by_operator!(
            T,
            reduction,
            run(
                stream,
                input.cast()?,
                reduction.flip::<T>(),
                offsets,
                totals.cast()?
            )
        )
    })
}

/// Running sums that start again at each of the `offsets`, and at the first element.
pub fn segmented_scan<'a, T: Number, I: Integer>(
    stream: &Stream,
    mode: Mode,
    input: impl Into<Slice<'a, T>>,
    offsets: impl Into<Slice<'a, I>>,
    output: impl Into<SliceMut<'a, T>>,
) -> Result<()> {
    fn run<T: Number>(
        stream: &Stream,
        mode: Mode,
        input: Slice<T>,
        offsets: Integers,
        output: SliceMut<T>,
    ) -> Result<()> {
        let spans = plan(stream, offsets, (input.len(), tile_len::<T>()), true)?;
        scan::over_tiles(
            stream,
            (spans.len(), BLOCK),
            1 + size_of::<T>() / 4,
            |plan, scratch| {
                let arguments = (
                    input,
                    offsets.words,
                    offsets.bytes,
                    output,
                    mode,
                    &spans,
                    plan,
                    scratch,
                );
                stream.launch(
                    segments::scan_segments::kernel::<T>(),
                    plan.shape(),
                    arguments,
                )
            },
        )
    }
    let (input, output) = (input.into(), output.into());
    let offsets = Integers::within(offsets.into(), input.len())?;
    same_len(("the input", input.len()), ("the output", output.len()))?;
    stream.exclusively([offsets.words.region()], || {
        by_storage!(T, run(stream, mode, input.cast()?, offsets, output.cast()?))
    })
}

/// The sum of each row of a row-major matrix whose `size` is `(rows, cols)`.
pub fn row_sums<'a, T: Number>(
    stream: &Stream,
    input: impl Into<Slice<'a, T>>,
    (rows, cols): (usize, usize),
    sums: impl Into<SliceMut<'a, T>>,
) -> Result<()> {
    fn run<T: Number>(
        stream: &Stream,
        input: Slice<T>,
        cols: usize,
        mut sums: SliceMut<T>,
    ) -> Result<()> {
        let spans = span_count(input.len(), 0, tile_len::<T>());
        reduce_spans(
            stream,
            (spans, size_of::<T>()),
            cols,
            &mut |step, shape, scratch| {
                stream.launch(
                    segments::sum_chunks::kernel::<T>(),
                    shape,
                    (input, &mut sums, step, scratch),
                )
            },
        )
    }
    let (input, sums) = (input.into(), sums.into());
    check_matrix(input.len(), (rows, cols))?;
    same_len(("a column", rows), ("the list of sums", sums.len()))?;
    match input.is_empty() {
        true => stream.clear(sums),
        false => stream.exclusively([sums.region()], || {
            by_storage!(T, run(stream, input.cast()?, cols, sums.cast()?))
        }),
    }
}

/// The sum of each column of a row-major matrix whose `size` is `(rows, cols)`.
pub fn column_sums<'a, T: Number>(
    stream: &Stream,
    input: impl Into<Slice<'a, T>>,
    (rows, cols): (usize, usize),
    sums: impl Into<SliceMut<'a, T>>,
) -> Result<()> {
    /// Short rows are taken several at a time, and the sums of slabs are again a matrix of `cols`.
    fn run<T: Number>(
        stream: &Stream,
        input: Slice<T>,
        cols: usize,
        sums: SliceMut<T>,
    ) -> Result<()> {
        let slabs = (input.len() / cols).div_ceil(SLAB_ROWS);
        let width = cols
            * slabs.min(
                (COLUMN_BLOCK * OWN_COLUMNS)
                    .div_ceil(cols)
                    .next_multiple_of(if cols.is_multiple_of(OWN_COLUMNS) {
                        1
                    } else {
                        OWN_COLUMNS
                    }),
            );
        let wide_slabs = input.len().div_ceil(SLAB_ROWS * width);
        let shape = Shape::covering(wide_slabs * width.div_ceil(OWN_COLUMNS), COLUMN_BLOCK);
        let launch = |sums: SliceMut<T>| {
            stream.launch(
                segments::sum_slabs::kernel::<T>(),
                shape,
                (input, width, sums),
            )
        };
        if slabs == 1 {
            return launch(sums);
        }
        let mut partial = stream.device().alloc(wide_slabs * width)?;
        launch(partial.as_slice_mut())?;
        run(stream, partial.as_slice(), cols, sums)
    }
    let (input, sums) = (input.into(), sums.into());
    check_matrix(input.len(), (rows, cols))?;
    same_len(("a row", cols), ("the list of sums", sums.len()))?;
    match input.is_empty() {
        true => stream.clear(sums),
        false => by_storage!(T, run(stream, input.cast()?, cols, sums.cast()?)),
    }
}

pub(crate) fn check_matrix(len: usize, (rows, cols): (usize, usize)) -> Result<()> {
    same_len(
        ("a matrix of that size", rows.saturating_mul(cols)),
        ("the input", len),
    )
}

/// The number of segments between so many `offsets`.
pub(crate) fn count(offsets: usize) -> Result<usize> {
    (offsets.checked_sub(1)).ok_or_else(|| {
        Error::invalid("the offsets are empty; they need one more element than there are segments")
    })
}

/// Shares `len` elements and their segments among blocks.
pub(crate) fn plan(
    stream: &Stream,
    offsets: Integers,
    (len, tile_len): (usize, usize),
    covers_all: bool,
) -> Result<Buffer<Span>> {
    let mut spans = stream
        .device()
        .alloc(span_count(len, count(offsets.len())?, tile_len))?;
    let shape = Shape::covering(spans.len(), PLAN_BLOCK);
    let arguments = (
        offsets.words,
        offsets.bytes,
        len,
        tile_len,
        u32::from(covers_all),
        &mut spans,
    );
    stream.launch(segments::plan_spans::kernel(), shape, arguments)?;
    Ok(spans)
}

/// The launches that reduce so many `spans` of items of so many `bytes`.
pub(crate) fn reduce_spans(
    stream: &Stream,
    (spans, bytes): (usize, usize),
    chunk_len: usize,
    launch: Launch,
) -> Result<()> {
    let mut scratch = stream.device().alloc(segments::scratch_len(spans, bytes))?;
    launch(
        Step::new(Phase::TILES, chunk_len),
        Shape::new(spans, BLOCK),
        scratch.as_slice_mut(),
    )?;
    match spans {
        1 => Ok(()),
        _ => launch(
            Step::new(Phase::FINISH, chunk_len),
            Shape::covering(spans, BLOCK),
            scratch.as_slice_mut(),
        ),
    }
}
