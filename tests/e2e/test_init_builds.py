"""What `kernelpace init` builds, what it says of the network, and what it cannot run."""
import pytest

from support import rows, write_program
from test_init import CMAKE, LIBRARY, ON_GOOGLE, ON_HARNESS, PYPROJECT
from test_init import config_of, init, measure, measured

BROKEN_TEST = {"tests/CMakeLists.txt": "add_executable(broken broken.c)\n", "tests/broken.c": "no"}
ON_CATCH2 = 'TEST_CASE("sums") {\n    BENCHMARK("small") { return 1; };\n}\n'


def test_only_the_folders_of_benchmarks_are_built_where_names_are_computed(repo):
    loop = """foreach(name %s)
  add_executable(time_${name} ${name}.c)
  target_link_libraries(time_${name} twice)
endforeach()
"""
    files = {"CMakeLists.txt": CMAKE + "add_subdirectory(tests)\n", **LIBRARY, **BROKEN_TEST}
    for name, folder in {"a": "my perf", "b": "lib/perf", "c": "off"}.items():
        files |= {f"{folder}/CMakeLists.txt": loop % name, f"{folder}/{name}.c": ON_HARNESS}
    files["CMakeLists.txt"] += 'add_subdirectory("my perf")\nadd_subdirectory(lib/perf)\n'
    assert measured(repo, files) == {("time_a", "twice"), ("time_b", "twice")}


def test_targets_that_a_function_declares_are_built_alone_wherever_they_land(repo):
    top = """set(here ${CMAKE_SOURCE_DIR})
if(EXISTS ${here}/.gitmodules AND NOT EXISTS ${here}/.git/modules)
  message(FATAL_ERROR "no submodules")
endif()
add_subdirectory(tests)
function(add_timer NAME)
  add_executable(${NAME} ${ARGN})
  target_link_libraries(${NAME} twice)
  set_target_properties(${NAME} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}/timers")
endfunction()
add_timer(TIMER timer.c)
"""
    files = {**LIBRARY, **BROKEN_TEST, "CMakeLists.txt": CMAKE + top, "timer.c": ON_HARNESS}
    assert measured(repo, {**files, ".gitmodules": ""}) == {("TIMER", "twice")}


def test_a_target_that_groups_only_some_benchmarks_is_not_taken_for_all(repo):
    files = {"CMakeLists.txt": "", "a/CMakeLists.txt": "add_custom_target(a_benches)\n"}
    files |= {"a/x.cpp": ON_GOOGLE, "b/CMakeLists.txt": "", "b/y.cpp": ON_GOOGLE}
    config = config_of(repo, files)
    assert "a_benches" not in config and "-C build/a/" in config and "-C build/b/" in config


def test_catch2_benchmarks_among_the_tests_switch_those_on(repo):
    files = {
        "CMakeLists.txt": 'option(LIB_BUILD_TESTS "" OFF)\noption(LIB_CUDA_TESTS "" OFF)\n',
        "tests/CMakeLists.txt": "add_executable(unit unit.cpp)\nadd_executable(speed speed.cpp)\n",
        "tests/unit.cpp": 'TEST_CASE("no BENCHMARK") {}\n',
        "tests/speed.cpp": ON_CATCH2,
    }
    config = config_of(repo, files)
    assert "Release -DLIB_BUILD_TESTS=ON \\" in config and "--target speed\n" in config
    assert "run: build/bin/speed\n    tool: catch2" in config


def test_the_lines_of_test_backend_ops_become_results(repo, tmp_path):
    program = r"""#!/bin/sh
test "$1 $2 $3" = "perf -b CPU" || exit 1
echo 'Backend 1/1: CPU'
echo '  ADD(type=f32,ne=[4,1]):      8190 runs -    12.25 us/run -    48 kB/run - 3.7 GB/s'
echo '  MUL_MAT(type=q8,m=16): not supported'
echo '  SUM(type=f32):     10 runs - 100250.00 us/run -  1.00 MFLOP/run -  9.9 MFLOPS'
"""
    top = """cmake_minimum_required(VERSION 3.19)
project(ops NONE)
add_custom_target(test-backend-ops mkdir -p bin COMMAND cp %s bin/test-backend-ops)
"""
    write_program(tmp_path / "program", program)
    repo.commit({"CMakeLists.txt": top % (tmp_path / "program"), "tests/test-backend-ops.cpp": ""})
    init(repo)
    times = {name: row["head"] for name, row in rows(measure(repo)).items()}
    assert times == {"ADD(type=f32,ne=[4,1])": 12250, "SUM(type=f32)": 100250e3}


def test_llama_bench_asks_for_a_model(repo):
    repo.commit({"CMakeLists.txt": "", "tools/llama-bench/llama-bench.cpp": ""})
    assert "Set BENCH_MODEL" in init(repo).stdout
    assert "--target llama-bench\n" in (repo.path / "kernelpace.yml").read_text()


FETCH = "FetchContent_Declare(fmt\n  GIT_REPOSITORY https://example.org/fmt)\n"
TIMED = {"CMakeLists.txt": "", "bench/a.cpp": ON_GOOGLE}


@pytest.mark.parametrize(
    "files, cause",
    [
        ({**TIMED, "third_party/CMakeLists.txt": FETCH}, "CMakeLists.txt uses FetchContent"),
        ({**TIMED, "bench/get.cmake": 'CPMAddPackage("gh:a/b@1")'}, "bench/get.cmake uses CPM"),
        ({**TIMED, "CMakeLists.txt": "rapids_cpm_init()"}, "uses rapids-cmake"),
        ({"Cargo.toml": '[package]\n[dependencies]\nrand = "1"\n'}, "Cargo.toml uses crates"),
        ({**TIMED, "tests/CMakeLists.txt": FETCH}, None),
        ({**TIMED, "CMakeLists.txt": "# rapids_cpm_init()"}, None),
        ({"pyproject.toml": PYPROJECT, "CMakeLists.txt": FETCH}, None),
    ],
)
def test_it_says_when_the_build_may_download(repo, files, cause):
    repo.commit(files)
    for said in init(repo).stdout, (repo.path / "kernelpace.yml").read_text():
        assert ("--build-network yes" in said) == bool(cause)
        assert not cause or cause in said


@pytest.mark.parametrize(
    "files, seen",
    [
        ({"benchmarks/sums.py": "import timeit"}, "on no tool that we know: benchmarks/sums.py"),
        ({"a.cpp": "ankerl::nanobench::Bench()"}, "for nanobench: a.cpp"),
        ({"native/a.cpp": ON_GOOGLE}, "for Google Benchmark, which need a build of their own"),
        ({"a.py": "import triton, sys\ntriton.testing.do_bench(sys.argv[1])"}, "arguments: a.py"),
        (
            {".ci/a.sh": "git clone --depth 1 https://example.org/us/twice-perf.git perf"},
            "kernelpace init --benchmarks https://example.org/us/twice-perf.git)",
        ),
    ],
)
def test_no_first_benchmark_is_written_beside_what_it_cannot_run(repo, files, seen):
    repo.commit({"pyproject.toml": PYPROJECT, **files})
    assert seen in init(repo, status=2).stderr
    assert repo.git("status", "--porcelain") == ""


def test_benchmarks_that_need_another_build_are_named(repo):
    test = "def test_a(benchmark): pass\n"
    repo.commit({"pyproject.toml": PYPROJECT, "test_a.py": test, **TIMED})
    assert "need another build, as a CMake project: bench/a.cpp" in init(repo).stdout
