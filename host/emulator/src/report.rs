//! What went wrong in a launch, and how that is shown.

use crate::Options;
use kernels_gpu::Dim3;
use std::panic::Location;
use std::{fmt, fs};

/// The kind of mistake in a [`Report`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Problem {
    /// Two threads used the same bytes with nothing to order them. One wrote, and one was not atomic.
    DataRace,
    /// An index was outside a view.
    OutOfBounds,
    /// A thread or a download read memory that nothing had written.
    UninitializedRead,
    /// Only part of a block reached a barrier.
    DivergentBarrier,
    /// Threads of one block waited at different barriers.
    MismatchedBarriers,
    /// Only part of a warp reached a shuffle, a vote or a warp barrier.
    MissingLane,
    /// Every thread waited for something that none would do.
    Deadlock,
    /// A thread panicked.
    Panic,
    /// The shape or the arguments did not suit the kernel.
    InvalidLaunch,
    /// The system had no memory for the emulator's stacks or records.
    OutOfMemory,
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::DataRace => "data race",
            Self::OutOfBounds => "out-of-bounds access",
            Self::UninitializedRead => "uninitialized read",
            Self::DivergentBarrier => "divergent barrier",
            Self::MismatchedBarriers => "mismatched barriers",
            Self::MissingLane => "missing lane",
            Self::Deadlock => "deadlock",
            Self::Panic => "panic",
            Self::InvalidLaunch => "invalid launch",
            Self::OutOfMemory => "out of memory",
        })
    }
}

/// The first problem in an emulated launch or download. It prints like a compiler's diagnostic.
#[derive(Clone)]
pub struct Report {
    problem: Problem,
    kernel: &'static str,
    summary: String,
    element: Option<(&'static str, usize)>,
    labels: Vec<Label>,
    help: Option<&'static str>,
    seed: Option<u64>,
}

/// What one thread did, and where.
#[derive(Clone)]
struct Label {
    block: Dim3,
    thread: Dim3,
    source: Option<Source>,
    action: String,
}

/// A place in a source file.
#[derive(Clone)]
pub(crate) struct Source {
    file: String,
    line: usize,
    column: usize,
}

impl From<&Location<'_>> for Source {
    fn from(location: &Location) -> Self {
        Self {
            file: location.file().to_owned(),
            line: location.line() as usize,
            column: location.column() as usize,
        }
    }
}

impl Source {
    /// The line's text. Paths are relative to a workspace, which may be above the working directory.
    fn text(&self) -> Option<String> {
        let directory = std::env::current_dir().ok()?;
        let read = |root: &std::path::Path| fs::read_to_string(root.join(&self.file)).ok();
        let file = directory.ancestors().find_map(read)?;
        let line = file.lines().nth(self.line.checked_sub(1)?)?;
        Some(line.replace(char::is_control, " "))
    }
}

impl Report {
    /// The kind of mistake.
    pub fn kind(&self) -> Problem {
        self.problem
    }

    /// The name of the kernel's entry, such as `vec_add_f32`. It is empty for a download.
    pub fn kernel(&self) -> &'static str {
        self.kernel
    }

    /// The `blockIdx` of the thread that ran into the problem, if a thread did.
    pub fn block(&self) -> Option<Dim3> {
        self.labels.first().map(|label| label.block)
    }

    /// The `threadIdx` of the thread that ran into the problem, if a thread did.
    pub fn thread(&self) -> Option<Dim3> {
        self.labels.first().map(|label| label.thread)
    }

    /// The file and line at which that thread was.
    pub fn location(&self) -> Option<(&str, usize)> {
        let source = self.labels.first()?.source.as_ref()?;
        Some((&source.file, source.line))
    }

    /// The parameter's name and the index in it, if the problem concerns one element.
    pub fn element(&self) -> Option<(&'static str, usize)> {
        self.element
    }

    /// The seed that replays the launch, if the checks were on.
    pub fn seed(&self) -> Option<u64> {
        self.seed
    }

    pub(crate) fn new(problem: Problem, summary: impl Into<String>) -> Box<Self> {
        Box::new(Self {
            problem,
            kernel: "",
            summary: summary.into(),
            element: None,
            labels: Vec::new(),
            help: None,
            seed: None,
        })
    }

    /// Adds that a `(block, thread)` did `action`. The first one added is the thread at fault.
    pub(crate) fn label(
        mut self: Box<Self>,
        (block, thread): (Dim3, Dim3),
        source: Option<impl Into<Source>>,
        action: impl Into<String>,
    ) -> Box<Self> {
        self.labels.push(Label {
            block,
            thread,
            source: source.map(Into::into),
            action: action.into(),
        });
        self
    }

    pub(crate) fn about(mut self: Box<Self>, element: Option<(&'static str, usize)>) -> Box<Self> {
        self.element = element;
        self
    }

    pub(crate) fn help(mut self: Box<Self>, help: &'static str) -> Box<Self> {
        self.help = Some(help);
        self
    }

    pub(crate) fn in_launch(
        mut self: Box<Self>,
        kernel: &'static str,
        options: &Options,
    ) -> Box<Self> {
        self.kernel = kernel;
        self.seed = options.checks.then_some(options.seed);
        self
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (problem, summary) = (self.problem, &self.summary);
        match self.kernel {
            "" => write!(f, "{problem} in a download: {summary}")?,
            kernel => write!(f, "{problem} in kernel `{kernel}`: {summary}")?,
        }
        let sources = self.labels.iter().filter_map(|label| label.source.as_ref());
        let width = sources
            .map(|source| source.line.to_string().len())
            .max()
            .unwrap_or(1);
        let margin = " ".repeat(width);
        for label in &self.labels {
            let said = format!(
                "block {} thread {} {}",
                label.block, label.thread, label.action
            );
            let Some(source @ Source { file, line, column }) = &label.source else {
                write!(f, "\n{margin} = note: {said}")?;
                continue;
            };
            write!(f, "\n{margin}--> {file}:{line}:{column}\n{margin} |")?;
            match source.text() {
                Some(text) => {
                    let indent = column.saturating_sub(1);
                    let in_name = |c: &char| c.is_alphanumeric() || *c == '_';
                    let name = text.chars().skip(indent).take_while(in_name).count();
                    let (indent, marks) = (" ".repeat(indent), "^".repeat(name.max(1)));
                    write!(
                        f,
                        "\n{line:width$} | {text}\n{margin} | {indent}{marks} {said}"
                    )?;
                }
                None => write!(f, " {said}")?,
            }
        }
        if let Some(help) = self.help {
            write!(f, "\n{margin} = help: {help}")?;
        }
        if let Some(seed) = self.seed {
            write!(f, "\n{margin} = note: seed {seed} replays this launch")?;
        }
        Ok(())
    }
}

/// The same as `Display`, so that `unwrap` in a test shows the diagnostic.
impl fmt::Debug for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Report {}
