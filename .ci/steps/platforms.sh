#!/usr/bin/env bash
# The library and the command line type-check for the other platforms.
# Cargo.lock holds pest (from npyz) at 2.8: later ones need a C compiler for each target.
source .ci/tools.sh

need_rust_source
cross_cargo check -p host -Zbuild-std=std \
    --target x86_64-pc-windows-msvc --target aarch64-apple-darwin --target aarch64-unknown-linux-gnu
