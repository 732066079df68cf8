#!/usr/bin/env bash
# Every crate packages, and vecadd runs from each of the three ways to install it.
source .ci/tools.sh

need jq
export CARGO_TARGET_DIR=$builds/install
# Optimising would only slow this down, three times over.
export CARGO_PROFILE_RELEASE_OPT_LEVEL=0

# check_installed BINARY
check_installed() {
    grep -qa '.entry add_f32' "$1" || fail "$1 holds no PTX"
    (cd "$scratch" && "$1" vecadd --n 1000 --json) | jq --exit-status .verified
}

copy_tree "$scratch/repository"
git -C "$scratch/repository" init --quiet
git -C "$scratch/repository" add --all
git -C "$scratch/repository" -c user.name=ci -c user.email= commit --quiet --no-gpg-sign -m Snapshot
cargo install --locked --git "file://$scratch/repository" --root "$scratch/git" host
check_installed "$scratch/git/bin/host"

# In a new directory, since cargo would reuse an earlier package of the same version.
CARGO_TARGET_DIR=$scratch/packaging scripts/package.sh --allow-dirty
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

archive=$(scripts/release.sh "$scratch/dist")
tar --extract --file "$archive" --directory "$scratch"
check_installed "$scratch/$(basename "$archive" .tar.gz)/host"
