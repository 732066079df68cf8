# shellcheck shell=bash
# Lists public APIs in $scratch/api, and compares the lists with their records in .ci/api.
source .ci/tools.sh

mkdir "$scratch/api"

# list_api FEATURES CRATE...: for crates of the workspace in the current directory.
list_api() {
    local crates=("${@:2}") crate name others
    cargo build --quiet --locked --manifest-path "$root/.ci/public-api/Cargo.toml" --target-dir "$builds/api"
    KERNELS_GPU_PTX=skip RUSTC_BOOTSTRAP=1 RUSTDOCFLAGS='-Zunstable-options --output-format=json' \
        cargo doc --no-deps --lib --features "$1" --target-dir "$builds/api" "${crates[@]/#/--package=}"
    for crate in "${crates[@]}"; do
        name=${crate//-/_}
        # Another crate's types come with the module that defines them, which may be private and move.
        others=$(printf '%s\n' kernels_gpu host host_emulator | grep -vx "$name" | paste -sd '|')
        "$builds/api/debug/list-public-api" "$builds/api/doc/$name.json" |
            sed -E "s/\b($others)(::[a-z_]+)+::([A-Z])/\1::\3/g; s/(::[a-z_]+)+::Sealed/::Sealed/g" \
                >"$scratch/api/$crate.txt"
    done
}

compare_api() {
    local changed=0 list recorded
    for list in "$scratch"/api/*.txt; do
        recorded=$root/.ci/api/${list##*/}
        LC_ALL=C sort --unique --output "$list" "$list"
        [[ -z ${RECORD:-} ]] || install -D -m 644 "$list" "$recorded"
        [[ -s $recorded ]] || fail "$recorded is missing"
        if LC_ALL=C comm -23 "$recorded" "$list" | sed 's/^/removed: /' | grep .; then
            changed=1
        fi
        if LC_ALL=C comm -13 "$recorded" "$list" | sed 's/^/added: /' | grep .; then
            echo "note: record these additions with: RECORD=1 .ci/run $(basename "$0" .sh)"
        fi
    done
    ((changed == 0)) || fail "the public API lost or changed the lines above, which breaks its users"
}
