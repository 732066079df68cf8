//! Copies between ordinary host memory and the device, by way of pinned memory that is kept.
//!
//! One core fills pinned memory far more slowly than the link empties it. So a large copy is cut
//! into pieces for several threads, each with a stream and a part of the pinned memory.

use super::buffer::{Slice, SliceMut};
pub use super::copier::Batch;
use super::copier::{Copier, Copies};
use super::copy::Waited;
use super::pinned::Pinned;
use crate::Result;
use crate::runtime::{allocation::Region, device::Device, stream::Stream};
use std::{iter::once, sync::LazyLock, thread};

/// From this many bytes, staging beats the driver's own copy on any machine.
pub const LONG_BYTES: usize = 16 << 20;
/// From this many, it does with [`MANY_CORES`].
const SHORT_BYTES: usize = 2 << 20;
const MANY_CORES: usize = 4;
/// The bytes that a thread moves at a time. With fewer, the threads queue up in the driver.
const MIN_PIECE_BYTES: usize = 512 << 10;
const MAX_PIECE_BYTES: usize = 4 << 20;
/// This many threads fill the link.
const MAX_LANES: usize = 15;

static CORES: LazyLock<usize> =
    LazyLock::new(|| thread::available_parallelism().map_or(1, usize::from));

/// Pinned memory, and the threads that copy through it.
pub struct Staging {
    /// The most pinned memory to hold.
    pub limit: usize,
    copier: Copier,
    pinned: Option<Pinned<u8>>,
    device: Device,
}

/// A copy between equal lengths of host and device memory.
pub enum HostCopy<'a> {
    Up(&'a [u8], SliceMut<'a, u8>),
    Down(Slice<'a, u8>, &'a mut [u8]),
}

impl HostCopy<'_> {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Up(..) => "an upload",
            Self::Down(..) => "a download",
        }
    }

    pub fn host(&self) -> &[u8] {
        match self {
            Self::Up(host, _) => host,
            Self::Down(_, host) => host,
        }
    }

    /// Has the driver copy, and waits for the stream.
    pub fn directly(&mut self, stream: &Stream) -> Result<()> {
        match self {
            Self::Up(source, target) => {
                stream.after_uploads(target.into(), &[(0, source)], |_| Ok(Waited::No))
            }
            Self::Down(source, target) => stream.read_directly(*source, target),
        }
    }
}

impl Device {
    /// Whether a copy of `host` is quicker through `limit` bytes of pinned memory than directly.
    pub(crate) fn gains_by_staging(&self, host: &[u8], limit: usize) -> bool {
        host.len() >= LONG_BYTES && limit >= 4 * MAX_PIECE_BYTES && !self.has_pinned(host)
    }
}

impl Staging {
    pub fn new(device: Device) -> Self {
        Self {
            limit: 0,
            copier: Copier::default(),
            pinned: None,
            device,
        }
    }

    pub fn pinned_bytes(&self) -> usize {
        self.pinned.as_ref().map_or(0, |pinned| pinned.len())
    }

    /// So many bytes of pinned memory, for the caller's own copies.
    pub fn pinned(&mut self, bytes: usize) -> Result<&mut [u8]> {
        reserve(&mut self.pinned, &self.device, bytes, self.limit)
    }

    /// Whether threads pay for a job that is too short for [`LONG_BYTES`], and has these inputs.
    pub fn helps_with<'a>(&self, mut inputs: impl Iterator<Item = &'a [u8]> + Clone) -> bool {
        let bytes: usize = inputs.clone().map(<[u8]>::len).sum();
        (SHORT_BYTES..=self.limit).contains(&bytes)
            && *CORES >= MANY_CORES
            && !inputs.any(|input| self.device.has_pinned(input))
    }

    /// Makes the copy in the quickest way, and waits for the stream.
    pub fn copy(&mut self, stream: &Stream, copy: &mut HostCopy) -> Result<()> {
        if !self.device.gains_by_staging(copy.host(), self.limit) {
            return copy.directly(stream);
        }
        let memory = match copy {
            HostCopy::Up(_, target) => target.region(),
            HostCopy::Down(source, _) => source.region(),
        };
        stream.exclusively([memory], || {
            // All earlier work on the memory ends first, whichever stream it is on.
            stream.submit(once(memory), |_| Ok(()))?;
            stream.synchronize()?;
            self.with_copies(memory, memory.len, |copies| {
                let batch = Batch::default();
                match copy {
                    HostCopy::Up(source, _) => copies.upload(&batch, source, 0),
                    HostCopy::Down(_, target) => copies.download(&batch, 0, target),
                }
                copies.wait(&batch)
            })
        })
    }

    /// Runs `work` with threads to suit `bytes` of copying, and returns when none is copying.
    ///
    /// `memory` is in bytes. The threads' streams are ordered with no others: the caller waits.
    pub fn with_copies<'a>(
        &mut self,
        memory: Region<'a>,
        bytes: usize,
        work: impl FnOnce(&mut Copies<'_, 'a>) -> Result<()>,
    ) -> Result<()> {
        let piece_bytes = (bytes / 64)
            .next_power_of_two()
            .clamp(MIN_PIECE_BYTES, MAX_PIECE_BYTES);
        let lanes = (bytes / piece_bytes).clamp(2, CORES.clamp(2, MAX_LANES));
        let piece_bytes = (self.limit / lanes).clamp(1, piece_bytes);
        let pinned = reserve(
            &mut self.pinned,
            &self.device,
            lanes * piece_bytes,
            self.limit,
        )?;
        self.copier
            .scope(&self.device, memory, pinned, piece_bytes, work)
    }
}

/// The first `bytes` of `pinned`, which grows by doubling up to `limit`.
fn reserve<'a>(
    pinned: &'a mut Option<Pinned<u8>>,
    device: &Device,
    bytes: usize,
    limit: usize,
) -> Result<&'a mut [u8]> {
    let doubled = pinned.as_ref().map_or(0, |kept| 2 * kept.len());
    let kept = pinned.take().filter(|kept| kept.len() >= bytes);
    let enough = match kept {
        Some(kept) => kept,
        None => device.pinned(doubled.min(limit).max(bytes))?,
    };
    Ok(&mut pinned.insert(enough)[..bytes])
}
