//! Uses the shipped PTX while it matches the source, and compiles new PTX otherwise.

fn main() {
    println!("cargo::rustc-check-cfg=cfg(kernels_gpu_builder)");
    kernels_gpu_builder::Builder::new()
        .shipped("ptx")
        .also_watch("macros/src")
        .also_watch("builder/src")
        .build();
}
