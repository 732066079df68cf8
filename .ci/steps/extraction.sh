#!/usr/bin/env bash
# Extracted code means on a GPU what it means on the host, or is refused.
source .ci/tools.sh

need_rust_source
export CARGO_TARGET_DIR=$builds/examples

mkdir -p "$scratch"/{codes,heavy,crate}/src
cd "$scratch"
printf '[package]\nname = "%s"\nedition = "2024"\n' codes >codes/Cargo.toml
printf '[package]\nname = "%s"\nedition = "2024"\n' heavy >heavy/Cargo.toml
echo '#![no_std] pub const SALE: u32 = 7; pub trait Roll { fn roll(&self) -> u32; }' >codes/src/lib.rs
echo 'pub const HEAVY: u32 = 7;' >heavy/src/lib.rs

cd crate
cp "$root/Cargo.lock" "$root/rust-toolchain.toml" "$root/examples/starter/build.rs" .
cat >Cargo.toml <<END
[package]
name = "extraction"
edition = "2024"
[dependencies]
codes = { path = "../codes" }
heavy = { path = "../heavy" }
host = { path = "$root/host", default-features = false, features = ["gpu"] }
[build-dependencies]
kernels-gpu-builder = { path = "$root/kernels-gpu/builder" }
[patch.crates-io]
find_cuda_helper = { path = "$root/host/no-toolkit" }
[workspace]
END

# gives TEXT EXPRESSION ITEMS: a kernel that stores the expression has the text in its PTX, or in
# the reason why it has none.
gives() {
    cat >src/main.rs <<END
#![allow(warnings)]
use host::prelude::*;
$3
#[kernel]
fn put(_thread: &Thread, output: Out<u32>) { output.set(0, $2) }
fn main() { println!("{:?}", put::kernel().entry().unwrap().ptx()) }
END
    cargo run --quiet >"$scratch/loaded"
    expect "$1" "$scratch/loaded"
}

# An edit to an `impl` that only a second attempt reaches.
for value in 1111111 2222222; do
    gives $value 'Die.roll()' "use codes::Roll; struct Die;
        impl Roll for Die { fn roll(&self) -> u32 { $value } }"
done

# Constants from globs, in patterns.
gives 1111111 'if matches!(8, SALE) { 2222222 } else { 1111111 }' 'use codes::*; use heavy::*;'
gives 1111111 'match 8 { SALE => 2222222, _ => 1111111 }' 'use codes::*;'
gives 1111111 '{ let S = 1111111; S }' 'use heavy::*;'
gives 'import it by name' 'match 8 { HEAVY => 2222222, _ => 1111111 }' 'use heavy::*;'

# Methods that need `std`, and have namesakes that do not.
level='#[derive(PartialEq, Eq, PartialOrd, Ord)] struct Level(u32);
    impl Level { fn max(self, _: Self) -> Self { Self(vec![self.0][0]) } }
    impl Level { fn min(self, _: Self) -> (u32, String) { (self.0, String::new()) } }'
gives 'GPU code has no heap' 'Level(1).max(Level(2)).0' "$level"
gives 'GPU code has no heap' 'Level(1).min(Level(2)).0' "$level"
gives 1111111 'Level(1111111).0.max(2).min(2222222)' "$level"
gives 1111111 'Level(1111111).0.max(2)' 'struct Level(u32);
    impl Level { fn max(self) -> u32 { heavy::HEAVY } }'
gives 'GPU code has no heap' '{ let _loud = Loud; 1 }' 'struct Loud;
    impl Drop for Loud { fn drop(&mut self) { println!() } }'

# `cfg` on members. The GPU is neither Unix nor Windows.
gives 1111111 'Host::A + Host.b() + Host::C + Host.d() + size_of::<Wide>() as u32' 'struct Host;
    struct Wide { #[cfg(any(unix, windows))] a: [u8; 111] }
    impl Host { #[cfg(any(unix, windows))] const A: u32 = 1000000; }
    impl Host { #[cfg(any(unix, windows))] fn b(&self) -> u32 { 100000 } }
    trait Defaults { const C: u32 = 0; fn d(&self) -> u32 { 0 } #[cfg(any())] fn e(); }
    impl Defaults for Host {
        #[cfg(any(unix, windows))] const C: u32 = 10000;
        #[cfg(not(any(unix, windows)))] const C: u32 = 20000;
        #[cfg(any(unix, windows))] fn d(&self) -> u32 { 1000 }
    }'

# Statics.
atomics='use std::sync::atomic::{AtomicU32, Ordering::Relaxed};'
gives 'main.rs:3:8: this static can change' 'unsafe { LIMIT }' 'static mut LIMIT: u32 = 1;'
gives 'pass the value as an argument' 'LIMIT.0.load(Relaxed)' "$atomics
    struct Limit(AtomicU32); static LIMIT: Limit = Limit(AtomicU32::new(1));"
gives 'pass the value as an argument' \
    '{ static LIMIT: AtomicU32 = AtomicU32::new(1); LIMIT.load(Relaxed) }' "$atomics"
gives 1111111 '{ static OWN: u32 = 1; OWN + TABLE[0] }' 'static TABLE: &[u32] = &[1111110];'

# A mistake in a dependency is not remembered once it is mended.
echo '#![no_std] #[cfg(not(target_arch = "nvptx64"))] pub const SALE: u32 = 1; pub const N: u32 = SALE;' >../codes/src/lib.rs
gives 'does not build for a GPU' codes::N ''
echo '#![no_std] pub const N: u32 = 1111111;' >../codes/src/lib.rs
cargo run --quiet >"$scratch/loaded"
expect 1111111 "$scratch/loaded"
