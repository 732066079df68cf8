#!/usr/bin/env bash
# rustfmt, on the workspace and on the crates outside it.
source .ci/tools.sh

cargo fmt --all --check
cargo fmt --manifest-path host/mpi/Cargo.toml --check
git ls-files -z --cached --others --exclude-standard 'examples/*.rs' '.ci/*.rs' |
    xargs -0 rustfmt --check --edition 2024
