"""Both sides use the base's autotuning choice for the same kernel, and nothing goes back."""
import json
import textwrap

import pytest

from frameworks import REAL_PYTHON, path_for_real_triton, with_real_frameworks
from support import SCRIPTED_BENCH, pull_event, scripted, statuses, warnings

TRITON = "$TRITON_CACHE_DIR/KEY/add.autotune.json"
XLA = "$JAX_COMPILATION_CACHE_DIR/xla_gpu_per_fusion_autotune_cache_dir/key.textproto"


def tuning(ms, choice=TRITON, compiled="$choice", then=""):
    """Chooses `ms` unless a choice is cached, builds that into `compiled` unless that is cached,
    and reports it as its time."""
    script = f"""
        choice={choice}; compiled={compiled}
        mkdir -p $(dirname $choice) $(dirname $compiled)
        test -e $choice || echo {ms} >$choice
        test -e $compiled || cp $choice $compiled
        echo $(cat $compiled) a >times.txt
        {then}
    """
    return {**scripted(a=0), "bench.sh": script + SCRIPTED_BENCH}


def stored(work, side):
    return [path.read_text() for path in work.glob(f"**/{side}/cache/triton/*/*.autotune.json")]


@pytest.mark.parametrize(
    "choice, compiled",
    [
        (TRITON, "$choice"),
        (XLA, "$JAX_COMPILATION_CACHE_DIR/jit_f-key-cache"),
        ("$TORCHINDUCTOR_CACHE_DIR/ab/key.best_config", "$TORCHINDUCTOR_CACHE_DIR/fxgraph/a/b"),
        ("$TORCHINDUCTOR_CACHE_DIR/cache/system", "$TORCHINDUCTOR_CACHE_DIR/aotautograd/a/b"),
    ],
)
def test_a_near_tie_is_no_regression(repo, choice, compiled):
    repo.commit(tuning(100, choice, compiled))
    repo.write(tuning(110, choice, compiled))
    row = repo.compare()["benchmarks"][0]
    assert (row["status"], row["base"], row["head"]) == ("untouched", 100, 100)


def test_a_choice_from_an_earlier_job_gives_way_and_another_kernel_keeps_its_own(repo):
    other = TRITON.replace("KEY", "OTHER")
    repo.commit(tuning(100))
    repo.write(tuning(110, other))
    assert statuses(repo.compare(status=1)) == {"a": "regression"}
    repo.commit(tuning(105, other))
    row = repo.compare()["benchmarks"][0]
    assert (row["base"], row["head"]) == (105, 105)


def test_the_caches_are_switched_on_unless_the_user_has_set_them(repo, tmp_path):
    shown = "$TRITON_CACHE_AUTOTUNING $JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS"
    repo.commit(tuning(100, then=f"echo {shown} >{tmp_path}/settings"))
    repo.compare()
    assert (tmp_path / "settings").read_text() == "1 0\n"
    repo.compare(env={"TRITON_CACHE_AUTOTUNING": "0"})
    assert (tmp_path / "settings").read_text() == "0 0\n"


@pytest.mark.parametrize("side", ["base", "head"])
@pytest.mark.parametrize("linked", ["triton", "triton/KEY", "triton/KEY/add.autotune.json"])
def test_no_link_in_a_cache_is_followed(repo, tmp_path, side, linked):
    outside = tmp_path / "outside/triton/KEY/add.autotune.json"
    outside.parent.mkdir(parents=True)
    outside.write_text("300\n")
    link = f"$KERNELPACE_CACHE/{linked}"
    linking = f"test -L {link} || {{ rm -r {link}; ln -s {tmp_path}/outside/{linked} {link}; }}"
    then = {side: f"{linking}; echo 100 a >times.txt; "}
    repo.commit(tuning(100, then=then.get("base", "")))
    repo.write(tuning(100, then=then.get("head", "")))
    assert "autotuning" not in repo.run_compare().stderr
    assert outside.read_text() == "300\n"


def test_a_strangers_choice_reaches_neither_the_base_nor_a_later_job(
    server, repo, start_runner, tmp_path
):
    base = repo.commit(tuning(100))
    repo.git("checkout", "-q", "--detach")
    head = repo.commit(tuning(900, then="echo $(($(cat $choice) * 2)) a >times.txt"))
    repo.git("update-ref", "refs/pull/1/head", head)
    start_runner(server)
    job = server.deliver("pull_request", pull_event(base, head, fork=True)).json["job"]
    assert server.post(f"/projects/lib/jobs/{job}/approve").status < 300
    row = server.report(job)["benchmarks"][0]
    assert (row["status"], row["base"], row["head"]) == ("regression", 100, 200)
    server.report(server.queue(base, base))
    assert stored(tmp_path / "runner", "base") == stored(tmp_path / "runner", "head") == ["100\n"]


KERNELS = """
import triton, triton.language as tl, triton_driver

STEP = tl.constexpr(1)

def tuned(kernel):
    times = iter({times})
    configs = [triton.Config(dict(BLOCK=size)) for size in (32, 64)]
    def do_bench(call, quantiles):
        return [next(times)] * 3
    return triton.autotune(configs, key=["count"], do_bench=do_bench)(kernel)

@triton.jit
def stepped(places):
    return places + STEP

@tuned
@triton.jit
def same(pointer, count, BLOCK: tl.constexpr):
    tl.store(pointer + tl.arange(0, BLOCK), stepped(tl.arange(0, BLOCK)))

@triton.jit
def scaled(places):
    return places * {scale}

@tuned
@triton.jit
def changed(pointer, count, BLOCK: tl.constexpr):
    tl.store(pointer + tl.arange(0, BLOCK), scaled(tl.arange(0, BLOCK)))
"""


@with_real_frameworks
def test_the_real_triton_shares_a_moved_kernels_choice_and_reports_a_changed_ones(
    repo, tmp_path, standin_gpu
):
    log = tmp_path / "choices"
    tests = f"""
        import json, pathlib, kernels, torch
        def test_kernels(benchmark):
            record = [pathlib.Path.cwd().parent.name]
            for kernel in (kernels.same, kernels.changed):
                kernel[(1,)](torch.zeros(64, device="cuda"), 64)
                record += [kernel.best_config.kwargs["BLOCK"], hasattr(kernel, "bench_time")]
            print(json.dumps(record), file=open("{log}", "a"), flush=True)
            benchmark(int)
            # Each process takes seconds, so this ends the job with its first pair.
            assert record[0] == "base" or open("{log}").read().count("head") < 3
    """
    config = f"suites: [{{name: s, tool: pytest-benchmark, run: {REAL_PYTHON} -B -m pytest}}]"
    files = {"kernelpace.yml": config, "test_a.py": textwrap.dedent(tests)}
    repo.commit(files | {"kernels.py": KERNELS.format(times=[1.0, 1.01], scale=2)})
    repo.write({"kernels.py": "\n\n" + KERNELS.format(times=[1.01, 1.0], scale=3)})
    report = repo.compare(status=1, env={"PYTHONPATH": str(path_for_real_triton(tmp_path))})

    records = [json.loads(line) for line in log.read_text().splitlines()]
    on_base, on_head = ["base", 32, False, 32, False], ["head", 32, False, 64, False]
    assert sorted(records[:2]) == [["base", 32, True, 32, True], ["head", 64, True, 64, True]]
    assert records[2] == on_head
    assert on_head in records[3:] and all(record in (on_base, on_head) for record in records[3:])
    first, kernel, base, head = warnings(report)["tuning_differs"]["message"].splitlines()
    assert "differ in 1 of" in first and kernel == "kernels.changed(64, torch.float32)"
    assert "base: BLOCK: 32," in base and "head: BLOCK: 64," in head
    assert "environment_mismatch" not in warnings(report)
    assert not any(key.startswith("tuning.") for key in report["head"]["environment"])
