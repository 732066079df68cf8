//! Overlaps a launch with the end of the kernel before it, on compute capability 9.0 and later.
//!
//! The GPU may place a kernel's blocks early, and their first instruction waits until the earlier
//! kernel is done and its writes are visible. So streams keep their order, and only the gap
//! between two kernels goes. cust has no call for this.

use crate::backend::Launch;
use crate::{DeviceInfo, Dim3};
use cust::sys::{CUfunction, CUresult, CUstream};
use std::ffi::c_void;

/// Set to anything, this runs the shipped `sm_75` PTX as it is on every GPU.
const PORTABLE: &str = "KERNELS_GPU_PORTABLE";
/// The first PTX version with `sm_90`.
const PTX_VERSION: (u32, u32) = (7, 8);
const PROLOGUE: &str = "griddepcontrol.wait;\ngriddepcontrol.launch_dependents;\n";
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

/// The module for early starts, if the device has them.
pub fn adapt(ptx: &str, device: &DeviceInfo) -> Option<String> {
    let wanted = device.compute_capability >= Some((9, 0)) && std::env::var_os(PORTABLE).is_none();
    wanted.then(|| with_prologue(ptx)).flatten()
}

fn with_prologue(ptx: &str) -> Option<String> {
    let (_, rest) = ptx.split_once(".version ")?;
    let (version, rest) = rest.split_once("\n.target sm_75\n")?;
    let (major, minor) = version.split_once('.')?;
    let (major, minor) = PTX_VERSION.max((major.parse().ok()?, minor.parse().ok()?));
    // The wait does not order these loads, which need memory that is constant from the early start.
    let rest = rest.replace("ld.global.nc", "ld.global");
    let entry = rest.find(".visible .entry ")?;
    let (head, body) = rest.split_at(entry + rest[entry..].find("\n{\n")? + 3);
    Some(format!(
        ".version {major}.{minor}\n.target sm_90\n{head}{PROLOGUE}{body}"
    ))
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
    fn the_shipped_form_is_understood() {
        let add = kernels_gpu::map::add::kernel::<f32>().entry().unwrap();
        let adapted = with_prologue(add.ptx().unwrap()).unwrap();
        assert_eq!(adapted.matches(PROLOGUE).count(), 1);
        assert!(add.ptx().unwrap().contains(".nc") && !adapted.contains(".nc"));
    }

    #[test]
    fn the_wait_is_the_first_instruction_of_the_entry_alone() {
        let body = ".func f()\n{\nret;\n}\n.visible .entry k()\n{\n";
        let module =
            |version| format!("// entry: 1\n.version {version}\n.target sm_75\n{body}ret;\n}}\n");
        for (version, adapted) in [("7.0", "7.8"), ("9.0", "9.0")] {
            let expected = format!(".version {adapted}\n.target sm_90\n{body}{PROLOGUE}ret;\n}}\n");
            assert_eq!(with_prologue(&module(version)), Some(expected));
        }
    }
}
