//! The mean and the variance. An empty input is an error.

use super::reduce::launch_whole;
use super::reduction::{by_storage, sign_bit};
use crate::error::not_empty;
use crate::{Error, Number, Result, Slice, SliceMut, Stream};
use kernels_gpu::{reduce::Plan, statistics};

/// What the blocks of either kernel pass on.
pub type Moments = [f64; 3];

/// A launch's plan, scratch and result.
type Launch<'a> = (Plan, SliceMut<'a, u64>, SliceMut<'a, f64>);

/// The mean, from a sum that has twice the digits of an `f64` and does not overflow.
pub fn mean<'a, T: Number>(
    stream: &Stream,
    input: impl Into<Slice<'a, T>>,
    result: impl Into<SliceMut<'a, f64>>,
) -> Result<()> {
    let input = input.into();
    let len = input.len();
    not_empty("mean", len)?;
    launch_whole::<T, Moments, _>(stream, len, result.into(), |plan, scratch, result| {
        launch_mean(stream, (input, len), (plan, scratch, result))
    })
}

/// One launch of the mean of `len` elements, on some of them.
pub fn launch_mean<T: Number>(
    stream: &Stream,
    (input, len): (Slice<T>, usize),
    launch: Launch,
) -> Result<()> {
    fn run<T: Number>(
        stream: &Stream,
        (input, sign, len): (Slice<T>, u64, f64),
        (plan, scratch, result): Launch,
    ) -> Result<()> {
        let arguments = (input, sign, len, result, plan, scratch);
        stream.launch(statistics::mean::kernel::<T>(), plan.shape(), arguments)
    }
    let (sign, len) = (sign_bit::<T>(), len as f64);
    by_storage!(T, run(stream, (input.cast()?, sign, len), launch))
}

/// The sum of the squared deviations from the mean, over `len - ddof`. A sample's variance has a
/// `ddof` of 1. It takes one pass, and loses no digits to a large mean.
///
/// ```
/// # use host::ops;
/// # let stream = host::Device::auto().stream()?;
/// let input = stream.upload(&[30i32, 10, 40, 20])?;
/// let mut result = stream.zeros::<f64>(1)?;
/// ops::variance(&stream, &input, 0, &mut result)?;
/// assert!((stream.get(&result, 0)? - 125.0).abs() < 1e-12);
/// # Ok::<(), host::Error>(())
/// ```
pub fn variance<'a, T: Number>(
    stream: &Stream,
    input: impl Into<Slice<'a, T>>,
    ddof: usize,
    result: impl Into<SliceMut<'a, f64>>,
) -> Result<()> {
    let input = input.into();
    let len = input.len();
    check_ddof(len, ddof)?;
    launch_whole::<T, Moments, _>(stream, len, result.into(), |plan, scratch, result| {
        launch_variance(stream, (input, input), (len, ddof), (plan, scratch, result))
    })
}

/// Checks that `len` elements have a variance.
pub fn check_ddof(len: usize, ddof: usize) -> Result<()> {
    not_empty("variance", len)?;
    match ddof < len {
        true => Ok(()),
        false => Err(Error::invalid(format!(
            "a variance with a ddof of {ddof} needs more than {ddof} elements, but got {len}"
        ))),
    }
}

/// One launch of the variance of `len` elements, on some of them. `first` begins with the first of all.
pub fn launch_variance<T: Number>(
    stream: &Stream,
    (input, first): (Slice<T>, Slice<T>),
    (len, ddof): (usize, usize),
    launch: Launch,
) -> Result<()> {
    fn run<T: Number>(
        stream: &Stream,
        (input, first, sign): (Slice<T>, Slice<T>, u64),
        (len, ddof): (usize, usize),
        (plan, scratch, result): Launch,
    ) -> Result<()> {
        let scale = 1.0 / (4u64 << (len.ilog2() / 2)) as f64;
        let divisor = (len - ddof) as f64;
        let arguments = (input, first, sign, scale, divisor, result, plan, scratch);
        stream.launch(statistics::variance::kernel::<T>(), plan.shape(), arguments)
    }
    let sign = sign_bit::<T>();
    by_storage!(
        T,
        run(
            stream,
            (input.cast()?, first.cast()?, sign),
            (len, ddof),
            launch
        )
    )
}
