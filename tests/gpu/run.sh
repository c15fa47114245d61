#!/usr/bin/env bash
# Checks everything that only a real GPU can show. It needs nvcc, nvidia-smi and python3, and no
# network. Run it inside a bundle from deploy/bundle.sh, or in a checkout that has one or a build.
# Usage: tests/gpu/run.sh [DIR]     (keeps logs and reports in DIR)
#
# Exit status: 0 all passed, 1 a check failed, 3 it cannot run here.
set -uo pipefail
here=$(cd "$(dirname "$0")" && pwd)
top=$(cd "$here/../.." && pwd)

for root in "$top" "$top/dist/kernelpace" "$top/build"; do
    kernelpace=$root/bin/kernelpace kernels=$root/bin/kernelpace-kernels
    [ -x "$kernelpace" ] || kernelpace=$root/kernelpace kernels=$root/kernels/kernelpace-kernels
    [ -f "$kernelpace" ] && break
done
if [ ! -f "$kernelpace" ]; then
    echo "There is no kernelpace here; run deploy/bundle.sh where there is a network." >&2
    exit 3
fi
export PATH=$PATH:/usr/local/cuda/bin:$root/tools PYTHONDONTWRITEBYTECODE=1
if ! nvidia-smi -L 2>/dev/null; then
    echo "These checks need a GPU, and nvidia-smi finds none." >&2
    exit 3
fi
for tool in nvcc python3; do
    command -v "$tool" >/dev/null || { echo "These checks need $tool." >&2 && exit 3; }
done
# The harness takes CUDA's first GPU and the runner nvidia-smi's. Naming one makes them agree.
CUDA_VISIBLE_DEVICES=${CUDA_VISIBLE_DEVICES:-$(nvidia-smi -i 0 --query-gpu=uuid --format=csv,noheader)}
export CUDA_VISIBLE_DEVICES
logs=${1:-$(mktemp -d)}
mkdir -p "$logs"

# Usage: check NAME LIMIT_SECONDS COMMAND...
# A failed check stops no other. The limits add up to 525 seconds.
failed=()
check() {
    local name=$1 limit=$2 started=$SECONDS
    shift 2
    printf '\n== %s\n' "$name"
    timeout "$limit" "$@" 2>&1 | tee "$logs/$name.log"
    local status=${PIPESTATUS[0]}
    [ "$status" -ne 124 ] || echo "ran out of its $limit s"
    [ "$status" -eq 0 ] || failed+=("$name")
    echo "== $name took $((SECONDS - started)) s"
}

check harness 45 "$here/harness/check.sh" "$root/include" "$logs/harness"
check verdicts 70 python3 "$here/service/check_verdicts.py" "$kernelpace" "$logs/verdicts"
if command -v bwrap >/dev/null; then
    check sandbox 50 python3 "$here/service/check_sandbox.py" "$kernelpace" "$logs/sandbox"
else
    printf '\n== sandbox is skipped, as there is no bwrap\n'
fi
check demo 125 python3 "$here/service/check_demo.py" "$kernelpace" "$logs/demo"
check kernels 235 "$here/kernels/check.sh" "$kernels" "$logs/kernels"

printf '\nThat took %d s. The logs are in %s.\n' "$SECONDS" "$logs"
if [ ${#failed[@]} -gt 0 ]; then
    echo "FAILED: ${failed[*]}"
    exit 1
fi
echo "Every check passed."
