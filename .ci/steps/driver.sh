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

says MISMATCH vecadd
FAULT="cuStreamCreate 2 99" says "could not create a stream: out of memory" vecadd
FAULT="cuEventCreate 2 99" says "could not create an event: out of memory" vecadd
FAULT="cuModuleLoadDataEx 2 99" says "could not compile the kernel's PTX: out of memory" vecadd
FAULT="cuMemAllocHost 2 99" says "out of memory" vecadd
FAULT="cuMemAlloc 2 99" says "out of device memory: 4000 bytes are needed" vecadd
FREE_BYTES=8000000 says "16777216 bytes are needed and 8000000 are free" vecadd

# Only a refusal of the PTX, and not a passing shortage, gets the sort its slower form.
FAULT="cuModuleLoadDataEx 218 1" says "load with ballots false: 0" sort
FAULT="cuModuleLoadDataEx 2 1" says MISMATCH sort
! grep "ballots false" "$scratch/said" || fail "a shortage of memory left the slower sort loaded"
