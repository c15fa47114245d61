# shellcheck shell=bash
# For systems whose packages are too old, such as Ubuntu 22.04. Source it after packages.sh.

# Each is "KIND NAME LEAST_VERSION DEBIAN_PACKAGE CONDA_PACKAGE".
LEAST_VERSIONS=(
    "command cmake 3.25 cmake cmake"
    "command node 18 nodejs nodejs"
    "command bwrap 0.8 bubblewrap bubblewrap"
    "library sqlite3 3.38 libsqlite3-dev libsqlite"
    "library libgit2 1.5 libgit2-dev libgit2"
)

# Usage: version_of KIND NAME DEBIAN_PACKAGE
# Prints the one that is installed, else the one that apt would install, else nothing.
version_of() {
    if ! is_present "$1" "$2"; then
        LC_ALL=C apt-cache policy "$3" | sed -n 's/^ *Candidate: \([0-9]*:\)\?//p'
    elif [ "$1" = library ]; then
        pkg-config --modversion "$2"
    else
        "$2" --version
    fi 2>/dev/null | grep -oE '[0-9]+(\.[0-9]+)+' | sed -n 1p || true
}

# Usage: use_conda_packages DIR PACKAGE...
# Has this shell's builds take them before the system's.
use_conda_packages() {
    create_conda_environment "$@"
    local dir
    dir=$(realpath -m "$1")
    export PATH=$dir/bin:$PATH PKG_CONFIG_PATH=$dir/lib/pkgconfig${PKG_CONFIG_PATH:+:$PKG_CONFIG_PATH}
}

# Usage: replace_what_is_too_old DIR
# Takes that from conda-forge into DIR. Without micromamba it says what is needed, and fails.
replace_what_is_too_old() {
    local need kind name least package conda_package found packages=()
    for need in "${LEAST_VERSIONS[@]}"; do
        read -r kind name least package conda_package <<<"$need"
        found=$(version_of "$kind" "$name" "$package")
        if [ -n "$found" ] && ! printf '%s\n' "$least" "$found" | sort -C -V; then
            echo "This system has $name $found, and kernelpace needs $least or later." >&2
            packages+=("$conda_package")
        fi
    done
    [ ${#packages[@]} -gt 0 ] || return 0
    if ! is_present command micromamba; then
        echo "Install micromamba and run this again, to take those from conda-forge without root." \
            "Or use the release archive, which needs none of them; see docs/install.md." >&2
        return 3
    fi
    use_conda_packages "$1" "${packages[@]}"
}
