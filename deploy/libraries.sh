# shellcheck shell=bash
# For the folders that work on a host with none of our packages.

# Prints the libraries that a program loads. glibc stays the host's, as its loader and NVIDIA's
# driver need that one.
libraries_of() {
    ldd "$1" | awk '$3 ~ /^\// && $1 !~ /^lib(c|m|dl|rt|pthread|resolv)\.so/ {print $3}'
}

# Usage: carry_libraries DIR PROGRAM...
# Copies their libraries to DIR/lib. Each program must be in a folder beside that.
carry_libraries() {
    local program
    for program in "${@:2}"; do
        libraries_of "$program" | xargs -I{} cp -L {} "$1/lib"
        # An RPATH, unlike a RUNPATH, also serves the libraries' own needs; unlike $LD_LIBRARY_PATH,
        # it does not reach the benchmarks.
        # shellcheck disable=SC2016 # $ORIGIN is for the loader.
        patchelf --force-rpath --set-rpath '$ORIGIN/../lib' "$program"
    done
}
