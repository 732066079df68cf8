#!/usr/bin/env bash
# What can be checked of the rust-cuda route without its toolchain.
source .ci/tools.sh

# Asking for the feature fails, and says why.
if cargo check -p host --no-default-features --features rust-cuda >"$scratch/said" 2>&1; then
    fail "the rust-cuda feature built with no toolchain"
fi
expect "feature needs rust-cuda's toolchain" "$scratch/said"

# Our side of the route type-checks against stand-ins. They change the lock file, so use a copy.
need_rust_source
copy_tree "$scratch/tree"
cd "$scratch/tree"
mkdir .cargo
cat >.cargo/config.toml <<END
[patch.crates-io]
cuda_builder = { path = ".ci/stand-ins/cuda_builder" }
cuda_std = { path = ".ci/stand-ins/cuda_std" }
END
cross_cargo clippy -p kernels-gpu-builder --features rust-cuda -- -D warnings
cross_cargo clippy -p kernels-gpu -p test-kernels --features test-kernels/rust-cuda \
    --target nvptx64-nvidia-cuda -Zbuild-std=core -- -D warnings
