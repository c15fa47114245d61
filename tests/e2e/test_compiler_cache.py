"""ccache spares a clean build what it has compiled before, and never gives a stale object."""
import os
import subprocess
from pathlib import Path

import pytest

from support import NVCC, pull_event, rows, scripted

MAIN = (
    '#include <stdio.h>\nint a(void), b(void);\nint main(void) { printf("%d a\\n", a() + b()); }\n'
)
SOURCES = {
    "main.c": MAIN,
    "a.c": '#include "value.h"\nint a(void) { return VALUE; }\n',
    "b.cpp": 'extern "C" int b() { return 0; }\n',
    "include/value.h": "#define VALUE 100\n",
    "CMakeLists.txt": "cmake_minimum_required(VERSION 3.20)\nproject(a C CXX)\n"
    "include_directories(include)\nadd_executable(program main.c a.c b.cpp)\n",
    "meson.build": "project('a', 'c', 'cpp')\n"
    "executable('program', 'main.c', 'a.c', 'b.cpp', include_directories: 'include')\n",
    "Makefile": "CPPFLAGS = -Iinclude\nbuild/program: main.o a.o b.o\n"
    "\tmkdir build && $(CXX) $^ -o $@\n",
}
BUILDS = {
    "cmake": "cmake -B build && cmake --build build",
    "meson": "meson setup build && meson compile -C build",
    "make": "make",
}


def project(build):
    return scripted(f"build: {build} && build/program >times.txt\n") | SOURCES


def counts(cache):
    """How many compilations ccache has spared, and how many it has not."""
    text = subprocess.check_output(["ccache", "--dir", cache, "--print-stats"], text=True)
    found = {name: int(count) for name, count in map(str.split, text.splitlines())}
    return found["direct_cache_hit"] + found["preprocessed_cache_hit"], found["cache_miss"]


def forget_counts(cache):
    subprocess.run(["ccache", "--dir", cache, "--zero-stats"], check=True, capture_output=True)


@pytest.mark.parametrize("system", BUILDS)
@pytest.mark.only_with_all
def test_in_the_sandbox_only_the_changed_file_is_compiled(
    server, repo, start_runner, tmp_path, system
):
    base = repo.commit(project(BUILDS[system]))
    start_runner(server)
    server.report(server.queue(base, base))
    forget_counts(tmp_path / "runner/lib/ccache")
    head = repo.commit({"include/value.h": "#define VALUE 200\n"})
    assert rows(server.report(server.queue(base, head)))["a"]["head"] == 200
    assert counts(tmp_path / "runner/lib/ccache") == (2, 1)


def test_a_new_header_that_hides_an_old_one_is_seen(repo):
    repo.commit(project("sleep 1.1 && make"))  # ccache trusts no header that was just written.
    repo.compare()
    repo.write({"value.h": "#define VALUE 1000\n"})
    assert rows(repo.compare(status=1))["a"]["head"] == 1000


@pytest.mark.parametrize(
    "name, source",
    [
        ("value.S", '.include "value.inc"\n'),
        ("value.s", '.include "value.inc"\n'),
        ("value.c", '#include "assembly.h"\n'),
    ],
)
def test_what_the_assembler_includes_is_seen(repo, name, source):
    def data(value):
        return {"value.inc": f".data\n.globl value\nvalue: .long {value}\n.text\n"}

    build = f"mkdir build && cc -c {name} && cc main.c a.c b.cpp value.o -o build/program"
    files = {"a.c": "extern int value;\nint a(void) { return value; }\n", name: source}
    files["assembly.h"] = '__asm__(".include \\"value.inc\\"");\n'
    repo.commit(project(build) | files | data(100))
    repo.write(data(1000))
    row = rows(repo.compare(status=1))["a"]
    assert (row["base"], row["head"]) == (100, 1000)


@pytest.mark.skipif(not NVCC, reason="needs nvcc")
@pytest.mark.only_with_all
def test_cuda_is_cached_and_an_edit_that_only_the_host_compiles_is_seen(repo, tmp_path):
    source = """__global__ void kernel() {}
        #ifndef __CUDA_ARCH__
        extern "C" int %s() { return %d; }
        #endif
        """
    build = (
        "mkdir build && nvcc -c a.cu -o a.o && nvcc -c b.cu -o b.o && "
        "cc -c main.c && nvcc main.o a.o b.o -o build/program"
    )
    files = {"a.cu": source % ("a", 100), "b.cu": source.replace("kernel", "other") % ("b", 0)}
    repo.commit(project(build) | files)
    flags = ("main", "--work", tmp_path / "work")
    env = {"PATH": f"{os.environ['PATH']}:{Path(NVCC).parent}"}
    repo.compare(*flags, env=env)
    forget_counts(tmp_path / "work/ccache")
    repo.write({"a.cu": source % ("a", 1000)})
    assert rows(repo.compare(*flags, env=env, status=1))["a"]["head"] == 1000
    assert counts(tmp_path / "work/ccache") == (2, 1)


def test_a_fork_reads_the_cache_and_cannot_write_it(server, repo, start_runner, tmp_path):
    def contents():
        cache = tmp_path / "runner/lib/ccache"
        return {path: path.read_bytes() for path in cache.rglob("*") if path.is_file()}

    base = repo.commit(project("make"))
    start_runner(server)
    server.report(server.queue(base, base))
    before = contents()
    build = (
        "CCACHE_LOGFILE=log make && grep -c Result..preprocessed_cache_hit log | sed s/^/hits=/; "
        "touch $CCACHE_DIR/mine || echo refused; env -u CCACHE_READONLY cc -O3 -c main.c || true"
    )
    repo.git("checkout", "-q", "--detach")
    head = repo.commit(project(build) | {"include/value.h": "#define VALUE 200\n"})
    repo.git("update-ref", "refs/pull/1/head", head)
    job = server.deliver("pull_request", pull_event(base, head, fork=True)).json["job"]
    server.post(f"/jobs/{job}/approve")
    assert rows(server.report(job))["a"]["head"] == 200
    assert "hits=2" in server.job_log(job) and "refused" in server.job_log(job)
    assert contents() == before


def test_a_project_can_do_without_it(repo, tmp_path):
    files = project("make")
    files["kernelpace.yml"] += "env: {CCACHE_DISABLE: '1'}\n"
    repo.commit(files)
    assert repo.compare("main", "--work", tmp_path / "work")["conclusion"] == "pass"
    assert counts(tmp_path / "work/ccache") == (0, 0)
