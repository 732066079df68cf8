//! How much host memory there is, within the limits of a container and of the process.

use std::fs;

/// The host's memory in bytes.
pub struct HostMemory {
    pub total: usize,
    pub free: usize,
}

/// What this process can have. Off Linux there is no known limit, and the allocator decides.
pub fn host_memory() -> HostMemory {
    let machine = machine_memory();
    HostMemory {
        free: Limit::nearest().map_or(machine.free, |limit| limit.left),
        ..machine
    }
}

fn machine_memory() -> HostMemory {
    let table = fs::read_to_string("/proc/meminfo").unwrap_or_default();
    let bytes = |key: &str| {
        let kibibytes = table
            .lines()
            .find_map(|line| line.strip_prefix(key)?.split_whitespace().next());
        kibibytes
            .and_then(|text| text.parse::<usize>().ok())
            .map_or(isize::MAX as usize, |count| count * 1024)
    };
    let (limit, used) = container_memory().unwrap_or((usize::MAX, 0));
    HostMemory {
        total: bytes("MemTotal:").min(limit),
        free: bytes("MemAvailable:").min(limit.saturating_sub(used)),
    }
}

/// A container's limit, which `/proc/meminfo` ignores, and the part that cannot be reclaimed.
fn container_memory() -> Option<(usize, usize)> {
    let read = |name| fs::read_to_string(format!("/sys/fs/cgroup/{name}")).ok();
    let limit = read("memory.max")?.trim().parse().ok()?;
    let table = read("memory.stat")?;
    let used = table.lines().find_map(|line| line.strip_prefix("anon "))?;
    Some((limit, used.parse().ok()?))
}

/// A limit on this process, which the machine's free memory says nothing about.
#[cfg_attr(not(feature = "cli"), allow(dead_code))]
pub struct Limit {
    pub flag: &'static str,
    pub bytes: usize,
    pub left: usize,
}

impl Limit {
    /// The limit that is reached before the machine's memory runs out. Only Linux tells.
    pub fn nearest() -> Option<Self> {
        let number = |file, key| {
            let table = fs::read_to_string(file).ok()?;
            let rest = table.lines().find_map(|line| line.strip_prefix(key))?;
            rest.split_whitespace().next()?.parse::<usize>().ok()
        };
        let limits = [
            ("-v", "Max address space", "VmSize:"),
            ("-d", "Max data size", "VmData:"),
        ];
        let limits = limits.into_iter().filter_map(|(flag, limit, used)| {
            let bytes = number("/proc/self/limits", limit)?;
            let left = bytes.saturating_sub(number("/proc/self/status", used)? * 1024);
            Some(Self { flag, bytes, left })
        });
        let nearest = limits.min_by_key(|limit| limit.left);
        nearest.filter(|limit| limit.left < machine_memory().free)
    }
}
