//! Setting every element of device memory to one value.

use super::buffer::{Buffer, SliceMut};
use crate::runtime::stream::Stream;
use crate::{Pod, Result};
use kernels_gpu::map;
use std::iter::once;

impl Stream {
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

    /// Queues setting every element of `target` to `value`.
    ///
    /// ```
    /// let stream = host::Device::auto().stream()?;
    /// let mut points = stream.device().alloc(2)?;
    /// stream.fill(&mut points, [0.5f32, 1.5, 2.5])?;
    /// assert_eq!(stream.download(&points)?, [[0.5, 1.5, 2.5]; 2]);
    /// # Ok::<(), host::Error>(())
    /// ```
    pub fn fill<'a, T: Pod>(&self, target: impl Into<SliceMut<'a, T>>, value: T) -> Result<()> {
        let (target, bytes) = (target.into(), bytemuck::bytes_of(&value));
        if target.is_empty() || bytes.windows(2).all(|pair| pair[0] == pair[1]) {
            return self.fill_bytes(target, bytes.first().copied().unwrap_or(0));
        }
        let fits = |word| bytes.len().is_multiple_of(word) && target.as_slice().is_aligned_to(word);
        match (fits(8), fits(4)) {
            (true, _) => self.fill_words::<u64>(target.cast()?, bytes),
            (_, true) => self.fill_words::<u32>(target.cast()?, bytes),
            _ => self.fill_words::<u8>(target.cast()?, bytes),
        }
    }

    /// One launch for each word of the `value`.
    fn fill_words<W: Pod>(&self, mut target: SliceMut<W>, value: &[u8]) -> Result<()> {
        let stride = value.len() / size_of::<W>();
        let shape = map::shape::<W>(target.len() / stride);
        self.exclusively([target.region()], || {
            for (first, word) in value.chunks(size_of::<W>()).enumerate() {
                let word: W = bytemuck::pod_read_unaligned(word);
                self.launch(
                    map::fill::kernel::<W>(),
                    shape,
                    (word, stride, target.slice_mut(first..)?),
                )?;
            }
            Ok(())
        })
    }
}
