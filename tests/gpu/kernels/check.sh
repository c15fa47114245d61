#!/bin/sh
# Checks the bundled kernels on a real GPU: their results, then compute-sanitizer, then their
# bandwidth beside a device copy. The time limits add up to under 4 minutes.
#
# Exit status: 0 no fault found, 1 a fault, 2 bad usage, 3 no GPU. Slowness is not a fault.
set -eu

if [ $# -ne 2 ] || [ ! -x "$1" ]; then
    echo "usage: $0 KERNELS_EXECUTABLE WORK_DIR" >&2
    exit 2
fi
kernels=$(realpath "$1")
work=$2
here=$(dirname "$0")
mkdir -p "$work"
PATH=$PATH:/usr/local/cuda/bin
TIMED_OUT=124

# Usage: fail LOG MESSAGE
fail() {
    grep -i -E 'fail|error|=====' "$1" | head -n 40 >&2
    echo "kernels: FAILED: $2; see $1" >&2
    exit 1
}

verify() {
    status=0
    timeout 110 "$kernels" --device gpu --verify >"$work/verify.log" 2>&1 || status=$?
    [ "$status" -ne "$TIMED_OUT" ] || fail "$work/verify.log" "verification ran out of time"
    [ "$status" -eq 0 ] || fail "$work/verify.log" "a kernel did not verify"
    echo "kernels: all $(wc -l <"$work/benchmarks.txt") benchmarks verified on the GPU"
}

# The selection launches every kernel that the whole suite does. A contraction's four filters need
# the four sizes of window, and var_shape=32 adds ragged edges.
sanitize() {
    log=$work/$1.log
    status=0
    timeout 35 compute-sanitizer --tool "$1" --error-exitcode 1 "$kernels" --device gpu --verify \
        --filter 'gaussian[* shape=1x* var_shape=32 * border=reflect101]' \
        --filter 'pillow_resize[* shape=1x* var_shape=-1 direction=contract filter=box]' \
        --filter 'pillow_resize[* shape=1x* var_shape=-1 direction=contract filter=l*]' \
        --filter 'pillow_resize[* shape=1x* var_shape=32 direction=contract filter=cubic]' \
        --filter 'variance[shape=2x2x2 *' \
        --filter 'variance[shape=100x100x100 *' \
        --filter 'variance[shape=5x10000x2 *' >"$log" 2>&1 || status=$?

    refusal='Device not supported|Failed to initialize|injection library|first instrumented API'
    if grep -q -E 'Invalid __|Race reported|hazard detected' "$log"; then
        fail "$log" "$1 found a fault"
    elif grep -q -E "$refusal" "$log"; then
        echo "kernels: $1 NOT RUN: compute-sanitizer refuses this device; see $log"
    elif [ "$status" -eq "$TIMED_OUT" ]; then
        echo "kernels: $1 NOT FINISHED: it ran out of time, with no fault so far; see $log"
    elif [ "$status" -ne 0 ]; then
        fail "$log" "$1 ended with status $status"
    else
        echo "kernels: $1 found nothing"
    fi
}

# Single images are left out, since they are too small to fill a GPU.
measure() {
    timeout 50 "$kernels" --device gpu --json --filter 'copy*' --filter 'variance*' \
        --filter '* shape=8x*' --filter '* shape=32x*' \
        >"$work/timings.json" 2>"$work/timings.log" ||
        fail "$work/timings.log" "timing failed or ran out of time (also see timings.json)"
    python3 "$here/bandwidth_table.py" "$work/timings.json"
}

if ! "$kernels" --device gpu --list >"$work/benchmarks.txt"; then
    echo "kernels: this check needs a GPU, and a suite that was built with nvcc" >&2
    exit 3
fi
verify
if command -v compute-sanitizer >/dev/null; then
    sanitize memcheck
    sanitize racecheck
else
    echo "kernels: memcheck and racecheck NOT RUN: compute-sanitizer is not installed"
fi
measure
