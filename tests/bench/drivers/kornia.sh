#!/usr/bin/env bash
# Goes a new user's way through kornia's own benchmarks, on the CPU: init, a planted slowdown, compare.
# Usage: kornia.sh KERNELPACE   KORNIA_URL can name a mirror, and KORNIA_ENV an environment to keep.
set -euo pipefail
# shellcheck source=deploy/packages.sh
source "$(dirname "$0")/../../../deploy/packages.sh"
kernelpace=$(realpath "$1")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# kornia is installed as well, as on a maintainer's machine; the sides must not import that copy.
env=${KORNIA_ENV:-$work/env}
install_kornia "$env"
export PATH=$env/bin:$PATH XDG_CACHE_HOME=$work/cache KERNELPACE_LOCK_DIR=$work
git -c advice.detachedHead=false clone -q --branch v0.8.2 \
    "${KORNIA_URL:-https://github.com/kornia/kornia}" "$work/kornia"
cd "$work/kornia"

"$kernelpace" init
# No compiler, as kornia's default is inductor; and one thread, as the machine may be shared.
sed -i -E 's/^( *run: .*pytest.*)$/\1 --optimizer=/' kernelpace.yml
printf 'budget: 4m\nenv: {OMP_NUM_THREADS: "1"}\n' >>kernelpace.yml
cat kernelpace.yml

# A view becomes a copy, and the conversion to grey is done three times.
sed -i 's/return image.expand(\*shape)$/&.contiguous()/' kornia/color/gray.py
sed -i -E 's/^( +)grayscale\[.*= rgb_to_grayscale\(.*/&\n&\n&/' kornia/augmentation/_2d/intensity/grayscale.py
git --no-pager diff --stat
status=0
"$kernelpace" compare HEAD || status=$?
# A budget this short may leave the slowdowns as suspects, and the report incomplete.
[ $status -eq 1 ] || [ $status -eq 3 ]
