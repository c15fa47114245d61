#!/usr/bin/env bash
# Installs what is missing, builds build/kernelpace, and runs `kernelpace demo` with these arguments.
set -euo pipefail
cd "$(dirname "$0")/.."
source deploy/packages.sh
source deploy/versions.sh

# In a subshell, so that the demo gets the user's own PATH.
(
    replace_what_is_too_old build/newer
    # The demo needs neither of the last two, but a runner needs both.
    install_missing "${BUILD_NEEDS[@]}" "command git git" "command bwrap bubblewrap"
    # Again, since apt may have known no versions before its update.
    replace_what_is_too_old build/newer
    build_in build -DKERNELPACE_TESTS=OFF
)
[ ! -e build/newer/bin/bwrap ] || ln -sf newer/bin/bwrap build/kernelpace-bwrap
exec build/kernelpace demo "$@"
