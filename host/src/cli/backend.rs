//! Chooses the device.

use super::failure::refuse;
use super::{Failure, console};
use crate::Device;
use serde_json::{Value, json};

/// The flags that choose the device.
#[derive(Clone, Debug, clap::Args)]
pub struct DeviceArgs {
    /// Where to run; auto takes the GPU if there is one, and else says why not
    #[arg(long, value_enum, default_value = "auto")]
    backend: Backend,
    /// Run on the emulator and look for data races, unwritten reads and misused barriers
    #[arg(long)]
    check: bool,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum Backend {
    Auto,
    Gpu,
    Emulator,
}

impl DeviceArgs {
    pub(super) fn of(matches: &clap::ArgMatches) -> Self {
        clap::FromArgMatches::from_arg_matches(matches).expect("the subcommand has these flags")
    }

    /// Opens the device, and says so on standard error if that meant falling back.
    pub fn open(&self) -> Result<Device, Failure> {
        let device = match (self.backend, self.check) {
            (Backend::Gpu, true) => {
                refuse!("--check runs on the emulator, so it cannot go with --backend gpu")
            }
            (_, true) => Device::emulator(),
            (Backend::Emulator, _) => Device::emulator_with(Default::default()),
            (Backend::Gpu, _) => Device::gpu(0)?,
            (Backend::Auto, _) => Device::auto(),
        };
        if let Some(reason) = device.fallback_reason() {
            console::tell(&format!("note: falling back to the CPU emulator: {reason}"));
        }
        Ok(device)
    }

    /// The device, in a line.
    pub(super) fn describe(&self, device: &Device) -> String {
        let name = &device.info().name;
        match device.info().compute_capability {
            Some((major, minor)) => format!("{name} (compute capability {major}.{minor})"),
            None if self.check => format!("{name}, with the checks on: they found nothing"),
            None => name.clone(),
        }
    }
}

/// The compiler that made the code which `device` runs.
pub fn compiler(device: &Device) -> &'static str {
    if !device.is_gpu() {
        return "rustc (native code)";
    }
    let entry = kernels_gpu::textbook::ids::kernel().entry();
    entry
        .and_then(|entry| entry.compiler())
        .unwrap_or("unknown")
}

/// The keys with which every run's JSON starts.
pub(super) fn json_head(op: &str, device: &Device) -> Value {
    json!({
        "op": op,
        "backend": if device.is_gpu() { "gpu" } else { "emulator" },
        "device": device.info().name,
        "compiler": compiler(device),
        "fallback": device.fallback_reason().map(ToString::to_string),
    })
}
