#!/usr/bin/env bash
# Installs what is missing, builds, and measures the figures of docs/calibration.md.
# Usage: run.sh [PART...]   The parts are traces, simulations, false-alarms, found and cost.
set -euo pipefail
cd "$(dirname "$0")/../.."
source deploy/packages.sh

install_missing "${BUILD_NEEDS[@]}" "command git git" "library cmocka libcmocka-dev" \
    "library benchmark libbenchmark-dev" "python scipy python3-scipy" \
    "file /usr/share/benchmark/compare.py libbenchmark-tools"
build_in build -DKERNELPACE_TESTS=ON

live() {
    /usr/bin/python3 -B tests/bench/live.py build/kernelpace "$@"
}

[ $# -gt 0 ] || set -- traces simulations false-alarms found cost
status=0
for part in "$@"; do
    echo "== $part"
    case $part in
    traces) tests/bench/replay.sh build/tests/bench/bench_replay || [ $? -eq 77 ] ;;
    simulations) build/tests/bench/bench_simulate 1000 ;;
    false-alarms) live false-alarms 300 ;;
    found) live found 30 ;;
    cost) live cost 6 ;;
    *)
        echo "There is no part \"$part\"." >&2
        exit 2
        ;;
    esac || status=1
done
exit $status
