#!/usr/bin/env bash
# Builds everything that runs on a GPU into a folder, and a compressed copy of it, for a machine
# that has no Rust. There, `./run` says how to use it. Needs jq, and rust-src for the tests' kernels.
#
#   scripts/gpu-bundle.sh [DIRECTORY [PART...]]      (default: dist/gpu-bundle)
#
# The parts are host, tests, benches and examples (default: all). To add the CUB and cuBLAS peer,
# name its library in KERNELS_GPU_PEER; else those already built in target/peer are used.
set -euo pipefail
bundle=$(realpath -m "${1:-$(dirname "$0")/../dist/gpu-bundle}")
parts=${*:2}
cd "$(dirname "$0")/.."
target=${CARGO_TARGET_DIR:-target}

# add FOLDER NAME BINARY
add() {
    mkdir -p "$bundle/$1"
    strip -o "$bundle/$1/$2" "$3"
}

# Runs a cargo build, and prints the kind, name and path of each program that it made.
programs() {
    local messages
    messages=$("$@" --message-format=json-render-diagnostics) || return
    if grep -q KERNELS_GPU_NO_PTX <<<"$messages"; then
        echo "some kernels have no PTX: see cargo's warning above" >&2
        return 1
    fi
    jq -r 'select(.executable) | [.target.kind[0], .target.name, .executable] | @tsv' <<<"$messages"
}

# Every build selects the whole workspace, as `cargo test --workspace` does, so they share their work.
for part in ${parts:-host tests benches examples}; do
    case $part in
    host) made=$(programs cargo build --workspace --bin host) ;;
    tests) made=$(programs cargo test --workspace --no-run --test '*') ;;
    benches) made=$(programs cargo build --workspace --bin scoreboard --bin soak --bench '*') ;;
    examples) made=$(CARGO_TARGET_DIR=$target/examples programs scripts/each-example.sh build) ;;
    *) echo "there is no part '$part'" >&2 && exit 2 ;;
    esac
    while IFS=$'\t' read -r kind name path; do
        if [[ $part == examples ]]; then
            add examples "$name" "$path"
        elif [[ $kind != test ]]; then
            add . "$name" "$path"
        elif [[ $("$path" --list --ignored) == *": test"* ]]; then
            add tests "$name" "$path"
        fi
    done <<<"$made"
done

peer=${KERNELS_GPU_PEER:-$(find target/peer -name libpeer.so 2>/dev/null | sort | tail -n 1 || true)}
[[ -z $peer ]] || cp "$peer" "$bundle/libpeer.so"
cp scripts/bundle/run "$bundle"
tar -czf "$bundle.tar.gz" -C "${bundle%/*}" "${bundle##*/}"
du -sh "$bundle" "$bundle.tar.gz"
