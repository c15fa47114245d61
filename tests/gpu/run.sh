#!/usr/bin/env bash
# Checks everything that only a real GPU can show. It needs nvcc, nvidia-smi and python3, and no
# network. Run it inside a bundle from deploy/bundle.sh, or in a checkout that has one or a build.
# Usage: tests/gpu/run.sh [--logs DIR] [CHECK...]     (default: every check)
#
# Exit status: 0 all passed, 1 a check failed, 2 bad usage, 3 it cannot run here.
set -uo pipefail
here=$(cd "$(dirname "$0")" && pwd)
top=$(cd "$here/../.." && pwd)

# In seconds. They add up to 565, which is under nine and a half minutes.
declare -A LIMITS=([harness]=45 [verify]=93 [sanitize]=69 [speed]=113 [verdicts]=70 [sandbox]=50
    [demo]=125)
CHECKS=(harness verify sanitize speed verdicts sandbox demo)
logs=
if [ "${1-}" = --logs ] && [ $# -ge 2 ]; then
    logs=$2
    shift 2
fi
[ $# -gt 0 ] || set -- "${CHECKS[@]}"
for name; do
    if [ -z "$name" ] || [ -z "${LIMITS[$name]-}" ]; then
        echo "There is no check \"$name\". Usage: $0 [--logs DIR] [CHECK...], of: ${CHECKS[*]}" >&2
        exit 2
    fi
done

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
logs=${logs:-$(mktemp -d)}
mkdir -p "$logs"

# Usage: check NAME COMMAND...
# A failed check stops no other.
failed=()
check() {
    local name=$1 limit=${LIMITS[$1]} started=$SECONDS
    shift
    printf '\n== %s\n' "$name"
    timeout "$limit" "$@" 2>&1 | tee "$logs/$name.log"
    local status=${PIPESTATUS[0]}
    [ "$status" -ne 124 ] || echo "ran out of its $limit s"
    [ "$status" -eq 0 ] || failed+=("$name")
    echo "== $name took $((SECONDS - started)) s"
}

for name; do
    case $name in
    harness) check harness "$here/harness/check.sh" "$root/include" "$logs/harness" ;;
    verify | sanitize | speed)
        check "$name" "$here/kernels/check.sh" "$kernels" "$logs/kernels" "$name"
        ;;
    *)
        if [ "$name" = sandbox ] && ! command -v bwrap >/dev/null; then
            printf '\n== sandbox is skipped, as there is no bwrap\n'
        else
            check "$name" python3 "$here/service/check_$name.py" "$kernelpace" "$logs/$name"
        fi
        ;;
    esac
done

printf '\nThat took %d s. The logs are in %s.\n' "$SECONDS" "$logs"
if [ ${#failed[@]} -gt 0 ]; then
    echo "FAILED: ${failed[*]}"
    exit 1
fi
echo "Every check passed."
