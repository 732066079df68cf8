#!/usr/bin/env bash
# Runs `cargo package` on every publishable crate, into target/package. Arguments go to cargo.
set -euo pipefail
cd "$(dirname "$0")/.."

# Cargo builds each package without the workspace's [patch], so that is given again.
cargo package "$@" \
    --config "patch.crates-io.find_cuda_helper.path='$PWD/host/no-toolkit'" \
    --package={kernels-gpu-macros,kernels-gpu-builder,kernels-gpu,host-driver,host-emulator,host}
