//! What one call on slices works with, and the next one uses again.

use super::staging::{CREW_BYTES, Copies, Crew, PIECE_BYTES, Staging};
use crate::allocation::Region;
use crate::{Buffer, Device, Result, Slice, SliceMut, Stream};
use std::iter::once;

/// A stream, device memory and pinned memory.
pub struct Workspace {
    /// First, so that dropping it waits before any memory goes.
    pub stream: Stream,
    pub memory: Buffer<u8>,
    pub staging: Staging,
    /// The device's budget when the current call began.
    pub budget: usize,
}

impl Workspace {
    pub fn new(device: Device) -> Result<Self> {
        Ok(Self {
            stream: device.stream()?,
            memory: device.alloc(0)?,
            staging: Staging::new(device),
            budget: 0,
        })
    }

    pub fn device_bytes(&self) -> usize {
        self.memory.len() + self.stream.scratch_bytes()
    }

    /// Makes the memory at least `bytes` long. It grows by doubling, but past `room` only by need.
    pub fn reserve(&mut self, owner: &Device, bytes: usize, room: usize) -> Result<()> {
        if (bytes..=room.max(bytes)).contains(&self.memory.len()) {
            return Ok(());
        }
        self.release_device_memory()?;
        let device = self.stream.device();
        let generous = bytes.checked_next_power_of_two().unwrap_or(bytes);
        self.memory = device.alloc(generous.min(room).max(bytes)).or_else(|_| {
            owner.release_cached();
            device.alloc(bytes)
        })?;
        Ok(())
    }

    pub fn release_device_memory(&mut self) -> Result<()> {
        self.stream.release_scratch();
        self.memory = self.stream.device().alloc(0)?;
        Ok(())
    }
}

impl Staging {
    /// [`Stream::write`] for bytes.
    pub fn write(&mut self, stream: &Stream, source: &[u8], target: SliceMut<u8>) -> Result<()> {
        if !stream.device().gains_by_staging(source, self.limit) {
            return stream.write_directly(source, target);
        }
        self.copy(stream, target.region(), |crew, copies| {
            crew.upload(copies, source, 0)
        })
    }

    /// [`Stream::read`] for bytes.
    pub fn read(&mut self, stream: &Stream, source: Slice<u8>, target: &mut [u8]) -> Result<()> {
        if !stream.device().gains_by_staging(target, self.limit) {
            return stream.read_directly(source, target);
        }
        self.copy(stream, source.region(), |crew, copies| {
            crew.download(copies, 0, target)
        })
    }

    fn copy<'a>(
        &mut self,
        stream: &Stream,
        memory: Region<'a>,
        start: impl FnOnce(&Crew<'a>, &Copies),
    ) -> Result<()> {
        // All earlier work on the memory ends first, whichever stream it is on.
        stream.submit(once(memory), |_| Ok(()))?;
        stream.synchronize()?;
        self.with_crew(memory, memory.len, |crew| {
            let copies = Copies::new();
            start(crew, &copies);
            copies.wait()
        })
    }
}

impl Device {
    /// Whether a copy of `host` is quicker through `limit` bytes of pinned memory than directly.
    pub(crate) fn gains_by_staging(&self, host: &[u8], limit: usize) -> bool {
        host.len() >= CREW_BYTES && limit >= 4 * PIECE_BYTES && !self.0.pinned.holds(host)
    }
}
