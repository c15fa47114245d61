"""`kernelpace init` on small repositories of each kind, and then a real `compare`."""
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support import Repository, kernelpace, rows

HOME = Path.home()
LIBRARY = {
    "include/twice.h": "int twice(int x);\n",
    "src/twice.c": "int twice(int x) { return 2 * x; }\n",
}
ON_HARNESS = """#include <kernelpace.h>
#include "twice.h"
static void run(kp_state *state) { while (kp_next(state)) { int y = twice(1); kp_keep(&y); } }
KP_MAIN(suite) { kp_add(suite, "twice", NULL, run); }
"""
ON_GOOGLE = """#include <benchmark/benchmark.h>
static void add(benchmark::State &state) { for (auto _ : state) benchmark::ClobberMemory(); }
BENCHMARK(add);
BENCHMARK_MAIN();
"""
CMAKE = """cmake_minimum_required(VERSION 3.19)
project(twice C)
add_library(twice src/twice.c)
target_include_directories(twice PUBLIC ${CMAKE_SOURCE_DIR}/include)
"""
MAKEFILE = "libtwice.a: src/twice.o\n\t$(AR) rcs $@ $^\n"
MESON = "project('twice', 'c')\ninc = include_directories('include')\n"
MESON += "lib = library('twice', 'src/twice.c')\n"
PYPROJECT = '[project]\nname = "twice"\nversion = "1"\n'
FIRST_C = "benchmarks/kernelpace/first.c"


@pytest.fixture(autouse=True)
def tools(monkeypatch, isolated):
    """python3 is the one that runs the tests, and rustup still finds its toolchains."""
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}:{os.environ['PATH']}")
    monkeypatch.setenv("RUSTUP_HOME", os.environ.get("RUSTUP_HOME", str(HOME / ".rustup")))


def init(repo, *flags, **options):
    return kernelpace("init", *flags, cwd=repo.path, **options)


def config_of(repo, files):
    repo.commit(files)
    return init(repo, "--dry-run").stdout


def measure(repo, **options):
    """The head's report, in which both sides have measured every benchmark."""
    config = repo.path / "kernelpace.yml"
    config.write_text(re.sub(r"(# )?budget: .*", "budget: 15s", config.read_text()))
    config.write_text(config.read_text().replace("# threshold: 2% ", "threshold: 90%\n#"))
    report = repo.compare("HEAD", status=None, **options)
    assert report["benchmarks"], report["warnings"]
    for row in report["benchmarks"]:
        assert row["base"] and row["head"], (row, report["warnings"])
    return report


def measured(repo, files):
    repo.commit(files)
    init(repo)
    return {(row["suite"], row["name"]) for row in measure(repo)["benchmarks"]}


@pytest.mark.parametrize(
    "build", [{"CMakeLists.txt": CMAKE}, {"Makefile": MAKEFILE}, {"meson.build": MESON}], ids=min
)
@pytest.mark.only_with_all
def test_a_first_benchmark_can_call_the_library_on_both_sides(repo, build):
    repo.commit({**LIBRARY, **build})
    said = init(repo).stdout
    assert f"Wrote {FIRST_C}" in said and "kernelpace compare HEAD" in said
    assert repo.git("status", "--porcelain") == "?? benchmarks/\n?? kernelpace.yml"
    repo.write({FIRST_C: ON_HARNESS})
    assert set(rows(measure(repo))) == {"twice"}


def test_the_first_benchmark_works_as_it_is_written(repo):
    names = {("first", f"sum[count={count}]") for count in (1000, 100000)}
    assert measured(repo, {"twice.hpp": "#pragma once\n"}) == names


def test_cmake_switches_google_benchmark_on_and_builds_only_its_target(repo):
    top = """cmake_minimum_required(VERSION 3.19)
project(lib CXX)
option(LIB_BUILD_BENCHMARKS "" OFF)
option(LIB_BENCH_WITH_PAPI "" OFF)
add_executable(broken broken.cpp)
if(LIB_BUILD_BENCHMARKS AND NOT LIB_BENCH_WITH_PAPI)
  add_subdirectory(perf)
endif()
"""
    perf = """find_package(benchmark REQUIRED)
add_executable(adding
  ${CMAKE_CURRENT_SOURCE_DIR}/add.cpp)
target_link_libraries(adding benchmark::benchmark)
"""
    files = {"CMakeLists.txt": top, "perf/CMakeLists.txt": perf, "perf/add.cpp": ON_GOOGLE}
    files.update({"broken.cpp": "no", "third_party/benchmark/own_test.cc": ON_GOOGLE})
    assert measured(repo, files) == {("adding", "add")}


@pytest.mark.only_with_all
def test_programs_with_computed_names_are_found_and_removed_ones_are_not(repo):
    loop = """file(GLOB sources CONFIGURE_DEPENDS perf/*.c)
foreach(source IN LISTS sources)
  get_filename_component(name ${source} NAME_WE)
  add_executable(time_${name} ${source})
  target_link_libraries(time_${name} twice)
endforeach()
add_executable(tool tool.c)
"""
    files = {"perf/a.c": ON_HARNESS, "perf/b.c": ON_HARNESS, "tool.c": "int main(void) {}"}
    found = measured(repo, {**LIBRARY, **files, "CMakeLists.txt": CMAKE + loop})
    assert found == {("time_a", "twice"), ("time_b", "twice")}
    repo.write({"perf/b.c": None})
    assert repo.compare("HEAD", status=None)["counts"]["removed"] == 1


@pytest.mark.parametrize(
    "build",
    [
        {"Makefile": MAKEFILE + "timer: timer.c libtwice.a\n\t$(CC) -Iinclude -o $@ $^\n"},
        {
            "meson_options.txt": "option('benchmarks', type: 'boolean', value: false)\n",
            "meson.build": MESON + "if get_option('benchmarks')\n"
            "executable('timer', 'timer.c', include_directories: inc, link_with: lib)\nendif\n",
        },
    ],
    ids=min,
)
def test_make_and_meson_build_the_benchmarks_target(repo, build):
    assert measured(repo, {**LIBRARY, **build, "timer.c": ON_HARNESS}) == {("timer", "twice")}


def test_submodules_are_fetched(repo, tmp_path):
    other = Repository(tmp_path / "other")
    other.commit({"twice.h": "static int twice(int x) { return 2 * x; }\n"})
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", "../other", "extern/other")
    files = {"timer.c": ON_HARNESS, "Makefile": "timer: timer.c\n\t$(CC) -Iextern/other -o $@ $^\n"}
    assert measured(repo, files) == {("timer", "twice")}


def test_a_target_that_groups_nvbench_programs_gives_each(repo):
    bench = """add_custom_target(bench_all)
foreach(name A B)
  add_executable(lib_bench_${name} Bench${name}.cu)
  add_dependencies(bench_all lib_bench_${name})
endforeach()
"""
    config = config_of(
        repo,
        {
            "CMakeLists.txt": 'option(BUILD_BENCH "" OFF)\n# option(OLD_BENCH "" OFF)\n',
            "bench/CMakeLists.txt": bench,
            "bench/BenchA.cu": "NVBENCH_BENCH_TYPES(a, types);",
        },
    )
    assert "Release -DBUILD_BENCH=ON \\" in config and "echo native" in config
    assert "--target bench_all" in config and "each: build/bin/*\n    tool: nvbench" in config
    assert not (repo.path / "kernelpace.yml").exists()

    presets = '{"configurePresets": [{"name": "nvbench-helper"}, {"name": "lib-benchmark"}]}'
    config = config_of(repo, {"CMakePresets.json": presets})
    assert "--preset lib-benchmark" in config and "BUILD_BENCH" not in config


def test_python_gets_a_first_benchmark(repo):
    found = measured(repo, {"pyproject.toml": PYPROJECT, "twice/__init__.py": ""})
    name = "benchmarks/kernelpace/test_first.py::test_sum[%d]"
    assert found == {("pytest", name % 1000), ("pytest", name % 100000)}


def test_each_side_imports_its_own_code_and_the_rest_from_the_active_venv(repo, tmp_path):
    venv = tmp_path / "venv"
    command = [sys.executable, "-m", "venv", "--without-pip", "--system-site-packages", venv]
    subprocess.run(command, check=True)
    packages = next(venv.glob("lib/*/site-packages"))
    (packages / "dependency.py").write_text("")
    (packages / "twice.py").write_text("raise ImportError('the installed copy')")
    bench = """import twice
def test_it(benchmark, request):
    assert request.config.getoption("--device") == "cpu"
    benchmark.extra_info["edition"] = twice.EDITION
    benchmark(abs, 1)
"""
    conftest = """def pytest_addoption(parser):
    parser.addoption("--device", default="tpu", help="cpu, cuda or tpu")
"""
    repo.commit(
        {
            "setup.py": "",
            "conftest.py": conftest,
            "src/twice/__init__.py": "import dependency\nEDITION = 1\n",
            "my benchmarks/speed_test.py": bench,
            "tests/test_other.py": "raise ImportError",
        }
    )
    env = {"PATH": f"{venv}/bin:{os.environ['PATH']}"}
    assert "lacks pytest-benchmark" not in init(repo, env=env).stdout
    repo.write({"src/twice/__init__.py": "import dependency\nEDITION = 2\n"})
    (row,) = measure(repo, env=env)["benchmarks"]
    assert row["metrics"] == {"base": {"edition": 1}, "head": {"edition": 2}}


def test_only_python_with_compiled_parts_is_installed(repo):
    assert "pip install" not in config_of(repo, {"setup.py": "setup(package_dir={'': 'src'})"})
    assert "pip install --no-index" in config_of(repo, {"setup.py": "setup(ext_modules=[e])"})


def test_criterion_and_go_write_their_output_to_the_result_file(repo):
    manifest = '[package]\n[[bench]]\nname = "quick"\npath = "benches/a.rs"\nharness = false\n'
    files = {"core/Cargo.toml": manifest, "core/benches/a.rs": "criterion_main!(all);"}
    config = config_of(repo, {"Cargo.toml": "[workspace]\n", **files})
    assert "--bench quick --manifest-path core/Cargo.toml -- --warm-up-time 0.02 " in config
    old = {"Cargo.lock": '[[package]]\nname = "criterion"\nversion = "0.3.6"\n'}
    assert "--warm-up-time 1 --measurement-time 1 " in config_of(repo, old)
    config = config_of(repo, {"Cargo.toml": None, "go.mod": "", "a_test.go": "\nfunc BenchmarkA("})
    assert '-bench . -benchtime 20ms ./... >"$KERNELPACE_OUTPUT"\n    tool: command' in config


@pytest.mark.only_with_all
@pytest.mark.parametrize(
    "program, files",
    [
        ("cargo", {"Cargo.toml": '[package]\nname = "a"\nversion = "0.1.0"\n', "src/lib.rs": ""}),
        ("go", {"go.mod": "module twice\n\ngo 1.18\n"}),
    ],
)
def test_rust_and_go_get_a_first_benchmark(repo, program, files):
    if not shutil.which(program):
        pytest.skip(f"needs {program}")
    ((_, name),) = measured(repo, files)
    assert "sum" in name.lower()


def test_nothing_is_overwritten(repo):
    repo.commit({**LIBRARY, "CMakeLists.txt": CMAKE})
    init(repo)
    config = repo.path / "kernelpace.yml"
    written = config.read_text()
    repo.write({FIRST_C: ON_HARNESS, "kernelpace.yml": "mine"})
    assert "--force" in init(repo, status=2).stderr and config.read_text() == "mine"
    assert f"Kept {FIRST_C}" in kernelpace("init", "--force", cwd=repo.path / "src").stdout
    assert (config.read_text(), (repo.path / FIRST_C).read_text()) == (written, ON_HARNESS)


def test_it_says_what_stands_in_the_way(repo, tmp_path):
    assert "not in a git repository" in kernelpace("init", cwd=tmp_path, status=2).stderr
    assert "tool: process" in init(repo, status=2).stderr
    repo.write({"a.cu": "", ".gitignore": "benchmarks/\n"})
    said = init(repo, env={"PATH": str(tmp_path)}).stdout
    assert "Git ignores benchmarks/kernelpace/first.cu" in said
    assert "needs nvcc" in said and "make a commit" in said


def test_with_no_build_file_a_benchmark_is_compiled_with_the_librarys_sources(repo):
    files = {"b.c": "KP_MAIN(suite) {}", "src/lib.c": "", "src/tool.c": "int main(void) {}"}
    assert "-o ./b.c.out ./b.c ./src/lib.c -lm" in config_of(repo, files | {"tests/t.c": ""})
