//! The peer's functions that share one signature, which `JOB` in `peer.h` gives.

use super::abi::{Status, check};
use super::{Lacking, Peer, int};
use anyhow::Result;
use std::ffi::{c_int, c_void};

type Job = unsafe extern "C" fn(*mut c_void, u64, u64, u64, c_int, c_int) -> Status;

impl Peer<'_> {
    /// # Safety
    /// `name` must be a `JOB`, and the addresses those of all that it reads and writes for these `sizes`.
    pub(crate) unsafe fn job(
        &self,
        name: &str,
        [a, b, output]: [u64; 3],
        sizes: [usize; 2],
    ) -> Result<()> {
        // SAFETY: the caller promises that the function has this type.
        let job = unsafe { self.library.get::<Job>(format!("peer_{name}")) }.or(Err(Lacking))?;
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
