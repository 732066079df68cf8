#!/usr/bin/env bash
# Runs cargo in each example that needs no rust-cuda: `scripts/each-example.sh build`.
# They share one target directory, and start from the workspace's lock file.
set -euo pipefail
cd "$(dirname "$0")/.."
CARGO_TARGET_DIR=$(realpath -m "${CARGO_TARGET_DIR:-target/examples}")
export CARGO_TARGET_DIR

for manifest in examples/*/Cargo.toml; do
    example=${manifest%/*}
    [[ $example != examples/rust-cuda ]] || continue
    [[ $example/Cargo.lock -nt Cargo.lock ]] || cp Cargo.lock "$example"
    (cd "$example" && cargo "$@")
done
