#!/usr/bin/env bash
# Every shipped module assembles in the form that a driver gets, with old assemblers too. It uses no
# local memory unless allowed, and the tuned add moves 128 bits at once.
source .ci/tools.sh

need ptxas
need cuobjdump
rustc --edition 2024 -O -D warnings -o "$scratch/as-loaded" .ci/as-loaded.rs
"$scratch/as-loaded" unpack "$scratch/whole"
# An exact twin has no file of its own, and needs no check.
modules=()
for file in kernels-gpu/ptx/*.{ptx,lines}; do
    modules+=("$scratch/whole/$(basename "${file%.*}").ptx")
done

# assemble ASSEMBLER ARCH FOLDER [OPTION...]: leaves a cubin beside each module in the folder.
assemble() {
    local files=("$3"/*.ptx)
    basename -s .ptx "${files[@]}" | xargs -P "$(nproc)" -I NAME \
        "$1" -arch="$2" "${@:4}" "$3/NAME.ptx" -o "$3/NAME.cubin" 2>&1 | sed "s/^/$2: /"
    echo "${#files[@]} modules assemble for $2 with ptxas $("$1" --version | grep -o 'V[0-9][0-9.]*')"
}

# A kernel whose warpgroups trade registers waits for ever unless it starts with all 168.
check_registers() {
    local file
    while read -r file; do
        cuobjdump -res-usage "${file%.ptx}.cubin" >"$scratch/usage"
        expect REG:168 "$scratch/usage"
    done < <(grep -l setmaxnreg "$scratch"/sm_90a/*.ptx)
}

mkdir "$scratch"/{sm_75,sm_80,sm_90a}
for arch in sm_75 sm_80; do
    grep -lx ".target $arch" "${modules[@]}" | xargs -r cp -t "$scratch/$arch" || rmdir "$scratch/$arch"
done
"$scratch/as-loaded" 13 0 "$scratch/sm_90a" "${modules[@]}"
for folder in "$scratch"/sm_*; do
    assemble ptxas "${folder##*/}" "$folder" --warn-on-local-memory-usage --warn-on-spills |
        tee -a "$scratch/warnings"
done
check_registers
if grep 'Potential Performance Loss' "$scratch/warnings"; then
    fail "ptxas gave up a feature of Hopper in the entries above"
fi
for arch in sm_75 sm_90a; do
    for type in f32 f64 i32 i64; do
        cuobjdump -sass "$scratch/$arch/add_$type.cubin" >"$scratch/sass"
        expect LDG.E.128 "$scratch/sass"
        expect STG.E.128 "$scratch/sass"
    done
done

sed -n "s/.*Local memory used for function '\([^']*\)'.*/\1/p" "$scratch/warnings" | sort -u >"$scratch/local"
if grep -vxEf .ci/allowed-spills.txt "$scratch/local"; then
    fail "the entries above use local memory"
fi

# These are the assemblers in the R535 and R550 drivers.
for minor in 2 4; do
    conda_install "cuda-12.$minor" "cuda-version=12.$minor" cuda-nvcc-tools
    "$scratch/as-loaded" 12 "$minor" "$scratch/sm_90a" "${modules[@]}"
    assemble "$cache/cuda-12.$minor/bin/ptxas" sm_90a "$scratch/sm_90a"
    check_registers
done
