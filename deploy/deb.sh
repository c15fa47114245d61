#!/usr/bin/env bash
# Makes a Debian package for this machine's release, and prints its path.
# Usage: deploy/deb.sh [DIR]     (default: dist)
# $DEBFULLNAME and $DEBEMAIL name its maintainer.
set -euo pipefail
out=$(realpath -m "${1:-$(dirname "$0")/../dist}")
cd "$(dirname "$0")/.."
source deploy/packages.sh
umask 022

install_missing "${BUILD_NEEDS[@]}" "command dpkg-shlibdeps dpkg-dev" "command file file"
# The distribution's own flags harden the executable, and obey $DEB_BUILD_OPTIONS.
flags() { DEB_BUILD_MAINT_OPTIONS=hardening=+all dpkg-buildflags --get "$1"; }
build_in build/deb -DCMAKE_BUILD_TYPE=None -DKERNELPACE_KERNELS=OFF -DKERNELPACE_CUDA=OFF \
    "-DCMAKE_C_FLAGS=$(flags CPPFLAGS) $(flags CFLAGS) -g0" \
    "-DCMAKE_EXE_LINKER_FLAGS=$(flags LDFLAGS)" \
    "-DCPACK_PACKAGE_CONTACT=${DEBFULLNAME:-kernelpace} <${DEBEMAIL:-root@localhost}>"

rm -f build/deb/*.deb
(cd build/deb && cpack >&2)
mkdir -p "$out"
cp build/deb/*.deb "$out"
echo "$out/$(basename build/deb/*.deb)"
