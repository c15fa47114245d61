#!/usr/bin/env bash
# Checks the C references against kornia itself, on the CPU. Arguments go to pytest, as in -k hue.
# The first run installs PyTorch and kornia from conda-forge, into KORNIA_ENV or build/kornia.
set -euo pipefail
cd "$(dirname "$0")/../../.."
source deploy/packages.sh

env=$(realpath -m "${KORNIA_ENV:-build/kornia}")
install_kornia "$env"
build_target=kernels_kornia_shim build_in build -DKERNELPACE_TESTS=ON
KERNELS_KORNIA_SHIM=$PWD/build/tests/kernels/libkernels_kornia_shim.so OMP_NUM_THREADS=1 \
    "$env/bin/python" -B -m pytest -q -p no:cacheprovider -p no:benchmark tests/kernels/kornia "$@"
