#!/usr/bin/env bash
# A driver's failures become errors, and what it failed to create is never destroyed. The driver is
# a stand-in that runs no kernel, so a run that meets no failure ends with a wrong result.
source .ci/tools.sh

build_host
clippy-driver --edition 2024 --crate-type cdylib -D warnings -o "$scratch/libcuda.so.1" .ci/stand-ins/driver.rs

# says TEXT COMMAND
says() {
    local status=0
    LD_LIBRARY_PATH=$scratch "$host" "$2" --n 1000 --backend gpu >"$scratch/said" 2>&1 || status=$?
    expect "$1" "$scratch/said"
    ((status < 100)) || { cat "$scratch/said" >&2 && fail "$2 crashed"; }
}

says stand-in vecadd
