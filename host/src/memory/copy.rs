//! Copies between ordinary host memory and the device, and within the device.

use super::buffer::{Buffer, Slice, SliceMut};
use super::staging::HostCopy;
use crate::error::same_len;
use crate::runtime::stream::Stream;
use crate::{Error, Pod, Result};
use std::iter::once;

/// Whether a step has waited for the stream.
#[derive(Clone, Copy)]
pub(crate) enum Waited {
    Yes,
    No,
}

impl Stream {
    /// A new buffer that holds `data`. Waits for the stream.
    pub fn upload<T: Pod>(&self, data: &[T]) -> Result<Buffer<T>> {
        let mut buffer = self.device().alloc(data.len())?;
        self.write(data, &mut buffer)?;
        Ok(buffer)
    }

    /// The elements of `source`. Waits for the stream.
    pub fn download<'a, T: Pod>(&self, source: impl Into<Slice<'a, T>>) -> Result<Vec<T>> {
        let source = source.into();
        let mut data = zeroed_vec(source.len())?;
        self.read(source, &mut data)?;
        Ok(data)
    }

    /// Copies `source` to a `target` of the same length. Waits for the stream.
    pub fn write<'a, T: Pod>(
        &self,
        source: &[T],
        target: impl Into<SliceMut<'a, T>>,
    ) -> Result<()> {
        let target = target.into();
        same_len(("the source", source.len()), ("the target", target.len()))?;
        self.transfer_bytes(HostCopy::Up(bytemuck::cast_slice(source), target.cast()?))
    }

    /// Copies `source` to a `target` of the same length. Waits for the stream.
    pub fn read<'a, T: Pod>(
        &self,
        source: impl Into<Slice<'a, T>>,
        target: &mut [T],
    ) -> Result<()> {
        let source = source.into();
        same_len(("the source", source.len()), ("the target", target.len()))?;
        self.transfer_bytes(HostCopy::Down(
            source.cast()?,
            bytemuck::cast_slice_mut(target),
        ))
    }

    /// The element of `source` at `index`. Waits for the stream.
    ///
    /// ```
    /// let stream = host::Device::auto().stream()?;
    /// assert_eq!(stream.get(&stream.upload(&[5, 6, 7])?, 1)?, 6);
    /// # Ok::<(), host::Error>(())
    /// ```
    pub fn get<'a, T: Pod>(&self, source: impl Into<Slice<'a, T>>, index: usize) -> Result<T> {
        let (source, mut element) = (source.into(), [T::zeroed()]);
        if index >= source.len() {
            let len = source.len();
            return Err(Error::invalid(format!(
                "there is no index {index} in {len} elements"
            )));
        }
        self.read(source.slice(index..=index)?, &mut element)?;
        Ok(element[0])
    }

    /// Stages a long copy if there is room for that, and otherwise leaves it to the driver.
    fn transfer_bytes(&self, mut copy: HostCopy) -> Result<()> {
        let device = self.device();
        self.refuse_to_record(copy.name())?;
        if device.gains_by_staging(copy.host(), device.pinned_budget()) {
            match device.with_workspace(|workspace| workspace.staging.copy(self, &mut copy)) {
                Err(error) if error.is_shortage() => {}
                staged => return staged,
            }
        }
        copy.directly(self)
    }

    /// Queues the `uploads` and calls `more`, then waits for the stream unless that has.
    pub(crate) fn after_uploads(
        &self,
        target: SliceMut<u8>,
        uploads: &[(usize, &[u8])],
        more: impl FnOnce(SliceMut<u8>) -> Result<Waited>,
    ) -> Result<()> {
        let region = target.region();
        let queued = self.submit(once(region), |queue| {
            uploads.iter().try_for_each(|&(offset, source)| {
                assert!(offset + source.len() <= region.len);
                // SAFETY: it fits, and a wait below ends the copy while `source` is borrowed.
                // If a slice call panics meanwhile, its workspace waits as it is dropped.
                unsafe {
                    queue.upload(
                        source.as_ptr(),
                        region.address + offset as u64,
                        source.len(),
                    )
                }
            })
        });
        match queued.and_then(|()| more(target)) {
            Ok(Waited::Yes) => Ok(()),
            Ok(Waited::No) => self.synchronize(),
            Err(error) => {
                // Not `synchronize`, whose report of a failed kernel would be lost here.
                let _ = self.queue.wait();
                Err(error)
            }
        }
    }

    pub(crate) fn read_directly(&self, source: Slice<u8>, target: &mut [u8]) -> Result<()> {
        let source = source.region();
        assert_eq!(source.len, target.len());
        // SAFETY: the lengths agree, and the wait below ends the copy while `target` is borrowed.
        self.submit(once(source), |queue| unsafe {
            queue.download(source.address, target.as_mut_ptr(), target.len())
        })?;
        self.synchronize()
    }

    /// Queues a copy from `source` to a `target` of the same length.
    pub fn copy<'a, T: Pod>(
        &self,
        source: impl Into<Slice<'a, T>>,
        target: impl Into<SliceMut<'a, T>>,
    ) -> Result<()> {
        let (source, target) = (source.into().region(), target.into().region());
        same_len(("the source", source.len), ("the target", target.len))?;
        // SAFETY: the lengths agree, and the borrows keep the two apart.
        self.submit([source, target].into_iter(), |queue| unsafe {
            queue.copy(source.address, target.address, source.len * size_of::<T>())
        })
    }

    /// A new buffer with the elements of `source`: what `clone` would be, had it a stream.
    ///
    /// ```
    /// let stream = host::Device::auto().stream()?;
    /// let twin = stream.duplicate(&stream.upload(&[5, 6, 7])?)?;
    /// assert_eq!(stream.download(&twin)?, [5, 6, 7]);
    /// # Ok::<(), host::Error>(())
    /// ```
    pub fn duplicate<'a, T: Pod>(&self, source: impl Into<Slice<'a, T>>) -> Result<Buffer<T>> {
        let source = source.into();
        let mut target = self.device().alloc(source.len())?;
        self.copy(source, &mut target)?;
        Ok(target)
    }
}

/// Zeros in host memory, or an error in place of an abort.
pub(crate) fn zeroed_vec<T: Pod>(len: usize) -> Result<Vec<T>> {
    bytemuck::allocation::try_zeroed_vec(len).map_err(|()| Error::OutOfMemory {
        memory: crate::Memory::Host,
        needed: len as u128 * size_of::<T>() as u128,
        free: crate::backend::host_memory().free,
    })
}
