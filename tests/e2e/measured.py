"""Plays a runner whose times are scripted, for reports of any size and shape."""
import math
import random

from support import sha

PEAK_BYTES_PER_S = 2e12


def paired(name, base_ns, slowdown, **fields):
    """A benchmark's result on each side. The base runs at half the peak bandwidth."""
    noise = random.Random(name)
    shared = {"name": name, "suite": "filters", "instrument": "gpu_time", **fields}
    shared["metrics"] = {"bytes": base_ns * PEAK_BYTES_PER_S / 2e9}
    sides = {
        side: {**shared, "value": ns, "samples": [ns * noise.gauss(1, 0.02) for _ in range(64)]}
        for side, ns in (("base", base_ns), ("head", base_ns * slowdown))
    }
    sides["head"]["pairs"] = [
        [math.log(slowdown) + noise.gauss(0, 0.003) for _ in range(2)] for _ in range(16)
    ]
    return sides


def unaffected(name, level="inputs", reason="none of its 12 files has changed", **fields):
    """The result on each side of a benchmark that the change cannot reach."""
    result = {"name": name, "suite": "filters", "instrument": "gpu_time", **fields}
    result |= {"status": "skipped", "unaffected": level, "reason": reason}
    return {"base": dict(result), "head": dict(result)}


def unaffected_suite(suite="filters"):
    name, reason = f"{suite} (the whole suite)", "only ignored paths have changed"
    return unaffected(name, "paths", reason, suite=suite, instrument="wall_time")


def finish_job(server, results, base=1, head=2):
    """Gives the id of a job that is done."""
    server.queue(sha(base), sha(head))
    return finish_next(server, results, base, head)["id"]


def finish_next(server, results, base=1, head=2, **more):
    """Claims a job and finishes it, and gives its lease."""
    token, said = server.token("runner"), {"runner": "scripted", "testbed": "scripted"}
    lease = server.post("/jobs/claim", said, token=token).json
    body = {"testbed": "scripted", "measuring_ms": 1000, **more}
    for side, commit, celsius in (("base", base, "41"), ("head", head, "47")):
        environment = {"gpu.peak_bytes_per_s": PEAK_BYTES_PER_S, "state.temperature": celsius}
        benchmarks = [result[side] for result in results]
        body[side] = {
            "commit": sha(commit),
            "branch": lease[f"{side}_branch"],
            "time": 1_700_000_000 + commit,
            "parents": [sha(commit - 1)],
            "results": {"kernelpace": 1, "environment": environment, "benchmarks": benchmarks},
        }
    reply = server.post(f"/jobs/{lease['id']}/finish?attempt=1", body, token=token)
    assert reply.status == 204, reply.text
    return lease
