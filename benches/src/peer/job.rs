//! The peer's functions that share one signature, which `JOB` in `peer.h` gives.

use super::abi::{Status, check};
use super::{Peer, int};
use anyhow::{Context, Result};
use std::ffi::{c_int, c_void};

type Job = unsafe extern "C" fn(*mut c_void, u64, u64, u64, c_int, c_int) -> Status;

impl Peer<'_> {
    fn find_job(&self, name: &str) -> Option<Job> {
        // SAFETY: the address is only called by `job`, whose caller vouches for it.
        unsafe { self.library.get(format!("peer_{name}")) }
            .ok()
            .map(|job| *job)
    }

    /// Whether the peer's CUB was new enough to have this job.
    pub(crate) fn has_job(&self, name: &str) -> bool {
        self.find_job(name).is_some()
    }

    /// # Safety
    /// `name` must be a `JOB`, and the addresses those of all that it reads and writes for these `sizes`.
    pub(crate) unsafe fn job(
        &self,
        name: &str,
        [a, b, output]: [u64; 3],
        sizes: [usize; 2],
    ) -> Result<()> {
        let job = self
            .find_job(name)
            .context("the peer's library lacks this function")?;
        // SAFETY: the state is live, and the rest is the caller's promise.
        unsafe {
            check(job(
                self.state,
                a,
                b,
                output,
                int(sizes[0])?,
                int(sizes[1])?,
            ))
        }
    }
}
