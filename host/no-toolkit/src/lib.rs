//! cust's build script calls this crate to find a CUDA toolkit and link `libcuda`. This stand-in
//! does neither: `host-driver` defines the driver's symbols and loads the driver at run time.

/// Links nothing.
pub fn include_cuda() {}

/// Only rust-cuda's releases of 2022 call this, and they do not build on current Rust. The bound
/// stops them early, with a clear message.
pub fn find_libnvvm_bin_dir() -> String
where
    for<'a> &'a (): RustCudaToolchain,
{
    String::new()
}

/// Implemented by nothing.
#[diagnostic::on_unimplemented(
    message = "the `rust-cuda` feature needs rust-cuda's toolchain, and a [patch.crates-io] that selects its current cuda_builder and cuda_std",
    label = "this release from 2022 does not build on current Rust",
    note = "see docs/rust-cuda.md, or leave the feature off: plain rustc compiles the same kernels"
)]
pub trait RustCudaToolchain {}
