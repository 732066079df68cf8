#!/usr/bin/env bash
# Runs the faulty kernels and their twins on the emulator, on a GPU and under each tool of
# compute-sanitizer, and prints the comparison in Markdown. It needs no Rust.
#
#   compare.sh PATH_TO_MISTAKES_BINARY [LOG_DIRECTORY]
set -euo pipefail

binary=$(realpath "${1:?usage: compare.sh PATH_TO_MISTAKES_BINARY [LOG_DIRECTORY]}")
logs=${2:-$(mktemp -d)}
tools=(memcheck racecheck synccheck initcheck)
seconds_per_process=25
seconds_in_all=55

command -v compute-sanitizer >/dev/null || {
    echo "compute-sanitizer is not on the PATH; it comes with the CUDA toolkit" >&2
    exit 1
}
mkdir -p "$logs"

# Runs kernels in one process. If one ends the process, a new one takes the rest.
run_kernels() {
    local log=$1 tool=$2 wrapper=() output
    shift 2
    if [[ $tool != plain ]]; then
        wrapper=(compute-sanitizer --tool "$tool" --print-limit 0 --show-backtrace no)
    fi
    : >"$log"
    while (($# > 0 && SECONDS < seconds_in_all)); do
        output=$(timeout -k 2 "$seconds_per_process" "${wrapper[@]}" "$binary" gpu "$@" 2>&1) || true
        echo "$output" >>"$log"
        while (($# > 0)) && grep -q "\b$1: " <<<"$output"; do shift; done
        if (($# > 0)); then
            echo "$1: did not finish" >>"$log"
            shift
        fi
    done
}

# What a kernel's run came to, by a log.
outcome() {
    sed -n "s/.*\b$1: //p" "$2" | grep . || echo "not run"
}

# Whether a tool's messages name a kernel.
finding() {
    if grep -q "^=========.*\b$1\b" "$2"; then
        echo "**reported**"
    else
        outcome "$1" "$2" | sed -E 's/.* (result|error)$/–/'
    fi
}

cases=$("$binary" list)
mapfile -t all < <(awk '{ print $2; print $3 }' <<<"$cases")
mapfile -t faulty < <(awk '$4 == "false" { print $2 }' <<<"$cases")
mapfile -t twins < <(awk '{ print $3 }' <<<"$cases")

"$binary" emulator "${all[@]}" >"$logs/emulator.log" &
for tool in plain "${tools[@]}"; do
    run_kernels "$logs/$tool-faulty.log" "$tool" "${faulty[@]}" &
    run_kernels "$logs/$tool-twins.log" "$tool" "${twins[@]}" &
done
wait

echo "| Mistake | Emulator | GPU alone |$(printf ' %s |' "${tools[@]}") Twin |"
echo "|---|---|---|$(printf -- '---|%.0s' "${tools[@]}")---|"
while read -r name kernel twin _; do
    row="| \`$name\` | $(outcome "$kernel" "$logs/emulator.log") | $(outcome "$kernel" "$logs/plain-faulty.log") |"
    complaints=""
    for run in emulator plain-twins; do
        said=$(outcome "$twin" "$logs/$run.log")
        [[ $said == "right result" ]] || complaints+="${run%-twins}: $said; "
    done
    for tool in "${tools[@]}"; do
        row+=" $(finding "$kernel" "$logs/$tool-faulty.log") |"
        said=$(finding "$twin" "$logs/$tool-twins.log")
        [[ $said == "–" ]] || complaints+="$tool: $said; "
    done
    complaints=${complaints%; }
    echo "$row ${complaints:-clean} |"
done <<<"$cases"
echo "The logs are in $logs" >&2
