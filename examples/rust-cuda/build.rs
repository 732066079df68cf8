//! Compiles `kernels` with rust-cuda.

use std::{env, path::Path};

fn main() {
    println!("cargo::rerun-if-changed=../../kernels-gpu/src");
    let out = env::var("OUT_DIR").expect("cargo sets OUT_DIR");
    cuda_builder::CudaBuilder::new("kernels")
        .copy_to(Path::new(&out).join("kernels.ptx"))
        .build()
        .expect("rust-cuda compiles the kernels");
}
