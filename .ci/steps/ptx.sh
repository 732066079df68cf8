#!/usr/bin/env bash
# The shipped PTX is what the source compiles to.
source .ci/tools.sh

need_rust_source
export CARGO_TARGET_DIR=$builds/ptx
KERNELS_GPU_PTX=ship cargo check -p kernels-gpu

if ! git diff --stat --exit-code -- kernels-gpu/ptx || git ls-files --others kernels-gpu/ptx | grep .; then
    fail "the shipped PTX was stale, and has been rebuilt: commit kernels-gpu/ptx"
fi
