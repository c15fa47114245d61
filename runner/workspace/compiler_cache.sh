#!/bin/sh
# Puts ccache before a build's compilers, in a way that never gives a stale object.
#
#     compiler_cache.sh --install FOLDER MACHINE    fills FOLDER, and prints the PATH for the build
#     compiler_cache.sh FOLDER CCACHE COMPILER ARGUMENT...      what each script in FOLDER calls
#     compiler_cache.sh FOLDER CCACHE --preprocess COMPILER ARGUMENT...     what ccache calls
#
# Left to itself, ccache misses three kinds of change. Its direct mode does not see a new header that
# hides an old one. It knows a CUDA file by one pass of the preprocessor, the device's, so it does
# not see an edit that only the host or another architecture compiles. And it does not see what the
# assembler includes.

ASSEMBLER_INCLUDE='\.include[[:space:]]*\\*"'

# Usage: write_script FILE WORD...
write_script() {
    file=$1
    shift
    line='exec'
    for word in "$0" "$folder" "$ccache" "$@"; do
        case $word in
        *\'*) word=$(printf '%s\n' "$word" | sed "s/'/'\\\\''/g") ;;
        esac
        line="$line '$word'"
    done
    # shellcheck disable=SC2016 # It is for the new script to expand.
    printf '#!/bin/sh\n%s "$@"\n' "$line" >"$file"
    # ccache knows nvcc's host compiler by its time, and finds this script in its place.
    [ ! -e "${1:-}" ] || touch -r "$1" "$file"
}

# Builds find the CUDA toolkit from where nvcc is, so its script stands in a likeness of that.
install_nvcc() {
    bin=${1%/*}
    if [ ! -e "$bin/nvcc.profile" ]; then
        write_script "$folder/bin/nvcc" "$1"
        return
    fi
    mkdir -p "$folder/cuda/bin"
    for entry in "$bin"/../*; do
        [ "${entry##*/}" = bin ] || set -- "$@" "$entry"
    done
    shift
    [ $# -eq 0 ] || ln -s "$@" "$folder/cuda/"
    ln -s "$bin"/* "$folder/cuda/bin/"
    rm "$folder/cuda/bin/nvcc"
    write_script "$folder/cuda/bin/nvcc" "$bin/nvcc"
    chmod +x "$folder/cuda/bin/nvcc"
    path=:$PATH:
    path=${path%%":$bin:"*}:$folder/cuda/bin:$bin:${path#*":$bin:"}
    case :$PATH: in
    *":$bin:"*) path=${path#:} && PATH=${path%:} ;;
    *) PATH=$folder/cuda/bin:$PATH ;;
    esac
}

install_scripts() {
    set -e
    rm -rf "$folder"
    ccache=$(command -v ccache) || exit 0
    mkdir -p "$folder/bin"
    printf '%s\n' "$1" >"$folder/machine"
    write_script "$folder/bin/ccache"
    write_script "$folder/bin/kernelpace-preprocess" --preprocess
    for name in cc c++ gcc g++ clang clang++ nvcc "${CC:-}" "${CXX:-}"; do
        real=$(command -v "$name") || continue
        case $name:$real in
        */*:*) ;;
        nvcc:/*) install_nvcc "$real" ;;
        *:/*) write_script "$folder/bin/$name" "$real" ;;
        esac
    done
    chmod +x "$folder"/bin/*
    printf %s "$folder/bin:$PATH"
}

# Prints the hash of every file that any of nvcc's passes reads. The arguments are a compilation's.
hash_cuda_inputs() {
    skip=
    for word; do
        shift
        case $skip$word in
        1*) skip= ;;
        -o | --output-file | -MF | --dependency-output | -MT | --dependency-target-name) skip=1 ;;
        -o=* | --output-file=* | -MF=* | --dependency-output=* | -MT=* | --dependency-target-name=*) ;;
        -c | --compile | -dc | --device-c | -dw | --device-w | -MD | -MMD | -MP) ;;
        --generate-dependencies-with-compile | --generate-nonsystem-dependencies-with-compile) ;;
        *) set -- "$@" "$word" ;;
        esac
    done
    rule=$("$@" -M -MT inputs 2>/dev/null) || return
    case $rule in
    "inputs :"*) files=$(printf '%s\n' "${rule#inputs :}" | sed 's/ *\\$//') ;;
    *) return 1 ;;
    esac
    [ -z "$(printf '%s\n' "$files" | xargs grep -l "$ASSEMBLER_INCLUDE" 2>/dev/null)" ] &&
        printf '%s\n' "$files" | xargs sha256sum 2>/dev/null
}

# Fails if the code has the assembler include a file, and ccache then only runs the compiler. Its
# versions differ in whether they take the output from a file or from a pipe.
preprocess() {
    output='' previous=''
    for word; do
        [ "$previous" != -o ] || output=$word
        previous=$word
    done
    if [ -n "$output" ]; then
        "$@" && ! grep -q "$ASSEMBLER_INCLUDE" "$output"
        exit
    fi
    output=$(mktemp) || exit
    "$@" >"$output" && ! grep -q "$ASSEMBLER_INCLUDE" "$output" && cat "$output"
    status=$?
    rm -f "$output"
    exit $status
}

compile_cuda() {
    inputs=$(mktemp) || exec "$@"
    if hash_cuda_inputs "$@" >"$inputs"; then
        # With every input hashed anew, the direct mode is safe.
        unset CCACHE_NODIRECT
        CCACHE_EXTRAFILES=$CCACHE_EXTRAFILES:$inputs "$ccache" "$@"
    else
        "$@"
    fi
    status=$?
    rm -f "$inputs"
    exit $status
}

if [ "$1" = --install ]; then
    folder=$2
    install_scripts "$3"
    exit
fi

folder=$1 ccache=$2
shift 2
case ${1:--} in
--preprocess) shift && preprocess "$@" ;;
-*) exec "$ccache" "$@" ;;
esac
# A compiler that is one of our scripts comes back here. One that a compiler calls is not cached.
case $1 in
*/*) compiler=$1 ;;
*) compiler=$(command -v "$1") ;;
esac
case $compiler in
"$folder"/*) exec "$@" ;;
esac
[ -z "${KERNELPACE_COMPILING:-}" ] || exec "$@"
export KERNELPACE_COMPILING=1 CCACHE_NODIRECT=1 CCACHE_PREFIX_CPP=kernelpace-preprocess
case :$PATH: in
*":$folder/bin:"*) ;;
*) PATH=$PATH:$folder/bin ;; # The build has set its own.
esac
export CCACHE_EXTRAFILES="$folder/machine${CCACHE_EXTRAFILES:+:$CCACHE_EXTRAFILES}"

# Links cannot be cached, a build system's probes have new names each time, and plain assembly is
# never preprocessed.
case "$PWD $* " in
*" -c "*"/CMakeCUDACompilerABI.cu "*) unset CCACHE_DISABLE ;; # This one is slow, and never changes.
*/CMakeScratch/* | */CMakeTmp* | */CompilerId* | */meson-private*) exec "$@" ;;
*".s "* | *" -x assembler "*) exec "$@" ;;
*" -c "* | *" -dc "* | *" --compile "* | *" --device-c "*) unset CCACHE_DISABLE ;;
*) exec "$@" ;;
esac
case ${compiler##*/} in
nvcc*) compile_cuda "$@" ;;
*) exec "$ccache" "$@" ;;
esac
