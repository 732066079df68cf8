#!/usr/bin/env bash
# The README's test command, with no set-up.
source .ci/tools.sh

cargo test --workspace --locked --no-fail-fast
