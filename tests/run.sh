#!/usr/bin/env bash
# Installs what is missing, builds and tests. --all runs the end-to-end tests under the sanitizers,
# and adds the slow tests, those that need root or Gitea, the bundle, TSan and the fuzzers.
# Set KERNELPACE_WERROR=ON to make compiler warnings errors.
set -euo pipefail
cd "$(dirname "$0")/.."
source deploy/packages.sh
source deploy/versions.sh

case ${1:-} in
"") programs=(--label-exclude only_with_all) selection=(-m "not only_with_all") tested=. ;;
--all) programs=() selection=() tested=sanitize ;;
*)
    echo "usage: tests/run.sh [--all]" >&2
    exit 2
    ;;
esac

needs=(
    "command git git"
    "command bwrap bubblewrap"
    "command git-lfs git-lfs"
    "command ssh-keygen openssh-client"
    "command openssl openssl"
    "command meson meson"
    "command hyperfine hyperfine"
    "command valgrind valgrind"
    "command zsh zsh"
    "command fish fish"
    "command groff groff-base"
    "command dpkg-shlibdeps dpkg-dev"
    "command file file"
    "command ip iproute2"
    "library cmocka libcmocka-dev"
    "library benchmark libbenchmark-dev"
    "python pytest python3-pytest"
    "python xdist python3-pytest-xdist"
    "python pytest_benchmark python3-pytest-benchmark"
    "python numpy python3-numpy"
    "python PIL python3-pil"
    "python cv2 python3-opencv"
    "python markdown_it python3-markdown-it"
    "python jsonschema python3-jsonschema"
    "python prometheus_client python3-prometheus-client"
    "python selenium python3-selenium"
    "python yaml python3-yaml"
)
# Ubuntu has Chromium only as a snap. There, the browser tests run if it is installed.
if grep -q '^ID=debian' /etc/os-release; then
    needs+=("command chromium chromium" "command chromedriver chromium-driver")
fi

install_programs_for_all() {
    create_conda_environment build/libcuda cuda-compat-impl
    create_conda_environment build/frameworks python=3.12 jax 'jaxlib=*=cpu*' triton=3.6 \
        pytest-benchmark 'pytorch=*=cpu_generic*' asv pandas matplotlib-base
    # Not every release of pytest-codspeed is built for that Python.
    create_conda_environment build/codspeed pytest-codspeed pytest-benchmark
    create_conda_environment build/catch2 catch2
    create_conda_environment build/mcp mcp
    create_conda_environment build/old-glibc sysroot_linux-64=2.34
    install_from_conda_forge gitea build/gitea
    # Debian's nginx would start a service.
    install_from_conda_forge nginx build/nginx
    install_from_conda_forge kube-apiserver build/kubernetes \
        kubernetes-server kubernetes-client etcd
}

install_cuda_headers
create_conda_environment build/nvdisasm cuda-nvdisasm
# apt and micromamba each keep about one core busy, so they run side by side.
{ [ "${1:-}" != --all ] || install_programs_for_all; } &
installing=$!
trap 'kill $installing 2>/dev/null || true' EXIT
install_missing "${BUILD_NEEDS[@]}" "${needs[@]}"
wait $installing
trap - EXIT
[ "${1:-}" != --all ] || unpack_packages build/slurm slurmctld slurmd slurm-client \
    slurm-wlm-basic-plugins munge libmunge2 libhwloc15 libnuma1

build_in build -DKERNELPACE_TESTS=ON
[ "${1:-}" != --all ] || build_target=kernelpace_tsan build_in build -DKERNELPACE_TESTS=ON
build_in build/sanitize -DKERNELPACE_TESTS=ON -DKERNELPACE_SANITIZE=ON -DCMAKE_BUILD_TYPE=Debug

for dir in build/sanitize build; do
    ctest --test-dir "$dir" -j "$(nproc)" --output-on-failure --no-tests=error "${programs[@]}"
done
# Usage: end_to_end BUILD PYTEST_ARGUMENT...
# Many tests mostly wait, so there is one worker more than cores.
end_to_end() {
    TESTED_BUILD=$1 /usr/bin/python3 -B -m pytest -q -rs -p no:cacheprovider -p no:benchmark \
        -n "$(($(nproc) < 8 ? $(nproc) + 1 : 8))" "${@:2}"
}

end_to_end $tested tests/e2e "${selection[@]}"
[ "${1:-}" = --all ] || exit 0

# Later releases of libgit2, such as Ubuntu 24.04's, treat shallow clones differently.
if is_present command micromamba; then
    (
        use_conda_packages build/libgit2 libgit2
        build_target=kernelpace build_in build/new-libgit2 -DKERNELPACE_KERNELS=OFF \
            -DKERNELPACE_CUDA=OFF
    )
    end_to_end new-libgit2 tests/e2e/test_{upload_command,ci_compare,first_day,fetching}.py \
        -m "not only_with_all"
fi
tests/fuzz/run.sh
