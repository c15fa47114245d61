#!/usr/bin/env bash
# Installs what is missing, builds build/kernelpace, and runs `kernelpace demo` with these arguments.
set -euo pipefail
cd "$(dirname "$0")/.."
source deploy/packages.sh

# The demo needs neither of the last two, but a runner needs both.
install_missing "${BUILD_NEEDS[@]}" "command git git" "command bwrap bubblewrap"
build_in build -DKERNELPACE_TESTS=OFF
exec build/kernelpace demo "$@"
