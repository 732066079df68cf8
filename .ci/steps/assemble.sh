#!/usr/bin/env bash
# Every shipped module assembles, with no local memory unless allowed, and the tuned add moves 128 bits at once.
source .ci/tools.sh

need ptxas
need cuobjdump
modules=(kernels-gpu/ptx/*.ptx)

for arch in sm_75 sm_90; do
    mkdir "$scratch/$arch"
    basename -s .ptx "${modules[@]}" | xargs -P "$(nproc)" -I NAME \
        ptxas -arch="$arch" --warn-on-local-memory-usage --warn-on-spills \
        kernels-gpu/ptx/NAME.ptx -o "$scratch/$arch/NAME.cubin" 2>&1 |
        sed "s/^/$arch: /" | tee -a "$scratch/warnings"

    for type in f32 f64 i32 u32 i64 u64; do
        cuobjdump -sass "$scratch/$arch/add_$type.cubin" >"$scratch/sass"
        expect LDG.E.128 "$scratch/sass"
        expect STG.E.128 "$scratch/sass"
    done
    echo "${#modules[@]} modules assemble for $arch"
done

sed -n "s/.*Local memory used for function '\([^']*\)'.*/\1/p" "$scratch/warnings" | sort -u >"$scratch/local"
if grep -vxEf .ci/allowed-spills.txt "$scratch/local"; then
    fail "the entries above use local memory"
fi
