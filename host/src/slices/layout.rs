//! How long a job's chunks are, and where they lie in a workspace's device memory.

use super::job::{Chunk, Job};
use crate::{Result, SliceMut, ops::Part};
use std::ops::Range;

/// Every column starts on a multiple of this.
pub const ALIGN: usize = 256;
/// The bytes of the widest column in a chunk, where memory allows.
const CHUNK_BYTES: usize = 64 << 20;
/// A unit may be one block's work, so a chunk should have several.
const MIN_UNITS: usize = 8;

/// Slots with room for every column, then the summary. Chunks take the slots by turns.
pub struct Layout {
    /// The bytes for each element, in each column.
    pub widths: Vec<usize>,
    len: usize,
    chunk_len: usize,
    summary_bytes: usize,
}

impl Layout {
    /// The layout with the longest useful chunks within `room` bytes, or else the smallest one.
    pub fn within(job: &mut Job, room: usize) -> Self {
        let (len, unit) = (job.len, job.needs.unit);
        let widths: Vec<_> = job
            .columns
            .iter()
            .map(|column| column.bytes().len() / len.max(1))
            .collect();
        let widest = widths.iter().copied().max().unwrap_or(0).max(1);
        let mut units = (CHUNK_BYTES / widest / unit)
            .max(MIN_UNITS)
            .min(len.div_ceil(unit));
        let summary_bytes = job.summary.bytes().len();
        let mut layout = Self {
            widths,
            len,
            chunk_len: 0,
            summary_bytes,
        };
        loop {
            layout.chunk_len = len.min(units * unit);
            if layout.bytes() <= room || units <= 2 && layout.is_whole() || units == 1 {
                return layout;
            }
            units /= 2;
        }
    }

    /// The device memory that it takes.
    pub fn bytes(&self) -> usize {
        self.summary().end
    }

    /// Whether the job is one chunk.
    pub fn is_whole(&self) -> bool {
        self.chunk_len == self.len
    }

    pub fn chunks(&self) -> usize {
        self.len.div_ceil(self.chunk_len.max(1)).max(1)
    }

    /// The elements of the chunk with this index.
    pub fn part(&self, index: usize) -> Part {
        let start = index * self.chunk_len;
        Part {
            start,
            len: self.chunk_len.min(self.len - start),
            whole_len: self.len,
        }
    }

    /// Where a column of the chunk with this index starts.
    pub fn offset(&self, index: usize, column: usize) -> usize {
        index % 2 * self.bytes_before(self.widths.len()) + self.bytes_before(column)
    }

    /// Where the summary lies.
    pub fn summary(&self) -> Range<usize> {
        let start = self.chunks().min(2) * self.bytes_before(self.widths.len());
        start..start + self.summary_bytes
    }

    /// The parts of `memory` for the chunk with this index.
    pub fn chunk<'a>(&self, memory: SliceMut<'a, u8>, index: usize) -> Result<Chunk<'a>> {
        let (slots, summary) = memory.split_at(self.summary().start)?;
        let (part, mut rest) = (self.part(index), slots.split_at(self.offset(index, 0))?.1);
        let mut columns = Vec::with_capacity(self.widths.len());
        for width in &self.widths {
            let (room, later) = rest.split_at(self.padded(width))?;
            columns.push(room.split_at(part.len * width)?.0);
            rest = later;
        }
        Ok(Chunk {
            part,
            columns,
            summary: summary.split_at(self.summary_bytes)?.0,
        })
    }

    fn bytes_before(&self, column: usize) -> usize {
        self.widths[..column]
            .iter()
            .map(|width| self.padded(width))
            .sum()
    }

    fn padded(&self, width: &usize) -> usize {
        (width * self.chunk_len).next_multiple_of(ALIGN)
    }
}
