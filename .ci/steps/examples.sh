#!/usr/bin/env bash
# The examples build as strangers to the workspace, and run as far as they can with no GPU.
source .ci/tools.sh

need_rust_source
export CARGO_TARGET_DIR=$builds/examples
programs=$CARGO_TARGET_DIR/debug

# The released examples stand for users' programs, so they must work with no edit.
sha256sum --check --quiet .ci/api/examples.sha256 || fail "a released example was changed"

scripts/each-example.sh build
scripts/each-example.sh clippy --all-targets -- -D warnings
(cd examples/tutorial && cargo test)

"$programs/example-slices" >"$scratch/said"
expect "[11.0, 22.0, 33.0] adds up to 66" "$scratch/said"
"$programs/starter" >"$scratch/said"
expect "10 [0.60653067, 0.60653067, 0.60653067]" "$scratch/said"
"$programs/tutorial" >"$scratch/said"
expect "[-300.0, 700.0]" "$scratch/said"
grep -qa '.entry block_bounds' "$programs/tutorial" || fail "the tutorial's kernel has no PTX"
for name in cust cudarc borrowed; do
    "$programs/example-$name" >"$scratch/said" 2>&1 || expect "needs an NVIDIA driver" "$scratch/said"
done

# Each whole program checks its own answer, and has PTX.
for pair in tpch:q1 kmeans:assign conjugate-gradient:multiply; do
    "$programs/${pair%:*}" >"$scratch/said"
    expect verified "$scratch/said"
    grep -qa "\.entry .*${pair#*:}" "$programs/${pair%:*}" || fail "$pair has no PTX"
done

# The crate that times them includes their source.
(
    cd benches/programs
    [[ Cargo.lock -nt $root/Cargo.lock ]] || cp "$root/Cargo.lock" .
    cargo fmt --check
    cargo clippy -- -D warnings
)

# The tutorial's text holds each of its files whole.
text=$(<docs/writing-kernels.md)
for file in examples/tutorial/{Cargo.toml,build.rs,src/*.rs,tests/*.rs}; do
    [[ $text == *"$(<"$file")"* ]] || fail "docs/writing-kernels.md differs from $file"
done
