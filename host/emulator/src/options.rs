//! How to run a launch.

use kernels_gpu::entry::Target;

/// How the emulator runs kernels. By default it uses every core, with the checks off.
#[derive(Clone, Debug, Default)]
pub struct Options {
    pub(crate) checks: bool,
    pub(crate) seed: u64,
    pub(crate) threads: usize,
    pub(crate) check_downloads: Option<bool>,
    pub(crate) poll_limit: Option<u64>,
    compute_capability: Option<(u32, u32)>,
}

impl Options {
    /// Whether to look for data races, reads of unwritten memory and misused barriers.
    /// A checked launch runs on one core, so that its seed replays it.
    ///
    /// Out-of-bounds accesses, panics and deadlocks are reported either way.
    #[must_use]
    pub fn checks(self, checks: bool) -> Self {
        Self { checks, ..self }
    }

    /// Picks the order in which a checked launch runs its blocks and threads.
    #[must_use]
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// The most CPU threads that an unchecked launch uses. 0 means one for each core.
    #[must_use]
    pub fn threads(self, threads: usize) -> Self {
        Self { threads, ..self }
    }

    /// How many polls, by all threads together, may see nothing new before the emulator guesses
    /// that a launch is deadlocked. The default is 250 million, and `u64::MAX` never guesses.
    ///
    /// It takes no guess to report threads whose own variables have stopped changing.
    ///
    /// ```
    /// # use host_emulator::Options;
    /// let patient = Options::default().poll_limit(u64::MAX);
    /// ```
    #[must_use]
    pub fn poll_limit(self, polls: u64) -> Self {
        Self {
            poll_limit: Some(polls),
            ..self
        }
    }

    /// Whether, with the checks on, a download fails if it holds any byte that nothing wrote.
    ///
    /// Until this is set, such a download fails only if the buffer was never written or given to
    /// a kernel as an output. Otherwise it prints a warning, since an output may be partly filled
    /// by design.
    ///
    /// ```
    /// # use host_emulator::Options;
    /// let strict = Options::default().checks(true).check_downloads(true);
    /// ```
    #[must_use]
    pub fn check_downloads(self, check: bool) -> Self {
        Self {
            check_downloads: Some(check),
            ..self
        }
    }

    /// Stands for a GPU of this compute capability: a block has only as much shared memory as there,
    /// a kernel for a later target is refused, and the operations pick the kernels that they would.
    ///
    /// By default a block has the most that any GPU gives, 227 KiB, and kernels of every target run.
    ///
    /// ```
    /// # use host_emulator::Options;
    /// // A T4, where a block may have 64 KiB.
    /// let options = Options::default().compute_capability(7, 5);
    /// ```
    #[must_use]
    pub fn compute_capability(self, major: u32, minor: u32) -> Self {
        Self {
            compute_capability: Some((major, minor)),
            ..self
        }
    }

    /// The last target of the GPU that is named, if one is.
    #[doc(hidden)]
    pub fn target(&self) -> Option<Target> {
        let (major, minor) = self.compute_capability?;
        Some(Target::of_gpu(major, minor))
    }

    /// The most shared memory that a block may have.
    #[doc(hidden)]
    pub fn max_shared_bytes(&self) -> usize {
        1024 * match self.compute_capability {
            Some((..7, _)) => 48,
            Some((7, ..5)) => 96,
            Some((7, _)) => 64,
            Some((8, 0 | 7)) => 163,
            Some((9..=11, _)) | None => 227,
            Some(_) => 99,
        }
    }
}
