//! The emulator as a device. Work is done as it is queued, but as on a GPU a kernel's failure
//! shows at the next wait.

use super::{Backend, DeviceInfo, Event, Launch, PINNED_ALIGN, Queue, RawArg};
use super::{host_memory, lock, own_event};
use crate::{Dim3, Error, Result};
use host_emulator::{Argument, Memory, Options};
use kernels_gpu::entry::ParamKind;
use std::alloc::{self, Layout};
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};
use std::{ptr::NonNull, slice};

/// Smaller allocations skip asking the system what is free.
const LARGE_BYTES: usize = 1 << 24;

pub struct Emulator {
    info: DeviceInfo,
    options: Options,
    heap: Arc<Mutex<Heap>>,
}

/// Allocations by their made-up addresses.
struct Heap {
    memories: BTreeMap<u64, Memory>,
    next_address: u64,
}

struct EmulatorQueue {
    options: Options,
    heap: Arc<Mutex<Heap>>,
    fault: Mutex<Option<Error>>,
}

impl Emulator {
    pub fn new(options: Options) -> Self {
        let info = DeviceInfo {
            name: "CPU emulator".into(),
            compute_capability: None,
            driver_version: None,
            multiprocessors: std::thread::available_parallelism().map_or(1, usize::from),
            memory_bytes: host_memory().total,
            l2_bytes: 0,
            max_shared_bytes: options.max_shared_bytes(),
            max_block_threads: 1024,
            max_block: Dim3::new(1024, 1024, 64),
            max_grid: Dim3::new(i32::MAX as usize, 65535, 65535),
            target: options.target(),
        };
        // Empty buffers point at address 0.
        let memories = Memory::new(0).map(|empty| (0, empty)).into_iter().collect();
        Self {
            info,
            options,
            heap: Arc::new(Mutex::new(Heap {
                memories,
                next_address: 256,
            })),
        }
    }
}

impl Backend for Emulator {
    fn info(&self) -> &DeviceInfo {
        &self.info
    }

    fn free_bytes(&self) -> Result<usize> {
        Ok(host_memory().free)
    }

    fn load_time(&self) -> Duration {
        Duration::ZERO
    }

    fn queue(&self) -> Result<Box<dyn Queue>> {
        Ok(Box::new(EmulatorQueue {
            options: self.options.clone(),
            heap: self.heap.clone(),
            fault: Mutex::new(None),
        }))
    }

    fn allocate(&self, bytes: usize) -> Result<Option<u64>> {
        if bytes >= LARGE_BYTES && bytes > host_memory().free {
            return Ok(None);
        }
        Ok(Memory::new(bytes).map(|memory| {
            let mut heap = lock(&self.heap);
            let address = heap.next_address;
            // The gap keeps the end of one allocation from being the start of the next.
            heap.next_address += (bytes as u64 + 1).next_multiple_of(256);
            heap.memories.insert(address, memory);
            address
        }))
    }

    fn allocate_pinned(&self, bytes: usize) -> Result<Option<NonNull<u8>>> {
        let layout = Layout::from_size_align(bytes.max(1), PINNED_ALIGN).ok();
        // SAFETY: the size is not zero.
        Ok(layout.and_then(|layout| NonNull::new(unsafe { alloc::alloc(layout) })))
    }

    fn cache_limit(&self) -> usize {
        4 * LARGE_BYTES
    }

    fn recycle(&self, address: u64) {
        if let Some(memory) = lock(&self.heap).memories.get_mut(&address) {
            // New memory counts as never written.
            *memory = Memory::new(memory.len()).unwrap_or_else(|| memory.clone());
        }
    }

    unsafe fn free(&self, address: u64) {
        lock(&self.heap).memories.remove(&address);
    }

    unsafe fn free_pinned(&self, start: NonNull<u8>, bytes: usize) {
        // SAFETY: the layout that `allocate_pinned` checked and used.
        unsafe {
            alloc::dealloc(
                start.as_ptr(),
                Layout::from_size_align_unchecked(bytes.max(1), PINNED_ALIGN),
            )
        }
    }
}

impl EmulatorQueue {
    /// The allocation that holds `address`, and the offset in it.
    fn find(&self, address: u64) -> (Memory, usize) {
        let heap = lock(&self.heap);
        let (start, memory) = heap
            .memories
            .range(..=address)
            .next_back()
            .expect("address 0 is always mapped");
        (memory.clone(), (address - start) as usize)
    }
}

impl Queue for EmulatorQueue {
    unsafe fn upload(&self, source: *const u8, target: u64, bytes: usize) -> Result<()> {
        let (memory, offset) = self.find(target);
        // SAFETY: the caller's promise.
        memory.write(offset, unsafe { slice::from_raw_parts(source, bytes) });
        Ok(())
    }

    unsafe fn download(&self, source: u64, target: *mut u8, bytes: usize) -> Result<()> {
        let (memory, offset) = self.find(source);
        // A failed kernel explains what is missing.
        if self.fault().is_none() {
            host_emulator::check_download(&memory, offset, bytes, &self.options)
                .map_err(Error::Emulator)?;
        }
        // SAFETY: the caller's promise.
        memory.read(offset, unsafe { slice::from_raw_parts_mut(target, bytes) });
        Ok(())
    }

    unsafe fn copy(&self, source: u64, target: u64, bytes: usize) -> Result<()> {
        let ((source, source_offset), (target, offset)) = (self.find(source), self.find(target));
        target.copy_from(offset, &source, source_offset, bytes);
        Ok(())
    }

    unsafe fn fill(&self, target: u64, bytes: usize, byte: u8) -> Result<()> {
        let (memory, offset) = self.find(target);
        memory.fill(offset, bytes, byte);
        Ok(())
    }

    unsafe fn launch(&self, launch: &Launch) -> Result<()> {
        let &Launch {
            entry,
            shape,
            shared_bytes,
            constants,
            arguments,
        } = launch;
        let kinds = || {
            arguments
                .iter()
                .zip(entry.params().iter().map(|param| param.kind))
        };
        let memories: Vec<_> = kinds()
            .map(|argument| match argument {
                (RawArg::View(view), ParamKind::In | ParamKind::Out) => Some(self.find(view.start)),
                _ => None,
            })
            .collect();
        for ((_, kind), memory) in kinds().zip(&memories) {
            if let (ParamKind::Out, Some((memory, _))) = (kind, memory) {
                memory.mark_used();
            }
        }
        if self.fault().is_some() {
            // Its input may be what the failed kernel did not write.
            return Ok(());
        }
        let arguments: Vec<_> = kinds()
            .zip(&memories)
            .map(|((argument, kind), memory)| {
                let (offset, len) = match argument {
                    RawArg::Value(bytes) => return Argument::Value(bytes),
                    RawArg::View(view) => (view.start as usize, view.len as usize),
                };
                match memory {
                    Some((memory, offset)) => Argument::Global {
                        memory,
                        offset: *offset,
                        len,
                    },
                    None if kind == ParamKind::Shared => Argument::Shared { offset, len },
                    None => Argument::Constant { offset, len },
                }
            })
            .collect();
        let launch = host_emulator::Launch {
            entry,
            shape,
            shared_bytes,
            constants,
            arguments: &arguments,
        };
        let fault = host_emulator::run(&launch, &self.options).err();
        *lock(&self.fault) = fault.map(Error::emulated);
        Ok(())
    }

    fn record(&self) -> Result<Box<dyn Event>> {
        Ok(Box::new(Instant::now()))
    }

    fn wait_for(&self, _: &dyn Event) -> Result<()> {
        Ok(())
    }

    fn wait(&self) -> Result<()> {
        Ok(())
    }

    fn fault(&self) -> Option<Error> {
        lock(&self.fault).clone()
    }

    fn clear_fault(&self) {
        *lock(&self.fault) = None;
    }

    fn mark(&self) -> u64 {
        lock(&self.fault).is_some().into()
    }

    fn may_have_failed_by(&self, mark: u64) -> bool {
        mark != 0
    }
}

impl Event for Instant {
    fn is_done(&self) -> Result<bool> {
        Ok(true)
    }

    fn wait(&self) -> Result<()> {
        Ok(())
    }

    fn since(&self, earlier: &dyn Event) -> Result<Duration> {
        Ok(self.saturating_duration_since(*own_event(earlier)))
    }
}
