"""Which functions differ between two builds, on what the real compilers make."""
import re
import shutil
import subprocess

import pytest

from support import KERNELPACE, NVCC

needs_nvcc = pytest.mark.skipif(not NVCC, reason="needs nvcc")


@pytest.fixture
def compare(tmp_path):
    """Builds `out` in two folders, with an edit in the second. Gives "same", or why there is
    doubt, or the names of the functions that changed on either side."""

    def build(side, files, command):
        folder = tmp_path / side
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        for name, text in files.items():
            (folder / name).write_text(text)
        subprocess.run(command, shell=True, check=True, cwd=folder)
        return folder / "out"

    built = {}

    def run(files, command, old="", new=""):
        assert old in command + "".join(files.values())
        if command not in built:
            built[command] = build("base", files, command)
        edited = {name: text.replace(old, new) for name, text in files.items()}
        head = build("head", edited, command.replace(old, new))
        program = KERNELPACE.parent / "tests/unit/code_changes"
        said = subprocess.check_output([program, built[command], head], text=True).strip()
        if said == "same" or said.startswith("doubt "):
            return said.removeprefix("doubt ")
        return {line.split(" ", 1)[1].split("(")[0] or line[5:] for line in said.splitlines()}

    return run


C = {
    "a.c": r"""
#include <stdio.h>
#include <stdlib.h>
#define APART __attribute__((noinline))
int other(int);
static APART int helper(int x) { return x * 3 + rand(); }
APART int first(int x) { return x + 11; }
APART double scaled(double x) { return x * 1.5; }
APART double shifted(double x) { return x + 7.25; }
APART int greet(void) { return puts("hello, world"); }
APART int tail(void) { return puts("world"); }
static const int table[] = {5, 9, 4, 1, 8};
APART int lookup(int i) { return table[i]; }
APART int choose(int i) {
    switch (i) {
    case 0: return helper(2) + 1;
    case 1: case 5: return greet() + 2;
    case 2: case 6: return tail() + 3;
    case 3: return lookup(i) + 4;
    case 4: return rand() + 5;
    case 7: return rand() * 9;
    }
    return 0;
}
APART int tune(void) { return rand() % 64; }
APART int cached(void) { static int known; return known ? known : (known = tune()); }
int (*const steps[])(int) = {first, choose, other};
int counter = 20;
APART int next(void) { return counter++; }
int main(int n, char **v) { return steps[n](next()) + scaled(n) + shifted(n) + cached() + !v; }
""",
    "bare.s": '.text; bare: inc %eax; ret; .section .note.GNU-stack, ""\n',
    "b.c": """
static __attribute__((noinline)) int helper(int x) { return x ^ 77; }
int other(int x) { return helper(x) + 1; }
""",
}
LONGER = "return x + 11;", "for (volatile int i = 0; i < x; i++) x -= i * i / 7; return x;"


@pytest.mark.parametrize(
    "compiler",
    [
        "gcc -O2",
        "gcc -O0 -g",
        "gcc -O3 -march=x86-64-v4 -fcf-protection -fno-plt",
        "gcc -O2 -shared -fPIC",
        "gcc -O2 -flto -fdata-sections -Wl,--gc-sections,-z,now",
        "gcc -O2 -fuse-ld=gold",
        "clang -O2 -fuse-ld=lld",
    ],
)
def test_only_the_edited_function_changes(compare, compiler):
    if "clang" in compiler and not (shutil.which("clang") and shutil.which("ld.lld")):
        pytest.skip("needs clang and lld")
    command = f"{compiler} a.c b.c -o out"
    assert compare(C, command, *LONGER) == {"first"}
    assert compare(C, command, "1.5", "2.5") == {"scaled"}


@pytest.mark.parametrize(
    "old, new, expected",
    [
        ("", "", "same"),
        ("hello, world", "hello, there", {"greet"}),
        ('puts("world")', 'puts("earth")', {"tail"}),
        ("x ^ 77", "x ^ 78", {"helper"}),
        ("case 1: case 5: return greet() + 2;\n    case 2: case 6:",
         "case 1: case 6: return greet() + 2;\n    case 2: case 5:", {"choose", "choose.cold"}),
        ("% 64", "% 32", {"tune", "cached"}),
        ("5, 9, 4", "5, 8, 4", "it differs in table"),
        ("counter = 20", "counter = 21", "it differs in counter"),
        ("{first, choose", "{choose, first", "it differs in steps"),
        ("rand() % 64", "random() % 64", "it differs in what it imports, or how it is loaded"),
        ("-O2", "-O2 -Wl,-rpath,/x", "it differs in what it imports, or how it is loaded"),
        ("int counter", "__attribute__((constructor)) void up(void) { rand(); } int counter",
         "it differs in data in .init_array"),
        ("a.c b.c", "a.c b.c bare.s",
         "it differs in code that has no symbol"),
        ("-O2", "-O2 -falign-functions=64", "it differs, but in no function"),
        ("-O2", "-O2 -s -falign-functions=64", "it is stripped"),
        ("-O2", "-O2 -no-pie", "it is not position-independent"),
        ("-O2", "-O2 -mcmodel=large", "it is built for a large code model"),
    ],
)
def test_an_edit_is_laid_on_functions_or_doubted(compare, old, new, expected):
    assert compare(C, "gcc -O2 a.c b.c -o out", old, new) == expected


CXX = {
    "a.cpp": """
#include <stdexcept>
#define APART __attribute__((noinline))
struct Shape { virtual int area(int) = 0; virtual ~Shape() {} };
namespace {
struct Square : Shape { int area(int x) override { return x * x; } };
struct Line : Shape { int area(int x) override { return x * 5; } };
}
template <int N> APART int times(int x) { return x * N + (N == 3 ? 100 : 200); }
__attribute__((cold, noinline)) void rare(int x) { throw std::runtime_error(x ? "a" : "b"); }
APART int checked(int x) { if (x < 0) { rare(x + 41); return 1; } return x; }
APART Shape *make(int n) { return n ? (Shape *)new Square : new Line; }
int main(int n, char **) { return make(n)->area(times<3>(n) + times<4>(n) + checked(n)); }
"""
}


def test_templates_virtual_functions_and_cold_parts(compare):
    command = "g++ -O2 -g a.cpp -o out"
    assert compare(CXX, command, "100", "100000") == {"times<3>"}
    assert compare(CXX, command, "x * x", "x * x * x / 7") == {
        "(anonymous namespace)::Square::area(int)"
    }
    assert compare(CXX, command, "41", "42") == {"checked"}


CUDA = {
    "k.cu": """
#include <cstdio>
#define APART __attribute__((noinline))
__constant__ float weights[2] = {1, 2};
__device__ int offset = 3;
__global__ void plain(float *p) { p[0] *= 1.5f * weights[threadIdx.x]; }
static __global__ void local(float *p) { p[0] += 2.5f + offset; }
namespace { template <int N> __global__ void hidden(float *p) { p[0] += N + 17; printf("hi"); } }
__global__ void __launch_bounds__(128) listed(float *p) { for (int i = 0; i < *p; i++) p[i] = 9; }
void (*kernels[])(float *) = {listed};
APART void by_brackets(float *p) { plain<<<1, 1>>>(p); }
APART void by_address(float *p) {
    void *arguments[] = {&p};
    cudaLaunchKernel((void *)local, 1, 1, arguments, 0, 0);
}
APART void by_template(float *p) { hidden<3><<<1, 1>>>(p); }
int main() { by_brackets(0); by_address(0); by_template(0); }
""",
    # With no name that other files can see, nvcc names this one's after its own process.
    "lone.cu": """
namespace { __global__ void lone(float *p) { *p = 1; }
struct Up { Up() { lone<<<1, 1>>>(0); } } up; }
""",
}


def launched(changed):
    """The kernels whose stubs are among the changed functions, and any other such function."""
    kernels = re.compile("plain|local|hidden|listed|lone")
    return {(kernels.findall(name) or [name])[-1] for name in changed}


@pytest.mark.only_with_all
@needs_nvcc
def test_a_changed_kernel_is_laid_on_what_launches_it(compare):
    command = f"{NVCC} -O2 -arch=sm_90 -lineinfo $PWD/k.cu -o out"
    for old, new, expected in [
        ("1.5f", "p[1] / p[2]", {"plain"}),
        ("2.5f", "3.5f", {"local", "by_address"}),
        ("N + 17", "N + 18", {"hidden"}),
    ]:
        assert launched(compare(CUDA, command, old, new)) == expected
    for old, new in ("{1, 2}", "{1, 4}"), ("offset = 3", "offset = 4"):
        assert "outside its kernels" in compare(CUDA, command, old, new)
    in_a_table = compare(CUDA, command, "(128)", "(256)")
    assert in_a_table == "its kernel listed(float*) may be launched from anywhere"


@pytest.mark.only_with_all
@needs_nvcc
def test_ptx_is_compared_as_machine_code_is(compare):
    command = f"{NVCC} -O2 -arch=compute_90 -code=compute_90 $PWD/k.cu -o out"
    assert launched(compare(CUDA, command, "2.5f", "3.5f")) == {"local", "by_address"}
    assert "outside its kernels" in compare(CUDA, command, "{1, 2}", "{1, 4}")
    assert "listed(float*) may be launched" in compare(CUDA, command, "(128)", "(256)")


@pytest.mark.only_with_all
@needs_nvcc
@pytest.mark.parametrize(
    "command",
    [
        f"{NVCC} -O2 -g -lineinfo -arch=sm_120 $PWD/k.cu $PWD/lone.cu -o out",
        f"{NVCC} -O2 -rdc=true -arch=sm_90 $PWD/k.cu $PWD/lone.cu -o out",
        f"{NVCC} -O2 -shared -Xcompiler -fPIC -Xfatbin -compress-all $PWD/k.cu -o out",
    ],
    ids=["lineinfo", "separable", "library"],
)
def test_nvcc_builds_one_source_the_same_in_two_folders(compare, command):
    assert compare(CUDA, command) == "same"
    assert launched(compare(CUDA, command, "1.5f", "2.5f")) == {"plain"}
