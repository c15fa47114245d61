#!/bin/sh
# Checks the harness's times against kernels of known duration. Needs a GPU, nvcc and python3.
# INCLUDE_DIR holds kernelpace.h. Exits 0 if every time is within the tolerances of judge.py.
set -eu

if [ $# -ne 2 ]; then
    echo "usage: $0 INCLUDE_DIR WORK_DIR" >&2
    exit 2
fi
here=$(dirname "$0")
include_dir=$1
work_dir=$2
PATH=$PATH:/usr/local/cuda/bin
unset KERNELPACE_FD KERNELPACE_OUTPUT

mkdir -p "$work_dir"
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
nvcc -arch=native -I "$include_dir" "$here/known_duration.cu" -o "$scratch/known_duration"

# Status 1 is expected, since three benchmarks fail on purpose.
status=0
KERNELPACE_VERIFY=1 "$scratch/known_duration" --device gpu --json \
    --instrument gpu_time --instrument wall_time >"$work_dir/known_duration.json" || status=$?
if [ "$status" -ne 1 ]; then
    echo "known_duration exited with status $status, not 1" >&2
    exit 1
fi
python3 "$here/judge.py" "$work_dir/known_duration.json"
