//! What one call on slices works with, and the next one uses again.

use super::{buffer::Buffer, staging::Staging};
use crate::Result;
use crate::runtime::{device::Device, stream::Stream};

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
        self.memory.len() + self.stream.scratch.bytes()
    }

    /// Makes the memory at least `bytes` long. It grows by doubling, but past `room` only by need.
    pub fn reserve(&mut self, bytes: usize, room: usize) -> Result<()> {
        if (bytes..=room.max(bytes)).contains(&self.memory.len()) {
            return Ok(());
        }
        self.release_device_memory()?;
        let device = self.stream.device();
        let generous = bytes.checked_next_power_of_two().unwrap_or(bytes);
        self.memory = device
            .alloc(generous.min(room).max(bytes))
            .or_else(|_| device.alloc(bytes))?;
        Ok(())
    }

    pub fn release_device_memory(&mut self) -> Result<()> {
        self.stream.release_scratch();
        self.memory = self.stream.device().alloc(0)?;
        Ok(())
    }
}
