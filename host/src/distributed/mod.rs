//! What `host-mpi` needs of this crate, which does the work on each device and sends nothing.
//! That crate pins this one's version, so nothing here is kept stable.

mod groups;

pub use crate::error::not_empty;
pub use crate::ops::moments::{Moments, check_ddof, launch_mean, launch_variance};
pub use crate::ops::scan::within_limit;
pub use crate::ops::{groups::check_count, search::bound, statistics::check_k};
pub use groups::GroupSums;

use crate::ops::reduction::by_storage;
use crate::{Error, Number, Pod, Result, Slice, SliceMut, Stream};
use kernels_gpu::{reduce::Plan, scan};
use std::ops::Range;

/// One rank's part of a distributed array.
#[derive(Clone, Copy)]
pub struct Shard<'a> {
    /// The ranks that hold the array.
    pub ranks: &'a dyn Ranks,
    /// Tells the array from the others of those ranks.
    pub number: usize,
    /// Where each rank's part begins, and the last one ends.
    pub offsets: &'a [usize],
    /// This rank's elements.
    pub bytes: Slice<'a, u8>,
    /// The size of an element.
    pub element_bytes: usize,
}

impl Shard<'_> {
    /// The elements on all ranks together.
    pub fn whole_len(self) -> usize {
        self.offsets.last().copied().unwrap_or(0)
    }
}

/// An array that a `#[gpu]` function can take as a source.
///
/// # Safety
/// The shard must hold whole, aligned `Element`s.
pub unsafe trait Sharded {
    /// The type of the elements.
    type Element: Pod;

    /// This rank's part.
    fn shard(&self) -> Shard<'_>;
}

/// One launch of a reduction, on some whole segments.
#[allow(missing_docs)]
pub struct Segments<'a> {
    pub elements: Range<usize>,
    pub plan: Plan,
    pub columns: &'a [Slice<'a, u8>],
    pub scratch: SliceMut<'a, u64>,
    pub result: SliceMut<'a, u8>,
}

/// A reduction of columns that are distributed.
pub struct Reduction<'a> {
    /// The columns, which have one length.
    pub columns: &'a [Shard<'a>],
    /// The plan for all their elements.
    pub plan: Plan,
    /// The words in a segment's total.
    pub words: usize,
    /// Queues a launch.
    pub launch: &'a dyn Fn(Segments) -> Result<()>,
}

/// The processes of a job, as one of them sees them.
///
/// # Safety
/// A launch must get the reduction's plan, cut to its `elements`, and just those of each column,
/// as aligned as the shard's.
pub unsafe trait Ranks {
    /// The stream on which this rank works.
    fn stream(&self) -> &Stream;

    /// Runs a reduction together with the other ranks. Each gets the bytes of the `result`.
    /// The `call` in words must be the same on all.
    fn reduce(&self, call: String, reduction: Reduction, result: &mut [u8]) -> Result<()>;

    /// Gives up the call that the ranks are making, and returns the error that all of them get.
    fn fail(&self, error: Error) -> Error;
}

/// An [`Error::InvalidArgument`].
pub fn invalid(cause: impl Into<String>) -> Error {
    Error::invalid(cause)
}

/// An [`Error::Rank`].
pub fn failed_on(rank: usize, cause: String) -> Error {
    Error::Rank { rank, cause }
}

/// Gets the bytes that `work` stores to the host, in the quickest way.
pub fn read_result(
    stream: &Stream,
    result: &mut [u8],
    work: impl FnOnce(SliceMut<u8>) -> Result<()>,
) -> Result<()> {
    stream.result_bytes(result, work)
}

/// One launch of a running sum, with no carry.
pub fn launch_scan<T: Number>(
    stream: &Stream,
    (input, output): (Slice<T>, SliceMut<T>),
    mode: scan::Mode,
    (plan, scratch): (scan::Plan, SliceMut<u64>),
) -> Result<()> {
    fn run<T: Number>(
        stream: &Stream,
        (input, output): (Slice<T>, SliceMut<T>),
        mode: scan::Mode,
        (plan, scratch): (scan::Plan, SliceMut<u64>),
    ) -> Result<()> {
        let (no_carry, output) = output.split_at(0)?;
        let arguments = (input, output, mode, no_carry, plan, scratch);
        stream.launch(scan::prefix_sum::kernel::<T>(), plan.shape(), arguments)
    }
    by_storage!(
        T,
        run(
            stream,
            (input.cast()?, output.cast()?),
            mode,
            (plan, scratch)
        )
    )
}
