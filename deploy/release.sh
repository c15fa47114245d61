#!/usr/bin/env bash
# Makes the archive that runs on any Linux with glibc 2.34, and prints its path. Run it on Debian 12.
# Usage: deploy/release.sh [DIR]     (default: dist)
set -euo pipefail
out=$(realpath -m "${1:-$(dirname "$0")/../dist}")
cd "$(dirname "$0")/.."
source deploy/packages.sh
source deploy/libraries.sh
umask 022
GLIBC=2.34

install_missing "${BUILD_NEEDS[@]}" "command patchelf patchelf" "command bwrap bubblewrap"
# Debian's expat is the one library that needs a newer glibc.
create_conda_environment build/expat expat
build_in build/archive -DKERNELPACE_KERNELS=OFF -DKERNELPACE_CUDA=OFF

version=$(build/archive/kernelpace --version)
name=kernelpace-${version##* }-linux-$(uname -m)
top=build/archive/$name
rm -rf "$top"
cmake --install build/archive --strip --prefix "$top" >/dev/null
install "$(command -v bwrap)" "$top/bin/kernelpace-bwrap"

mkdir "$top/share/doc/kernelpace/libraries"
for program in "$top"/bin/*; do libraries_of "$program"; done | xargs realpath |
    sed 's|.*/|*/|' | xargs dpkg-query --search | cut -d: -f1 | while read -r package; do
    cp "/usr/share/doc/$package/copyright" "$top/share/doc/kernelpace/libraries/$package"
done
cp /usr/share/doc/bubblewrap/copyright "$top/share/doc/kernelpace/libraries/bubblewrap"
carry_libraries "$top" "$top"/bin/*
[ ! -d build/expat ] || cp -L build/expat/lib/libexpat.so.1 "$top/lib"

# The last three are carried inside the executable.
for file in "$top"/bin/* "$top"/lib/*.so* \
    build/archive/runner/{cuda_trial,libgpu_tracer.so,libreach_preload.so}; do
    needed=$(objdump -p "$file" | sed -n 's/.* GLIBC_\([0-9.]*\)$/\1/p' | sort -V | tail -n 1)
    if ! printf '%s\n' "$needed" $GLIBC | sort -C -V; then
        echo "$file needs glibc $needed, not $GLIBC. Run this on Debian 12, with micromamba." >&2
        exit 3
    fi
done

mkdir -p "$out"
tar -C build/archive --owner=0 --group=0 --numeric-owner --sort=name -czf "$out/$name.tar.gz" "$name"
echo "$out/$name.tar.gz"
