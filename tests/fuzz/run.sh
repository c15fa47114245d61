#!/usr/bin/env bash
# Builds the fuzz targets, and runs each once for every folder in seeds/TARGET/.
# Usage: run.sh [SECONDS [VARIANT...]]
# Without SECONDS, each tries a few thousand inputs from a fixed seed. What a longer run learns is
# kept in build/fuzz/corpus/, and what it finds in build/fuzz/found/.
set -euo pipefail
cd "$(dirname "$0")/../.."
source deploy/packages.sh

install_missing "${BUILD_NEEDS[@]}" "command clang-14 clang-14" \
    "file $(echo /usr/lib/llvm-14/lib/clang/*/lib/linux) libclang-rt-14-dev"

# Clang 14 does not define the macro by which arenas know of ASan.
flags="-O1 -gline-tables-only -D__SANITIZE_ADDRESS__ -fno-sanitize-recover=all"
flags+=" -fsanitize=fuzzer-no-link,address,undefined"
build_target=fuzz build_in build/fuzz -DKERNELPACE_FUZZ=ON -DKERNELPACE_KERNELS=OFF \
    -DKERNELPACE_CUDA=OFF -DCMAKE_BUILD_TYPE=None -DCMAKE_C_COMPILER=clang-14 "-DCMAKE_C_FLAGS=$flags"
mkdir -p build/fuzz/found

# Usage: fuzz SECONDS SEED_FOLDER. 0 seconds is the short run.
fuzz() {
    local variant=${2##*/} target corpus options
    target=$(basename "${2%/*}")
    corpus=build/fuzz/corpus/$target/$variant
    options=(-max_total_time="$1")
    if [ "$1" -eq 0 ]; then
        corpus+=.short
        rm -rf "$corpus"
        options=(-seed=1 -runs=5000)
    fi
    [ ! -e "tests/fuzz/$target.dict" ] || options+=(-dict="tests/fuzz/$target.dict")
    mkdir -p "$corpus"
    if FUZZ_VARIANT=$variant "build/fuzz/tests/fuzz/fuzz_$target" "${options[@]}" -timeout=20 \
        -artifact_prefix="build/fuzz/found/$target-$variant-" "$corpus" "$2" 2>"$corpus.log"; then
        echo "$target $variant: $(tail -n 1 "$corpus.log")"
    else
        echo "$target $variant FAILED: $(grep -v -e '^#[0-9]' -e '^"' "$corpus.log" | tail -n 60)"
        return 1
    fi
}
export -f fuzz

seconds=${1:-0}
[ $# -gt 1 ] || set -- "$seconds" '*'
for variant in "${@:2}"; do
    find tests/fuzz/seeds -mindepth 2 -maxdepth 2 -type d -name "$variant" -print0
done | sort -z | xargs -0 -n 1 -P "$(nproc)" bash -c 'fuzz "$@"' fuzz "$seconds"
