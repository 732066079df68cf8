//! Work that is recorded once, and replayed with one call.

use super::device::Device;
use super::recording::{Held, Recording};
use super::scratch::ScratchPool;
use super::stream::Stream;
use crate::backend::{Command, Executable, Queue, lock};
use crate::{Error, Result};
use std::fmt;
use std::sync::{Arc, Mutex, Weak};

/// The work that [`Stream::capture`] recorded. It keeps alive all the memory that the work uses.
pub struct Graph {
    /// One for each stream, since a launch names the stream's fault record.
    instances: Mutex<Vec<Instance>>,
    commands: Vec<Command>,
    held: Vec<Held>,
    device: Device,
}

struct Instance {
    queue: Weak<dyn Queue>,
    executable: Option<Box<dyn Executable>>,
}

/// Ends a recording, even in a panic, and gives the stream its own scratch back.
struct Capturing<'a> {
    stream: &'a Stream,
    scratch: ScratchPool,
    generation: u64,
}

impl Stream {
    /// Records the work that `queue_work` puts on this stream, and runs none of it. Returns the
    /// graph, and what `queue_work` returned.
    ///
    /// A replay uses the same buffers, with whatever they hold by then, and the same values of all
    /// other arguments. Uploads, downloads, events and waits cannot be recorded, and are errors.
    ///
    /// ```
    /// let stream = host::Device::auto().stream()?;
    /// let mut x = stream.upload(&[1, 2, 3])?;
    /// let (graph, fourth_powers) = stream.capture(|| {
    ///     let squares = stream.multiply(&x, &x)?;
    ///     stream.multiply(&squares, &squares)
    /// })?;
    /// stream.replay(&graph)?;
    /// assert_eq!(stream.download(&fourth_powers)?, [1, 16, 81]);
    ///
    /// stream.write(&[4, 5, 6], &mut x)?;
    /// stream.replay(&graph)?;
    /// assert_eq!(stream.download(&fourth_powers)?, [256, 625, 1296]);
    /// # Ok::<(), host::Error>(())
    /// ```
    pub fn capture<R>(&self, queue_work: impl FnOnce() -> Result<R>) -> Result<(Graph, R)> {
        self.refuse_to_record("another capture")?;
        // New scratch is cleared by the graph itself, so every replay finds it as the first did.
        let capturing = Capturing {
            stream: self,
            scratch: ScratchPool::default(),
            generation: self.scratch.generation(),
        };
        self.scratch.swap(&capturing.scratch);
        self.recording.replace(Some(Recording::default()));
        let result = queue_work()?;
        let recording = self
            .recording
            .take()
            .expect("only a capture ends its recording");
        drop(capturing);

        let (commands, held) = recording.finish()?;
        let graph = Graph {
            instances: Mutex::default(),
            commands,
            held,
            device: self.device().clone(),
        };
        graph.instance(&mut lock(&graph.instances), self)?;
        Ok((graph, result))
    }

    /// Queues all of a graph's work. Any stream of the graph's device can do that, and within a
    /// capture the work becomes part of the new graph.
    pub fn replay(&self, graph: &Graph) -> Result<()> {
        if graph.device != *self.device() {
            return Err(Error::invalid(
                "the graph belongs to another device than the stream",
            ));
        }
        // The lock keeps two replays of one graph apart.
        let mut instances = lock(&graph.instances);
        let executable = match self.recording.borrow().is_some() {
            true => None,
            false => graph.instance(&mut instances, self)?,
        };
        let regions = graph.held.iter().map(Held::region);
        self.submit(regions.clone(), |queue| {
            if regions
                .clone()
                .any(|region| region.allocation.is_returned())
            {
                return Err(Error::invalid(
                    "the graph uses a buffer over other code's memory, and that buffer was dropped",
                ));
            }
            // SAFETY: the graph holds all that its commands use, and `submit` orders and claims it.
            unsafe {
                match executable {
                    Some(executable) => self.device().with_room(|| executable.launch(queue)),
                    None => graph
                        .commands
                        .iter()
                        .try_for_each(|command| command.run(queue)),
                }
            }
        })
    }

    /// Does `work` at once, even within a capture.
    pub(crate) fn unrecorded<R>(&self, work: impl FnOnce() -> R) -> R {
        let recording = self.recording.take();
        let result = work();
        self.recording.replace(recording);
        result
    }
}

impl Graph {
    fn instance<'a>(
        &self,
        instances: &'a mut Vec<Instance>,
        stream: &Stream,
    ) -> Result<Option<&'a dyn Executable>> {
        let queue = Arc::downgrade(&stream.queue);
        instances.retain(|instance| instance.queue.strong_count() > 0);
        let known = instances
            .iter()
            .position(|instance| instance.queue.ptr_eq(&queue));
        if known.is_none() {
            let executable = self
                .device
                .with_room(|| stream.queue.instantiate(&self.commands))?;
            instances.push(Instance { queue, executable });
        }
        Ok(instances[known.unwrap_or(instances.len() - 1)]
            .executable
            .as_deref())
    }
}

impl Drop for Capturing<'_> {
    fn drop(&mut self) {
        self.stream.recording.take();
        self.stream.scratch.swap(&self.scratch);
        // A fault that came to light meanwhile was from work on this scratch.
        if self.stream.scratch.generation() != self.generation {
            self.stream.release_scratch();
        }
    }
}

impl fmt::Debug for Graph {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "a graph of {} steps on {:?}",
            self.commands.len(),
            self.device
        )
    }
}
