//! How long a job's chunks are, and where they lie in a workspace's device memory.

use super::pipeline::{Chunk, Job};
use crate::{Result, SliceMut};
use std::ops::Range;

/// Every operand starts on a multiple of this.
pub const ALIGN: usize = 256;
/// The bytes of one operand in a chunk, where memory allows.
const CHUNK_BYTES: usize = 64 << 20;
/// A unit may be one block's work, so a chunk should have several.
const LEAST_UNITS: usize = 8;

/// Slots of two inputs and an output, then the summary. Chunks take the slots by turns.
#[derive(Clone, Copy)]
pub struct Layout {
    pub chunk_len: usize,
    /// The bytes for each element, in each operand.
    pub widths: [usize; 3],
    slots: usize,
    summary_bytes: usize,
}

impl Layout {
    /// The layout with the longest useful chunks within `room` bytes, or else the smallest one.
    pub fn within(job: &Job, room: usize) -> Self {
        let bytes = [job.inputs[0].len(), job.inputs[1].len(), job.output.len()];
        let widths = bytes.map(|bytes| bytes / job.len.max(1));
        let mut units = (CHUNK_BYTES / widths[0].max(1) / job.unit)
            .max(LEAST_UNITS)
            .min(job.len.div_ceil(job.unit));
        loop {
            let chunk_len = job.len.min(units * job.unit);
            let layout = Self {
                chunk_len,
                widths,
                slots: if chunk_len == job.len { 1 } else { 2 },
                summary_bytes: job.summary.len(),
            };
            if layout.bytes() <= room || units <= 2 && layout.slots == 1 || units == 1 {
                return layout;
            }
            units /= 2;
        }
    }

    /// The device memory that it takes.
    pub fn bytes(self) -> usize {
        self.summary().end
    }

    /// Whether the job is one chunk.
    pub fn is_whole(self) -> bool {
        self.slots == 1
    }

    /// Where an operand of the chunk with this index starts.
    pub fn offset(self, index: usize, operand: usize) -> usize {
        index % self.slots * self.bytes_before(3) + self.bytes_before(operand)
    }

    /// Where the summary lies.
    pub fn summary(self) -> Range<usize> {
        let start = self.slots * self.bytes_before(3);
        start..start + self.summary_bytes
    }

    /// The parts of `memory` for the chunk with this index, which has `len` elements.
    pub fn chunk(self, memory: SliceMut<'_, u8>, index: usize, len: usize) -> Result<Chunk<'_>> {
        let (slots, summary) = memory.split_at(self.summary().start)?;
        let (inputs, output) = slots.split_at(self.offset(index, 2))?;
        let inputs = inputs.into_slice();
        let input = |operand| {
            let start = self.offset(index, operand);
            inputs.slice(start..start + len * self.widths[operand])
        };
        Ok(Chunk {
            start: index * self.chunk_len,
            len,
            inputs: [input(0)?, input(1)?],
            output: output.split_at(len * self.widths[2])?.0,
            summary: summary.split_at(self.summary_bytes)?.0,
        })
    }

    fn bytes_before(self, operand: usize) -> usize {
        let padded = |width: &usize| (width * self.chunk_len).next_multiple_of(ALIGN);
        self.widths[..operand].iter().map(padded).sum()
    }
}
