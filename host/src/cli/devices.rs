//! `host devices`.

use super::Failure;
use super::console::{self, field, json_dimensions};
use crate::backend::info::OLDEST_GPU;
use crate::{Device, DeviceInfo};
use serde_json::{Value, json};

/// Having no GPU is an answer, not a failure.
pub fn run(matches: &clap::ArgMatches) -> Result<bool, Failure> {
    let gpus = Device::list_gpus();
    let why_none = match &gpus {
        Ok(gpus) if gpus.is_empty() => Device::gpu(0).err(),
        listed => listed.as_ref().err().cloned(),
    };
    let (gpus, emulator) = (gpus.unwrap_or_default(), Device::emulator());
    console::print(|out| {
        if matches.get_flag("json") {
            let object = json!({
                "gpus": Vec::from_iter(gpus.iter().map(as_json)),
                "no_gpu": why_none.map(|why| why.to_string()),
                "emulator": as_json(emulator.info()),
            });
            return writeln!(out, "{object}");
        }
        if let Some(why) = why_none {
            writeln!(out, "No GPU: {why}\n")?;
        }
        for (ordinal, gpu) in gpus.iter().enumerate() {
            writeln!(out, "GPU {ordinal}: {}", as_text(gpu))?;
        }
        write!(out, "{}", as_text(emulator.info()))
    })?;
    Ok(true)
}

fn version((major, minor): (u32, u32)) -> String {
    format!("{major}.{minor}")
}

fn as_text(info: &DeviceInfo) -> String {
    let mut text = format!("{}\n", info.name);
    if let (Some(capability), Some(driver)) = (info.compute_capability, info.driver_version) {
        let too_old = if capability < OLDEST_GPU {
            " (too old: 7.5 is needed)"
        } else {
            ""
        };
        text += &field("  capability", version(capability) + too_old);
        text += &field("  driver", format!("CUDA {}", version(driver)));
        text += &field("  SMs", info.multiprocessors);
        text += &field("  L2 cache", format!("{} KiB", info.l2_bytes >> 10));
    } else {
        text += &field("  cores", info.multiprocessors);
    }
    text += &field("  memory", format!("{} MiB", info.memory_bytes >> 20));
    text += &field(
        "  shared",
        format!("up to {} bytes a block", info.max_shared_bytes),
    );
    text += &field(
        "  block",
        format!(
            "up to {} threads, within {}",
            info.max_block_threads, info.max_block
        ),
    );
    text + &field("  grid", format!("within {}", info.max_grid))
}

fn as_json(info: &DeviceInfo) -> Value {
    json!({
        "name": info.name,
        "compute_capability": info.compute_capability.map(version),
        "driver": info.driver_version.map(version),
        "multiprocessors": info.multiprocessors,
        "memory_bytes": info.memory_bytes,
        "l2_bytes": info.l2_bytes,
        "max_shared_bytes": info.max_shared_bytes,
        "max_block_threads": info.max_block_threads,
        "max_block": json_dimensions(info.max_block),
        "max_grid": json_dimensions(info.max_grid),
    })
}
