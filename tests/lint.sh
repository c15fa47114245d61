#!/usr/bin/env bash
# Runs every linter on every file. clang-tidy reads the build that tests/run.sh makes.
set -euo pipefail
cd "$(dirname "$0")/.."
source deploy/packages.sh

# The formatter's output differs between its versions, so all use one that Debian and Ubuntu share.
install_missing "command clang-format-14 clang-format-14" "command clang-tidy-14 clang-tidy-14" \
    "command shellcheck shellcheck" "python flake8 python3-flake8" "python mypy python3-mypy" \
    "python pytest python3-pytest" "command npm npm"

files() {
    git ls-files -z --cached --others --exclude-standard -- "$@"
}

echo "tsc, eslint, prettier"
(cd web && npm ci --ignore-scripts --no-audit --no-fund --silent && npm run --silent check) &
checking_web=$!
echo "clang-format"
files '*.c' '*.h' '*.cpp' '*.cu' '*.cuh' | xargs -0 clang-format-14 --dry-run -Werror
echo "shellcheck"
files '*.sh' .ci/run tests/support/gpu_host/nvcc | xargs -0 shellcheck --external-sources
echo "flake8"
files '*.py' | xargs -0 /usr/bin/python3 -m flake8
echo "mypy"
/usr/bin/python3 -m mypy --strict --allow-untyped-decorators --cache-dir=build/mypy \
    harness/python
wait $checking_web
echo "clang-tidy"
# The analyser's usual budget of 225,000 states for a function would take a third of CI's time.
budget=(--extra-arg={-Xclang,-analyzer-config,-Xclang,max-nodes=15000})
files '*.c' '*.cpp' ':!harness/examples' |
    xargs -0 -n 4 -P "$(nproc)" clang-tidy-14 -p build/sanitize --quiet "${budget[@]}" 2>&1 |
    { grep -v -E '^[0-9]+ warnings? generated' || true; }
