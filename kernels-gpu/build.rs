//! Uses the shipped PTX while it matches the source, and compiles new PTX otherwise.

use std::{env, process::Command};

fn main() {
    println!("cargo::rustc-check-cfg=cfg(kernels_gpu_builder, has_intrinsic_abi, has_cta_barrier)");
    if env::var("CARGO_CFG_TARGET_ARCH").is_ok_and(|arch| arch == "nvptx64") {
        describe_compiler();
    }
    kernels_gpu_builder::Builder::new()
        .shipped("ptx")
        .library_only()
        .also_watch("macros/src")
        .also_watch("builder/src")
        .build();
}

/// Tells the hardware layer how this compiler spells LLVM's intrinsics.
fn describe_compiler() {
    let ask = |question: &str| {
        let rustc = env::var_os("RUSTC").unwrap_or("rustc".into());
        let answer = Command::new(rustc).arg(question).output();
        String::from_utf8_lossy(&answer.expect("cargo runs this rustc").stdout).into_owned()
    };
    if ask("--print=calling-conventions").contains("llvm-intrinsic") {
        println!("cargo::rustc-cfg=has_intrinsic_abi");
    }
    let version = ask("-vV");
    let llvm = version.split("LLVM version: ").nth(1);
    let major = llvm.and_then(|llvm| llvm.split('.').next()?.parse::<u32>().ok());
    // rust-cuda generates code with an older LLVM than its rustc's.
    if major >= Some(21) && env::var_os("CARGO_FEATURE_RUST_CUDA").is_none() {
        println!("cargo::rustc-cfg=has_cta_barrier");
    }
}
