#!/usr/bin/env bash
# Installs what is missing, builds build/kernelpace, and runs `kernelpace demo` with these arguments.
set -euo pipefail
cd "$(dirname "$0")/.."
source deploy/packages.sh

install_missing "${BUILD_NEEDS[@]}"
build_in build -DKERNELPACE_TESTS=OFF
exec build/kernelpace demo "$@"
