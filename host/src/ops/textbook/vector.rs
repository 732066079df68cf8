//! The textbook vector kernels, on a 1-D grid of any size.

use crate::error::{not_empty, same_len};
use crate::memory::copy::zeroed_vec;
use crate::runtime::launch::check_shape;
use crate::{Dim3, Error, Kernel, Number, Result, Shape, SharedLen, Slice, SliceMut, Stream};
use kernels_gpu::textbook::{self, BLOCK, ID_WORDS};
use kernels_gpu::{In, Out, Shared};

/// The scratch area for dot's products and π's midpoints.
const TERMS: &str = "textbook terms";

/// [`ops::add`](crate::ops::add) with a thread for each element, or with a grid-stride loop if
/// `shape` has too few.
pub fn vec_add<'a, T: Number>(
    stream: &Stream,
    shape: Shape,
    a: impl Into<Slice<'a, T>>,
    b: impl Into<Slice<'a, T>>,
    c: impl Into<SliceMut<'a, T>>,
) -> Result<()> {
    let (a, b, c) = (a.into(), b.into(), c.into());
    same_len(("a", a.len()), ("b", b.len()))?;
    same_len(("a", a.len()), ("c", c.len()))?;
    check_line(stream, "vec_add", shape)?;
    let kernel = if threads(shape) >= c.len() {
        textbook::vec_add::kernel::<T>()
    } else {
        textbook::vec_add_grid_stride::kernel::<T>()
    };
    stream.launch(kernel, shape, (a, b, c))
}

/// The sum of `input`, by a tree in each block's shared memory. The first launch has `shape`, and
/// later ones add up the blocks' sums.
pub fn sum<'a, T: Number>(
    stream: &Stream,
    shape: Shape,
    input: impl Into<Slice<'a, T>>,
    total: impl Into<SliceMut<'a, T>>,
) -> Result<()> {
    let kernel = textbook::tree_sum::kernel::<T>();
    reduce(stream, kernel, shape, input.into(), total.into())
}

/// The minimum of `input`, found as [`sum`] finds the sum. Empty input is an error.
pub fn min<'a, T: Number>(
    stream: &Stream,
    shape: Shape,
    input: impl Into<Slice<'a, T>>,
    total: impl Into<SliceMut<'a, T>>,
) -> Result<()> {
    let kernel = textbook::tree_min::kernel::<T>();
    let input = input.into();
    not_empty("minimum", input.len())?;
    reduce(stream, kernel, shape, input, total.into())
}

/// The maximum of `input`, found as [`sum`] finds the sum. Empty input is an error.
pub fn max<'a, T: Number>(
    stream: &Stream,
    shape: Shape,
    input: impl Into<Slice<'a, T>>,
    total: impl Into<SliceMut<'a, T>>,
) -> Result<()> {
    let kernel = textbook::tree_max::kernel::<T>();
    let input = input.into();
    not_empty("maximum", input.len())?;
    reduce(stream, kernel, shape, input, total.into())
}

/// The dot product: each thread writes its product to an array, and [`sum`] adds those up.
pub fn dot<'a, T: Number>(
    stream: &Stream,
    shape: Shape,
    a: impl Into<Slice<'a, T>>,
    b: impl Into<Slice<'a, T>>,
    total: impl Into<SliceMut<'a, T>>,
) -> Result<()> {
    let (a, b, mut total) = (a.into(), b.into(), total.into());
    same_len(("a", a.len()), ("b", b.len()))?;
    check_line(stream, "dot", shape)?;
    let mut scratch = stream.dirty_scratch(TERMS, a.len() * size_of::<T>())?;
    let mut products = scratch.first::<T>(a.len())?;
    let kernel = textbook::dot_products::kernel::<T>();
    stream.launch(kernel, shape, (a, b, &mut products))?;
    sum::<T>(stream, shape, &products, &mut total)
}

/// π by the midpoint rule for 4 / (1 + x²) on [0, 1]: uploads the midpoints, which waits for the
/// stream, maps them in place and sums them.
pub fn pi<'a>(
    stream: &Stream,
    shape: Shape,
    steps: usize,
    total: impl Into<SliceMut<'a, f64>>,
) -> Result<()> {
    check_line(stream, "pi", shape)?;
    let mut midpoints = zeroed_vec(steps)?;
    let mut scratch = stream.dirty_scratch(TERMS, size_of_val(&*midpoints))?;
    let mut points = scratch.first::<f64>(steps)?;
    write_midpoints(steps, 0, &mut midpoints);
    stream.write(&midpoints, &mut points)?;
    pi_from_midpoints(stream, shape, points, total.into())
}

/// Fills `points` with the midpoints of the strips from `first` on.
pub(crate) fn write_midpoints(steps: usize, first: usize, points: &mut [f64]) {
    for (point, step) in points.iter_mut().zip(first..) {
        *point = (step as f64 + 0.5) / steps as f64;
    }
}

/// The part of [`pi`] that runs on the device. It overwrites `points`.
pub(crate) fn pi_from_midpoints(
    stream: &Stream,
    shape: Shape,
    mut points: SliceMut<f64>,
    mut total: SliceMut<f64>,
) -> Result<()> {
    if points.is_empty() {
        return Err(Error::invalid("pi needs at least 1 step"));
    }
    check_line(stream, "pi", shape)?;
    let width = 1.0 / points.len() as f64;
    stream.launch(textbook::pi_areas::kernel(), shape, (&mut points, width))?;
    sum::<f64>(stream, shape, &points, &mut total)
}

/// The longest chain of roundings in a float [`sum`] of `len` elements with this shape.
/// Its error is at most about this many half-ulps of the sum of the magnitudes.
pub fn sum_depth(shape: Shape, len: usize) -> usize {
    let pass = |(shape, len): (Shape, usize)| {
        let tree = shape.block.x.min(len).next_power_of_two().ilog2() as usize;
        len.div_ceil(threads(shape).max(1)).saturating_sub(1) + tree
    };
    passes(shape, len).map(pass).sum()
}

/// What one thread of a launch reports about itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ThreadId {
    /// `blockIdx`.
    pub block: Dim3,
    /// `threadIdx`.
    pub thread: Dim3,
    /// The thread's number in the whole launch, block by block, with `x` counting fastest.
    pub global: usize,
}

/// Launches `shape` and returns what each thread reports, in order. Waits for the stream.
pub fn ids(stream: &Stream, shape: Shape) -> Result<Vec<ThreadId>> {
    check_limits(stream, "ids", shape)?;
    let words = threads(shape).saturating_mul(ID_WORDS);
    let mut table = stream.device().alloc::<u64>(words)?;
    stream.launch(textbook::ids::kernel(), shape, (&mut table,))?;
    let id = |row: &[u64; ID_WORDS]| {
        let row = row.map(|word| word as usize);
        ThreadId {
            block: Dim3::new(row[0], row[1], row[2]),
            thread: Dim3::new(row[3], row[4], row[5]),
            global: row[6],
        }
    };
    let table = stream.download(&table)?;
    Ok(table.as_chunks().0.iter().map(id).collect())
}

type Tree<T> = Kernel<(In<'static, T>, Out<'static, T>, Shared<'static, T>)>;

fn reduce<T: Number>(
    stream: &Stream,
    kernel: Tree<T>,
    shape: Shape,
    input: Slice<T>,
    total: SliceMut<T>,
) -> Result<()> {
    same_len(("the total", total.len()), ("one result", 1))?;
    check_line(stream, kernel.name(), shape)?;
    let between = passes(shape, input.len()).skip(1).map(|(_, len)| len).sum();
    let mut scratch = stream.dirty_scratch("textbook partials", size_of::<T>() * between)?;
    reduce_from(stream, kernel, shape, input, scratch.first(between)?, total)
}

/// Launches until one result is left. Each launch takes its partial results from `spare`.
fn reduce_from<T: Number>(
    stream: &Stream,
    kernel: Tree<T>,
    shape: Shape,
    input: Slice<T>,
    spare: SliceMut<T>,
    total: SliceMut<T>,
) -> Result<()> {
    let tree = SharedLen(shape.block.x);
    let Some((next, len)) = passes(shape, input.len()).nth(1) else {
        return stream.launch(kernel, shape, (input, total, tree));
    };
    let (mut partials, spare) = spare.split_at(len)?;
    stream.launch(kernel, shape, (input, &mut partials, tree))?;
    reduce_from(stream, kernel, next, partials.as_slice(), spare, total)
}

/// The shape and input length of each launch of a reduction.
fn passes(shape: Shape, len: usize) -> impl Iterator<Item = (Shape, usize)> {
    std::iter::successors(Some((shape, len)), |&(shape, len)| {
        let partials = len.div_ceil(shape.block.x.max(1)).min(shape.grid.x);
        (partials > 1).then(|| (Shape::covering(partials, BLOCK), partials))
    })
}

fn threads(shape: Shape) -> usize {
    shape.grid.volume().saturating_mul(shape.block.volume())
}

fn check_limits(stream: &Stream, kernel: &'static str, shape: Shape) -> Result<()> {
    check_shape(shape, stream.device().info()).map_err(|cause| Error::BadLaunch { kernel, cause })
}

/// Threads that differ only in y or z would share elements.
fn check_line(stream: &Stream, kernel: &'static str, shape: Shape) -> Result<()> {
    check_limits(stream, kernel, shape)?;
    let Shape { grid, block, .. } = shape;
    if grid == grid.x.into() && block == block.x.into() {
        return Ok(());
    }
    let cause = format!(
        "a vector has one dimension, so y and z must be 1 in grid {grid} and block {block}"
    );
    Err(Error::BadLaunch { kernel, cause })
}
