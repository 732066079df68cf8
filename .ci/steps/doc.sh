#!/usr/bin/env bash
# rustdoc, with no warnings.
source .ci/tools.sh

RUSTDOCFLAGS='-D warnings' cargo doc --workspace --no-deps --lib
