"""Jobs that compare the kernels of real nvcc builds, with no GPU."""
import shutil
import subprocess

import pytest

from support import NVCC, kernelpace, rows, scripted, sha, statuses, times, warnings

needs_nvcc = pytest.mark.skipif(not NVCC, reason="needs nvcc")

# It keeps LIVE values at once, and may have 72 registers for them.
KERNELS = r"""
__global__ void __maxnreg__(72) blur(float *data, int rounds)
{
    float live[LIVE];
#pragma unroll
    for (int i = 0; i < LIVE; i++)
        live[i] = data[i * 256 + threadIdx.x];
#pragma unroll 1
    for (int round = 0; round < rounds; round++)
#pragma unroll
        for (int i = 0; i < LIVE; i++)
            live[i] = live[i] * live[(i + 1) % LIVE] + 1;
#pragma unroll
    for (int i = 0; i < LIVE; i++)
        data[i * 256 + threadIdx.x] = live[i];
}
__global__ void fill(float *data) { data[threadIdx.x] = 1; }
extern "C" void linked() {}
"""
BENCH = r"""
#include <kernelpace.h>
void linked(void);
static void on_gpu(kp_state *state) { while (kp_next(state)) linked(); }
KP_MAIN(suite)
{
    kp_launches(kp_axis(kp_add(suite, "smooth", on_gpu, NULL), "n", "1 2"), "blur(*", 256);
    kp_launches(kp_add(suite, "clear", on_gpu, NULL), "fill(*", 128);
}
"""
HARNESS = """\
build: cc bench.c -L. -lkernels -Wl,-rpath,'$ORIGIN' -lm -o bench
suites: [{name: s, run: ./bench}]
"""


@pytest.fixture(scope="module")
def libraries(tmp_path_factory):
    """The base's and the head's. They are compiled once, as nvcc takes seconds."""
    folder = tmp_path_factory.mktemp("nvcc")
    (folder / "kernels.cu").write_text(KERNELS)
    targets = [f"-gencode=arch=compute_{sm},code=sm_{sm}" for sm in (80, 90)]
    for live in (4, 100):
        flags = [f"-DLIVE={live}", "-shared", "-Xcompiler=-fPIC", "-o", f"{live}.so"]
        subprocess.run([NVCC, *targets, *flags, "kernels.cu"], cwd=folder, check=True)
    return folder / "4.so", folder / "100.so"


def commit_both(repo, libraries, files, head_files=None):
    shutil.copy(libraries[0], repo.path / "libkernels.so")
    base = repo.commit(files)
    shutil.copy(libraries[1], repo.path / "libkernels.so")
    return base, repo.commit(head_files or {}, branch="change")


def inspecting(binaries, config="", **by_name):
    files = scripted(config, **by_name)
    files["kernelpace.yml"] = files["kernelpace.yml"].replace(
        "command}", f"command, inspect: {binaries}}}"
    )
    return files


def check_blur_spills(report):
    assert report["kernel_counts"] == {"compared": 4, "changed": 2}
    assert sorted(kernel["arch"] for kernel in report["kernels"]) == ["sm_80", "sm_90"]
    for kernel in report["kernels"]:
        assert kernel["name"] == "blur(float*, int)"
        assert kernel["base"]["registers"] <= 32 and kernel["head"]["registers"] == 72
        assert "→ 72, occupancy 100% → 38%" in kernel["summary"]
        assert "now spills" in kernel["summary"]
    assert "kernels_unread" not in warnings(report)


def launchers(report):
    return {name: row["kernels"] for name, row in rows(report).items() if "kernels" in row}


@needs_nvcc
def test_compare_reads_the_library_of_a_suite_that_cannot_run_here(repo, libraries):
    commit_both(repo, libraries, {"kernelpace.yml": HARNESS, "bench.c": BENCH})
    report = repo.compare(status=1)
    check_blur_spills(report)
    assert set(statuses(report).values()) == {"skipped"}
    assert report["cause_code"] == "nothing_measured"
    assert launchers(report) == {"smooth[n=1]": [0, 1], "smooth[n=2]": [0, 1]}
    text = repo.run_compare(status=1).stdout
    assert "2 of 4 kernels changed\n" in text and "blur (sm_90), launched by s/smooth" in text
    assert text.count("kernel blur: registers") == 2


@needs_nvcc
def test_a_program_that_lacks_the_driver_still_shows_its_libraries(repo, libraries):
    build = (
        "build: cc -shared -xc /dev/null -o libdriver.so && cc main.c -L. -Wl,--no-as-needed "
        "-lkernels -ldriver -Wl,-rpath,'$ORIGIN' -o bench && rm libdriver.so\n"
    )
    config = build + "suites: [{name: s, run: ./bench}]"
    commit_both(repo, libraries, {"kernelpace.yml": config, "main.c": "int main() {}"})
    report = repo.compare(status=None)
    assert "base_failed" in warnings(report) and report["kernel_counts"]["changed"] == 2


@needs_nvcc
def test_a_sandboxed_job_shows_them_in_the_comment_and_the_dashboard(
    server, repo, start_runner, libraries, page
):
    commits = commit_both(repo, libraries, {"kernelpace.yml": HARNESS, "bench.c": BENCH})
    start_runner(server)
    report = server.report(server.queue(*commits))
    check_blur_spills(report)
    assert launchers(report) == {"smooth[n=1]": [0, 1], "smooth[n=2]": [0, 1]}
    comment = server.get(f"/jobs/{report['job']}/report?format=markdown").text
    assert "2 of 4 kernels changed" in comment and comment.count("now spills") == 6

    page.sign_in().open(f"/projects/lib/jobs/{report['job']}").shows("2 of 4 changed")
    assert ["now spills" in note for note in page.texts(".report-row-kernel")] == [True] * 2
    page.click(".report-kernels summary")
    page.shows("Theoretical occupancy")
    page.look("kernels")


@needs_nvcc
def test_another_tool_names_its_kernels_and_they_decide_nothing(repo, libraries, standin_gpu):
    rules = 'benchmarks: {"a*": {kernels: "blur*", block_size: 256}, "*": {threshold: 50%}}\n'
    base = scripted('benchmarks: {"*": {threshold: 50%}}\n', a=100, b=100)
    commit_both(repo, libraries, base, inspecting("libkernels.so", rules, a=120, b=100))
    report = repo.compare()
    check_blur_spills(report)
    assert report["conclusion"] == "pass" and "config_changed" not in warnings(report)
    assert launchers(report) == {"a": [0, 1]}
    assert [kernel["arch"] for kernel in report["kernels"]] == ["sm_90", "sm_80"]


@needs_nvcc
def test_only_the_first_hundred_changes_are_kept(repo, libraries, tmp_path):
    source = "".join(f"__global__ void k{index}() {{}}\n" for index in range(120))
    (tmp_path / "many.cu").write_text(source)
    subprocess.run([NVCC, "-arch=sm_90", "-cubin", "many.cu"], cwd=tmp_path, check=True)
    commit_both(repo, (libraries[0], tmp_path / "many.cubin"), inspecting("libkernels.so", a=100))
    report = repo.compare()
    assert len(report["kernels"]) == 100 and report["kernel_counts"]["changed"] == 124


@needs_nvcc
def test_a_kernel_that_two_binaries_hold_is_not_taken_for_removed(repo, libraries):
    files = inspecting("[libkernels.so, copy.so]", "build: cp libkernels.so copy.so\n", a=100)
    commit_both(repo, libraries[:1] * 2, files)
    assert repo.compare()["kernel_counts"] == {"compared": 4, "changed": 0}


@needs_nvcc
def test_equal_kernels_dismiss_no_slowdown(repo, libraries):
    commit_both(repo, libraries[:1] * 2, inspecting("libkernels.so", a=100), times(a=150))
    report = repo.compare(status=1)
    assert statuses(report) == {"a": "regression"}
    assert (report["kernels"], report["kernel_counts"]) == ([], {"compared": 4, "changed": 0})


@needs_nvcc
def test_a_binary_that_one_side_lacks_removes_no_kernel(repo, libraries):
    files = inspecting("libkernels.so", a=100)
    commit_both(repo, libraries, files, {"libkernels.so": None})
    report = repo.compare()
    assert "On the head: the build left no" in warnings(report)["kernels_unread"]["message"]
    assert report["kernel_counts"] == {"compared": 0, "changed": 0}


@pytest.mark.parametrize(
    "base, head, summary",
    [
        ({"barriers": 1}, {"barriers": 8}, "occupancy 100% → 50%, barriers 1 → 8"),
        ({}, {"registers": 64}, "registers 32 → 64, occupancy 100% → 50%"),
    ],
)
def test_a_stored_job_has_an_occupancy_with_or_without_barriers(server, base, head, summary):
    kernel = {"name": "k()", "arch": "sm_90", "registers": 32, "shared_bytes": 0, "block_size": 128}
    listed = [{"base": kernel | base, "head": kernel | head}]
    body = {"testbed": "scripted", "kernels": {"compared": 1, "changed": 1, "listed": listed}}
    for side, commit in ("base", 1), ("head", 2):
        body[side] = {"commit": sha(commit), "results": {"kernelpace": 1, "benchmarks": []}}
    job = server.queue(sha(1), sha(2))
    server.post("/jobs/claim", {"runner": "scripted", "testbed": "scripted"})
    assert server.post(f"/jobs/{job}/finish?attempt=1", body).status == 204
    [changed] = server.report(job)["kernels"]
    assert (changed["summary"], changed["head"]["barriers"]) == (summary, head.get("barriers"))


@pytest.mark.parametrize("binary", ["absent.so", "times.txt"])
def test_a_named_binary_that_cannot_be_read_gives_a_warning(repo, binary):
    repo.commit(inspecting(binary, a=100))
    repo.commit({}, branch="change")
    report = repo.compare()
    assert binary in warnings(report)["kernels_unread"]["message"]
    assert report["conclusion"] == "pass" and report["kernel_counts"]["compared"] == 0


@needs_nvcc
def test_a_link_leads_only_where_it_would_in_the_sandbox(server, repo, start_runner, libraries):
    files = inspecting("link.so", f"build: ln -sf {libraries[0]} link.so\n", a=100)
    commits = repo.commit(files), repo.commit({})
    start_runner(server)
    report = server.report(server.queue(*commits))
    assert "kernels_unread" in warnings(report) and report["kernel_counts"]["compared"] == 0


@pytest.mark.parametrize(
    "rule, cause",
    [("{kernels: k, block_size: 2048}", "from 1 to 1024"), ("{block_size: 32}", 'needs "kernels"')],
)
def test_a_bad_block_size_names_its_line(repo, rule, cause):
    repo.commit(scripted(f"benchmarks: {{a: {rule}}}\n", a=100))
    repo.commit({}, branch="change")
    error = kernelpace("compare", "main", cwd=repo.path, status=2).stderr
    assert "line 1" in error and cause in error
