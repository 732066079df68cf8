#!/usr/bin/env bash
# An edited kernel never runs the PTX shipped before the edit, with or without Rust's source.
source .ci/tools.sh

need_rust_source
export CARGO_TARGET_DIR=$builds/examples

# A toolchain that has no source: the builder only asks it where that would be.
mkdir -p "$scratch/bare/bin" "$scratch/crate/src"
printf '#!/bin/sh\necho "%s"\n' "$scratch/bare" >"$scratch/bare/bin/rustc"
chmod +x "$scratch/bare/bin/rustc"

# A small crate that ships its PTX as kernels-gpu does. Its program prints what a GPU would load.
cd "$scratch/crate"
cp "$root/Cargo.lock" "$root/rust-toolchain.toml" .
cat >Cargo.toml <<END
[package]
name = "edited"
edition = "2024"
[dependencies]
kernels-gpu = { path = "$root/kernels-gpu" }
[build-dependencies]
kernels-gpu-builder = { path = "$root/kernels-gpu/builder" }
[workspace]
END
cat >build.rs <<END
fn main() {
    // Set from outside, the variable would have kernels-gpu ship its PTX too.
    if std::path::Path::new("ship").exists() {
        unsafe { std::env::set_var("KERNELS_GPU_PTX", "ship") }
    }
    kernels_gpu_builder::Builder::new().shipped("ptx").build();
}
END
echo 'fn main() { println!("{:?}", edited::put::kernel().entry().unwrap().ptx()) }' >src/main.rs
cat >src/lib.rs <<END
#![no_std]
use kernels_gpu::{Out, Thread, kernel};
// Outside the kernel, so that an edit leaves the kernel's own text as it was.
const VALUE: u32 = 1111111;
#[kernel]
pub fn put(_thread: &Thread, output: Out<u32>) { output.set(0, VALUE) }
END

# loads TOOLCHAIN TEXT
loads() {
    KERNELS_GPU_TOOLCHAIN=$1 cargo run --quiet >"$scratch/loaded"
    expect "$2" "$scratch/loaded"
}

touch ship
loads "$KERNELS_GPU_TOOLCHAIN" 1111111
rm ship
loads "$scratch/bare" 1111111

sed -i s/1111111/2222222/ src/lib.rs
loads "$scratch/bare" 'Err("compiling edited kernels needs'
expect "rustup component add rust-src" "$scratch/loaded"
KERNELS_GPU_TOOLCHAIN=$scratch/bare cargo build >"$scratch/said" 2>&1
! grep Compiling "$scratch/said" || fail "with no source, a build with no edit compiled the crate again"

# The source arrives, and nothing else changes.
ln -s "$KERNELS_GPU_TOOLCHAIN/lib" "$scratch/bare"
ln -sf "$KERNELS_GPU_TOOLCHAIN"/bin/{cargo,rustc} "$scratch/bare/bin"
loads "$scratch/bare" 2222222
expect 1111111 ptx/put.ptx

sed -i s/2222222/3333333/ src/lib.rs
loads "$KERNELS_GPU_TOOLCHAIN" 3333333
