# shellcheck shell=bash
# Sourced by the scripts that install what they need. Everything here prints to stderr.
#
# A need is "KIND NAME PACKAGE". Whatever provides NAME will do, wherever it came from; PACKAGE is
# installed only if nothing does.

# shellcheck disable=SC2034 # The scripts that source this file use it.
BUILD_NEEDS=(
    "command cc gcc"
    "command c++ g++"
    "command make make"
    "command ccache ccache"
    "command cmake cmake"
    "command pkg-config pkg-config"
    "command npm npm"
    "file /usr/include/stdio.h libc6-dev"
    "file /usr/include/libiberty/demangle.h libiberty-dev"
    "file /etc/ssl/certs/ca-certificates.crt ca-certificates"
    "library expat libexpat1-dev"
    "library libcjson libcjson-dev"
    "library libcrypto libssl-dev"
    "library libcurl libcurl4-openssl-dev"
    "library libelf libelf-dev"
    "library libgit2 libgit2-dev"
    "library liblz4 liblz4-dev"
    "library libmicrohttpd libmicrohttpd-dev"
    "library libzstd libzstd-dev"
    "library sqlite3 libsqlite3-dev"
    "library yaml-0.1 libyaml-dev"
)

is_present() {
    case $1 in
    command) command -v "$2" ;;
    file) test -e "$2" ;;
    library) pkg-config --exists "$2" ;;
    python) /usr/bin/python3 -c "import $2" ;;
    esac >/dev/null 2>&1
}

# Usage: install_missing NEED...
install_missing() {
    local need kind name package missing=() as_root=()
    for need in "$@"; do
        read -r kind name package <<<"$need"
        is_present "$kind" "$name" || missing+=("$package")
    done
    [ ${#missing[@]} -gt 0 ] || return 0

    [ "$(id -u)" -eq 0 ] || as_root=(sudo)
    if ! command -v apt-get >/dev/null || ! command -v "${as_root[0]:-env}" >/dev/null; then
        echo "Install these Debian packages, or their like, and run this again: ${missing[*]}" >&2
        return 3
    fi
    echo "Installing${as_root[0]:+ through sudo}: ${missing[*]}" >&2
    # One unreachable source fails the update, though the packages may come from another.
    "${as_root[@]}" apt-get update -qq >&2 || true
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2 </dev/null
}

# Usage: create_conda_environment DIR PACKAGE...
# Installs packages from conda-forge in DIR, unless they are there. An environment that was made for
# another list gains what it lacks. Without micromamba it says so, and succeeds.
create_conda_environment() {
    local dir=$1
    shift
    [ "$(cat "$dir/packages" 2>/dev/null)" != "$*" ] || return 0
    if ! is_present command micromamba; then
        echo "There is no micromamba to install $*; what needs that is skipped." >&2
        return 0
    fi
    echo "Installing from conda-forge in $dir: $*" >&2
    local how=(-y -q -p "$(realpath -m "$dir")" --override-channels -c conda-forge)
    if [ ! -e "$dir/packages" ] || ! micromamba install "${how[@]}" "$@" >&2 </dev/null; then
        rm -rf "$(realpath -m "$dir")"
        micromamba create "${how[@]}" "$@" >&2 </dev/null
    fi
    echo "$*" >"$dir/packages"
}

# For the tests' stand-in GPU, unless the toolkit has them.
install_cuda_headers() {
    local platform=linux-64
    [ "$(uname -m)" != aarch64 ] || platform=linux-aarch64
    [ -e /usr/local/cuda/include/nvml.h ] ||
        create_conda_environment build/cuda-headers cuda-version=13 cuda-nvml-dev cuda-cupti-dev \
            "cuda-cudart-dev_$platform" "cuda-crt-dev_$platform"
}

# Usage: install_from_conda_forge PROGRAM DIR [PACKAGE...]
# Installs it as DIR/bin/PROGRAM, unless it is on the PATH.
install_from_conda_forge() {
    local program=$1 dir=$2
    shift 2
    is_present command "$program" || create_conda_environment "$dir" "${@:-$program}"
}

# Usage: unpack_packages DIR PACKAGE...
# Unpacks Debian packages in DIR, unless it exists. Installing them would add users and start
# services. If they cannot be had it says so, and succeeds.
unpack_packages() {
    local dir=$1 deb
    shift
    [ ! -d "$dir" ] || return 0
    echo "Unpacking in $dir: $*" >&2
    rm -rf "$dir.new"
    mkdir -p "$dir.new"
    if ! (cd "$dir.new" && { apt-get download -qq "$@" 2>/dev/null ||
        { apt-get update -qq && apt-get download -qq "$@"; }; }) >&2; then
        echo "They cannot be downloaded; what needs them is skipped." >&2
        return 0
    fi
    for deb in "$dir.new"/*.deb; do
        dpkg -x "$deb" "$dir.new"
        rm "$deb"
    done
    mv "$dir.new" "$dir"
}

# Usage: install_kornia DIR
# Makes DIR an environment with the kornia that the bundled kernels follow, unless it exists.
install_kornia() {
    [ ! -x "$1/bin/python" ] || return 0
    if ! is_present command micromamba; then
        echo "kornia comes from conda-forge; install micromamba and run this again." >&2
        return 3
    fi
    echo "Installing PyTorch and kornia from conda-forge in $1" >&2
    micromamba create -y -q -p "$1" --override-channels -c conda-forge \
        python=3.12 pytorch-cpu kornia=0.8.2 pytest pytest-benchmark >&2 </dev/null
}

# Usage: [build_target=TARGET] build_in DIR CMAKE_OPTION...
# Set KERNELPACE_WERROR=ON to make warnings errors. Run it from the top of the repository.
# The build's output is shown only if it fails.
build_in() {
    local dir=$1
    shift
    echo "Building in $dir/" >&2
    mkdir -p "$dir"
    # Through ccache, builds with the same flags share their objects, as do branches.
    local options=(-DCMAKE_{C,CXX,CUDA}_COMPILER_LAUNCHER=ccache --no-warn-unused-cli
        "-DKERNELPACE_WERROR=${KERNELPACE_WERROR:-OFF}")
    if ! { cmake -S . -B "$dir" "${options[@]}" "$@" &&
        cmake --build "$dir" -j "$(nproc)" --target "${build_target:-all}"; } >"$dir/build.log" 2>&1; then
        tail -n 60 "$dir/build.log" >&2
        echo "The build failed; $dir/build.log has all of its output." >&2
        return 3
    fi
}
