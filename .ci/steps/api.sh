#!/usr/bin/env bash
# Compares the public API with .ci/api. To record it: `RECORD=1 .ci/run api`.
source .ci/compatibility.sh

need jq
list_api host/half,host/ndarray kernels-gpu kernels-gpu-builder host host-driver host-emulator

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

compare_api
