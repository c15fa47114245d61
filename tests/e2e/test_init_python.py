"""Which Python benchmarks `kernelpace init` finds, here or in another repository."""
import re

import pytest

from support import Repository
from test_init import ON_GOOGLE, PYPROJECT, config_of, init, measure, measured, tools  # noqa: F401

PYTHON = ".kernelpace-venv/bin/python"
PACKAGE = {"pyproject.toml": PYPROJECT, "twice/__init__.py": ""}
TIMES = "import triton\nprint(triton.testing.do_bench(int))\n"
MAIN = 'if __name__ == "__main__":\n    '
# Enough of Triton for a script to be measured.
TRITON = {
    "triton/__init__.py": "from . import testing\n",
    "triton/testing.py": "def do_bench(fn):\n    raise RuntimeError('no GPU')\n",
}


def suites(repo, files):
    return re.findall(r"^  (?:- each|  run): (.*)", config_of(repo, {**PACKAGE, **files}), re.M)


@pytest.mark.parametrize(
    "script",
    [
        TIMES,
        "from triton.testing import (\n    do_bench_cudagraph as time,  # (\n)\nms = time(int)\n",
        "import triton.testing as t\n@t.perf_report([])\ndef plot(): pass\nplot.run()\n",
        "from flashinfer.testing import *\n" + MAIN + "bench_gpu_time(int)\n",
        "from torch.utils import benchmark; benchmark.Timer('1').timeit(1)\n",
        "def main():\n    from cupyx.profiler import benchmark\n    benchmark(int)\nmain()\n",
    ],
)
def test_each_timing_helper_is_found_however_it_is_imported(repo, script):
    assert suites(repo, {"speed/a.py": script}) == ["speed/a.py"]


def test_helpers_are_followed_through_the_projects_modules_function_by_function(repo):
    files = {
        "twice/__init__.py": "from .timing import Clock\nfrom .autotuner import best\n",
        "twice/timing.py": "import triton\nclass Clock:\n    read = triton.testing.do_bench\n",
        "twice/autotuner.py": "import triton\ndef best(): triton.testing.do_bench(int)\n",
        "bench/utils.py": "import twice\ndef report(): twice.Clock()\ndef plot(): pass\n",
        "bench/timed.py": "import utils\n" + MAIN + "utils.report()\n",
        "bench/plot.py": "from utils import plot, report\n" + MAIN + "plot()\n",
        "bench/tune.py": "import twice\n" + MAIN + "twice.best()\n",
        "bench/words.py": f'"""\n{TIMES}"""\nimport triton\n# triton.testing.do_bench(int)\n',
        "bench/own.py": "def do_bench(f): pass\ndo_bench(int)\n",
        "examples/shown.py": TIMES,
        "tests/test_speed.py": TIMES,
    }
    assert suites(repo, files) == ["bench/timed.py"]
    assert suites(repo, {"bench/timed.py": None}) == ["examples/shown.py"]


@pytest.mark.parametrize(
    "code, reason",
    [
        ("p.add_argument('--op', required=True)", "that need arguments"),
        ("p.add_argument(\n    'op', help='(or \"all\"')", "that need arguments"),
        ("size = sys.argv[1]", "that need arguments"),
        ("dist.init_process_group('nccl')", "for several GPUs"),
        ("subprocess.run([sys.executable, __file__])", "that start another Python"),
    ],
)
def test_a_script_that_cannot_run_as_it_is_is_left_out_and_named(repo, code, reason):
    optional = TIMES + "p.add_argument('op', nargs='?')\np.add_argument('--size', default=1)\n"
    files = {"bench/a.py": TIMES, "bench/b.py": optional}
    assert suites(repo, files) == ["bench/*.py"]
    assert suites(repo, {"bench/c.py": TIMES + code}) == ["bench/a.py", "bench/b.py"]
    assert f"Left out scripts {reason}: bench/c.py\n" in init(repo).stdout
    assert "\n#   bench/c.py\n" in (repo.path / "kernelpace.yml").read_text()


def test_scripts_with_odd_names_and_relative_imports_are_measured(repo):
    odd = "it's \"$(a)\": [x] #1"
    files = {
        f"bench/{odd}.py": TIMES,
        "bench/inner.py": "from . import sizes\n" + TIMES,
        "bench/sizes.py": "",
    }
    found = measured(repo, {**PACKAGE, **TRITON, **files})
    assert {suite for suite, _ in found} == {odd, "inner"}


def test_asv_is_found_wherever_its_file_is(repo):
    files = {
        "docs/asv.conf.json": '{\n// "benchmark_dir": "old",\n"benchmark_dir": "timed"}',
        "docs/timed/sums.py": "def time_sum():\n    sum(range(9))\n",
    }
    assert measured(repo, {**PACKAGE, **files}) == {("asv", "sums.time_sum")}
    assert "ignore_paths" not in (repo.path / "kernelpace.yml").read_text()
    others = {"test_a.py": "def test_a(benchmark): pass\n", "bench/a.py": TIMES}
    runs = [f"{PYTHON} -m pytest test_a.py", f"{PYTHON} docs/asv.conf.json", "bench/a.py"]
    assert suites(repo, others) == runs


def test_a_benchmark_mark_counts_only_with_codspeed(repo):
    files = {
        "tests/test_a.py": "@pytest.mark.benchmark\ndef test_a(): pass\n",
        "tests/test_b.py": "def test_b(benchmark): pass\n",
    }
    assert suites(repo, files) == [f"{PYTHON} -m pytest tests/test_b.py"]
    files = {"requirements-dev.txt": "pytest-codspeed\n"}
    files["tests/test_c.py"] = "def test_c(codspeed_benchmark): pass\n"
    assert suites(repo, files) == [f"{PYTHON} -m pytest tests"]


def test_a_package_that_asks_for_its_own_version_is_installed(repo):
    asks = "from importlib.metadata import version\nversion('%s')\n"
    files = {"pyproject.toml": '[project]\nname = "twice_over"\n', "bench/a.py": TIMES}
    assert "pip install" not in config_of(repo, {**files, "bench/b.py": asks % "numpy"})
    assert "pip install" in config_of(repo, {"bench/b.py": asks % "twice-over"})


def test_another_repository_is_pinned_and_run_as_its_readme_says(repo, tmp_path):
    other = Repository(tmp_path / "twice perf.git")
    other.commit({"README.md": ""})
    driver = """import sys, triton, twice
open(sys.argv[1] + "/sizes.txt").close()
triton.testing.do_bench(twice.work)
"""
    readme = "`python run.py cases/sizes.txt`\n\n    python run.py nope\n    python run.py cases\n"
    tip = other.commit({"run.py": driver, "cases/sizes.txt": "", "README.md": readme}, "trunk")
    repo.commit({**PACKAGE, **TRITON, "twice/__init__.py": "def work(): pass\n", "perf/a.txt": ""})
    assert tip[:12] in init(repo, "--benchmarks", "../twice perf.git").stdout
    pinned = f'url: {other.path}\n    commit: "{tip}"\n    path: perf-pinned\n'
    assert pinned in (repo.path / "kernelpace.yml").read_text()
    other.commit({"run.py": "raise SystemExit(1)"})
    assert [row["suite"] for row in measure(repo)["benchmarks"]] == ["run"]


def test_another_repository_that_cannot_be_used_is_refused(repo, tmp_path):
    def refusal(url, status=2):
        return init(repo, "--benchmarks", url, status=status, env={"TMPDIR": str(scratch)}).stderr

    scratch = tmp_path / "scratch"
    scratch.mkdir()
    repo.commit({**PACKAGE, "bench/a.py": TIMES})
    other = Repository(tmp_path / "other")
    assert "no folder" in refusal(tmp_path / "absent")
    assert "cloning" in refusal(scratch, status=3)
    assert "no commit" in refusal(other.path)
    other.commit({"CMakeLists.txt": "", "add.cpp": ON_GOOGLE})
    assert "Google Benchmark, which need a build of their own: other/add.cpp" in refusal(other.path)
    assert repo.git("status", "--porcelain") == "" and not any(scratch.iterdir())


def test_a_folder_of_nothing_but_benchmarks_is_named_whole(repo):
    files = {"tests/test_a.py": "def test_a(benchmark): pass\n"}
    assert suites(repo, files) == [f"{PYTHON} -m pytest tests"]
