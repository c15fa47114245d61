"""`kernelpace inspect`, held against what NVIDIA's own tools say."""
import json
import re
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


def test_occupancy_agrees_with_the_toolkits_calculator(built):
    (built / "o.cpp").write_text("""#include <cuda_occupancy.h>
#include <stdio.h>
int main() {
    int sm, threads, kb, block; cudaOccDeviceProp p; cudaOccFuncAttributes f;
    cudaOccDeviceState s; cudaOccResult r;
    while (scanf("%d%d%d%d%d%zu", &sm, &threads, &kb, &block, &f.numRegs, &f.sharedSizeBytes) > 0) {
        p.computeMajor = sm / 10; p.computeMinor = sm % 10; p.warpSize = 32; p.numSms = 1;
        p.maxThreadsPerBlock = f.maxThreadsPerBlock = 1024; p.maxThreadsPerMultiprocessor = threads;
        p.regsPerBlock = p.regsPerMultiprocessor = 65536; p.sharedMemPerBlock = 49152;
        p.sharedMemPerMultiprocessor = kb * 1024; p.reservedSharedMemPerBlock = sm < 80 ? 0 : 1024;
        if (cudaOccMaxActiveBlocksPerMultiprocessor(&r, &p, &f, &s, block, 0)) return 1;
        printf("%f\\n", r.activeBlocksPerMultiprocessor * ((block + 31) / 32) * 32.0 / threads);
    }
}""")
    run(built, NVCC, "o.cpp", "-o", "o")
    devices = {"sm_75": "75 1024 64", "sm_90": "90 2048 228", "sm_120": "120 1536 100"}
    found = [k for n in (32, 100, 640, 1024) for k in kernels(built / "k.o", "--block-size", n)]
    asked = "".join(f"{devices[k['arch']]} {k['block_size']} {k['registers']} {k['shared_bytes']}\n"
                    for k in found)
    told = subprocess.check_output([built / "o"], input=asked, text=True).split()
    assert [k["occupancy"] for k in found] == pytest.approx(list(map(float, told)), abs=1e-5)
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
