//! The macros of `kernels-gpu`. Use them through the `kernels-gpu` crate.

mod expand;
mod function;
mod identity;
mod options;
mod pod;
mod signature;
mod value;

use proc_macro::TokenStream;
use quote::quote;

/// Makes a function a kernel.
///
/// The function takes `&Thread`, then views (`In`, `Out`, `Shared`, `Constant`) and `Pod` values.
/// It stays callable from other kernels. `name::kernel()` yields the typed handle that the host
/// launches, on a GPU (once `kernels-gpu-builder` has compiled the crate) or on the emulator.
///
/// | Option | Meaning |
/// |---|---|
/// | `T = [f32, u32]` | The instances of a type parameter or a `usize` const parameter to compile. |
/// | `T = Number` | The same for `f32`, `f64`, `i32`, `u32`, `i64` and `u64`. |
/// | `block = 256` | The only block the kernel may be launched with, which makes it a constant. |
/// | `min_blocks = 2` | Limit registers so that this many blocks fit on a multiprocessor. |
/// | `target = sm_80` | The oldest GPUs that it is for: `sm_75`, which is the default, `sm_80`, `sm_90` or `sm_90a`. |
///
/// `#[shared(LEN)]` on a `Shared` parameter fixes its length, and the host passes nothing for it.
#[proc_macro_attribute]
pub fn kernel(options: TokenStream, function: TokenStream) -> TokenStream {
    or_error(expand::kernel(
        quote!(::kernels_gpu),
        options.into(),
        function.into(),
    ))
}

/// Makes a function a kernel. This is `kernels_gpu::kernel`, for a crate that names only `host`.
#[proc_macro_attribute]
pub fn host_kernel(options: TokenStream, function: TokenStream) -> TokenStream {
    or_error(expand::kernel(
        quote!(::host::kernels_gpu),
        options.into(),
        function.into(),
    ))
}

/// Runs a function's iterator chain on the GPU. This is `host::gpu`, for a `no_std` library.
#[proc_macro_attribute]
pub fn gpu(options: TokenStream, function: TokenStream) -> TokenStream {
    or_error(function::expand(
        quote!(::kernels_gpu),
        options.into(),
        function.into(),
    ))
}

/// Runs a function's iterator chain on the GPU, as one kernel.
#[proc_macro_attribute]
pub fn host_gpu(options: TokenStream, function: TokenStream) -> TokenStream {
    or_error(function::expand(
        quote!(::host::kernels_gpu),
        options.into(),
        function.into(),
    ))
}

/// Lets a struct of `DeviceValue`s be an argument, an accumulator or a result of a `#[gpu]` function.
#[proc_macro_derive(DeviceValue)]
pub fn device_value(item: TokenStream) -> TokenStream {
    or_error(value::derive(quote!(::kernels_gpu), item.into()))
}

/// Lets a struct of `DeviceValue`s be an argument, an accumulator or a result of a `#[gpu]` function.
#[proc_macro_derive(HostDeviceValue)]
pub fn host_device_value(item: TokenStream) -> TokenStream {
    or_error(value::derive(quote!(::host::kernels_gpu), item.into()))
}

/// Lets a struct be an element of a buffer or a kernel's argument, by implementing `Pod` and
/// `Zeroable`. It must be `#[repr(C)]` and `Copy`, with `Pod` fields and no padding.
#[proc_macro_derive(Pod)]
pub fn pod(item: TokenStream) -> TokenStream {
    or_error(pod::pod(quote!(::kernels_gpu), item.into()))
}

/// Lets a struct be an element of a buffer or a kernel's argument, by implementing `Pod` and
/// `Zeroable`. It must be `#[repr(C)]` and `Copy`, with `Pod` fields and no padding.
#[proc_macro_derive(HostPod)]
pub fn host_pod(item: TokenStream) -> TokenStream {
    or_error(pod::pod(quote!(::host::kernels_gpu), item.into()))
}

fn or_error(output: syn::Result<proc_macro2::TokenStream>) -> TokenStream {
    output.unwrap_or_else(syn::Error::into_compile_error).into()
}
