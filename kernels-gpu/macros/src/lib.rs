//! The `#[kernel]` attribute. Use it through the `kernels-gpu` crate.

mod expand;
mod identity;
mod options;
mod signature;

use proc_macro::TokenStream;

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
///
/// `#[shared(LEN)]` on a `Shared` parameter fixes its length, and the host passes nothing for it.
#[proc_macro_attribute]
pub fn kernel(options: TokenStream, function: TokenStream) -> TokenStream {
    expand::kernel(options.into(), function.into())
        .unwrap_or_else(syn::Error::into_compile_error)
        .into()
}
