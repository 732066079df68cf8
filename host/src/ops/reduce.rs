//! Reductions. Each writes its result to a `total` of one element.

use super::{Needs, Part};
use crate::error::{not_empty, same_len};
use crate::memory::scratch::Author;
use crate::{Error, Number, Pod, Result, Slice, SliceMut, Stream};
use kernels_gpu::reduce::{self, IntegralKernel, Plan, ReduceKernel};
use std::ops::Range;

/// Past this, the middles of steps are no longer exact in an `f64`.
const MAX_STEPS: usize = 1 << 52;

/// The sum of `input`, which is 0 if it is empty.
pub fn sum<'a, T: Number>(
    stream: &Stream,
    input: impl Into<Slice<'a, T>>,
    total: impl Into<SliceMut<'a, T>>,
) -> Result<()> {
    let input = input.into();
    reduce_part(
        stream,
        (Author::Library, reduce::sum::kernel()),
        input,
        Part::whole(input.len()),
        total.into(),
    )
}

/// The least element: NaN if any is NaN, with -0 below +0. An empty `input` is an error.
pub fn min<'a, T: Number>(
    stream: &Stream,
    input: impl Into<Slice<'a, T>>,
    total: impl Into<SliceMut<'a, T>>,
) -> Result<()> {
    let input = input.into();
    not_empty("minimum", input.len())?;
    reduce_part(
        stream,
        (Author::Library, reduce::min::kernel()),
        input,
        Part::whole(input.len()),
        total.into(),
    )
}

/// The greatest element: NaN if any is NaN, with +0 above -0. An empty `input` is an error.
pub fn max<'a, T: Number>(
    stream: &Stream,
    input: impl Into<Slice<'a, T>>,
    total: impl Into<SliceMut<'a, T>>,
) -> Result<()> {
    let input = input.into();
    not_empty("maximum", input.len())?;
    reduce_part(
        stream,
        (Author::Library, reduce::max::kernel()),
        input,
        Part::whole(input.len()),
        total.into(),
    )
}

/// The sum of `a[i] * b[i]`.
pub fn dot<'a, T: Number>(
    stream: &Stream,
    a: impl Into<Slice<'a, T>>,
    b: impl Into<Slice<'a, T>>,
    total: impl Into<SliceMut<'a, T>>,
) -> Result<()> {
    let (a, b) = (a.into(), b.into());
    same_len(("a", a.len()), ("b", b.len()))?;
    dot_part(stream, (a, b), Part::whole(a.len()), total.into())
}

pub(crate) fn dot_part<T: Number>(
    stream: &Stream,
    (a, b): (Slice<T>, Slice<T>),
    part: Part,
    total: SliceMut<T>,
) -> Result<()> {
    launch_part(
        stream,
        Author::Library,
        Plan::new::<T>(part.whole_len),
        part,
        total,
        |plan, scratch, total| {
            stream.launch(
                reduce::dot::kernel::<T>(),
                plan.shape(),
                (a, b, plan, scratch, total),
            )
        },
    )
}

/// π by the midpoint rule for `4 / (1 + x²)` on `[0, 1]`.
pub fn pi<'a>(stream: &Stream, steps: usize, total: impl Into<SliceMut<'a, f64>>) -> Result<()> {
    integrate(
        stream,
        (Author::Library, reduce::pi::kernel()),
        0.0..1.0,
        steps,
        total.into(),
    )
}

/// Reduces `input` with your own operator. [`kernels_gpu::reduce`] shows how to write the kernel.
pub fn reduce_with<'a, T: Pod, A: Pod>(
    stream: &Stream,
    kernel: ReduceKernel<T, A>,
    input: impl Into<Slice<'a, T>>,
    total: impl Into<SliceMut<'a, A>>,
) -> Result<()> {
    let input = input.into();
    reduce_part(
        stream,
        (Author::User, kernel),
        input,
        Part::whole(input.len()),
        total.into(),
    )
}

pub(crate) fn reduce_part<T: Pod, A: Pod>(
    stream: &Stream,
    (author, kernel): (Author, ReduceKernel<T, A>),
    input: Slice<T>,
    part: Part,
    total: SliceMut<A>,
) -> Result<()> {
    launch_part(
        stream,
        author,
        Plan::new::<T>(part.whole_len),
        part,
        total,
        |plan, scratch, total| stream.launch(kernel, plan.shape(), (input, plan, scratch, total)),
    )
}

/// Integrates your own function by the midpoint rule. The kernel is written like
/// [`kernels_gpu::reduce::pi()`].
pub fn integrate_with<'a>(
    stream: &Stream,
    kernel: IntegralKernel,
    interval: Range<f64>,
    steps: usize,
    total: impl Into<SliceMut<'a, f64>>,
) -> Result<()> {
    integrate(
        stream,
        (Author::User, kernel),
        interval,
        steps,
        total.into(),
    )
}

fn integrate(
    stream: &Stream,
    (author, kernel): (Author, IntegralKernel),
    interval: Range<f64>,
    steps: usize,
    total: SliceMut<f64>,
) -> Result<()> {
    if !(1..=MAX_STEPS).contains(&steps) {
        return Err(Error::invalid(format!(
            "an integral takes from 1 to 2^52 steps, not {steps}"
        )));
    }
    if !(interval.end - interval.start).is_finite() {
        return Err(Error::invalid(format!(
            "the interval {interval:?} is not finite"
        )));
    }
    let plan = Plan::new::<f64>(steps);
    launch_part(
        stream,
        author,
        plan,
        Part::whole(steps),
        total,
        |plan, scratch, total| {
            stream.launch(
                kernel,
                plan.shape(),
                ([interval.start, interval.end], plan, scratch, total),
            )
        },
    )
}

/// What a reduction with this `plan` needs, for totals of type `A`.
pub(crate) fn needs<A: Pod>(plan: Plan) -> Needs {
    Needs {
        unit: plan.chunk_unit(),
        scratch_bytes: 8 * plan.scratch_len::<A>(),
    }
}

/// Calls `launch` with the plan and scratch for one `part`, given the plan for the `whole` input.
fn launch_part<A: Pod>(
    stream: &Stream,
    author: Author,
    whole: Plan,
    part: Part,
    total: SliceMut<A>,
    launch: impl FnOnce(Plan, SliceMut<u64>, SliceMut<A>) -> Result<()>,
) -> Result<()> {
    same_len(("a total", 1), ("its buffer", total.len()))?;
    with_scratch(
        stream,
        author,
        (whole, whole.scratch_len::<A>()),
        part,
        |plan, scratch| launch(plan, scratch, total),
    )
}

/// Calls `launch` with the plan and scratch that reduce `len` elements of `T` in totals of type `A`.
pub(super) fn launch_whole<T: Pod, A: Pod, R: Pod>(
    stream: &Stream,
    len: usize,
    result: SliceMut<R>,
    launch: impl FnOnce(Plan, SliceMut<u64>, SliceMut<R>) -> Result<()>,
) -> Result<()> {
    same_len(("a result", 1), ("its buffer", result.len()))?;
    let plan = Plan::new::<T>(len);
    with_scratch(
        stream,
        Author::Library,
        (plan, plan.scratch_len::<A>()),
        Part::whole(len),
        |plan, scratch| launch(plan, scratch, result),
    )
}

/// [`launch_part`] for totals of any type, given the `words` of scratch that they need.
pub(crate) fn with_scratch(
    stream: &Stream,
    author: Author,
    (whole, words): (Plan, usize),
    part: Part,
    launch: impl FnOnce(Plan, SliceMut<u64>) -> Result<()>,
) -> Result<()> {
    let mut scratch = stream.job_scratch(author, "reduce", 8 * words, part.is_first())?;
    launch(whole.chunk(part.start, part.len), scratch.first(words)?)
}
