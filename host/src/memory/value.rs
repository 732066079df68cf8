//! Getting a kernel's one small result to the host.

use super::buffer::{Buffer, SliceMut};
use crate::backend::{RESULT_BYTES, Recorder};
use crate::runtime::{allocation::Allocation, stream::Stream};
use crate::{Pod, Result};

impl Stream {
    /// The one element that `work` stores, and never reads. Waits for the stream.
    pub(crate) fn value<T: Pod>(&self, work: impl FnOnce(SliceMut<T>) -> Result<()>) -> Result<T> {
        let mut value = T::zeroed();
        self.result_bytes(bytemuck::bytes_of_mut(&mut value), |bytes| {
            work(bytes.cast()?)
        })?;
        Ok(value)
    }

    /// [`Self::value`] with its type erased.
    pub(crate) fn result_bytes(
        &self,
        result: &mut [u8],
        work: impl FnOnce(SliceMut<u8>) -> Result<()>,
    ) -> Result<()> {
        self.refuse_to_record(Recorder::WAITED_RESULT)?;
        let Some(slot) = self
            .queue
            .result_slot()
            .filter(|_| result.len() <= RESULT_BYTES)
        else {
            let mut memory = self.device().alloc(result.len())?;
            work(memory.as_slice_mut())?;
            return self.read_directly(memory.as_slice(), result);
        };
        // Dropping this waits for the kernel, so no path leaves it writing.
        let memory = Allocation::foreign(self.device(), slot.as_ptr() as u64);
        let mut memory = Buffer::new(memory, result.len());
        work(memory.as_slice_mut())?;
        self.synchronize()?;
        // SAFETY: the slot lives as long as the queue, and nothing is writing it any more.
        result.copy_from_slice(&unsafe { slot.as_ref() }[..result.len()]);
        Ok(())
    }
}
