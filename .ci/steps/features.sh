#!/usr/bin/env bash
# Each choice of host's features is clean, and compiles only what it needs.
source .ci/tools.sh

# check FEATURES UNWANTED_CRATE...
check() {
    local options=(-p host --no-default-features --features "$1") crate
    cargo tree "${options[@]}" --edges normal,build --prefix none >"$scratch/tree"
    expect "kernels-gpu v" "$scratch/tree"
    for crate in "${@:2}" cuda_builder cuda_std; do
        ! grep -q "^$crate v" "$scratch/tree" || fail "host with features '$1' compiles $crate"
    done
    cargo clippy "${options[@]}" -- -D warnings
}

command_line=(clap csv npyz serde_json)
check "" cust host-driver "${command_line[@]}"
check gpu "${command_line[@]}"
check cli cust host-driver
check cli,gpu half ndarray
