//! cust's build script calls this crate to find a CUDA toolkit and link `libcuda`. This stand-in
//! does neither: `host-driver` defines the driver's symbols and loads the driver at run time.

/// Links nothing.
pub fn include_cuda() {}
