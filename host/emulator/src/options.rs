//! How to run a launch.

/// How the emulator runs kernels. By default it uses every core, with the checks off.
#[derive(Clone, Debug, Default)]
pub struct Options {
    pub(crate) checks: bool,
    pub(crate) seed: u64,
    pub(crate) threads: usize,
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
}
