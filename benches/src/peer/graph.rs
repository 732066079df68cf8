//! The peer's calls as a CUDA graph.

use super::Peer;
use anyhow::Result;
use std::{ffi::c_void, ptr};

/// Calls of the peer that were recorded.
pub(crate) struct PeerGraph<'p> {
    peer: &'p Peer<'p>,
    executable: *mut c_void,
}

impl Peer<'_> {
    /// Records `calls` repeats of `call`, after one that runs and allocates the peer's scratch.
    ///
    /// # Safety
    /// While the graph is used, the call's buffers must live and the peer must get no other job,
    /// which could move its scratch.
    pub(crate) unsafe fn capture(
        &self,
        calls: usize,
        mut call: impl FnMut() -> Result<()>,
    ) -> Result<PeerGraph<'_>> {
        call()?;
        call_named!(self.begin_capture())?;
        let recorded = (0..calls).try_for_each(|_| call());
        let mut executable = ptr::null_mut();
        let ended = (|| call_named!(self.end_capture(&raw mut executable)))();
        let graph = ended.map(|()| PeerGraph {
            peer: self,
            executable,
        });
        recorded.and(graph)
    }
}

impl PeerGraph<'_> {
    pub fn replay(&self) -> Result<()> {
        let peer = self.peer;
        call_named!(peer.replay(self.executable))
    }

    fn destroy(&self) -> Result<()> {
        let peer = self.peer;
        call_named!(peer.destroy_graph(self.executable))
    }
}

impl Drop for PeerGraph<'_> {
    fn drop(&mut self) {
        // A failure of the stream is also reported by the stream.
        let _ = self.destroy();
    }
}
