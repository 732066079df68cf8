//! Describes the machine, and measures its card's bandwidth.

use super::findings::{Card, Findings};
use super::text::count;
use crate::cli::compiler;
use crate::reference::Cores;
use crate::{Device, Result};
use std::env::consts::{ARCH, OS};
use std::time::{Duration, SystemTime};

/// Findings with no sections yet.
pub(super) fn describe(device: &Device, seed: u64) -> Result<Findings> {
    let info = device.info();
    let cpu_threads = Cores::All.count();
    let mut facts = vec![("Device", info.name.clone())];
    let mut card = None;
    if let Some((major, minor)) = info.compute_capability {
        let bandwidth = bandwidth(device)?;
        card = Some(Card {
            bandwidth,
            l2_bytes: info.l2_bytes,
        });
        facts[0].1 += &format!(
            ", compute capability {major}.{minor}, {} multiprocessors",
            info.multiprocessors
        );
        let (memory, l2) = (count(info.memory_bytes >> 20), count(info.l2_bytes >> 10));
        facts.push(("Memory", format!("{memory} MiB, with {l2} KiB of L2 cache")));
        let rate = count((bandwidth / 1e9).round() as usize);
        facts.push((
            "Measured bandwidth",
            format!("{rate} GB/s, read and written by a copy"),
        ));
    }
    facts.extend(
        info.driver_version
            .map(|(major, minor)| ("Driver", format!("CUDA {major}.{minor}"))),
    );
    facts.extend(
        device
            .fallback_reason()
            .map(|reason| ("Why no GPU", reason.to_string())),
    );
    let cpu = cpu_name().unwrap_or_else(|| ARCH.to_owned());
    facts.extend([
        ("CPU", format!("{cpu}; threads used: {cpu_threads}")),
        ("System", format!("{OS} on {ARCH}")),
        ("Kernel compiler", compiler(device).to_owned()),
        (
            "Program",
            format!("host {}, seed {seed}", env!("CARGO_PKG_VERSION")),
        ),
        (
            "Date",
            humantime::format_rfc3339_seconds(SystemTime::now()).to_string(),
        ),
    ]);
    Ok(Findings {
        facts,
        device: info.name.clone(),
        card,
        cpu_threads,
        sections: Vec::new(),
    })
}

/// The best of a few copies that are far larger than the L2 cache.
fn bandwidth(device: &Device) -> Result<f64> {
    let bytes = (device.free_bytes()? / 4).min(1 << 30);
    let stream = device.stream()?;
    let (source, mut target) = (stream.zeros::<u8>(bytes)?, device.alloc(bytes)?);
    let mut best = Duration::MAX;
    for _ in 0..10 {
        best = best.min(stream.time(|| stream.copy(&source, &mut target))?);
    }
    Ok(2.0 * bytes as f64 / best.as_secs_f64())
}

fn cpu_name() -> Option<String> {
    let info = std::fs::read_to_string("/proc/cpuinfo").ok()?;
    let line = info.lines().find(|line| line.starts_with("model name"))?;
    Some(line.split_once(':')?.1.trim().to_owned()).filter(|name| name != "unknown")
}
