"""`tool: python`, on a scripted clock. A mock do_bench stands in for Triton's, and fails if it is
ever called; test_timing_helpers.py has the real libraries."""
import json
import os
import textwrap

import pytest

from frameworks import SCRIPTED_CLOCK, verdicts, write_files
from support import rows

MOCK_TESTING = """
def do_bench(fn, warmup=25, rep=100, grad_to_none=None, quantiles=None, return_mode="mean"):
    raise AssertionError("the real helper ran")
"""
HEADER = "import os, lib\nfrom triton.testing import do_bench\n"
SCRIPT = """
def bench(size):
    do_bench(lambda: lib.blur(size))
    do_bench(lambda: lib.sharpen(size))

for size in (1, 2):
    bench(size)
"""
NAMES = [f"bench/lib.{name}[size={size}]" for size in (1, 2) for name in ("blur", "sharpen")]
PYTHON = "/usr/bin/python3"


@pytest.fixture(autouse=True)
def site(tmp_path, monkeypatch):
    modules = {"clock.py": SCRIPTED_CLOCK, "triton/testing.py": MOCK_TESTING}
    write_files(tmp_path / "site", modules | {"triton/__init__.py": ""})
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"))
    return tmp_path / "site"


def library(blur="1.03", sharpen="2.06"):
    text = f"def blur(size): clock.spend({blur})\ndef sharpen(size): clock.spend({sharpen})\n"
    return {"lib.py": "import clock\n" + text}


def project(script=SCRIPT, run=f"{PYTHON} bench.py", path="bench.py"):
    config = f"suites:\n  - name: s\n    tool: python\n    run: {run}\n"
    return {"kernelpace.yml": config, path: HEADER + textwrap.dedent(script)}


def with_status(report, status):
    return sorted(name for name, found in verdicts(report).items() if found == status)


def test_a_slower_call_is_found_with_few_start_ups_and_the_rest_are_spared(repo, tmp_path):
    log = tmp_path / "starts"
    script = f"print(os.getcwd().split('/')[-2], file=open('{log}', 'a'))\n" + SCRIPT
    repo.commit(project(script) | library())
    repo.write(library(blur="1.339 if size == 2 else 1.03"))
    report = repo.compare(status=1)
    assert verdicts(report) == dict(
        zip(NAMES, ["untouched", "unaffected", "regression", "unaffected"])
    )
    slower = rows(report)[NAMES[2]]
    assert (slower["params"], slower["instrument"]) == ({"size": "2"}, "wall_time")
    assert slower["head"] == pytest.approx(1.339e6, rel=1e-4)
    # One run lists them, there is one for each pair, and the last explains the regression.
    assert log.read_text().split().count("head") == 1 + slower["pairs"] + 1


def test_what_the_script_did_earlier_reaches_all_that_follow(repo):
    script = """
        do_bench(lambda: lib.blur(0))
        layout = lib.choose_layout()
        do_bench(lambda: lib.sharpen(1))
        do_bench(lambda: lib.sharpen(layout))
    """

    def files(layout):
        return {"lib.py": library(sharpen="size")["lib.py"] + f"def choose_layout(): {layout}"}

    repo.commit(project(script) | files("return 1"))
    repo.write(files("return 2"))
    assert verdicts(repo.compare(status=1)) == {
        "bench/lib.blur": "unaffected",
        "bench/lib.sharpen": "untouched",
        "bench/lib.sharpen #2": "regression",
    }


def test_the_sides_can_differ_in_their_lists_and_their_order(repo):
    repo.commit(project(SCRIPT.replace("(1, 2)", "(3, 1, 2)")) | library())
    repo.write(project("\n\n" + SCRIPT.replace("(1, 2)", "(2, 4, 1)")))
    repo.write(library(sharpen="20.6 if size == 1 else 2.06"))
    done = repo.run_compare("main", "--json", status=1)
    report = json.loads(done.stdout)
    assert with_status(report, "regression") == ["bench/lib.sharpen[size=1]"]
    assert len(with_status(report, "untouched")) == 3 and "take turns" not in done.stderr
    assert [len(with_status(report, status)) for status in ("new", "removed")] == [2, 2]


def test_only_one_benchmarks_data_is_alive_at_a_time(repo):
    script = """
        class Data:
            alive = 0
            def __init__(self):
                assert Data.alive == 0
                Data.alive += 1
            def __del__(self):
                Data.alive -= 1

        def main():
            for size in (1, 2, 3):
                data = Data()
                do_bench(lambda: (lib.blur(size), data)[1])
                del data
                other = Data()
                do_bench(lambda other=other: lib.sharpen(size))
                del other
        main()
    """
    repo.commit(project(script) | library())
    repo.write(library("20.6", "20.6"))
    assert repo.compare(status=1)["counts"]["regression"] == 6


def test_each_run_finds_the_checkout_as_it_was_committed(repo):
    script = """
        import pathlib
        os.mkdir("plots")
        for size in (1, 2):
            if f"{size}\\n" in open("all.csv") or os.path.exists(f"plots/{size}.png"):
                continue
            for function in (lib.blur, lib.sharpen):
                do_bench(lambda: function(size))
            print(size, file=open("all.csv", "a"))
            assert pathlib.Path("all.csv").read_text().endswith(f"{size}\\n")
            pathlib.Path("new.json").write_text("{}")
            os.replace("new.json", "latest.json")
            pathlib.Path(f"plots/{size}.png").touch()
    """
    repo.commit(project(script) | library() | {"all.csv": "size\n", "latest.json": ""})
    repo.write(library(blur="20.6"))
    report = repo.compare(status=1)
    assert (report["counts"]["regression"], report["counts"]["unaffected"]) == (2, 2)


@pytest.mark.parametrize(
    "run, path",
    [
        (f"{PYTHON} -m pkg.x", "pkg/x.py"),
        (f"cd pkg && SIZE=1 PYTHONPATH=..:SITE {PYTHON} -u x.py --flag | cat", "pkg/x.py"),
        ("sh run.sh", "bench.py"),
    ],
)
def test_the_command_can_have_any_form(repo, site, run, path):
    (site / "sitecustomize.py").write_text("import builtins; builtins.SITE_HAS_RUN = 1")
    script = "do_bench(lambda: lib.blur(SITE_HAS_RUN))"
    repo.commit(project(script, run.replace("SITE", str(site)), path) | library())
    repo.commit({"run.sh": f"{PYTHON} -c pass\n{PYTHON} bench.py"})
    repo.write(library(blur="20.6"))
    done = repo.run_compare(status=1)
    assert "s: 1 benchmark, live" in done.stderr and "take turns" not in done.stderr
    assert "1 regression" in done.stdout


def test_a_function_that_raises_fails_alone(repo):
    repo.commit(project() | library())
    repo.write(library(blur="1.03 / (size - 1)", sharpen="20.6"))
    report = repo.compare(status=1)
    assert with_status(report, "failed") == [NAMES[0]] and report["counts"]["regression"] == 2
    assert "ZeroDivisionError" in rows(report)[NAMES[0]]["reason"]


def test_a_script_that_expects_an_exception_gets_it(repo):
    script = """
        try:
            do_bench(lambda: lib.blur(0))
        except ZeroDivisionError:
            do_bench(lambda: lib.sharpen(0))
    """
    repo.commit(project(script) | library(blur="1 / size"))
    repo.write(library(blur="1 / size", sharpen="20.6"))
    found = verdicts(repo.compare(status=1))
    assert found == {"bench/lib.blur": "failed", "bench/lib.sharpen": "regression"}


@pytest.mark.parametrize("ending", ["", " || true"])
def test_a_check_that_fails_after_the_last_timing_fails_the_suite(repo, ending):
    script = SCRIPT + "assert lib.blur(1) is None, 'wrong answer'"
    repo.commit(project(script, f"{PYTHON} bench.py{ending}") | library())
    repo.write({"lib.py": library()["lib.py"].replace("(1.03)", "(1.03); return 5")})
    assert with_status(repo.compare(status=1), "failed") == ["s (the whole suite)"]


def test_a_script_with_no_helper_call_is_an_error_that_the_head_can_correct(repo):
    repo.commit(project("lib.blur(1)") | library())
    said = repo.run_compare(status=2).stderr
    assert "called no timing helper" in said and "do_bench" in said and "bench_gpu_time" in said
    repo.write(project())
    assert repo.compare(status=None)["conclusion"] == "neutral"


def test_a_python_that_skips_our_hook_is_a_failure(repo):
    repo.commit(project() | library())
    repo.write(project(run=f"{PYTHON} -I -c pass"))
    assert "-I, -E and -S" in repo.run_compare(status=1).stdout


def test_an_installed_copy_of_the_library_is_an_error(repo, site):
    write_files(site, library())
    repo.commit(project(run=f"{PYTHON} b/x.py", path="b/x.py") | library())
    repo.write(library(blur="20.6"))
    assert f"lib was imported from {site}/lib.py" in repo.run_compare(status=2).stderr


@pytest.mark.parametrize("bytecode_elsewhere", [False, True])
def test_each_makes_a_suite_of_every_script_in_a_folder(
    repo, tmp_path, monkeypatch, bytecode_elsewhere
):
    """The second script opens only the bytecode that the first one left of the changed module."""
    if bytecode_elsewhere:
        monkeypatch.setenv("PYTHONPYCACHEPREFIX", str(tmp_path / "bytecode"))
    venv = f"build: {PYTHON} -m venv --without-pip .kernelpace-venv\n"
    check = "import sys; assert '.kernelpace-venv' in sys.prefix\n"
    files = {
        "kernelpace.yml": venv + "suites: [{each: b, tool: python}]\n",
        "b/lib.py": library()["lib.py"],
        "b/blur it.py": HEADER + check + "do_bench(lambda: lib.blur(1))",
        "b/sharpen.py": HEADER + "from lib import sharpen\ndo_bench(lambda: sharpen(1))",
        "b/plot.py": "print('no helper here')",
        "b/__init__.py": "from .shapes import ALL",
        "b/shapes.py": "from .lib import blur\nALL = []",
        "b/notes.txt": "Not a script.",
    }
    repo.commit(files)
    repo.write({"b/lib.py": library("20.6", "20.6")["lib.py"]})
    done = repo.run_compare("main", "--json", status=1)
    assert 'plot.py\'" called no timing helper' in done.stderr
    found = {row["suite"]: row["status"] for row in json.loads(done.stdout)["benchmarks"]}
    assert found == {"blur it.py": "regression", "sharpen.py": "regression"}


def test_a_script_of_a_pattern_that_does_not_start_is_no_helper_module(repo, monkeypatch):
    monkeypatch.setenv("PATH", "/usr/bin:" + os.environ["PATH"])
    repo.commit({"kernelpace.yml": "suites: [{each: 'b/x_*', tool: python}]", "b/x_a.py": ""})
    repo.write({"b/x_a.py": "import missing"})
    assert "No module named 'missing'" in repo.run_compare(status=1).stdout


def test_each_with_no_script_is_refused(repo):
    repo.commit(project() | library())
    repo.write({"kernelpace.yml": "suites: [{each: docs, tool: python}]", "docs/a.md": ""})
    assert "no Python script fits docs" in repo.run_compare(status=1).stdout


def test_a_module_that_the_script_generates_anew_is_the_one_measured(repo):
    script = """
        with open("made.py", "w") as made:
            made.write("import clock\\ndef blur(): clock.spend({})")
        import made
        do_bench(made.blur)
    """
    repo.commit(project(script.format("1.03")) | library() | {"made.py": "def blur(): pass"})
    repo.write(project(script.format("20.6")))
    assert len(with_status(repo.compare(status=1), "regression")) == 1


def test_a_folder_in_which_no_script_times_anything_is_no_pass(repo):
    repo.commit({"kernelpace.yml": "suites: [{each: b, tool: python}]", "b/a.py": ""})
    repo.write({"b/a.py": "print(1)"})
    said = repo.run_compare(status=1)
    assert "measures nothing" in said.stdout and "timing helper" in said.stderr
