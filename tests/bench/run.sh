#!/usr/bin/env bash
# Installs what is missing, builds, and measures the figures of docs/evidence.md.
# Usage: run.sh [PART...]
# The parts are traces, simulations, false-alarms, found, cost, bisect, history, history-pages,
# formats, large-suite, builds, dashboard, standin-gpu, scale-growth, scale-upload, scale-load,
# scale-bodies, scale-breadth, reach-unread, reach-python, reach-native and reach-everything; and kornia, which needs
# micromamba and runs only when it is named.
set -euo pipefail
cd "$(dirname "$0")/../.."
source deploy/packages.sh

install_missing "${BUILD_NEEDS[@]}" "command git git" "library cmocka libcmocka-dev" \
    "library benchmark libbenchmark-dev" "python scipy python3-scipy" \
    "python pytest_benchmark python3-pytest-benchmark" \
    "file /usr/share/benchmark/compare.py libbenchmark-tools" "file /usr/bin/time time"
install_cuda_headers
build_in build -DKERNELPACE_TESTS=ON

history() {
    local data=../shared/data/histories/cuda-jl-ns.csv
    if [ -e $data ]; then
        tests/bench/history/replay.py build/kernelpace $data
    else
        echo "Skipped: there is no $data."
    fi
}

# Builds the released version as build/release/build/kernelpace, for ratios taken in one run.
build_release() {
    [ ! -x build/release/build/kernelpace ] || return 0
    mkdir -p build/release
    git archive 71f6164 | tar -x -C build/release
    (cd build/release && build_target=kernelpace build_in build -DKERNELPACE_KERNELS=OFF)
}

standin_gpu() {
    build_release
    PYTHONPATH=tests/gpu /usr/bin/python3 -B tests/bench/standin_gpu.py build \
        build/release/build/kernelpace
}

reach() {
    build_release
    PYTHONPATH=tests/gpu /usr/bin/python3 -B tests/bench/reach.py build/kernelpace \
        build/release/build/kernelpace "$1"
}

live() {
    /usr/bin/python3 -B tests/bench/live.py build/kernelpace "$@"
}

dashboard() {
    install_missing "command chromium chromium" "command chromedriver chromium-driver" \
        "python selenium python3-selenium"
    PYTHONPATH=tests/e2e /usr/bin/python3 -B tests/bench/dashboard/large_report.py build/kernelpace
}

[ $# -gt 0 ] ||
    set -- traces simulations false-alarms found cost bisect history history-pages formats \
        large-suite builds dashboard standin-gpu scale-growth scale-breadth scale-upload \
        scale-load scale-bodies reach-unread reach-python reach-native reach-everything
status=0
for part in "$@"; do
    echo "== $part"
    case $part in
    traces) tests/bench/replay.sh build/tests/bench/bench_replay || [ $? -eq 77 ] ;;
    simulations) build/tests/bench/bench_simulate 1000 ;;
    false-alarms) live false-alarms 300 ;;
    found) live found 30 ;;
    cost) live cost 6 ;;
    bisect) live bisect 12 ;;
    history) history ;;
    history-pages) /usr/bin/python3 -B tests/bench/history/pages.py build/kernelpace ;;
    formats) /usr/bin/python3 -B tests/bench/formats/diff_speed.py build/kernelpace ;;
    large-suite) /usr/bin/python3 -B tests/bench/drivers/large_suite.py build/kernelpace 120 ;;
    builds) /usr/bin/python3 -B tests/bench/builds.py build/kernelpace ;;
    dashboard) dashboard ;;
    standin-gpu) standin_gpu ;;
    reach-unread | reach-python | reach-native | reach-everything) reach "${part#reach-}" ;;
    scale-growth | scale-breadth | scale-upload | scale-load | scale-bodies)
        PYTHONPATH=tests/e2e /usr/bin/python3 -B "tests/bench/scale/${part#scale-}.py" build
        ;;
    kornia) tests/bench/drivers/kornia.sh build/kernelpace ;;
    *)
        echo "There is no part \"$part\"." >&2
        exit 2
        ;;
    esac || status=1
done
exit $status
