#!/usr/bin/env bash
# The linters for the files that are not Rust.
source .ci/tools.sh

need shellcheck
need clang-format
need ruff
need mypy
files() { git ls-files -z --cached --others --exclude-standard "$@"; }

files '*.sh' .ci/run scripts/bundle/run | xargs -0 shellcheck --external-sources
files '*.cu' '*.cuh' '*.h' | xargs -0 clang-format --dry-run --Werror
files '*.py' | xargs -0 ruff format --no-cache --check
files '*.py' | xargs -0 ruff check --no-cache
files '*.py' | xargs -0 mypy --config-file benches/programs/pyproject.toml --cache-dir "$builds/mypy"
