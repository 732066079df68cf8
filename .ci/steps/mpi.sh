#!/usr/bin/env bash
# host-mpi on a real MPI, with every rank on the emulator.
source .ci/compatibility.sh

need_rust_source
conda_install mpi mpich libclang
PATH=$cache/mpi/bin:$PATH
BINDGEN_EXTRA_CLANG_ARGS=-I$(gcc -print-file-name=include)
export MPICH_CC=gcc LIBCLANG_PATH=$cache/mpi/lib LD_LIBRARY_PATH=$cache/mpi/lib BINDGEN_EXTRA_CLANG_ARGS
export CARGO_TARGET_DIR=$builds/mpi
programs=$CARGO_TARGET_DIR/debug/examples

cd host/mpi
# Ranks spin while they wait, so they are told to yield, and jobs do not run side by side.
export MPIR_CVAR_ENABLE_HEAVY_YIELD=1
cargo test --locked --no-fail-fast -- --test-threads=1
cargo clippy --all-targets -- -D warnings
list_api '' host-mpi
compare_api

# 100,000 numbers as NumPy saves them. Each is the bytes of a line of text, which make a finite float.
{
    printf '\x93NUMPY\x01\x00\x76\x00%-117s\n' "{'descr': '<f4', 'fortran_order': False, 'shape': (100000,), }"
    seq -w 0 99999 | sed -E 's/.*(...)$/\1A/' | tr -d '\n'
} >"$scratch/data.npy"
for ranks in 1 4; do
    timeout 120 mpiexec -n $ranks "$programs/summary" "$scratch/data.npy" >"$scratch/said-$ranks"
done
expect "100000 elements" "$scratch/said-4"
expect "at [999, 1999, 2999]" "$scratch/said-4"
diff "$scratch/said-1" "$scratch/said-4"

truncate --size=-1 "$scratch/data.npy"
! timeout 120 mpiexec -n 4 "$programs/summary" "$scratch/data.npy" 2>"$scratch/said" || fail "a short file was read"
expect "on rank 3: $scratch/data.npy: it is cut short" "$scratch/said"

timeout 120 mpiexec -n 1 "$programs/overhead" >"$scratch/said"
expect "times the plain call's" "$scratch/said"
