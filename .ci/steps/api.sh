#!/usr/bin/env bash
# Compares the public API with .ci/api. To record it: `RECORD=1 .ci/run api`.
source .ci/tools.sh

need jq
mkdir "$scratch/api"

cargo build --quiet --locked --manifest-path .ci/public-api/Cargo.toml --target-dir "$builds/api"
crates=(kernels-gpu kernels-gpu-builder host host-driver host-emulator)
KERNELS_GPU_PTX=skip RUSTC_BOOTSTRAP=1 RUSTDOCFLAGS='-Zunstable-options --output-format=json' \
    cargo doc --no-deps --lib --features host/half,host/ndarray --target-dir "$builds/api" "${crates[@]/#/--package=}"
for crate in "${crates[@]}"; do
    name=${crate//-/_}
    # Another crate's types come with the module that defines them, which may be private and move.
    others=$(printf '%s\n' kernels_gpu host_emulator | grep -vx "$name" | paste -sd '|')
    "$builds/api/debug/list-public-api" "$builds/api/doc/$name.json" |
        sed -E "s/\b($others)(::[a-z_]+)+::([A-Z])/\1::\3/g; s/(::[a-z_]+)+::Sealed/::Sealed/g" \
            >"$scratch/api/$crate.txt"
done

build_host
for command in $("$host" --help | sed -n '/^Commands:/,/^$/s/^  \([a-z][a-z-]*\).*/\1/p'); do
    [[ $command != help ]] || continue
    "$host" "$command" --help >"$scratch/help"
    {
        echo "$command"
        grep -oE '^ +(-[a-zA-Z], )?--[a-z-]+|^ +-[a-zA-Z]\b' "$scratch/help" | grep -oE -- '-[a-zA-Z-]+' |
            sed "s/^/$command /"
    } >>"$scratch/api/flags.txt"

    case $command in
    report) continue ;;
    devices) arguments=() ;;
    ids) arguments=(--grid 1 --block 1 --backend emulator) ;;
    pi) arguments=(--steps 100 --backend emulator) ;;
    matadd | transpose) arguments=(--rows 3 --cols 3 --backend emulator) ;;
    matmul) arguments=(--rows 3 --cols 3 --inner 3 --backend emulator) ;;
    histogram) arguments=(--n 100 --bins 4 --min 0 --max 1 --backend emulator) ;;
    *) arguments=(--n 100 --backend emulator) ;;
    esac
    grep -q -- --json "$scratch/help" || continue
    CUDA_VISIBLE_DEVICES='' "$host" "$command" "${arguments[@]}" --json |
        jq --raw-output --arg command "$command" \
            'paths | "\($command) \(map(strings) | join("."))"' >>"$scratch/api/json.txt"
done

changed=0
for list in "$scratch"/api/*.txt; do
    recorded=.ci/api/${list##*/}
    LC_ALL=C sort --unique --output "$list" "$list"
    [[ -z ${RECORD:-} ]] || install -D -m 644 "$list" "$recorded"
    [[ -s $recorded ]] || fail "$recorded is missing"
    if LC_ALL=C comm -23 "$recorded" "$list" | sed 's/^/removed: /' | grep .; then
        changed=1
    fi
    if LC_ALL=C comm -13 "$recorded" "$list" | sed 's/^/added: /' | grep .; then
        echo "note: record these additions with: RECORD=1 .ci/run api"
    fi
done
((changed == 0)) || fail "the public API lost or changed the lines above, which breaks its users"
