//! Overlaps a launch with the end of the kernel before it, on compute capability 9.0 and later.
//!
//! The GPU may place a kernel's blocks early, and they wait at their very start until the earlier
//! kernel is done and its writes are visible. So streams keep their order, and only the gap
//! between two kernels goes. cust has no call for this.

use super::rewrite;
use crate::Dim3;
use crate::backend::{DeviceInfo, Launch};
use cust::sys::{CUfunction, CUresult, CUstream};
use std::{borrow::Cow, ffi::c_void};

/// Set to anything, this runs the shipped `sm_75` PTX as it is on every GPU.
const PORTABLE: &str = "KERNELS_GPU_PORTABLE";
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

/// The module that the device's driver gets, and whether it may start early.
pub fn adapt<'a>(ptx: &'a str, device: &DeviceInfo) -> (Cow<'a, str>, bool) {
    if device.compute_capability < Some((9, 0)) {
        return (ptx.into(), false);
    }
    let ptx = rewrite::for_driver(ptx, device.driver_version.unwrap_or_default());
    let early = std::env::var_os(PORTABLE)
        .is_none()
        .then(|| rewrite::for_early_start(&ptx));
    early
        .flatten()
        .map_or((ptx, false), |early| (early.into(), true))
}

/// # Safety
/// As for `cuLaunchKernel`, and the function must come from [`adapt`].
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
        let hopper = |driver| DeviceInfo {
            compute_capability: Some((9, 0)),
            driver_version: Some(driver),
            ..crate::Device::emulator().info().clone()
        };
        let sort = kernels_gpu::sort::sort_block::kernel::<u32, u32>();
        let ptx = sort.entry().unwrap().ptx().unwrap();
        for (driver, has_ballots) in [((12, 4), false), ((12, 5), true)] {
            let (adapted, _) = adapt(ptx, &hopper(driver));
            assert_eq!(adapted.contains("peers"), has_ballots);
            assert_eq!(adapted.contains("match.any.sync"), !has_ballots);
        }
        let add = kernels_gpu::map::add::kernel::<f32>().entry().unwrap();
        let early = rewrite::for_early_start(add.ptx().unwrap()).unwrap();
        assert!(add.ptx().unwrap().contains(".nc") && !early.contains(".nc"));
    }
}
