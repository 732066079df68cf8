#!/usr/bin/env bash
# The README's own text leads from `cargo new` to PTX, and a newcomer's mistakes are explained.
source .ci/tools.sh

need_rust_source
export CARGO_TARGET_DIR=$builds/examples
program=$CARGO_TARGET_DIR/debug/newcomer

# listing N: the README's Nth block of code from "Your first program" on.
listing() {
    sed -n '/^## Your first program/,$p' "$root/README.md" |
        awk -v wanted="$1" '/^```/ { fences++; next } fences == 2 * wanted - 1'
}

# Builds, or fails to, with all that cargo says in $scratch/said.
build() { cargo build >"$scratch/said" 2>&1; }
compiled() { find "$CARGO_TARGET_DIR"/debug/build/newcomer-*/out/cache -name '*.ptx' -printf '%p %T@\n' | sort; }

cargo new --quiet --vcs none "$scratch/newcomer"
cd "$scratch/newcomer"
cp "$root/Cargo.lock" "$root/rust-toolchain.toml" .
sed -i '/^\[dependencies\]/d' Cargo.toml
listing 2 | sed "s|path/to/checkout|$root|" >>Cargo.toml
listing 3 >build.rs
listing 4 >src/main.rs
diff build.rs "$root/examples/starter/build.rs"
diff src/main.rs "$root/examples/starter/src/main.rs"

cargo add --quiet anyhow
sed -i 's/host::Result/anyhow::Result/' src/main.rs
cargo run --quiet >"$scratch/said"
expect "10 [0.60653067, 0.60653067, 0.60653067]" "$scratch/said"
grep -qa '.entry revenue' "$program" || fail "the README's function has no PTX"

compiled >"$scratch/before"
sed -i 's/"on {}"/"ran on {}"/; 1i // Every line moves down.' src/main.rs
cargo build --quiet
compiled | diff "$scratch/before" - || fail "an edit to host code compiled PTX"

sed -i 's/(-rate).exp()/rate.ln()/' src/main.rs
build
! grep 'Compiling host' "$scratch/said" || fail "an edit to one function compiled the dependencies"
compiled | { diff "$scratch/before" - || true; } >"$scratch/changed"
expect decay.ptx "$scratch/changed"
! grep revenue "$scratch/changed" || fail "an edit to one function compiled another"

compiled >"$scratch/before"
touch build.rs
build
! compiled | grep -xFf "$scratch/before" || fail "a new builder kept the old one's PTX"

sed -i 's/rate.ln()/vec![rate][0]/' src/main.rs
! build || fail "a Vec in a closure compiled"
expect "src/main.rs:$(grep -n 'vec!\[rate' src/main.rs | cut -d: -f1):" "$scratch/said"
expect "GPU code has no heap" "$scratch/said"

sed -i 's/vec!\[rate\]\[0\]/rate/' src/main.rs
rm build.rs
build
expect "\`revenue\` cannot run on a GPU: its crate needs a build script" "$scratch/said"

cp "$root/.ci/too-large-elements.rs" src/main.rs
! build || fail "elements that are too large compiled"
expect "an accumulator has at most 128 bytes" "$scratch/said"
expect "an item of a scan has at most 128 bytes" "$scratch/said"
expect "after a filter, an item to collect has at most 128 bytes" "$scratch/said"
refused=$(grep -c '^error.*at most 1024 bytes together' "$scratch/said")
((refused == 4)) || fail "$refused of 4 functions were refused for the size of their elements"

# A newcomer's build is not optimised, and so needs the most stack.
cp "$root/examples/starter/build.rs" .
cp "$root/.ci/largest-elements.rs" src/main.rs
cargo run --quiet
