//! How much memory the process holds, by several counts.

use anyhow::{Result, ensure};
use host::Device;
use stats_alloc::{INSTRUMENTED_SYSTEM, StatsAlloc};
use std::alloc::System;

#[global_allocator]
static HEAP: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

const MIB: i64 = 1 << 20;

/// Each count's name, and how far it may grow. The driver and the system allocator keep pools.
const COUNTS: [(&str, i64); 5] = [
    ("device buffers", 0),
    ("device memory by the driver", 64 * MIB),
    ("pinned memory", 0),
    ("heap", MIB),
    ("resident host memory", 512 * MIB),
];

/// Bytes in the order of [`COUNTS`], where they are known.
pub struct Usage([Option<usize>; 5]);

impl Usage {
    pub fn measure(device: &Device) -> Result<Self> {
        device.release_cached();
        let on_gpu = device
            .info()
            .memory_bytes
            .saturating_sub(device.free_bytes()?);
        let heap = HEAP.stats();
        Ok(Self([
            Some(device.allocated_bytes()),
            device.is_gpu().then_some(on_gpu),
            Some(device.pinned_bytes()),
            Some(heap.bytes_allocated - heap.bytes_deallocated),
            resident_bytes(),
        ]))
    }

    /// Prints each count's growth, and fails if one is a leak.
    pub fn report_growth_since(&self, before: &Self) -> Result<()> {
        let mut leaks = Vec::new();
        for (((name, limit), now), before) in COUNTS.into_iter().zip(self.0).zip(before.0) {
            let Some((now, before)) = now.zip(before) else {
                continue;
            };
            let growth = now as i64 - before as i64;
            println!("{name}: {before} bytes, then {growth:+} (limit {limit:+})");
            leaks.extend((growth > limit).then_some(name));
        }
        ensure!(leaks.is_empty(), "a leak of {}", leaks.join(" and "));
        Ok(())
    }
}

#[cfg(all(target_os = "linux", target_env = "gnu"))]
unsafe extern "C" {
    safe fn malloc_trim(pad: usize) -> i32;
    fn mallopt(parameter: i32, value: i32) -> i32;
}

/// Has glibc keep one arena. Trimming leaves up to 64 MiB of freed memory at the top of each other
/// one, which would count as a leak.
///
/// # Safety
/// The process must have no other thread yet.
pub unsafe fn use_one_arena() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    {
        const M_ARENA_MAX: i32 = -8;
        // SAFETY: the caller's promise.
        unsafe { mallopt(M_ARENA_MAX, 1) };
    }
}

/// Asks Linux. This includes pinned memory.
fn resident_bytes() -> Option<usize> {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    malloc_trim(0);
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let line = status
        .lines()
        .find_map(|line| line.strip_prefix("VmRSS:"))?;
    Some(line.split_whitespace().next()?.parse::<usize>().ok()? * 1024)
}
