//! Reductions. Each writes its result to a `total` of one element.

use crate::error::{not_empty, same_len};
use crate::{Error, Number, Pod, Result, Slice, SliceMut, Stream};
use kernels_gpu::reduce::{self, IntegralKernel, Plan, ReduceKernel};
use std::ops::Range;

/// Past this, the middles of steps are no longer exact in an `f64`.
const MOST_STEPS: usize = 1 << 52;

/// The sum of `input`, which is 0 if it is empty.
pub fn sum<'a, T: Number>(
    stream: &Stream,
    input: impl Into<Slice<'a, T>>,
    total: impl Into<SliceMut<'a, T>>,
) -> Result<()> {
    reduce_with(stream, reduce::sum::kernel(), input, total)
}

/// The least element: NaN if any is NaN, with -0 below +0. An empty `input` is an error.
pub fn min<'a, T: Number>(
    stream: &Stream,
    input: impl Into<Slice<'a, T>>,
    total: impl Into<SliceMut<'a, T>>,
) -> Result<()> {
    let input = input.into();
    not_empty("minimum", input.len())?;
    reduce_with(stream, reduce::min::kernel(), input, total)
}

/// The greatest element: NaN if any is NaN, with +0 above -0. An empty `input` is an error.
pub fn max<'a, T: Number>(
    stream: &Stream,
    input: impl Into<Slice<'a, T>>,
    total: impl Into<SliceMut<'a, T>>,
) -> Result<()> {
    let input = input.into();
    not_empty("maximum", input.len())?;
    reduce_with(stream, reduce::max::kernel(), input, total)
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
    let plan = Plan::new::<T>(a.len());
    with_scratch(stream, plan, total.into(), |scratch, total| {
        stream.launch(
            reduce::dot::kernel::<T>(),
            plan.shape(),
            (a, b, plan, scratch, total),
        )
    })
}

/// π by the midpoint rule for `4 / (1 + x²)` on `[0, 1]`.
pub fn pi<'a>(stream: &Stream, steps: usize, total: impl Into<SliceMut<'a, f64>>) -> Result<()> {
    integrate_with(stream, reduce::pi::kernel(), 0.0..1.0, steps, total)
}

/// Reduces `input` with your own operator. [`kernels_gpu::reduce`] shows how to write the kernel.
pub fn reduce_with<'a, T: Pod, A: Pod>(
    stream: &Stream,
    kernel: ReduceKernel<T, A>,
    input: impl Into<Slice<'a, T>>,
    total: impl Into<SliceMut<'a, A>>,
) -> Result<()> {
    let input = input.into();
    let plan = Plan::new::<T>(input.len());
    with_scratch(stream, plan, total.into(), |scratch, total| {
        stream.launch(kernel, plan.shape(), (input, plan, scratch, total))
    })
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
    if !(1..=MOST_STEPS).contains(&steps) {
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
    with_scratch(stream, plan, total.into(), |scratch, total| {
        stream.launch(
            kernel,
            plan.shape(),
            ([interval.start, interval.end], plan, scratch, total),
        )
    })
}

fn with_scratch<A: Pod>(
    stream: &Stream,
    plan: Plan,
    total: SliceMut<A>,
    launch: impl FnOnce(SliceMut<u64>, SliceMut<A>) -> Result<()>,
) -> Result<()> {
    same_len(("a total", 1), ("its buffer", total.len()))?;
    let words = plan.scratch_len::<A>();
    launch(stream.scratch("reduce", 8 * words)?.first(words)?, total)
}
