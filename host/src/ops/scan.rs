//! Prefix sums.

use crate::error::same_len;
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
pub fn scan<T: Number>(stream: &Stream, job: Scan<T>) -> Result<()> {
    match T::TYPE.is_float() {
        true => scan_with(stream, scan::prefix_sum::kernel(), job),
        false => scan_with::<T::Bits>(stream, scan::prefix_sum::kernel(), job.cast()?),
    }
}

/// Scans with your own operator. [`kernels_gpu::scan`] shows how to write the kernel.
pub fn scan_with<T: Pod>(stream: &Stream, kernel: ScanKernel<T>, job: Scan<T>) -> Result<()> {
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
    let mut carries = stream.scratch("scan carry", 2 * size_of::<T>())?;
    let mut carries = carries.first::<T>(if carry.is_some() { 2 } else { 0 })?;
    if let Some(carry) = &carry {
        same_len(("a carry", 1), ("its buffer", carry.len()))?;
        stream.copy(carry, carries.slice_mut(..1)?)?;
    }
    with_look_back::<T>(stream, scan::plan::<T>(output.len()), |plan, scratch| {
        let input = input.unwrap_or(none.as_slice());
        stream.launch(
            kernel,
            plan.shape(),
            (input, output, mode, &mut carries, plan, scratch),
        )
    })?;
    carry.map_or(Ok(()), |carry| {
        stream.copy(carries.as_slice().slice(1..)?, carry)
    })
}

/// Calls `launch` with a tagged plan and its scratch, for totals of type `T`.
pub(super) fn with_look_back<T: Pod>(
    stream: &Stream,
    plan: Option<Plan>,
    launch: impl FnOnce(Plan, SliceMut<u64>) -> Result<()>,
) -> Result<()> {
    let plan = within_limit(plan)?;
    let words = plan.scratch_len::<T>();
    let mut scratch = stream.scratch("look-back", 8 * words)?;
    let plan = plan.tagged(scratch.fresh_tag()?);
    launch(plan, scratch.first(words)?)
}

/// Explains why a scan or a selection has no plan.
pub(crate) fn within_limit(plan: Option<Plan>) -> Result<Plan> {
    plan.ok_or_else(|| Error::invalid("the input is over the limit of 1 TiB"))
}
