#!/usr/bin/env bash
# The shipped PTX is what the source compiles to.
source .ci/tools.sh

need_rust_source
export CARGO_TARGET_DIR=$builds/ptx
# In a copy, since other steps may be reading the PTX.
copy_tree "$scratch/tree"
(cd "$scratch/tree" && KERNELS_GPU_PTX=ship cargo check -p kernels-gpu)

if ! diff --brief --recursive kernels-gpu/ptx "$scratch/tree/kernels-gpu/ptx"; then
    rm -r kernels-gpu/ptx
    cp -R "$scratch/tree/kernels-gpu/ptx" kernels-gpu
    fail "the shipped PTX was stale, and has been rebuilt: commit kernels-gpu/ptx"
fi
