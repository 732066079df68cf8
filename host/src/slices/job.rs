//! Runs an operation over host memory of any size, with its types erased.
//!
//! While one chunk's kernel runs, the next chunk goes up and the one before comes down. The kernels
//! run in order on one stream, so an operation can carry its state in the stream's scratch.

use super::layout::Layout;
use crate::memory::copy::Waited;
use crate::memory::staging::{Batch, LONG_BYTES};
use crate::memory::workspace::Workspace;
use crate::ops::{Needs, Part};
use crate::{Device, Error, Result, SliceMut, Stream};
use std::mem;

/// Up to this many bytes, one thread copies a column faster through pinned memory than directly.
const TINY_BYTES: usize = 256 << 10;

/// The host memory of an operation on `len` elements.
pub struct Job<'a> {
    pub len: usize,
    pub needs: Needs,
    /// Each has the same number of bytes for every element. Inputs come first.
    pub columns: Vec<Column<'a>>,
    pub summary: Summary<'a>,
}

/// Host memory that gets a copy on the device.
pub enum Column<'a> {
    In(&'a [u8]),
    InOut(&'a mut [u8]),
    Out(&'a mut [u8]),
}

/// A result that all chunks share.
pub enum Summary<'a> {
    None,
    /// The last launch stores it, and none reads it.
    Total(&'a mut [u8]),
    /// Every launch adds to it.
    Tally(&'a mut [u8]),
    /// Each launch fills only the front of its `Out` columns, and stores how many elements that
    /// is. The job joins those parts, and adds up the counts.
    Count(&'a mut u64),
}

/// The device memory for one part of a job.
pub struct Chunk<'a> {
    pub part: Part,
    pub columns: Vec<SliceMut<'a, u8>>,
    pub summary: SliceMut<'a, u8>,
}

/// Queues the work on one chunk.
pub type Launch<'a> = &'a mut dyn FnMut(&Stream, Chunk) -> Result<()>;

impl Column<'_> {
    pub fn bytes(&self) -> &[u8] {
        match self {
            Self::In(bytes) => bytes,
            Self::InOut(bytes) | Self::Out(bytes) => bytes,
        }
    }

    pub fn input(&self) -> Option<&[u8]> {
        (!matches!(self, Self::Out(_))).then(|| self.bytes())
    }

    pub fn output(&mut self) -> Option<&mut [u8]> {
        match self {
            Self::In(_) => None,
            Self::InOut(bytes) | Self::Out(bytes) => Some(bytes),
        }
    }
}

impl Summary<'_> {
    pub fn bytes(&mut self) -> &mut [u8] {
        match self {
            Self::None => &mut [],
            Self::Total(bytes) | Self::Tally(bytes) => bytes,
            Self::Count(count) => bytemuck::bytes_of_mut(*count),
        }
    }
}

impl Job<'_> {
    /// Calls `launch` for each chunk in order, and at least once.
    pub fn run(mut self, device: &Device, launch: Launch) -> Result<()> {
        let len = self.len;
        device.with_workspace(|workspace| {
            let layout = self.make_room(device, workspace)?;
            let inputs = self.columns.iter().filter_map(Column::input);
            if layout.is_whole()
                && layout.bytes() < LONG_BYTES
                && !workspace.staging.helps_with(inputs)
            {
                device.report_progress(0, len);
                self.run_at_once(workspace, &layout, launch)
            } else {
                self.run_in_chunks(device, workspace, &layout, launch)
            }
        })?;
        device.report_progress(len, len);
        Ok(())
    }

    fn make_room(&mut self, device: &Device, workspace: &mut Workspace) -> Result<Layout> {
        let (budget, scratch) = (workspace.budget, self.needs.scratch_bytes);
        let mut layout = Layout::within(self, budget.saturating_sub(scratch));
        let needed = layout.bytes() + scratch;
        if needed > budget {
            return Err(Error::invalid(format!(
                "the memory budget of {budget} bytes is too small: this call needs {needed}; \
                 raise it with `set_memory_budget`"
            )));
        }
        let mut room = budget - scratch;
        if workspace.memory.len() < layout.bytes() {
            // Half of what is free stays so, for loading kernels and for other threads.
            let spare = device.free_bytes()? / 2 + workspace.memory.len();
            room = room.min(spare.saturating_sub(scratch));
            layout = Layout::within(self, room);
        }
        workspace.reserve(layout.bytes(), room)?;
        if workspace.device_bytes() + scratch > budget {
            workspace.stream.release_scratch();
        }
        Ok(layout)
    }

    /// The way for small jobs: on this thread alone, with no wait before the results.
    fn run_at_once(self, workspace: &mut Workspace, layout: &Layout, launch: Launch) -> Result<()> {
        let Self {
            mut columns,
            mut summary,
            len,
            ..
        } = self;
        let (stream, memory) = (&workspace.stream, workspace.memory.as_slice_mut());
        let inputs = columns.iter().filter_map(Column::input).count();
        let first_output = columns
            .iter()
            .take_while(|column| matches!(column, Column::In(_)))
            .count();
        let (inputs_end, results_at) = (layout.offset(0, inputs), layout.offset(0, first_output));
        let is_tiny = |bytes: &[u8]| bytes.len() <= TINY_BYTES;
        let is_all_tiny =
            columns.iter().all(|column| is_tiny(column.bytes())) && is_tiny(summary.bytes());
        let pins = is_all_tiny && layout.bytes() <= workspace.staging.limit;
        let up_len = if pins { inputs_end } else { 0 };
        let down_len = if pins { layout.bytes() - results_at } else { 0 };
        let (up, down) = workspace
            .staging
            .pinned(up_len + down_len)?
            .split_at_mut(up_len);

        // Tiny inputs go up as one copy. A column that comes back is busy until its upload ends.
        let mut uploads = Vec::with_capacity(inputs);
        let mut targets = Vec::new();
        for (index, column) in columns.iter_mut().enumerate() {
            let offset = layout.offset(0, index);
            if let Some(input) = column.input().filter(|_| pins) {
                up[offset..][..input.len()].copy_from_slice(input);
            }
            match column {
                Column::In(input) => uploads.extend((!pins).then_some((offset, &**input))),
                Column::InOut(bytes) | Column::Out(bytes) => targets.push((index, &mut **bytes)),
            }
        }
        uploads.extend(pins.then_some((0, &*up)));
        stream.after_uploads(memory, &uploads, |mut memory| {
            for (index, bytes) in targets.iter().filter(|(index, _)| !pins && *index < inputs) {
                let target = memory
                    .slice_mut(layout.offset(0, *index)..)?
                    .split_at(bytes.len())?
                    .0;
                stream.after_uploads(target, &[(0, bytes)], |_| Ok(Waited::No))?;
            }
            let chunk = layout.chunk((&mut memory).into(), 0)?;
            if let (Summary::Total(total), true) = (&mut summary, targets.is_empty()) {
                stream.result_bytes(total, |summary| launch(stream, Chunk { summary, ..chunk }))?;
                return Ok(Waited::Yes);
            }
            launch(stream, chunk)?;
            let results = memory.as_slice().slice(results_at..layout.bytes())?;
            let mut waited = Waited::No;
            if pins {
                waited = stream.read_directly(results, down).map(|()| Waited::Yes)?;
            }
            let mut fetch = |offset: usize, target: &mut [u8]| {
                let range = offset - results_at..offset - results_at + target.len();
                if pins || range.is_empty() {
                    target.copy_from_slice(down.get(range).unwrap_or_default());
                    return Ok(());
                }
                waited = Waited::Yes;
                stream.read_directly(results.slice(range)?, target)
            };
            fetch(layout.summary().start, summary.bytes())?;
            for (index, target) in targets {
                let len = match summary {
                    Summary::Count(&mut count) if index >= inputs => count as usize,
                    _ => len,
                };
                fetch(
                    layout.offset(0, index),
                    &mut target[..len * layout.widths[index]],
                )?;
            }
            Ok(waited)
        })
    }

    fn run_in_chunks(
        self,
        device: &Device,
        workspace: &mut Workspace,
        layout: &Layout,
        launch: Launch,
    ) -> Result<()> {
        let Self {
            mut columns,
            mut summary,
            len,
            ..
        } = self;
        let (stream, mut memory) = (&workspace.stream, workspace.memory.as_slice_mut());
        let (chunks, widths) = (layout.chunks(), &layout.widths);
        let bytes = columns.iter().map(|column| column.bytes().len()).sum();

        workspace
            .staging
            .with_copies(memory.region(), bytes, |copies| {
                let uploads = [Batch::default(), Batch::default()];
                let downloads = [Batch::default(), Batch::default()];
                for index in 0..chunks {
                    // The other slot's kernel is done, so its inputs can be replaced.
                    for next in (if index == 0 { 0 } else { index + 1 })..chunks.min(index + 2) {
                        let Part { start, len, .. } = layout.part(next);
                        for (place, (column, width)) in columns.iter().zip(widths).enumerate() {
                            if let &Column::In(input) = column {
                                let source = &input[start * width..][..len * width];
                                copies.upload(
                                    &uploads[next % 2],
                                    source,
                                    layout.offset(next, place),
                                );
                            }
                        }
                    }
                    let part = layout.part(index);
                    copies.wait(&uploads[index % 2])?;
                    copies.wait(&downloads[index % 2])?;
                    for (place, (column, width)) in columns.iter().zip(widths).enumerate() {
                        if let Column::InOut(rest) = column {
                            copies.upload_now(
                                &rest[..part.len * width],
                                layout.offset(index, place),
                            )?;
                        }
                    }
                    device.report_progress(part.start, len);

                    let chunk = layout.chunk((&mut memory).into(), index)?;
                    let mut produced = part.len as u64;
                    match &mut summary {
                        Summary::Total(total) if index + 1 == chunks => {
                            stream.result_bytes(total, |summary| {
                                launch(stream, Chunk { summary, ..chunk })
                            })?;
                        }
                        Summary::Count(count) => {
                            let bytes = bytemuck::bytes_of_mut(&mut produced);
                            stream.result_bytes(bytes, |summary| {
                                launch(stream, Chunk { summary, ..chunk })
                            })?;
                            **count += produced;
                        }
                        _ => launch(stream, chunk).and_then(|()| stream.synchronize())?,
                    }

                    for (place, (column, width)) in columns.iter_mut().zip(widths).enumerate() {
                        let (rest, len) = match column {
                            Column::In(_) => continue,
                            Column::InOut(rest) => (rest, part.len),
                            Column::Out(rest) => (rest, produced as usize),
                        };
                        let (target, later) = mem::take(rest).split_at_mut(len * width);
                        copies.download(&downloads[index % 2], layout.offset(index, place), target);
                        *rest = later;
                    }
                }
                downloads.iter().try_for_each(|batch| copies.wait(batch))
            })?;

        match summary {
            Summary::Tally(tally) => stream.read(memory.as_slice().slice(layout.summary())?, tally),
            _ => Ok(()),
        }
    }
}
