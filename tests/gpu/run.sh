#!/usr/bin/env bash
# Checks everything that only a real GPU can show. It needs nvcc, nvidia-smi and python3, and no
# network. Run it inside a bundle from deploy/bundle.sh, or in a checkout that has one or a build.
# stages.py does the work, and --help lists the stages.
#
# Exit status: 0 all passed, 1 a check failed, 2 bad usage, 3 it cannot run here, 4 none failed but
# some were skipped.
if ! command -v python3 >/dev/null; then
    echo "These checks need python3." >&2
    exit 3
fi
exec python3 -B "$(dirname "$0")/stages.py" "$@"
