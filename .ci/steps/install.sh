#!/usr/bin/env bash
# Every crate packages. vecadd runs from each of the three ways to install it, and the starter
# from a git URL and from the packages.
source .ci/tools.sh

need jq
export CARGO_TARGET_DIR=$builds/install
# Optimising would only slow this down, five times over.
export CARGO_PROFILE_RELEASE_OPT_LEVEL=0

# check_installed BINARY
check_installed() {
    grep -qa '.entry add_f32' "$1" || fail "$1 holds no PTX"
    (cd "$scratch" && "$1" vecadd --n 1000 --json) | jq --exit-status .verified
}

# check_starter SED_SCRIPT: the script turns its paths into another source.
check_starter() (
    need_rust_source
    cp -R "$root/examples/starter" "$scratch"
    cp "$root/Cargo.lock" "$root/rust-toolchain.toml" "$scratch/starter"
    cd "$scratch/starter"
    sed -i "$1" Cargo.toml
    cargo run --release >"$scratch/said"
    expect "10 [0.60653067, 0.60653067, 0.60653067]" "$scratch/said"
    grep -qa '.entry revenue' "$CARGO_TARGET_DIR/release/starter" || fail "the starter has no PTX"
)

copy_tree "$scratch/repository"
git -C "$scratch/repository" init --quiet
git -C "$scratch/repository" add --all
git -C "$scratch/repository" -c user.name=ci -c user.email= commit --quiet --no-gpg-sign -m Snapshot
cargo install --locked --git "file://$scratch/repository" --root "$scratch/git" host
check_installed "$scratch/git/bin/host"
check_starter "s|path = \"[^\"]*\"|git = \"file://$scratch/repository\"|"

# In a new directory, since cargo would reuse an earlier package of the same version. The
# packages are built when they are installed below.
CARGO_TARGET_DIR=$scratch/packaging scripts/package.sh --allow-dirty --no-verify
version=$(cargo pkgid -p host | sed 's/.*[#@]//')
patches=(--config "patch.crates-io.find_cuda_helper.path='$root/host/no-toolkit'")
for crate in "${published[@]}"; do
    tar --extract --file "$scratch/packaging/package/$crate-$version.crate" --directory "$scratch"
    for file in README.md LICENSE-APACHE LICENSE-MIT; do
        cmp "$file" "$scratch/$crate-$version/$file"
    done
    [[ $crate == host ]] || patches+=(--config "patch.crates-io.$crate.path='$scratch/$crate-$version'")
done
cargo install --path "$scratch/host-$version" --root "$scratch/packaged" "${patches[@]}"
check_installed "$scratch/packaged/bin/host"
# The starter names versions, as it would for a registry, and its manifest patches the packages in.
script="s|path = \"../../host/no-toolkit\"|path = \"$root/host/no-toolkit\"|
    s|path = \"\.\./[^\"]*\"|version = \"$version\"|"
for crate in "${published[@]}"; do
    script+=$'\n'"/^\[patch/a $crate = { path = \"$scratch/$crate-$version\" }"
done
# The builder takes the patches of the workspace around the target directory.
mkdir -p "$scratch/starter"
ln -s "$CARGO_TARGET_DIR" "$scratch/starter/target"
CARGO_TARGET_DIR=$scratch/starter/target check_starter "$script"

archive=$(scripts/release.sh "$scratch/dist")
tar --extract --file "$archive" --directory "$scratch"
check_installed "$scratch/$(basename "$archive" .tar.gz)/host"
