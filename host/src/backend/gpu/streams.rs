//! Creates the driver's streams, and keeps them for the next queue.
//!
//! Once driver 580 has failed to create a stream for lack of memory, destroying others can use freed
//! host memory. So a stream is created only while the GPU has room, and is seldom destroyed.

use super::context::Context;
use super::failure::Explain;
use crate::backend::{RESULT_BYTES, lock};
use crate::{Error, Memory, Result};
use cust::memory;
use cust::stream::Stream;
use cust::sys::{self, CUstream, CUstream_flags};
use std::mem::{self, ManuallyDrop};
use std::sync::atomic::AtomicU32;
use std::sync::{Mutex, PoisonError, RwLock};

/// The driver takes memory for streams 2 MiB at a time. The rest is for what else it allocates meanwhile.
const STREAM_ROOM: usize = 16 << 20;
const MAX_SPARE: usize = 256;
const ACTION: &str = "create a stream";

static ROOM: RwLock<()> = RwLock::new(());

/// Runs an allocation of device memory while no stream is being created.
pub fn allocating<R>(allocate: impl FnOnce() -> R) -> R {
    let _room = ROOM.read();
    allocate()
}

/// Pinned memory, which the GPU reaches at the same address. So reading it costs no copy.
#[repr(C)]
pub struct Mapped {
    pub result: [u8; RESULT_BYTES],
    pub fault: [AtomicU32; 4],
}

/// A stream, and the memory through which its kernels answer.
pub struct Channel {
    context: Context,
    pub stream: ManuallyDrop<Stream>,
    owns_stream: bool,
    pub mapped: *mut Mapped,
}

// SAFETY: the record is atomic, and the driver lets any thread use a stream.
unsafe impl Send for Channel {}
// SAFETY: as above.
unsafe impl Sync for Channel {}

impl Channel {
    /// # Safety
    /// A `foreign` stream must belong to the context and outlive the channel.
    pub unsafe fn new(context: Context, foreign: Option<CUstream>) -> Result<Self> {
        let _current = context.enter()?;
        // SAFETY: the memory is zeroed before anything reads it.
        let mapped = unsafe {
            let bytes = memory::cuda_malloc_locked::<u8>(size_of::<Mapped>()).or_explain(ACTION)?;
            bytes.write_bytes(0, size_of::<Mapped>());
            bytes
        };
        let raw = foreign.map_or_else(create, Ok).inspect_err(|_| {
            // SAFETY: nothing else has the memory.
            let _ = unsafe { memory::cuda_free_locked(mapped) };
        })?;
        Ok(Self {
            context,
            // SAFETY: in cust 0.3.2 the handle is the only field, and there is no such constructor.
            stream: ManuallyDrop::new(unsafe { mem::transmute::<CUstream, Stream>(raw) }),
            owns_stream: foreign.is_none(),
            mapped: mapped.cast(),
        })
    }
}

impl Drop for Channel {
    fn drop(&mut self) {
        let Ok(_current) = self.context.enter() else {
            return;
        };
        // SAFETY: the driver's free waits for any kernel that may write the record, and neither
        // field is used again.
        unsafe {
            let _ = memory::cuda_free_locked(self.mapped.cast::<u8>());
            if self.owns_stream {
                ManuallyDrop::drop(&mut self.stream);
            }
        }
    }
}

/// Channels with no work, no fault on record, and a handle that no other code has.
#[derive(Default)]
pub struct Spares(Mutex<Vec<Channel>>);

impl Spares {
    pub fn take(&self) -> Option<Channel> {
        lock(&self.0).pop()
    }

    pub fn keep(&self, channel: Channel) {
        let mut spares = lock(&self.0);
        if spares.len() < MAX_SPARE {
            spares.push(channel);
        }
    }
}

/// A new stream in the current context. Our own allocations cannot take its room meanwhile.
fn create() -> Result<CUstream> {
    let _room = ROOM.write().unwrap_or_else(PoisonError::into_inner);
    let (free, _) = memory::mem_get_info().or_explain(ACTION)?;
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
