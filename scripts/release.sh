#!/usr/bin/env bash
# Builds the command line into an archive that needs no Rust, and prints its path.
#
#   scripts/release.sh [DIRECTORY]      (default: dist)
set -euo pipefail
output=$(realpath -m "${1:-$(dirname "$0")/../dist}")
cd "$(dirname "$0")/.."

CARGO_PROFILE_RELEASE_STRIP=true cargo build --release --locked -p host
binary=${CARGO_TARGET_DIR:-target}/release/host
if ! grep -qa '.entry add_f32' "$binary"; then
    echo "this build has no PTX, so it could not use a GPU: see cargo's warning above" >&2
    exit 1
fi

name=host-$(cargo pkgid -p host | sed 's/.*[#@]//')-$(rustc --print=host-tuple)
staging=$(mktemp -d)
trap 'rm -rf "$staging"' EXIT
mkdir -p "$staging/$name" "$output"
cp -R "$binary" README.md LICENSE-APACHE LICENSE-MIT docs "$staging/$name"
tar -czf "$output/$name.tar.gz" -C "$staging" "$name"
echo "$output/$name.tar.gz"
