//! Creates streams only while the GPU has room for them.
//!
//! Driver 580 has corrupted the host's heap in programs where it failed to create a stream for lack of
//! memory. So we refuse first, and keep our own allocations from taking the room meanwhile.

use super::failure::Explain;
use crate::{Error, Memory, Result};
use cust::sys::{self, CUstream, CUstream_flags};
use std::sync::{PoisonError, RwLock};

/// The driver takes memory for streams 2 MiB at a time. The rest is for what else it allocates meanwhile.
const STREAM_ROOM: usize = 16 << 20;

static ROOM: RwLock<()> = RwLock::new(());

/// Runs an allocation of device memory while no stream is being created.
pub fn allocating<R>(allocate: impl FnOnce() -> R) -> R {
    let _room = ROOM.read();
    allocate()
}

/// A new stream in the current context.
pub fn create_stream() -> Result<CUstream> {
    const ACTION: &str = "create a stream";
    let _room = ROOM.write().unwrap_or_else(PoisonError::into_inner);
    let (free, _) = cust::memory::mem_get_info().or_explain(ACTION)?;
    if free < STREAM_ROOM {
        return Err(Error::OutOfMemory {
            memory: Memory::Device,
            needed: STREAM_ROOM as u128,
            free,
        });
    }
    let mut raw = std::ptr::null_mut();
    // SAFETY: the driver writes one handle, which dangles after a failure. cust would drop the flag.
    unsafe { sys::cuStreamCreate(&raw mut raw, CUstream_flags::CU_STREAM_NON_BLOCKING as u32) }
        .or_explain(ACTION)?;
    Ok(raw)
}
