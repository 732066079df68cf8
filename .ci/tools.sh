# shellcheck shell=bash
# What the steps share. A tool is taken from its variable (PTXAS, CUOBJDUMP, SHELLCHECK,
# CLANG_FORMAT, RUFF, MYPY, JQ, KERNELS_GPU_TOOLCHAIN), else from the PATH, else from conda-forge,
# which micromamba installs into KERNELS_GPU_CI_CACHE.
set -euo pipefail

root=$PWD
cache=${KERNELS_GPU_CI_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/kernels-gpu-ci}
target=$(realpath -m "${CARGO_TARGET_DIR:-target}")
# Builds with other settings go under here, so that they do not undo each other.
builds=$target/ci
# shellcheck disable=SC2034
published=(kernels-gpu-macros kernels-gpu-builder kernels-gpu host-driver host-emulator host)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# A step gets a toolchain for PTX only by asking, so that the others prove that they need none.
given_toolchain=${KERNELS_GPU_TOOLCHAIN:-}
unset KERNELS_GPU_TOOLCHAIN KERNELS_GPU_PTX
# Neither is of use here, and both take time.
export CARGO_INCREMENTAL=0 CARGO_PROFILE_DEV_DEBUG=false

fail() {
    echo "error: $*" >&2
    exit 1
}

# expect TEXT FILE
expect() {
    grep -qF -- "$1" "$2" || { cat "$2" >&2 && fail "expected \"$1\" in the output above"; }
}

# conda_install NAME PACKAGE...: fills $cache/NAME, once.
conda_install() (
    prefix=$cache/$1
    shift
    [[ ! -e $prefix/.complete ]] || return 0
    # Another step may be installing the same.
    mkdir -p "$cache"
    exec {lock}>"$cache/lock"
    flock "$lock"
    [[ ! -e $prefix/.complete ]] || return 0
    command -v micromamba >/dev/null || fail "install micromamba, or provide $*"
    rm -rf "$prefix"
    micromamba create --quiet --yes --prefix "$prefix" --override-channels -c conda-forge "$@" >&2
    touch "$prefix/.complete"
)

# need PROGRAM: puts it on the PATH.
need() {
    local variable=${1^^} name=$1 packages=("$1")
    variable=${variable//-/_}
    if [[ -n ${!variable:-} ]]; then
        mkdir -p "$scratch/bin"
        ln -sf "$(realpath "$(command -v "${!variable}")")" "$scratch/bin/$1"
        # cuobjdump runs the nvdisasm that is beside it.
        PATH=$scratch/bin:$PATH:$(dirname "${!variable}")
    elif ! command -v "$1" >/dev/null; then
        case $1 in
        ptxas | cuobjdump) name=cuda packages=(cuda-version=13.0 cuda-nvcc-tools cuda-cuobjdump cuda-nvdisasm) ;;
        esac
        conda_install "$name" "${packages[@]}"
        PATH=$PATH:$cache/$name/bin
    fi
}

# Exports KERNELS_GPU_TOOLCHAIN: the pinned Rust, with its source.
need_rust_source() {
    local version sysroot source=lib/rustlib/src/rust/library/core
    version=$(sed -n 's/^channel = "\(.*\)"/\1/p' "$root/rust-toolchain.toml")
    sysroot=$(rustc --print=sysroot)
    if [[ -n $given_toolchain ]]; then
        KERNELS_GPU_TOOLCHAIN=$given_toolchain
    elif [[ -d $sysroot/$source ]]; then
        KERNELS_GPU_TOOLCHAIN=$sysroot
    else
        # Not through rustup, which would give the source to steps that must do without it.
        conda_install "rust-$version" "rust=$version" "rust-src=$version"
        KERNELS_GPU_TOOLCHAIN=$cache/rust-$version
    fi
    export KERNELS_GPU_TOOLCHAIN
}

# That toolchain's cargo, with -Zbuild-std allowed and no PTX compiled on the way.
cross_cargo() {
    PATH=$KERNELS_GPU_TOOLCHAIN/bin:$PATH RUSTC_BOOTSTRAP=1 KERNELS_GPU_PTX=skip \
        CARGO_TARGET_DIR=$builds/cross cargo "$@"
}

# copy_tree DIRECTORY: the files that a commit of everything would hold.
copy_tree() {
    mkdir -p "$1"
    git ls-files -z --cached --others --exclude-standard |
        tar --create --null --ignore-failed-read --files-from - | tar --extract --directory "$1"
}

# Sets `host` to the program that the tests build. `cargo build` would choose other features, and
# compile it all again.
build_host() {
    cargo test --workspace --locked --no-run --quiet
    # shellcheck disable=SC2034
    host=$target/debug/host
}
