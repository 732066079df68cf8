//! A stand-in for the CUDA driver, which runs no kernel. It fails on demand, and aborts when a handle
//! that is not alive is destroyed. Every failed call leaves such a handle, as the real
//! `cuStreamCreate` does.
//!
//! `FAULT="cuStreamCreate 2 1"` has that function return 2 on its first 1 calls.
//! `FREE_BYTES` is the memory that it calls free.

#![allow(non_snake_case)]

use std::collections::BTreeSet;
use std::ffi::{CStr, c_char};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::{alloc, env};

const MEMORY_BYTES: usize = 1 << 34;
static ALIVE: Mutex<BTreeSet<usize>> = Mutex::new(BTreeSet::new());

fn result_of(function: &str) -> i32 {
    static CALLS: AtomicUsize = AtomicUsize::new(0);
    let fault = env::var("FAULT").unwrap_or_default();
    match fault.split(' ').collect::<Vec<_>>()[..] {
        [name, code, calls]
            if name == function && CALLS.fetch_add(1, Relaxed) < calls.parse().unwrap() =>
        {
            code.parse().unwrap()
        }
        _ => 0,
    }
}

fn create(function: &str, handle: usize, out: &mut usize) -> i32 {
    *out = handle;
    let result = result_of(function);
    if result == 0 {
        ALIVE.lock().unwrap().insert(handle);
    }
    result
}

fn new_handle() -> usize {
    static COUNT: AtomicUsize = AtomicUsize::new(1);
    COUNT.fetch_add(1, Relaxed) * MEMORY_BYTES
}

fn destroy(handle: usize) -> i32 {
    let was_alive = ALIVE.lock().unwrap().remove(&handle);
    assert!(was_alive, "a dead handle was destroyed");
    0
}

fn answer<T>(out: &mut T, value: T) -> i32 {
    *out = value;
    0
}

/// The C calling convention lets a function leave out the last parameters, which it does not read.
macro_rules! export {
    ($($name:ident($($parameters:tt)*) => $result:expr;)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name($($parameters)*) -> i32 {
            $result
        }
    )*};
}

export! {
    cuInit() => 0;
    cuDriverGetVersion(out: &mut i32) => answer(out, 13000);
    cuGetErrorString(code: i32, out: &mut *const c_char) =>
        answer(out, if code == 2 { c"out of memory" } else { c"refused" }.as_ptr());
    cuDeviceGetCount(out: &mut i32) => answer(out, 1);
    cuDeviceGet(out: &mut i32) => answer(out, 0);
    cuDeviceGetName(out: &mut [u8; 9]) => answer(out, *b"stand-in\0");
    cuDeviceTotalMem_v2(out: &mut usize) => answer(out, MEMORY_BYTES);
    cuDeviceGetAttribute(out: &mut i32, attribute: i32) => answer(out, device_attribute(attribute));
    cuDevicePrimaryCtxRetain(out: &mut usize) => answer(out, 1);
    cuCtxGetCurrent(out: &mut usize) => answer(out, 1);
    cuCtxSetCurrent() => 0;
    cuCtxSynchronize() => 0;

    cuMemGetInfo_v2(free: &mut usize) =>
        answer(free, env::var("FREE_BYTES").map_or(MEMORY_BYTES, |text| text.parse().unwrap()));
    cuMemAlloc_v2(out: &mut usize) => create("cuMemAlloc", new_handle(), out);
    cuMemFree_v2(handle: usize) => destroy(handle);
    cuMemAllocHost_v2(out: &mut usize, bytes: usize) => create("cuMemAllocHost", leak(bytes), out);
    cuMemFreeHost(handle: usize) => destroy(handle);
    cuMemcpyHtoDAsync_v2() => 0;
    cuMemcpyDtoDAsync_v2() => 0;
    cuMemsetD8Async() => 0;
    cuMemcpyDtoHAsync_v2(target: *mut u8, _source: u64, bytes: usize) => {
        // SAFETY: the caller has room for the bytes.
        unsafe { target.write_bytes(0, bytes) };
        0
    };

    cuStreamCreate(out: &mut usize) => create("cuStreamCreate", new_handle(), out);
    cuStreamDestroy_v2(handle: usize) => destroy(handle);
    cuStreamSynchronize() => 0;
    cuStreamWaitEvent() => 0;
    cuEventCreate(out: &mut usize) => create("cuEventCreate", new_handle(), out);
    cuEventDestroy_v2(handle: usize) => destroy(handle);
    cuEventRecord() => 0;
    cuEventQuery() => 0;
    cuEventSynchronize() => 0;
    cuEventElapsedTime(out: &mut f32) => answer(out, 1.0);

    cuModuleLoadDataEx(out: &mut usize, ptx: *const c_char) => {
        // SAFETY: the caller passes a C string.
        let has_ballots = unsafe { CStr::from_ptr(ptx) }.to_string_lossy().contains("peers");
        let result = create("cuModuleLoadDataEx", new_handle(), out);
        eprintln!("load with ballots {has_ballots}: {result}");
        result
    };
    cuModuleUnload(handle: usize) => destroy(handle);
    cuModuleGetFunction(out: &mut usize) => answer(out, 1);
    // Its most threads are attribute 0.
    cuFuncGetAttribute(out: &mut i32, attribute: i32) => answer(out, if attribute == 0 { 1024 } else { 0 });
    cuFuncSetAttribute() => 0;
    cuLaunchKernel() => 0;
    cuLaunchKernelEx() => 0;
}

/// Those of an H100, by their numbers in `CUdevice_attribute`.
fn device_attribute(attribute: i32) -> i32 {
    match attribute {
        1..=3 => 1024,
        4 => 64,
        5 => i32::MAX,
        6 | 7 => 65535,
        16 => 132,
        38 => 50 << 20,
        75 => 9,
        97 => 227 << 10,
        _ => 0,
    }
}

fn leak(bytes: usize) -> usize {
    let layout = alloc::Layout::from_size_align(bytes.max(1), 4096).unwrap();
    // SAFETY: the size is not 0.
    unsafe { alloc::alloc_zeroed(layout) }.expose_provenance()
}
