"""`kernelpace inspect`, held against what NVIDIA's own tools say."""
import json
import re
import struct
import subprocess

import pytest

from support import KERNELPACE, NVCC, cuda_toolkit, kernelpace

pytestmark = pytest.mark.skipif(not NVCC, reason="needs nvcc")
SOURCE = """
namespace { __global__ void hidden(float *p) { p[threadIdx.x] *= 2; } }
void launch(float *p) { hidden<<<1, 1>>>(p); }
__global__ void __launch_bounds__(96) tile(float *p) {
    __shared__ float s[5000];
    s[threadIdx.x] = *p; __syncthreads(); *p = s[threadIdx.x ^ 1];
}
__global__ void array(float *p, int n) {
    float a[64];
    for (int i = 0; i < n; i++) a[i & 63] = p[i];
    *p = a[n & 63];
}
__global__ void __maxnreg__(24) crowded(volatile float *p) {
    float a[40];
    _Pragma("unroll") for (int i = 0; i < 40; i++) a[i] = p[i];
    _Pragma("unroll") for (int i = 0; i < 40; i++) p[i] = a[39 - i];
}
"""
BARRIERS = """
template <int N> __global__ void meet(float *p) {
    *p = N;
    if constexpr (N > 0) asm volatile("bar.sync 0; bar.sync %0, 32;" :: "n"(N - 1));
}
""" + "".join(f"template __global__ void meet<{count}>(float *);\n" for count in range(17))
# The threads and the KiB of shared memory of an SM, which the calculator takes from the device.
DEVICES = {
    70: (2048, 96), 75: (1024, 64), 80: (2048, 164), 86: (1536, 100), 87: (1536, 164),
    88: (1536, 100), 89: (1536, 100), 90: (2048, 228), 100: (2048, 228), 101: (1536, 228),
    103: (2048, 228), 110: (1536, 228), 120: (1536, 100), 121: (1536, 100),
}


def run(folder, *words):
    return subprocess.check_output(words, cwd=folder, stderr=subprocess.STDOUT, text=True)


def kernels(*args):
    return json.loads(kernelpace("inspect", "--json", *args).stdout)["kernels"]


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("built")
    (folder / "k.cu").write_text(SOURCE)
    flags = ["-arch=compute_75", "-code=sm_75,sm_90,sm_120", "-Xptxas=-v", "--keep"]
    (folder / "log").write_text(run(folder, NVCC, "-c", *flags, "k.cu"))
    return folder


def test_it_agrees_with_ptxas(built):
    said = re.findall(
        r"function '\S*?(hidden|tile|array|crowded)\S*' for '(\w+)'.*?(\d+) bytes stack frame, "
        r"(\d+) bytes spill stores.*?Used (\d+) registers(?:[^\n]* (\d+) bytes smem)?",
        (built / "log").read_text(), re.S)
    facts = ("stack_bytes", "spill_bytes", "registers", "shared_bytes")
    found = {(re.search(r"(\w+)\(", k["name"])[1], k["arch"]): [k[fact] for fact in facts]
             for k in kernels(built / "k.o")}
    assert found == {(name, arch): [int(n or 0) for n in rest] for name, arch, *rest in said}
    assert len(found) == 12 and found["crowded", "sm_90"][1] > 0


def test_every_packing_gives_the_same_kernels(built):
    cubin = next(built.glob("*sm_90.cubin"))
    expected = kernels(built / "k.o", "--filter", "sm_90")
    assert len(expected) == 4 and kernels(cubin) == expected
    for mode, flag in ("none", 0), ("speed", 0x2000), ("size", 0x8000):
        run(built, cuda_toolkit() / "bin/fatbinary", "--create=f", "--compress-all",
            f"--compress-mode={mode}", f"--image3=kind=elf,sm=90,file={cubin}")
        assert int.from_bytes((built / "f").read_bytes()[56:60], "little") & 0xA000 == flag
        assert kernels(built / "f") == expected
    run(built, "ar", "qc", "k.a", "k.o", "k.o")
    assert kernels(built / "k.a") == kernels(built / "k.o")


def test_only_an_edit_differs_in_another_folder(built, tmp_path):
    (tmp_path / "k.cu").write_text(SOURCE.replace("__maxnreg__(24)", ""))
    run(tmp_path, NVCC, "-cubin", "-arch=compute_75", "-code=sm_90", "k.cu")
    said = kernelpace("inspect", tmp_path / "k.cubin", built / "k.o", "--filter=sm_90").stdout
    assert re.match(r"crowded.*\n  sm_90: registers \d+ → 24, .*now spills", said)
    assert said.endswith("1 different, 3 the same\n")


@pytest.fixture(scope="module")
def cubins(tmp_path_factory):
    """The kernels of SOURCE and BARRIERS, by architecture."""
    folder = tmp_path_factory.mktemp("cubins")
    (folder / "k.cu").write_text(SOURCE + BARRIERS)
    run(folder, NVCC, "-ptx", "-arch=compute_75", "k.cu")
    paths = {sm: folder / f"{sm}.cubin" for sm in DEVICES}
    for sm in map(int, re.findall(r"sm_(\d+)", run(folder, NVCC, "--list-gpu-code"))):
        run(folder, cuda_toolkit() / "bin/ptxas", f"-arch=sm_{sm}", "k.ptx", "-o", paths[sm])
    for dropped, nearest in (70, 75), (101, 110):  # CUDA 13 no longer builds for these.
        cubin = bytearray(paths[nearest].read_bytes())
        cubin[49] = dropped  # The second byte of e_flags.
        paths[dropped].write_bytes(cubin)
    return paths


def barriers_by_name(path):
    return {k["name"]: k["barriers"] for k in kernels(path)}


def test_named_barriers_are_counted(cubins):
    expected = {f"meet<{count}>(float*)": count for count in range(17)} | {"tile(float*)": 1}
    for path in cubins.values():
        assert barriers_by_name(path).items() >= expected.items()


def test_barriers_are_found_where_cuda_12_puts_them(cubins, tmp_path):
    cubin = bytearray(cubins[90].read_bytes())
    table, count = struct.unpack_from("<Q12xH", cubin, 40)
    for header in range(table, table + 64 * count, 64):
        kind, start, size, code = struct.unpack_from("<4xI16xQQ4xI", cubin, header)
        attribute = cubin.find(b"\x02\x4c", start, start + size)
        if kind == 0x70000000 and code and attribute >= 0:  # A kernel's .nv.info.
            flags = table + 64 * code + 8
            struct.pack_into("<Q", cubin, flags, cubin[flags] | cubin[attribute + 2] << 20)
            cubin[attribute + 1] = 0
    (tmp_path / "old").write_bytes(cubin)
    assert cubin != cubins[90].read_bytes()
    assert barriers_by_name(tmp_path / "old") == barriers_by_name(cubins[90])


def test_occupancy_agrees_with_the_toolkits_calculator(cubins, tmp_path):
    (tmp_path / "o.cpp").write_text("""#include <cuda_occupancy.h>
#include <stdio.h>
int main() {
    int sm, threads, kb, block; cudaOccDeviceProp p; cudaOccFuncAttributes f;
    cudaOccDeviceState s; cudaOccResult r;
    while (scanf("%d%d%d%d%d%zu%d", &sm, &threads, &kb, &block, &f.numRegs, &f.sharedSizeBytes,
                 &f.numBlockBarriers) > 0) {
        p.computeMajor = sm / 10; p.computeMinor = sm % 10; p.warpSize = 32; p.numSms = 1;
        p.maxThreadsPerBlock = f.maxThreadsPerBlock = 1024; p.maxThreadsPerMultiprocessor = threads;
        p.regsPerBlock = p.regsPerMultiprocessor = 65536; p.sharedMemPerBlock = 49152;
        p.sharedMemPerMultiprocessor = kb * 1024; p.reservedSharedMemPerBlock = sm < 80 ? 0 : 1024;
        if (cudaOccMaxActiveBlocksPerMultiprocessor(&r, &p, &f, &s, block, 0)) return 1;
        printf("%f\\n", r.activeBlocksPerMultiprocessor * ((block + 31) / 32) * 32.0 / threads);
    }
}""")
    run(tmp_path, NVCC, "o.cpp", "-o", "o")
    run(tmp_path, "ar", "qcS", "all.a", *cubins.values())
    sizes = 32, 100, 640, 1024
    found = [k for size in sizes for k in kernels(tmp_path / "all.a", "--block-size", size)]
    assert len(found) == len(sizes) * len(DEVICES) * 21

    def question(kernel):
        sm = int(kernel["arch"].removeprefix("sm_"))
        facts = [kernel[key] for key in ("block_size", "registers", "shared_bytes", "barriers")]
        return " ".join(map(str, [sm, *DEVICES[sm], *facts]))

    asked = "\n".join(map(question, found))
    told = subprocess.check_output([tmp_path / "o"], input=asked, text=True).split()
    assert [k["occupancy"] for k in found] == pytest.approx(list(map(float, told)), abs=1e-5)


def test_launch_bounds_give_the_block_size(built):
    assert {k["block_size"] for k in kernels(built / "k.o", "--filter", "tile(")} == {96}


def test_it_says_why_there_are_no_kernels(built):
    run(built, cuda_toolkit() / "bin/fatbinary", "--create=p",
        f"--image3=kind=ptx,sm=75,file={next(built.glob('*.ptx'))}")
    assert "only PTX" in kernelpace("inspect", built / "p").stderr
    assert "no CUDA kernels" in kernelpace("inspect", KERNELPACE).stderr
    assert "not an ELF" in kernelpace("inspect", built / "k.cu", status=2).stderr
    for name in "k.o", "k.fatbin":
        (built / "cut").write_bytes((built / name).read_bytes()[:-100])
        assert "cut off" in kernelpace("inspect", built / "cut", status=2).stderr
