//! Work that is written down in place of being done, to be queued later.

use super::{Event, Launch, Queue, RawArg, lock};
use crate::{Error, Result, Shape};
use kernels_gpu::entry::{Entry, ParamKind, RawView};
use std::{ops::Range, sync::Mutex};

/// One call on a [`Queue`].
pub enum Command {
    Launch(OwnedLaunch),
    Copy {
        source: u64,
        target: u64,
        bytes: usize,
    },
    Fill {
        target: u64,
        bytes: usize,
        byte: u8,
    },
}

/// A [`Launch`] that owns its arguments.
pub struct OwnedLaunch {
    entry: &'static Entry,
    shape: Shape,
    shared_bytes: usize,
    constants: Vec<u8>,
    arguments: Vec<OwnedArg>,
}

enum OwnedArg {
    Value(Vec<u8>),
    Global(RawView),
    /// A view of shared or constant memory, which starts at an offset.
    Local(RawView),
}

/// A queue that only takes notes, and refuses what needs the host.
#[derive(Default)]
pub struct Recorder(pub Mutex<Vec<Command>>);

impl Command {
    /// # Safety
    /// As for the method of [`Queue`] that this stands for.
    pub unsafe fn run(&self, queue: &dyn Queue) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe {
            match *self {
                Self::Launch(ref owned) => owned.with(|launch| queue.launch(launch)),
                Self::Copy {
                    source,
                    target,
                    bytes,
                } => queue.copy(source, target, bytes),
                Self::Fill {
                    target,
                    bytes,
                    byte,
                } => queue.fill(target, bytes, byte),
            }
        }
    }

    /// Makes the command use the memory at `to` in place of that at `from`.
    pub fn relocate(&mut self, from: &Range<u64>, to: u64) {
        let relocate = |address: &mut u64| {
            if from.contains(address) {
                *address = *address - from.start + to;
            }
        };
        match self {
            Self::Launch(launch) => {
                for argument in &mut launch.arguments {
                    if let OwnedArg::Global(view) = argument {
                        relocate(&mut view.start);
                    }
                }
            }
            Self::Copy { source, target, .. } => [source, target].into_iter().for_each(relocate),
            Self::Fill { target, .. } => relocate(target),
        }
    }
}

impl OwnedLaunch {
    fn new(launch: &Launch) -> Self {
        let kinds = launch.entry.params().iter().map(|param| param.kind);
        let own = |(argument, kind): (&RawArg, _)| match (*argument, kind) {
            (RawArg::Value(bytes), _) => OwnedArg::Value(bytes.to_vec()),
            (RawArg::View(view), ParamKind::Shared | ParamKind::Constant) => OwnedArg::Local(view),
            // An empty view may point past its allocation, where it would miss a relocation.
            (RawArg::View(RawView { len: 0, .. }), _) => {
                OwnedArg::Global(RawView { start: 0, len: 0 })
            }
            (RawArg::View(view), _) => OwnedArg::Global(view),
        };
        Self {
            entry: launch.entry,
            shape: launch.shape,
            shared_bytes: launch.shared_bytes,
            constants: launch.constants.to_vec(),
            arguments: launch.arguments.iter().zip(kinds).map(own).collect(),
        }
    }

    /// Lends the launch to `call`.
    pub fn with<R>(&self, call: impl FnOnce(&Launch) -> R) -> R {
        let arguments = self.arguments.iter().map(|argument| match argument {
            OwnedArg::Value(bytes) => RawArg::Value(bytes),
            OwnedArg::Global(view) | OwnedArg::Local(view) => RawArg::View(*view),
        });
        call(&Launch {
            entry: self.entry,
            shape: self.shape,
            shared_bytes: self.shared_bytes,
            constants: &self.constants,
            arguments: &arguments.collect::<Vec<_>>(),
        })
    }
}

impl Recorder {
    /// The one kind of refused work that has a form which can be recorded.
    pub const WAITED_RESULT: &str = "a result that the host waits for";

    /// The error for `work` that a graph cannot hold.
    pub fn refusal(work: &str) -> Error {
        let advice = match work {
            Self::WAITED_RESULT => {
                "leave it on the device with the function in `host::ops`, or the `queue` form of \
                 a `#[gpu]` function"
            }
            _ => "do that before `capture`, or after `replay`",
        };
        Error::invalid(format!("{work} cannot be recorded in a graph; {advice}"))
    }

    fn note(&self, bytes: usize, command: Command) -> Result<()> {
        lock(&self.0).extend((bytes > 0).then_some(command));
        Ok(())
    }
}

impl Queue for Recorder {
    unsafe fn upload(&self, _: *const u8, _: u64, _: usize) -> Result<()> {
        Err(Self::refusal("an upload"))
    }

    unsafe fn download(&self, _: u64, _: *mut u8, _: usize) -> Result<()> {
        Err(Self::refusal("a download"))
    }

    unsafe fn copy(&self, source: u64, target: u64, bytes: usize) -> Result<()> {
        self.note(
            bytes,
            Command::Copy {
                source,
                target,
                bytes,
            },
        )
    }

    unsafe fn fill(&self, target: u64, bytes: usize, byte: u8) -> Result<()> {
        self.note(
            bytes,
            Command::Fill {
                target,
                bytes,
                byte,
            },
        )
    }

    unsafe fn launch(&self, launch: &Launch) -> Result<()> {
        lock(&self.0).push(Command::Launch(OwnedLaunch::new(launch)));
        Ok(())
    }

    fn record(&self) -> Result<Box<dyn Event>> {
        Err(Self::refusal("an event"))
    }

    fn wait_for(&self, _: &dyn Event) -> Result<()> {
        Err(Self::refusal("a wait"))
    }

    fn wait(&self) -> Result<()> {
        Err(Self::refusal("a wait"))
    }

    fn fault(&self) -> Option<Error> {
        None
    }

    fn clear_fault(&self) {}
}
