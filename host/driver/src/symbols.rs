//! The driver functions that cust 0.3.2 or `host` calls, by the ABI of their parameters.

use std::sync::OnceLock;

type Pointer = *mut std::ffi::c_void;

macro_rules! forward {
    ($($name:ident($($argument:ident: $ty:ty),*);)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name($($argument: $ty),*) -> i32 {
            type Function = unsafe extern "C" fn($($ty),*) -> i32;
            static FUNCTION: OnceLock<Result<Function, i32>> = OnceLock::new();
            // SAFETY: `Function` is the ABI of the driver's function of this name.
            let function = FUNCTION.get_or_init(|| unsafe { crate::find(stringify!($name)) });
            // SAFETY: the caller is calling the driver, and keeps the driver's rules.
            crate::settle(function.map_or_else(|code| code, |call| unsafe { call($($argument),*) }))
        }
    )*};
}

forward! {
    cuArray3DCreate_v2(a: Pointer, b: Pointer);
    cuArray3DGetDescriptor_v2(a: Pointer, b: Pointer);
    cuArrayDestroy(a: Pointer);
    cuCtxCreate_v2(a: Pointer, b: u32, c: i32);
    cuCtxDestroy_v2(a: Pointer);
    cuCtxGetApiVersion(a: Pointer, b: Pointer);
    cuCtxGetCacheConfig(a: Pointer);
    cuCtxGetCurrent(a: Pointer);
    cuCtxGetDevice(a: Pointer);
    cuCtxGetFlags(a: Pointer);
    cuCtxGetLimit(a: Pointer, b: i32);
    cuCtxGetSharedMemConfig(a: Pointer);
    cuCtxGetStreamPriorityRange(a: Pointer, b: Pointer);
    cuCtxPopCurrent_v2(a: Pointer);
    cuCtxPushCurrent_v2(a: Pointer);
    cuCtxSetCacheConfig(a: i32);
    cuCtxSetCurrent(a: Pointer);
    cuCtxSetLimit(a: i32, b: usize);
    cuCtxSetSharedMemConfig(a: i32);
    cuCtxSynchronize();
    cuDestroyExternalMemory(a: Pointer);
    cuDeviceGet(a: Pointer, b: i32);
    cuDeviceGetAttribute(a: Pointer, b: i32, c: i32);
    cuDeviceGetCount(a: Pointer);
    cuDeviceGetName(a: Pointer, b: i32, c: i32);
    cuDevicePrimaryCtxRelease_v2(a: i32);
    cuDevicePrimaryCtxReset_v2(a: i32);
    cuDevicePrimaryCtxRetain(a: Pointer, b: i32);
    cuDevicePrimaryCtxSetFlags_v2(a: i32, b: u32);
    cuDeviceTotalMem_v2(a: Pointer, b: i32);
    cuDriverGetVersion(a: Pointer);
    cuEventCreate(a: Pointer, b: u32);
    cuEventDestroy_v2(a: Pointer);
    cuEventElapsedTime(a: Pointer, b: Pointer, c: Pointer);
    cuEventQuery(a: Pointer);
    cuEventRecord(a: Pointer, b: Pointer);
    cuEventSynchronize(a: Pointer);
    cuExternalMemoryGetMappedBuffer(a: Pointer, b: Pointer, c: Pointer);
    cuFuncGetAttribute(a: Pointer, b: i32, c: Pointer);
    cuFuncSetAttribute(a: Pointer, b: i32, c: i32);
    cuFuncSetCacheConfig(a: Pointer, b: i32);
    cuFuncSetSharedMemConfig(a: Pointer, b: i32);
    cuGetErrorName(a: i32, b: Pointer);
    cuGetErrorString(a: i32, b: Pointer);
    cuGraphAddDependencies(a: Pointer, b: Pointer, c: Pointer, d: usize);
    cuGraphAddDependencies_v2(a: Pointer, b: Pointer, c: Pointer, d: Pointer, e: usize);
    cuGraphAddKernelNode(a: Pointer, b: Pointer, c: Pointer, d: usize, e: Pointer);
    cuGraphAddMemcpyNode(a: Pointer, b: Pointer, c: Pointer, d: usize, e: Pointer, f: Pointer);
    cuGraphAddMemsetNode(a: Pointer, b: Pointer, c: Pointer, d: usize, e: Pointer, f: Pointer);
    cuGraphCreate(a: Pointer, b: u32);
    cuGraphDebugDotPrint(a: Pointer, b: Pointer, c: u32);
    cuGraphDestroy(a: Pointer);
    cuGraphExecDestroy(a: Pointer);
    cuGraphGetEdges(a: Pointer, b: Pointer, c: Pointer, d: Pointer);
    cuGraphGetNodes(a: Pointer, b: Pointer, c: Pointer);
    cuGraphInstantiate_v2(a: Pointer, b: Pointer, c: Pointer, d: Pointer, e: usize);
    cuGraphKernelNodeGetParams(a: Pointer, b: Pointer);
    cuGraphLaunch(a: Pointer, b: Pointer);
    cuGraphNodeGetType(a: Pointer, b: Pointer);
    cuImportExternalMemory(a: Pointer, b: Pointer);
    cuInit(a: u32);
    cuLaunchHostFunc(a: Pointer, b: Pointer, c: Pointer);
    cuLaunchKernel(a: Pointer, b: u32, c: u32, d: u32, e: u32, f: u32, g: u32, h: u32, i: Pointer, j: Pointer, k: Pointer);
    cuLaunchKernelEx(a: Pointer, b: Pointer, c: Pointer, d: Pointer);
    cuLinkAddData_v2(a: Pointer, b: i32, c: Pointer, d: usize, e: Pointer, f: u32, g: Pointer, h: Pointer);
    cuLinkComplete(a: Pointer, b: Pointer, c: Pointer);
    cuLinkCreate_v2(a: u32, b: Pointer, c: Pointer, d: Pointer);
    cuLinkDestroy(a: Pointer);
    cuMemAdvise(a: u64, b: usize, c: i32, d: i32);
    cuMemAllocAsync(a: Pointer, b: usize, c: Pointer);
    cuMemAllocHost_v2(a: Pointer, b: usize);
    cuMemAllocManaged(a: Pointer, b: usize, c: u32);
    cuMemAlloc_v2(a: Pointer, b: usize);
    cuMemFreeAsync(a: u64, b: Pointer);
    cuMemFreeHost(a: Pointer);
    cuMemFree_v2(a: u64);
    cuMemGetInfo_v2(a: Pointer, b: Pointer);
    cuMemHostAlloc(a: Pointer, b: usize, c: u32);
    cuMemHostGetDevicePointer_v2(a: Pointer, b: Pointer, c: u32);
    cuMemPrefetchAsync(a: u64, b: usize, c: i32, d: Pointer);
    cuMemcpy2D_v2(a: Pointer);
    cuMemcpyAtoH_v2(a: Pointer, b: Pointer, c: usize, d: usize);
    cuMemcpyDtoDAsync_v2(a: u64, b: u64, c: usize, d: Pointer);
    cuMemcpyDtoD_v2(a: u64, b: u64, c: usize);
    cuMemcpyDtoHAsync_v2(a: Pointer, b: u64, c: usize, d: Pointer);
    cuMemcpyDtoH_v2(a: Pointer, b: u64, c: usize);
    cuMemcpyHtoA_v2(a: Pointer, b: usize, c: Pointer, d: usize);
    cuMemcpyHtoDAsync_v2(a: u64, b: Pointer, c: usize, d: Pointer);
    cuMemcpyHtoD_v2(a: u64, b: Pointer, c: usize);
    cuMemsetD16Async(a: u64, b: u16, c: usize, d: Pointer);
    cuMemsetD16_v2(a: u64, b: u16, c: usize);
    cuMemsetD32Async(a: u64, b: u32, c: usize, d: Pointer);
    cuMemsetD32_v2(a: u64, b: u32, c: usize);
    cuMemsetD8Async(a: u64, b: u8, c: usize, d: Pointer);
    cuMemsetD8_v2(a: u64, b: u8, c: usize);
    cuModuleGetFunction(a: Pointer, b: Pointer, c: Pointer);
    cuModuleGetGlobal_v2(a: Pointer, b: Pointer, c: Pointer, d: Pointer);
    cuModuleLoad(a: Pointer, b: Pointer);
    cuModuleLoadData(a: Pointer, b: Pointer);
    cuModuleLoadDataEx(a: Pointer, b: Pointer, c: u32, d: Pointer, e: Pointer);
    cuModuleUnload(a: Pointer);
    cuOccupancyAvailableDynamicSMemPerBlock(a: Pointer, b: Pointer, c: i32, d: i32);
    cuOccupancyMaxActiveBlocksPerMultiprocessor(a: Pointer, b: Pointer, c: i32, d: usize);
    cuOccupancyMaxPotentialBlockSize(a: Pointer, b: Pointer, c: Pointer, d: Pointer, e: usize, f: i32);
    cuStreamBeginCapture_v2(a: Pointer, b: i32);
    cuStreamCreate(a: Pointer, b: u32);
    cuStreamCreateWithPriority(a: Pointer, b: u32, c: i32);
    cuStreamDestroy_v2(a: Pointer);
    cuStreamEndCapture(a: Pointer, b: Pointer);
    cuStreamGetFlags(a: Pointer, b: Pointer);
    cuStreamGetPriority(a: Pointer, b: Pointer);
    cuStreamIsCapturing(a: Pointer, b: Pointer);
    cuStreamSynchronize(a: Pointer);
    cuStreamWaitEvent(a: Pointer, b: Pointer, c: u32);
    cuSurfObjectCreate(a: Pointer, b: Pointer);
    cuSurfObjectDestroy(a: u64);
    cuSurfObjectGetResourceDesc(a: Pointer, b: u64);
    cuTensorMapEncodeTiled(a: Pointer, b: i32, c: u32, d: Pointer, e: Pointer, f: Pointer, g: Pointer, h: Pointer, i: i32, j: i32, k: i32, l: i32);
    cuTexObjectCreate(a: Pointer, b: Pointer, c: Pointer, d: Pointer);
    cuTexObjectDestroy(a: u64);
    cuTexObjectGetResourceDesc(a: Pointer, b: u64);
    cuTexObjectGetResourceViewDesc(a: Pointer, b: u64);
}
