//! Finds the driver and its GPUs.

use super::Gpu;
use super::context::{Context, Restore};
use super::failure::{Explain, last_failure};
use crate::backend::info::{DeviceInfo, OLDEST_GPU};
use crate::{Dim3, Error, Result};
use cust::context::CurrentContext;
use cust::device::{Device, DeviceAttribute as Attribute};
use cust::error::CudaError;
use cust::sys::{self, CUcontext, CUdevice_attribute};
use kernels_gpu::entry::Target;

/// The oldest driver that loads PTX 7.0.
const OLDEST_DRIVER: (u32, u32) = (11, 0);
/// Set to a CUDA version such as `12.2`, this treats a newer driver as that one, for tests.
const AS_DRIVER: &str = "KERNELS_GPU_DRIVER";
/// The oldest driver on whose assembler the kernels for `sm_90a` are checked.
const HOPPER_DRIVER: (u32, u32) = (12, 2);
/// Set to a target such as `sm_80`, this gives a newer GPU the kernels of that one.
const AS_TARGET: &str = "KERNELS_GPU_TARGET";
/// Set to anything, this does the same for `sm_75`.
const PORTABLE: &str = "KERNELS_GPU_PORTABLE";

pub fn list() -> Result<Vec<DeviceInfo>> {
    (0..start()?)
        .map(|ordinal| describe(find(ordinal)?))
        .collect()
}

pub fn open(ordinal: usize) -> Result<Gpu> {
    let count = start()?;
    if ordinal >= count {
        return Err(Error::NoSuchGpu { ordinal, count });
    }
    let device = find(ordinal)?;
    let info = recent_enough(describe(device)?)?;
    let _theirs = Restore::current()?;
    let primary = cust::context::Context::new(device).or_explain("open the GPU")?;
    // SAFETY: this reference to the primary context is never released.
    let context = unsafe { Context::lasting(std::mem::ManuallyDrop::new(primary).as_raw()) };
    Ok(Gpu::new(context, info))
}

/// # Safety
/// `context` must be valid, and outlive the result and everything made from it.
pub unsafe fn adopt(context: CUcontext) -> Result<Gpu> {
    start()?;
    if context.is_null() {
        return Err(Error::invalid("the context is null"));
    }
    // SAFETY: the caller's promise.
    let context = unsafe { Context::borrowed(context) };
    let _current = context.enter()?;
    let device = CurrentContext::get_device().or_explain("find the context's GPU")?;
    Ok(Gpu::new(context, recent_enough(describe(device)?)?))
}

/// Starts the driver, and counts its GPUs.
fn start() -> Result<usize> {
    host_driver::load().map_err(|cause| Error::NoDriver {
        cause: cause.to_owned(),
    })?;
    check_driver(driver_version()?)?;
    match cust::init(cust::CudaFlags::empty()) {
        Ok(()) => Ok(Device::num_devices().or_explain("count the GPUs")? as usize),
        Err(CudaError::NoDevice) => Ok(0),
        Err(_) => Err(last_failure("start")),
    }
}

fn driver_version() -> Result<(u32, u32)> {
    let version = cust::CudaApiVersion::get().or_explain("tell its version")?;
    let found = (version.major() as u32, version.minor() as u32);
    let Some(text) = std::env::var_os(AS_DRIVER) else {
        return Ok(found);
    };
    let parts = text.to_str().and_then(|text| text.split_once('.'));
    let older = parts.and_then(|(major, minor)| major.parse().ok().zip(minor.parse().ok()));
    older.map(|older| found.min(older)).ok_or_else(|| {
        Error::invalid(format!(
            "{AS_DRIVER} must be a version such as 12.2, not {text:?}"
        ))
    })
}

/// The last target that both a GPU and its driver run.
fn best_target((major, minor): (u32, u32), driver: (u32, u32)) -> Target {
    match Target::of_gpu(major, minor) {
        Target::Sm90a if driver < HOPPER_DRIVER => Target::Sm90,
        target => target,
    }
}

/// The last target that the environment allows.
fn allowed_target() -> Result<Target> {
    if std::env::var_os(PORTABLE).is_some() {
        return Ok(Target::Sm75);
    }
    let Some(text) = std::env::var_os(AS_TARGET) else {
        return Ok(Target::Sm90a);
    };
    let named = (Target::ALL.into_iter()).find(|target| text == *target.to_string());
    named.ok_or_else(|| {
        let all = Target::ALL.map(|target| target.to_string()).join(", ");
        Error::invalid(format!("{AS_TARGET} must be one of {all}, not {text:?}"))
    })
}

fn check_driver(found: (u32, u32)) -> Result<()> {
    if found < OLDEST_DRIVER {
        return Err(Error::DriverTooOld {
            found,
            needed: format!("{}.{}", OLDEST_DRIVER.0, OLDEST_DRIVER.1),
        });
    }
    Ok(())
}

fn find(ordinal: usize) -> Result<Device> {
    Device::get_device(ordinal as u32).or_explain("find the GPU")
}

fn recent_enough(info: DeviceInfo) -> Result<DeviceInfo> {
    match info.compute_capability {
        Some(found) if found < OLDEST_GPU => Err(Error::GpuTooOld {
            name: info.name,
            found,
        }),
        _ => Ok(info),
    }
}

fn describe(device: Device) -> Result<DeviceInfo> {
    const ACTION: &str = "describe the GPU";
    let get = |attribute| {
        device
            .get_attribute(attribute)
            .map(|value| value as usize)
            .or_explain(ACTION)
    };
    let mut max_shared_bytes = 0;
    let opt_in = CUdevice_attribute::CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN;
    // SAFETY: the driver writes one integer.
    unsafe { sys::cuDeviceGetAttribute(&raw mut max_shared_bytes, opt_in, device.as_raw()) }
        .or_explain(ACTION)?;
    let capability = (
        get(Attribute::ComputeCapabilityMajor)? as u32,
        get(Attribute::ComputeCapabilityMinor)? as u32,
    );
    let driver = driver_version()?;
    let (best, allowed) = (best_target(capability, driver), allowed_target()?);
    Ok(DeviceInfo {
        target: Some(if allowed.runs(best) { best } else { allowed }),
        name: device.name().or_explain(ACTION)?,
        compute_capability: Some(capability),
        driver_version: Some(driver),
        multiprocessors: get(Attribute::MultiprocessorCount)?,
        memory_bytes: device.total_memory().or_explain(ACTION)?,
        l2_bytes: get(Attribute::L2CacheSize)?,
        max_shared_bytes: max_shared_bytes as usize,
        max_block_threads: get(Attribute::MaxThreadsPerBlock)?,
        max_block: Dim3::new(
            get(Attribute::MaxBlockDimX)?,
            get(Attribute::MaxBlockDimY)?,
            get(Attribute::MaxBlockDimZ)?,
        ),
        max_grid: Dim3::new(
            get(Attribute::MaxGridDimX)?,
            get(Attribute::MaxGridDimY)?,
            get(Attribute::MaxGridDimZ)?,
        ),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hoppers_own_kernels_need_that_gpu_and_its_driver() {
        for (gpu, driver, target) in [
            ((7, 5), (13, 0), Target::Sm75),
            ((8, 9), (11, 8), Target::Sm80),
            ((9, 0), (11, 8), Target::Sm90),
            ((9, 0), (12, 1), Target::Sm90),
            ((9, 0), (12, 2), Target::Sm90a),
            ((10, 0), (13, 0), Target::Sm90),
            ((12, 0), (13, 0), Target::Sm90),
        ] {
            assert_eq!(best_target(gpu, driver), target, "{gpu:?} {driver:?}");
        }
    }

    #[test]
    fn an_old_driver_or_gpu_is_refused_with_what_is_needed() {
        let gpu = |capability| DeviceInfo {
            name: "V100".into(),
            compute_capability: Some(capability),
            ..crate::Device::emulator().info().clone()
        };
        assert!(check_driver((11, 0)).is_ok() && recent_enough(gpu((7, 5))).is_ok());
        let text = check_driver((10, 2)).unwrap_err().to_string();
        assert!(text.contains("CUDA 10.2, but 11.0 is needed"), "{text}");
        let text = recent_enough(gpu((7, 0))).unwrap_err().to_string();
        assert!(
            text.contains("V100 has compute capability 7.0, but 7.5"),
            "{text}"
        );
    }
}
