//! Copies between ordinary host memory and the device, and within the device.

use crate::allocation::Region;
use crate::error::same_len;
use crate::{Buffer, Error, Pod, Result, Slice, SliceMut, Stream};
use std::iter::once;

/// Queues a copy to an offset in device memory, of bytes that stay as they are until it is done.
pub type Upload<'u, 'a> = &'u (dyn Fn(usize, &'a [u8]) -> Result<()> + Sync);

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
        self.write_bytes(bytemuck::cast_slice(source), target.cast()?)
    }

    /// Copies `source` to a `target` of the same length. Waits for the stream.
    pub fn read<'a, T: Pod>(
        &self,
        source: impl Into<Slice<'a, T>>,
        target: &mut [T],
    ) -> Result<()> {
        let source = source.into();
        same_len(("the source", source.len()), ("the target", target.len()))?;
        self.read_bytes(source.cast()?, bytemuck::cast_slice_mut(target))
    }

    fn write_bytes(&self, source: &[u8], target: SliceMut<u8>) -> Result<()> {
        let device = self.device();
        if !device.gains_by_staging(source, device.pinned_budget()) {
            return self.write_directly(source, target);
        }
        device.with_workspace(|workspace| workspace.staging.write(self, source, target))
    }

    fn read_bytes(&self, source: Slice<u8>, target: &mut [u8]) -> Result<()> {
        let device = self.device();
        if !device.gains_by_staging(target, device.pinned_budget()) {
            return self.read_directly(source, target);
        }
        device.with_workspace(|workspace| workspace.staging.read(self, source, target))
    }

    pub(crate) fn write_directly(&self, source: &[u8], target: SliceMut<u8>) -> Result<()> {
        self.after_uploads(target.region(), |upload| upload(0, source), &mut || Ok(()))
    }

    /// Lets `uploads` queue copies into `bytes`, calls `more`, and waits unless that has.
    pub(crate) fn after_uploads<'a>(
        &self,
        bytes: Region,
        uploads: impl FnOnce(Upload<'_, 'a>) -> Result<()>,
        more: &mut dyn FnMut() -> Result<()>,
    ) -> Result<()> {
        let Region { address, len, .. } = bytes;
        let queued = self.submit(once(bytes), |queue| {
            uploads(&|offset, source| {
                assert!(offset + source.len() <= len);
                // SAFETY: it fits, and the wait below ends the copy while `source` is borrowed.
                // If a slice call panics meanwhile, its workspace waits as it is dropped.
                unsafe { queue.upload(source.as_ptr(), address + offset as u64, source.len()) }
            })
        });
        let epoch = self.state.epoch();
        if let Err(error) = queued.and_then(|()| more()) {
            // Not `synchronize`, whose report of a failed kernel would be lost here.
            let _ = self.state.queue.wait();
            return Err(error);
        }
        match self.state.epoch() == epoch {
            true => self.synchronize(),
            false => Ok(()),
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

    /// A new buffer of `len` zeros.
    pub fn zeros<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        let mut buffer = self.device().alloc(len)?;
        self.clear(&mut buffer)?;
        Ok(buffer)
    }

    /// Queues setting `target` to zeros.
    pub fn clear<'a, T: Pod>(&self, target: impl Into<SliceMut<'a, T>>) -> Result<()> {
        self.fill_bytes(target, 0)
    }

    /// Queues setting every byte of `target` to `byte`: CUDA's `memset`.
    pub fn fill_bytes<'a, T: Pod>(
        &self,
        target: impl Into<SliceMut<'a, T>>,
        byte: u8,
    ) -> Result<()> {
        let target = target.into().region();
        // SAFETY: the bytes are those of `target`.
        self.submit(once(target), |queue| unsafe {
            queue.fill(target.address, target.len * size_of::<T>(), byte)
        })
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
