//! Reductions and scans within segments, and sums along the sides of a matrix.
//!
//! Segment `i` is the elements from `offsets[i]` up to `offsets[i + 1]`.

use super::indices::Integers;
use super::reduction::{Reduction, by_operator, by_storage};
use super::scan;
use crate::error::same_len;
use crate::{Buffer, Error, Integer, Number, Result, Shape, Slice, SliceMut, Stream};
use kernels_gpu::__arguments::{Operator, Sum, carries};
use kernels_gpu::WARP_SIZE;
use kernels_gpu::scan::Mode;
use kernels_gpu::segments::{
    self, BLOCK, MATRIX_BLOCK, OWN_COLUMNS, PIECE_LEN, PLAN_BLOCK, SLAB_ROWS, Span, span_count,
    tile_len,
};

/// Reduces each segment of `input`. There is one more of the `offsets` than of the `totals`.
///
/// Offsets that fall or pass the end are an error, which the next wait for the stream reports.
///
/// ```
/// # use host::ops::{self, Reduction};
/// # let stream = host::Device::auto().stream()?;
/// let input = stream.upload(&[1i32, 2, 4, 8])?;
/// let offsets = stream.upload(&[0u32, 3, 3, 4])?;
/// let mut sums = stream.zeros::<i32>(3)?;
/// ops::segmented_reduce(&stream, Reduction::Sum, &input, &offsets, &mut sums)?;
/// assert_eq!(stream.download(&sums)?, [7, 0, 8]);
/// # Ok::<(), host::Error>(())
/// ```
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
        with_carries::<T, O>(
            stream,
            (spans.len(), false),
            (flip, &mut totals),
            |scratch, totals| {
                let arguments = (
                    input,
                    flip,
                    offsets.words,
                    offsets.bytes,
                    totals,
                    &spans,
                    scratch,
                );
                stream.launch(
                    segments::reduce_segments::kernel::<T, O>(),
                    Shape::new(spans.len(), BLOCK),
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
///
/// ```
/// # use host::ops::{self, Mode};
/// # let stream = host::Device::auto().stream()?;
/// let input = stream.upload(&[1i32, 2, 4, 8])?;
/// let offsets = stream.upload(&[0u32, 3, 3, 4])?;
/// let mut sums = stream.zeros::<i32>(4)?;
/// ops::segmented_scan(&stream, Mode::INCLUSIVE, &input, &offsets, &mut sums)?;
/// assert_eq!(stream.download(&sums)?, [1, 3, 7, 8]);
/// # Ok::<(), host::Error>(())
/// ```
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
///
/// ```
/// # use host::ops;
/// # let stream = host::Device::auto().stream()?;
/// let matrix = stream.upload(&[1i32, 2, 3, 4, 5, 6])?;
/// let mut sums = stream.zeros::<i32>(2)?;
/// ops::row_sums(&stream, &matrix, (2, 3), &mut sums)?;
/// assert_eq!(stream.download(&sums)?, [6, 15]);
/// # Ok::<(), host::Error>(())
/// ```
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
        let packets = cols * size_of::<T>() / 16;
        if cols.is_power_of_two() && (1..=WARP_SIZE).contains(&packets) {
            let shape = Shape::covering((sums.len() * packets).div_ceil(4), MATRIX_BLOCK);
            let arguments = (input, packets.ilog2(), sums);
            return stream.launch(segments::sum_short_rows::kernel::<T>(), shape, arguments);
        }
        if cols < 1024 {
            let spans = span_count(input.len(), 0, tile_len::<T>());
            return with_carries::<T, Sum>(
                stream,
                (spans, false),
                (0, &mut sums),
                |scratch, sums| {
                    stream.launch(
                        segments::sum_chunks::kernel::<T>(),
                        Shape::new(spans, BLOCK),
                        (input, sums, cols, scratch),
                    )
                },
            );
        }
        let pieces = cols.div_ceil(PIECE_LEN);
        let shape = Shape::covering(sums.len() * pieces * WARP_SIZE, MATRIX_BLOCK);
        let launch = |sums: SliceMut<T>| {
            stream.launch(
                segments::sum_pieces::kernel::<T>(),
                shape,
                (input, cols, sums),
            )
        };
        if pieces == 1 {
            return launch(sums);
        }
        let mut partial = stream.device().alloc(sums.len() * pieces)?;
        launch(partial.as_slice_mut())?;
        run(stream, partial.as_slice(), pieces, sums)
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
///
/// ```
/// # use host::ops;
/// # let stream = host::Device::auto().stream()?;
/// let matrix = stream.upload(&[1i32, 2, 3, 4, 5, 6])?;
/// let mut sums = stream.zeros::<i32>(3)?;
/// ops::column_sums(&stream, &matrix, (2, 3), &mut sums)?;
/// assert_eq!(stream.download(&sums)?, [5, 7, 9]);
/// # Ok::<(), host::Error>(())
/// ```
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
                (MATRIX_BLOCK * OWN_COLUMNS)
                    .div_ceil(cols)
                    .next_multiple_of(if cols.is_multiple_of(OWN_COLUMNS) {
                        1
                    } else {
                        OWN_COLUMNS
                    }),
            );
        let wide_slabs = input.len().div_ceil(SLAB_ROWS * width);
        let shape = Shape::covering(wide_slabs * width.div_ceil(OWN_COLUMNS), MATRIX_BLOCK);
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

/// Calls `launch` with the scratch for the carries of so many `parts`, and then adds those to the totals.
pub(super) fn with_carries<T: Number, O: Operator>(
    stream: &Stream,
    (parts, is_counted): (usize, bool),
    (flip, totals): (u64, &mut SliceMut<T>),
    launch: impl FnOnce(SliceMut<u64>, SliceMut<T>) -> Result<()>,
) -> Result<()> {
    let mut scratch = stream
        .device()
        .alloc(carries::scratch_len(parts, size_of::<T>()))?;
    launch(scratch.as_slice_mut(), (&mut *totals).into())?;
    if parts == 1 {
        return Ok(());
    }
    let arguments = (flip, parts, u32::from(is_counted), &mut scratch, totals);
    stream.launch(
        carries::add_carries::kernel::<T, O>(),
        Shape::covering(parts, carries::BLOCK),
        arguments,
    )
}
