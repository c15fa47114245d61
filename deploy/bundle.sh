#!/usr/bin/env bash
# Makes a folder that can be copied to a GPU host with no network and none of our packages.
# Usage: deploy/bundle.sh [DIR]     (default: dist/kernelpace)
#
# The host needs a glibc at least as new as this machine's, and a driver for this machine's CUDA.
# $CUDAARCHS chooses the kernels' architectures; the default runs on Ampere and later.
set -euo pipefail
out=$(realpath -m "${1:-$(dirname "$0")/../dist/kernelpace}")
cd "$(dirname "$0")/.."
source deploy/packages.sh
source deploy/libraries.sh
LIMIT_MB=40

if ! PATH=$PATH:/usr/local/cuda/bin command -v nvcc >/dev/null; then
    echo "A bundle holds the CUDA kernels, so making one needs nvcc." >&2
    exit 3
fi
if [ -e "$out" ] && [ ! -e "$out/bin/kernelpace" ] && [ -n "$(ls -A "$out")" ]; then
    echo "$out is neither empty nor an earlier bundle." >&2
    exit 2
fi
install_missing "${BUILD_NEEDS[@]}" "command patchelf patchelf" "command bwrap bubblewrap"
build_in build/bundle -DKERNELPACE_BUNDLE=ON "-DCMAKE_CUDA_ARCHITECTURES=${CUDAARCHS:-80-real;90}"

rm -rf "${out:?}"/{bin,lib,tools,include,tests}
mkdir -p "$out"/{bin,lib,tools,include,tests}
install -s build/bundle/{kernelpace,kernels/kernelpace-kernels,bench_replay} "$out/bin"
# For the demo and the sandbox, on a host that has only a compiler.
install "$(command -v make)" "$(command -v bwrap)" "$out/tools"
cp build/bundle/include/kernelpace.h "$out/include"
cp -r tests/gpu "$out/tests"
find "$out/tests" -name __pycache__ -prune -exec rm -r {} +

carry_libraries "$out" "$out"/{bin/kernelpace,bin/bench_replay,tools/bwrap}

size_mb=$(du -s --apparent-size --block-size=1000000 "$out" | cut -f1)
if [ "$size_mb" -ge "$LIMIT_MB" ]; then
    echo "The bundle has $size_mb MB, and should stay under $LIMIT_MB." >&2
    exit 3
fi
echo "The bundle has $size_mb MB. On the GPU host, start with tests/gpu/run.sh 1 in it." >&2
echo "$out"
