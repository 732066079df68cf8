//! Prefix sums.

use super::{Needs, Part};
use crate::error::same_len;
use crate::memory::scratch::Author;
use crate::{Error, Number, Pod, Result, Slice, SliceMut, Stream};
use kernels_gpu::scan::{self, Mode, Plan, ScanKernel};

macro_rules! sums {
    ($($name:ident, $in_place:ident, $mode:ident, $range:literal;)*) => {$(
        #[doc = concat!("`output[i]` is the sum of `input[", $range, "]`.")]
        pub fn $name<'a, T: Number>(
            stream: &Stream,
            input: impl Into<Slice<'a, T>>,
            output: impl Into<SliceMut<'a, T>>,
        ) -> Result<()> {
            scan(stream, Scan::new(Mode::$mode, output).input(input))
        }

        #[doc = concat!("Replaces `data[i]` with the sum of `data[", $range, "]`.")]
        pub fn $in_place<'a, T: Number>(stream: &Stream, data: impl Into<SliceMut<'a, T>>) -> Result<()> {
            scan(stream, Scan::new(Mode::$mode, data))
        }
    )*};
}

sums! {
    inclusive_scan, inclusive_scan_in_place, INCLUSIVE, "..=i";
    exclusive_scan, exclusive_scan_in_place, EXCLUSIVE, "..i";
}

/// What [`scan()`] or [`scan_with`] works on.
pub struct Scan<'a, T> {
    mode: Mode,
    input: Option<Slice<'a, T>>,
    output: SliceMut<'a, T>,
    carry: Option<SliceMut<'a, T>>,
}

impl<'a, T: Pod> Scan<'a, T> {
    /// A scan of `output` in place.
    pub fn new(mode: Mode, output: impl Into<SliceMut<'a, T>>) -> Self {
        Self {
            mode,
            input: None,
            output: output.into(),
            carry: None,
        }
    }

    /// Reads `input` instead, which has the output's length.
    #[must_use]
    pub fn input(self, input: impl Into<Slice<'a, T>>) -> Self {
        Self {
            input: Some(input.into()),
            ..self
        }
    }

    /// Starts from the one element of `carry`, and leaves the total there for the next chunk.
    #[must_use]
    pub fn carry(self, carry: impl Into<SliceMut<'a, T>>) -> Self {
        Self {
            carry: Some(carry.into()),
            ..self
        }
    }

    fn cast<U: Pod>(self) -> Result<Scan<'a, U>> {
        let (input, carry) = (
            self.input.map(Slice::cast).transpose()?,
            self.carry.map(SliceMut::cast).transpose()?,
        );
        Ok(Scan {
            mode: self.mode,
            input,
            output: self.output.cast()?,
            carry,
        })
    }
}

/// Running sums, with every choice open.
///
/// Each float result is rounded on its own path, so the sums of values that are not negative can
/// fall by a rounding error. The manual's page on operations has the cure.
pub fn scan<T: Number>(stream: &Stream, job: Scan<T>) -> Result<()> {
    let part = Part::whole(job.output.len());
    sum_part(stream, job, part)
}

pub(crate) fn sum_part<T: Number>(stream: &Stream, job: Scan<T>, part: Part) -> Result<()> {
    match T::TYPE.is_float() {
        true => scan_part(
            stream,
            (Author::Library, scan::prefix_sum::kernel()),
            job,
            part,
        ),
        false => scan_part::<T::Bits>(
            stream,
            (Author::Library, scan::prefix_sum::kernel()),
            job.cast()?,
            part,
        ),
    }
}

/// Scans with your own operator. [`kernels_gpu::scan`] shows how to write the kernel.
pub fn scan_with<T: Pod>(stream: &Stream, kernel: ScanKernel<T>, job: Scan<T>) -> Result<()> {
    let part = Part::whole(job.output.len());
    scan_part(stream, (Author::User, kernel), job, part)
}

fn scan_part<T: Pod>(
    stream: &Stream,
    (author, kernel): (Author, ScanKernel<T>),
    job: Scan<T>,
    part: Part,
) -> Result<()> {
    let Scan {
        mode,
        input,
        output,
        carry,
    } = job;
    if let Some(input) = input {
        same_len(("the input", input.len()), ("the output", output.len()))?;
    }
    let (none, output) = output.split_at(0)?;
    let (no_carry, output) = output.split_at(0)?;
    let (input, whole) = (
        input.unwrap_or(none.as_slice()),
        scan::plan::<T>(part.whole_len),
    );
    let regions = [input.region(), output.region()];
    let launch = |carries: SliceMut<T>| {
        launch_part::<T>(stream, author, whole, part, |plan, scratch| {
            stream.launch(
                kernel,
                plan.shape(),
                (input, output, mode, carries, plan, scratch),
            )
        })
    };
    let Some(carry) = carry else {
        return launch(no_carry);
    };
    let mut carries = stream.dirty_scratch("scan carry", 2 * size_of::<T>())?;
    same_len(("a carry", 1), ("its buffer", carry.len()))?;
    let mut carries = carries.first::<T>(2)?;
    stream.exclusively(regions.into_iter().chain([carry.region()]), || {
        stream.copy(&carry, carries.slice_mut(..1)?)?;
        launch((&mut carries).into())?;
        stream.copy(carries.as_slice().slice(1..)?, carry)
    })
}

/// What a scan or a selection with this `plan` needs, for totals of type `T`.
pub(crate) fn needs<T: Pod>(plan: Option<Plan>) -> Result<Needs> {
    let plan = within_limit(plan)?;
    Ok(Needs {
        unit: plan.chunk_unit(),
        scratch_bytes: 8 * plan.scratch_len::<T>(),
    })
}

/// Calls `launch` with the tagged plan and the scratch for one `part`, given the plan for the
/// `whole` input, for totals of type `T`.
pub(crate) fn launch_part<T: Pod>(
    stream: &Stream,
    author: Author,
    whole: Option<Plan>,
    part: Part,
    launch: impl FnOnce(Plan, SliceMut<u64>) -> Result<()>,
) -> Result<()> {
    let whole = within_limit(whole)?;
    with_scratch(
        stream,
        author,
        (whole, whole.scratch_len::<T>()),
        part,
        launch,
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
    let mut scratch = stream.job_scratch(author, "look-back", 8 * words, part.is_first())?;
    let plan = whole.tagged(scratch.tag(part.is_first())?);
    launch(plan.chunk(part.start, part.len), scratch.first(words)?)
}

/// Calls `launch` with the plan and scratch of a look-back over so many `tiles`, for totals of `words`.
pub(crate) fn over_tiles(
    stream: &Stream,
    (tiles, block): (usize, usize),
    words: usize,
    launch: impl FnOnce(Plan, SliceMut<u64>) -> Result<()>,
) -> Result<()> {
    let plan = within_limit(Plan::new(tiles, 1, block))?;
    with_scratch(
        stream,
        Author::Library,
        (plan, plan.scratch_for_words(words)),
        Part::whole(tiles),
        launch,
    )
}

/// Explains why a scan or a selection has no plan.
pub fn within_limit<P>(plan: Option<P>) -> Result<P> {
    plan.ok_or_else(|| Error::invalid("the input is over the limit of 2^25 tiles, which is 1 TiB for a scan or a selection of the six number types"))
}
