#!/usr/bin/env bash
# clippy, for every target of the workspace, and for the GPU.
source .ci/tools.sh

cargo clippy --workspace --all-targets -- -D warnings

need_rust_source
cross_cargo clippy --lib -p kernels-gpu -p test-kernels -p mistakes \
    --target nvptx64-nvidia-cuda -Zbuild-std=core -- -D warnings
