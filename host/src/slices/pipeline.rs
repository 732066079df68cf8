//! Runs an operation over host memory of any size, with its types erased.
//!
//! While one chunk's kernel runs, the next chunk goes up and the one before comes down. The kernels
//! run in order on one stream, so an operation can carry its state in the stream's scratch.

use super::feed::{self, drain, feed};
use super::layout::Layout;
use super::staging::{CREW_BYTES, Copies};
use super::workspace::Workspace;
use crate::allocation::Allocation;
use crate::{Buffer, Device, Error, Pod, Result, Slice, SliceMut, Stream};
use rayon_core::ThreadPool;
use std::mem;

/// The unit of an operation that could be cut anywhere. Shorter chunks would be all overhead.
const UNIT: usize = 1 << 12;
/// Up to this many bytes, one thread copies an operand faster through pinned memory than directly.
const TINY_BYTES: usize = 256 << 10;

/// The host memory of an operation on `len` elements. What it does not have is empty.
pub struct Job<'a> {
    pub len: usize,
    /// Every chunk but the last is a multiple of this many elements.
    pub unit: usize,
    pub inputs: [&'a [u8]; 2],
    pub output: &'a mut [u8],
    /// A result that all chunks share, such as a total.
    pub summary: &'a mut [u8],
    /// Whether a launch fills only the front of its output, and counts those elements in the
    /// summary, a `u64`. The job joins those parts, and adds up the counts.
    pub packs: bool,
    /// Whether the only result is a summary that is stored once, which a GPU can do across the link.
    pub reduces: bool,
    /// The most scratch that the launches ask their stream for.
    pub scratch_bytes: usize,
}

/// The device memory for the `len` elements of a job from `start` on.
pub struct Chunk<'a> {
    pub start: usize,
    pub len: usize,
    pub inputs: [Slice<'a, u8>; 2],
    pub output: SliceMut<'a, u8>,
    pub summary: SliceMut<'a, u8>,
}

/// Queues the work on one chunk.
pub type Launch<'a> = &'a mut dyn FnMut(&Stream, Chunk) -> Result<()>;

impl<'a> Job<'a> {
    /// A job with one input, and no results yet.
    pub fn over<T: Pod>(input: &'a [T]) -> Self {
        Self {
            len: input.len(),
            unit: UNIT,
            inputs: [bytemuck::cast_slice(input), &[]],
            output: &mut [],
            summary: &mut [],
            packs: false,
            reduces: false,
            scratch_bytes: 0,
        }
    }

    /// Calls `launch` for each chunk in order, and at least once.
    pub fn run(self, device: &Device, launch: Launch) -> Result<()> {
        let len = self.len;
        device.with_workspace(|workspace| {
            let layout = self.make_room(device, workspace)?;
            let helpers = self.helpers(workspace, layout);
            if layout.is_whole() && (layout.bytes() < CREW_BYTES || helpers.is_some()) {
                device.report_progress(0, len);
                self.run_at_once(workspace, layout, helpers, launch)
            } else {
                self.run_in_chunks(device, workspace, layout, launch)
            }
        })?;
        device.report_progress(len, len);
        Ok(())
    }

    fn make_room(&self, device: &Device, workspace: &mut Workspace) -> Result<Layout> {
        let (budget, scratch) = (workspace.budget, self.scratch_bytes);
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
        workspace.reserve(device, layout.bytes(), room)?;
        if workspace.device_bytes() + scratch > budget {
            workspace.stream.release_scratch();
        }
        Ok(layout)
    }

    /// The threads that would help to move the whole job at once, if that is the fastest way.
    fn helpers(&self, workspace: &Workspace, layout: Layout) -> Option<&'static ThreadPool> {
        if !layout.is_whole() || layout.bytes() > workspace.staging.limit {
            return None;
        }
        let helpers = feed::helpers(self.inputs[0].len() + self.inputs[1].len())?;
        let pinned = &workspace.stream.device().0.pinned;
        (!self.inputs.iter().any(|input| pinned.holds(input))).then_some(helpers)
    }

    /// The way for small jobs: in one piece, with no wait before the results.
    fn run_at_once(
        self,
        workspace: &mut Workspace,
        layout: Layout,
        helpers: Option<&ThreadPool>,
        launch: Launch,
    ) -> Result<()> {
        let (stream, mut memory) = (&workspace.stream, workspace.memory.as_slice_mut());
        let [_, second_at, results_at] = [0, 1, 2].map(|operand| layout.offset(0, operand));
        let may_pin = layout.bytes() <= workspace.staging.limit;
        let is_tiny = |operand: &[u8]| may_pin && operand.len() <= TINY_BYTES;
        let pins_inputs = helpers.is_some() || is_tiny(self.inputs[0]);
        let pins_results = is_tiny(self.output) && is_tiny(self.summary);
        let up_len = if pins_inputs { results_at } else { 0 };
        let down_len = if pins_results || helpers.is_some() {
            layout.bytes() - results_at
        } else {
            0
        };
        let (up, down) = workspace
            .staging
            .pinned(up_len + down_len)?
            .split_at_mut(up_len);

        let inputs = [(0, self.inputs[0]), (second_at, self.inputs[1])];
        let region = memory.region();
        let mut finish = || {
            let chunk = layout.chunk((&mut memory).into(), 0, self.len)?;
            if self.reduces && pins_results && stream.device().is_gpu() {
                reduce_into_pinned(stream, chunk, launch, down)?;
                self.summary.copy_from_slice(down);
                return Ok(());
            }
            launch(stream, chunk)?;
            let results = memory.as_slice().slice(results_at..layout.bytes())?;
            if pins_results {
                stream.read_directly(results, down)?;
            }
            let fetch = |offset: usize, target: &mut [u8]| {
                let range = offset..offset + target.len();
                if pins_results || range.is_empty() {
                    target.copy_from_slice(down.get(range).unwrap_or_default());
                    return Ok(());
                }
                stream.read_directly(results.slice(range)?, target)
            };
            fetch(layout.summary().start - results_at, self.summary)?;
            let len = match self.packs {
                true => bytemuck::pod_read_unaligned::<u64>(self.summary) as usize,
                false => self.len,
            };
            let output = &mut self.output[..len * layout.widths[2]];
            match helpers {
                Some(helpers) if !pins_results => drain(stream, results, down, helpers, output),
                _ => fetch(0, output),
            }
        };
        stream.after_uploads(
            region,
            |upload| feed(&inputs, up, helpers, upload),
            &mut finish,
        )
    }

    fn run_in_chunks(
        self,
        device: &Device,
        workspace: &mut Workspace,
        layout: Layout,
        launch: Launch,
    ) -> Result<()> {
        let (stream, mut memory) = (&workspace.stream, workspace.memory.as_slice_mut());
        let (chunk_len, mut output, mut written) = (layout.chunk_len, self.output, 0);
        let chunks = self.len.div_ceil(chunk_len.max(1)).max(1);
        let span = |index: usize| index * chunk_len..self.len.min((index + 1) * chunk_len);
        let bytes = self.inputs[0].len() + self.inputs[1].len() + output.len();

        workspace
            .staging
            .with_crew(memory.region(), bytes, |crew| {
                let upload = |index: usize| {
                    let (copies, span) = (Copies::new(), span(index));
                    for (operand, input) in
                        self.inputs.iter().enumerate().filter(|_| index < chunks)
                    {
                        let width = layout.widths[operand];
                        let source = &input[span.start * width..span.end * width];
                        crew.upload(&copies, source, layout.offset(index, operand));
                    }
                    copies
                };
                let (mut uploads, mut downloads) = (upload(0), [Copies::new(), Copies::new()]);
                for index in 0..chunks {
                    // The other slot's kernel is done, so its inputs can be replaced.
                    mem::replace(&mut uploads, upload(index + 1)).wait()?;
                    mem::replace(&mut downloads[index % 2], Copies::new()).wait()?;
                    device.report_progress(span(index).start, self.len);

                    let len = span(index).len();
                    launch(stream, layout.chunk((&mut memory).into(), index, len)?)?;
                    let mut produced = [len as u64];
                    if self.packs {
                        let count = memory.as_slice().slice(layout.summary())?;
                        stream.read(count.cast()?, &mut produced)?;
                    }
                    stream.synchronize()?;

                    let bytes = produced[0] as usize * layout.widths[2];
                    let (target, rest) = mem::take(&mut output).split_at_mut(bytes);
                    crew.download(&downloads[index % 2], layout.offset(index, 2), target);
                    (output, written) = (rest, written + produced[0]);
                }
                downloads.into_iter().try_for_each(Copies::wait)
            })?;

        if self.packs {
            self.summary.copy_from_slice(&written.to_ne_bytes());
            return Ok(());
        }
        stream.read(memory.as_slice().slice(layout.summary())?, self.summary)
    }
}

/// Has the kernel store its summary in `pinned`, which saves a copy. A GPU sees pinned memory at
/// the host's address.
fn reduce_into_pinned(
    stream: &Stream,
    chunk: Chunk,
    launch: Launch,
    pinned: &mut [u8],
) -> Result<()> {
    // Dropping this waits for the kernel, so no path leaves it writing.
    let memory = Allocation::borrowed(stream.device(), pinned.as_mut_ptr() as u64);
    let mut memory = Buffer::new(memory, pinned.len());
    let summary = memory.as_slice_mut();
    launch(stream, Chunk { summary, ..chunk })?;
    stream.synchronize()
}
