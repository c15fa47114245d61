#!/usr/bin/env bash
# Checks the bundled kernels on a real GPU, in up to three steps: `verify` their results, `sanitize`
# them with compute-sanitizer, and show their `speed` beside a device copy and PyTorch.
# $JOBS processes share the GPU in the first two: by default one for each core, up to 8.
# Each step keeps within $CHECK_SECONDS.
#
# Exit status: 0 no fault found, 1 a fault, 2 bad usage, 3 no GPU, 77 no fault in what ran, but a
# part did not run. Slowness is not a fault.
set -euo pipefail
shopt -s extglob

bad_usage() {
    echo "usage: $0 KERNELS_EXECUTABLE WORK_DIR [verify] [sanitize] [speed]" >&2
    exit 2
}
if [ $# -lt 2 ] || [ ! -x "$1" ]; then
    bad_usage
fi
kernels=$(realpath "$1")
work=$2
shift 2
[ $# -gt 0 ] || set -- verify sanitize speed
for step; do
    [[ $step == @(verify|sanitize|speed) ]] || bad_usage
done
here=$(dirname "$0")
mkdir -p "$work"
PATH=$PATH:/usr/local/cuda/bin
TIMED_OUT=124
SKIPPED=77
seconds=${CHECK_SECONDS:-450}
final_status=0
jobs=${JOBS:-$(($(nproc) < 8 ? $(nproc) : 8))}
[[ $(nvidia-smi --query-gpu=compute_mode --format=csv 2>&1) != *Exclusive* ]] || jobs=1

LARGEST=('*[batch=5 channels=3 size=2048x2048 *' 'grayscale_to_rgb[batch=5 * size=2048x2048 *')

# Usage: fail LOG MESSAGE
fail() {
    grep -i -E 'fail|error[^=]|skipped|=====' "$1" | head -n 40 >&2 || true
    echo "kernels: FAILED: $2; see $1" >&2
    exit 1
}

# Usage: leave_out MESSAGE...
leave_out() {
    echo "kernels: $*"
    final_status=$SKIPPED
}

# Usage: percent_of_time N
percent_of_time() {
    echo $((seconds * $1 / 100 + 1))
}

# Usage: verify_matching NAME LIMIT_SECONDS PATTERN...
# Deals the benchmarks to $jobs processes, each under $wrapper, as the C references have one thread.
# Sets $log, $status, and the $selected and $verified counts.
wrapper=()
verify_matching() {
    local names=$work/$1.txt limit=$2 share processes=() filters
    log=$work/$1.log status=0
    shift 2
    "$kernels" --device gpu --list "${@/#/--filter=}" >"$names"
    selected=$(wc -l <"$names")
    for ((share = 0; share < jobs && share < selected; share++)); do
        mapfile -t filters < <(split --number="r/$((share + 1))/$jobs" "$names")
        timeout -k 1 "$limit" "${wrapper[@]}" "$kernels" --device gpu --verify \
            "${filters[@]/#/--filter=}" >"$log.$share" 2>&1 &
        processes+=($!)
    done
    : >"$log"
    for share in "${!processes[@]}"; do
        # Running out of time never hides another process's failure.
        wait "${processes[share]}" || status=$((status && status != TIMED_OUT ? status : $?))
        cat "$log.$share" >>"$log" && rm "$log.$share"
    done
    verified=$(grep -c ' gpu  *ok  hash=' "$log" || true)
}

# At the large size, each operation's largest batch is launched and its smallest is replayed.
verify() {
    verify_matching verify "$(percent_of_time 90)" \
        '* shape=*' '*[shape=*' 'copy*' '* size=128x128 *' \
        "${LARGEST[@]/%/launch=stream]}" '*[batch=1 * size=2048x2048 launch=graph]'
    [ "$status" -ne "$TIMED_OUT" ] ||
        fail "$log" "verification ran out of time, after $verified of $selected benchmarks"
    if [ "$status" -ne 0 ] || [ "$verified" -ne "$selected" ]; then
        fail "$log" "a kernel did not verify"
    fi
    echo "kernels: $verified of the $(wc -l <"$work/benchmarks.txt") benchmarks verified on the GPU"
}

# The selection launches every kernel that the whole suite does. A contraction's four filters need
# each size of window, var_shape=32 adds ragged edges, and only large planes are cut into slices.
sanitize_with() {
    local wrapper=(compute-sanitizer --tool "$1" --error-exitcode 1)
    verify_matching "$1" "$2" \
        'gaussian[* shape=1x* var_shape=32 * border=reflect101]' \
        'pillow_resize[* shape=1x* var_shape=-1 direction=contract filter=box]' \
        'pillow_resize[* shape=1x* var_shape=-1 direction=contract filter=l*]' \
        'pillow_resize[* shape=1x* var_shape=32 direction=contract filter=cubic]' \
        'variance[shape='{2x2x2,100x100x100,5x10000x2}' *' \
        '*[batch=5 * size=128x128 launch=stream]' \
        {auto_contrast,clahe,equalize}'[batch=1 channels=1 size=2048x2048 launch=stream]'

    local refusal='Device not supported|Failed to initialize|injection library|first instrumented API'
    if grep -q -E 'Invalid __|Race reported|hazard detected' "$log"; then
        fail "$log" "$1 found a fault"
    elif grep -q -E "$refusal" "$log"; then
        leave_out "$1 NOT RUN: compute-sanitizer refuses this device; see $log"
    elif grep -q -E 'Program hit| gpu +failed' "$log"; then
        fail "$log" "a benchmark failed under $1"
    elif [ "$status" -eq "$TIMED_OUT" ]; then
        leave_out "$1 NOT FINISHED: it ran out of time, with no fault in $verified of" \
            "$selected benchmarks; see $log"
    elif [ "$status" -ne 0 ] || [ "$verified" -ne "$selected" ]; then
        fail "$log" "$1 ended with status $status, after $verified of $selected benchmarks"
    else
        echo "kernels: $1 found nothing in $selected benchmarks"
    fi
}

sanitize() {
    if command -v compute-sanitizer >/dev/null; then
        sanitize_with memcheck "$(percent_of_time 35)"
        sanitize_with racecheck "$(percent_of_time 55)"
    else
        leave_out "memcheck and racecheck NOT RUN: compute-sanitizer is not installed"
    fi
}

# What fills a GPU has goals. The small batches show what a graph saves.
speed() {
    local results=("$work/timings.json") timed=(
        'copy*' 'variance*' '* shape=8x*' '* shape=32x*' "${LARGEST[@]}"
        "${LARGEST[@]/2048x2048/128x128}")
    timeout -k 1 "$(percent_of_time 55)" "$kernels" --device gpu --json \
        "${timed[@]/#/--filter=}" >"$work/timings.json" 2>"$work/timings.log" ||
        fail "$work/timings.log" "timing failed or ran out of time (also see timings.json)"
    local status=0 no_pytorch=3
    timeout -k 1 "$(percent_of_time 35)" python3 "$here/pytorch_times.py" gpu \
        "$work/timings.json" >"$work/pytorch.json" 2>"$work/pytorch.log" || status=$?
    case $status in
    0) results+=("$work/pytorch.json") ;;
    "$no_pytorch") leave_out "PyTorch NOT TIMED: $(tail -n 1 "$work/pytorch.log")" ;;
    esac
    python3 "$here/goals.py" "${results[@]}"
    [[ $status == @(0|"$no_pytorch") ]] || fail "$work/pytorch.log" "PyTorch ended with $status"
}

if ! "$kernels" --device gpu --list >"$work/benchmarks.txt"; then
    echo "kernels: this check needs a GPU, and a suite that was built with nvcc" >&2
    exit 3
fi
for step; do
    case $step in
    verify) verify ;;
    sanitize) sanitize ;;
    speed) speed ;;
    esac
done
exit $final_status
