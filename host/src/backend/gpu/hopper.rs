//! Overlaps a launch with the end of the kernel before it, on compute capability 9.0 and later.
//!
//! The GPU may place a kernel's blocks early, and they wait at their very start until the earlier
//! kernel is done and its writes are visible. So streams keep their order, and only the gap
//! between two kernels goes. cust has no call for this.

use super::rewrite;
use crate::Dim3;
use crate::backend::{DeviceInfo, Launch};
use cust::sys::{CUfunction, CUresult, CUstream};
use kernels_gpu::entry::{Entry, Target};
use std::{borrow::Cow, ffi::c_void};

/// `CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION`.
const MAY_START_EARLY: u32 = 6;

/// `CUlaunchAttribute`.
#[repr(C, align(8))]
struct Attribute {
    id: u32,
    padding: u32,
    value: [u32; 16],
}

/// `CUlaunchConfig`.
#[repr(C)]
struct Config {
    grid: [u32; 3],
    block: [u32; 3],
    shared_bytes: u32,
    stream: CUstream,
    attributes: *const Attribute,
    attribute_count: u32,
}

unsafe extern "C" {
    fn cuLaunchKernelEx(
        config: *const c_void,
        function: CUfunction,
        arguments: *const *mut c_void,
        extra: *mut *mut c_void,
    ) -> CUresult;
}

/// The form of the `entry` that the device's driver gets, and whether it may start early.
pub fn module_for(
    entry: &Entry,
    device: &DeviceInfo,
) -> Result<(Cow<'static, str>, bool), &'static str> {
    let early = entry.early_ptx().filter(|_| device.runs(Target::Sm90));
    let ptx = early.map_or(entry.ptx(), Ok)?;
    let ptx = match device.compute_capability < Some((9, 0)) {
        true => ptx.into(),
        false => rewrite::for_driver(ptx, device.driver_version.unwrap_or_default()),
    };
    Ok((ptx, early.is_some()))
}

/// # Safety
/// As for `cuLaunchKernel`, and the function must come from a module that [may start early](module_for).
pub unsafe fn launch(
    stream: CUstream,
    function: CUfunction,
    launch: &Launch,
    arguments: &[*mut c_void],
) -> CUresult {
    let size = |size: Dim3| [size.x as u32, size.y as u32, size.z as u32];
    let mut attribute = Attribute {
        id: MAY_START_EARLY,
        padding: 0,
        value: [0; 16],
    };
    attribute.value[0] = 1;
    let config = Config {
        grid: size(launch.shape.grid),
        block: size(launch.shape.block),
        shared_bytes: launch.shared_bytes as u32,
        stream,
        attributes: &raw const attribute,
        attribute_count: 1,
    };
    // SAFETY: the caller's promise, and both structures have the driver's layout.
    unsafe {
        cuLaunchKernelEx(
            (&raw const config).cast(),
            function,
            arguments.as_ptr(),
            std::ptr::null_mut(),
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_shipped_forms_are_understood() {
        let hopper = |driver, target| DeviceInfo {
            target: Some(target),
            compute_capability: Some((9, 0)),
            driver_version: Some(driver),
            ..crate::Device::emulator().info().clone()
        };
        let sort = kernels_gpu::sort::sort_block::kernel::<u32, u32>();
        for (driver, has_ballots) in [((12, 4), false), ((12, 5), true)] {
            let (adapted, _) =
                module_for(sort.entry().unwrap(), &hopper(driver, Target::Sm90a)).unwrap();
            assert_eq!(adapted.contains("peers"), has_ballots);
            assert_eq!(adapted.contains("match.any.sync"), !has_ballots);
        }
        let add = kernels_gpu::map::add::kernel::<f32>().entry().unwrap();
        for (target, is_early) in [(Target::Sm80, false), (Target::Sm90, true)] {
            let (ptx, starts_early) = module_for(add, &hopper((13, 0), target)).unwrap();
            assert_eq!(starts_early, is_early);
            assert_eq!(ptx.contains("griddepcontrol.wait"), is_early);
            assert_eq!(ptx.contains(".nc"), !is_early);
        }
    }
}
