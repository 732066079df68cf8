//! The ranks of a job, each with its device.

use crate::link::Link;
use crate::transfer::Staging;
use host::distributed::invalid;
use host::{Device, Pod, Result, Slice, SliceMut, Stream};
use mpi::traits::Communicator;
use std::cell::Cell;
use std::fmt::{self, Display};
use std::ops::Range;

/// The ranks of a communicator, each with a stream on its own device.
///
/// Drop it before MPI is finalised. Dropping waits for the other ranks, and any call that they make
/// instead is an error. If a panic drops it, the job is aborted.
///
/// ```
/// use host_mpi::{Cluster, mpi};
///
/// let universe = mpi::initialize().expect("MPI starts once");
/// let cluster = Cluster::new(&universe.world())?;
/// let error = cluster.agree("ten".parse::<u32>()).unwrap_err();
/// assert_eq!(error.to_string(), "on rank 0: invalid digit found in string");
/// # Ok::<(), host::Error>(())
/// ```
pub struct Cluster {
    pub(crate) link: Link,
    staging: Staging,
    stream: Stream,
    /// The arrays that have been made.
    pub(crate) arrays: Cell<usize>,
}

impl Cluster {
    /// Gives each rank the GPU whose number is its rank on its machine. Ranks share the GPUs if there
    /// are fewer, and use the emulator if no rank has one. It is an error if only some have one.
    pub fn new(communicator: &impl Communicator) -> Result<Self> {
        let link = Link::new(communicator);
        let rank = link.rank_on_machine();
        Self::open(link, || {
            match Device::list_gpus().map_or(0, |gpus| gpus.len()) {
                0 => Ok(Device::auto()),
                gpus => Device::gpu(rank % gpus),
            }
        })
    }

    /// Like [`Self::new`], with a device that you choose for this rank.
    pub fn with_device(communicator: &impl Communicator, device: Device) -> Result<Self> {
        let link = Link::new(communicator);
        // Other ranks may be in `new`.
        link.rank_on_machine();
        Self::open(link, || Ok(device))
    }

    fn open(link: Link, device: impl FnOnce() -> Result<Device>) -> Result<Self> {
        let stream = link.together("new".into(), || {
            let device = device()?;
            let [gpus, _] = link.agree([usize::from(device.is_gpu()), 0])?;
            match device.fallback_reason() {
                Some(reason) if gpus > 0 => Err(invalid(format!(
                    "other ranks have a GPU, but this one has none: {reason}"
                ))),
                _ => device.stream(),
            }
        })?;
        Ok(Self {
            stream,
            link,
            staging: Staging::default(),
            arrays: Cell::new(0),
        })
    }

    /// This rank's number.
    pub fn rank(&self) -> usize {
        self.link.rank
    }

    /// The number of ranks.
    pub fn ranks(&self) -> usize {
        self.link.ranks
    }

    /// The stream of this rank. If work that you queue on it fails, so does the ranks' next call.
    pub fn stream(&self) -> &Stream {
        &self.stream
    }

    /// The bytes that this rank has handed to MPI for the others so far.
    pub fn bytes_sent(&self) -> u64 {
        self.link.bytes_sent.get()
    }

    /// This rank's `outcome` if that of every rank is `Ok`, and else the first rank's error.
    pub fn agree<R>(&self, outcome: Result<R, impl Display>) -> Result<R> {
        match outcome {
            Ok(value) => self.together("agree".into(), || Ok(value)),
            Err(error) => Err(self.link.fail(&error.to_string())),
        }
    }

    /// Runs `work` as the `call`, and waits for the device.
    pub(crate) fn together<R>(&self, call: String, work: impl FnOnce() -> Result<R>) -> Result<R> {
        self.link.together(call, || {
            // Also after an error, so that a fault does not linger for the next call to find.
            let (outcome, waited) = (work(), self.stream.synchronize());
            outcome.and_then(|result| waited.map(|()| result))
        })
    }

    /// Sends each rank the elements of `source` that `sends` gives for it, and fills those of `target`
    /// that `receives` gives for each.
    pub(crate) fn all_to_all<T: Pod>(
        &self,
        (source, sends): (Slice<T>, impl Fn(usize) -> Range<usize>),
        (target, receives): (SliceMut<T>, impl Fn(usize) -> Range<usize>),
    ) -> Result<()> {
        let bytes = |range: Range<usize>| range.start * size_of::<T>()..range.end * size_of::<T>();
        let sends: Vec<_> = (0..self.ranks()).map(sends).map(bytes).collect();
        let receives: Vec<_> = (0..self.ranks()).map(receives).map(bytes).collect();
        self.staging.all_to_all(
            (&self.link, &self.stream),
            (source.cast()?, &sends),
            (target.cast()?, &receives),
        )
    }

    /// Gives every rank all the `parts`, which lie in `whole` as `places` says.
    pub(crate) fn all_gather<T: Pod>(
        &self,
        part: Slice<T>,
        whole: SliceMut<T>,
        places: impl Fn(usize) -> Range<usize>,
    ) -> Result<()> {
        self.all_to_all((part, |_| 0..part.len()), (whole, places))
    }
}

impl fmt::Debug for Cluster {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let device = self.stream.device();
        write!(f, "rank {} of {} on {device:?}", self.rank(), self.ranks())
    }
}
