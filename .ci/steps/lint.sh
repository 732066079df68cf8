#!/usr/bin/env bash
# The linters for the files that are not Rust.
source .ci/tools.sh

need shellcheck
need clang-format
files() { git ls-files -z --cached --others --exclude-standard "$@"; }

files '*.sh' .ci/run scripts/bundle/run | xargs -0 shellcheck --external-sources
files '*.cu' '*.cuh' '*.h' | xargs -0 clang-format --dry-run --Werror
