#!/usr/bin/env bash
# The newest Rust that the builder calls tested compiles the kernels, and they assemble.
source .ci/tools.sh

need ptxas
version=1.$(sed -n 's/^const TESTED.*\.\.=\([0-9]*\);/\1/p' kernels-gpu/builder/src/rustc.rs).0
conda_install "rust-$version" "rust=$version" "rust-src=$version"

copy_tree "$scratch/tree"
cd "$scratch/tree"
KERNELS_GPU_TOOLCHAIN=$cache/rust-$version KERNELS_GPU_PTX=ship CARGO_TARGET_DIR=$builds/newest-rust \
    cargo check --quiet -p kernels-gpu
rustc --edition 2024 -o "$scratch/as-loaded" .ci/as-loaded.rs
"$scratch/as-loaded" unpack "$scratch/whole"
for name in add_f32 sum_f64 prefix_sum_f32 select_within_u32 histogram_f32 sort_block_u32_u32; do
    expect "// compiler: rustc $version" "$scratch/whole/$name.ptx"
    ptxas -arch=sm_75 "$scratch/whole/$name.ptx" -o "$scratch/cubin"
done
