"""The C harness and the Python harness give the same replies to the same requests."""
import os
import socket
import subprocess

import pytest

from support import BUILD, PATIENCE_S, TOP

IN_C = r"""
#include <kernelpace.h>

static void works(kp_state *state)
{
    kp_metric(state, "answer", 42);
    for (int x = 0; kp_next(state);)
        kp_keep(&x);
}

static void fails(kp_state *state) { kp_fail(state, "a\tb\\c\nd"); }
static void skips(kp_state *state) { kp_skip(state, "not today"); }

KP_MAIN(suite)
{
    kp_axis(kp_add(suite, "works", NULL, works), "size", "1");
    kp_add(suite, "fails", NULL, fails);
    kp_add(suite, "skips", NULL, skips);
}
"""
IN_PYTHON = r"""
from kernelpace_harness.protocol import Benchmark, Outcome, Server, connect
from kernelpace_harness.sampling import Skipped, Workload

def run(name):
    if name == "fails":
        return Outcome("failed", "a\tb\\c\nd")
    if name == "skips":
        raise Skipped("not today")
    calls = []
    server.measure(Workload(lambda: calls.append(None), timer=lambda: len(calls) * 1e-6))
    return Outcome(metrics={"answer": 42})

server = Server(connect(), ".")
works = Benchmark("works[size=1]", "works", {"size": "1"})
server.serve([works, Benchmark("fails", "fails"), Benchmark("skips", "skips")], run)
"""
SET_UP = "setup", "works[size=1]", "wall_time", "0"


@pytest.fixture(scope="module", params=["c", "python"])
def command(request, tmp_path_factory):
    if request.param == "python":
        return ["/usr/bin/python3", "-BS", "-c", IN_PYTHON]
    program = tmp_path_factory.mktemp("conformance") / "bench"
    build = ["cc", f"-I{BUILD}/include", "-x", "c", "-", "-o", program]
    subprocess.run(build, input=IN_C, text=True, check=True)
    return [program]


class Conversation:
    def __init__(self, connection):
        self.connection, self.lines = connection, connection.makefile("r", newline="\n")
        self.start = self.read_until("ready")

    def read_until(self, *kinds):
        """Leaves out the facts of the environment."""
        replies = []
        while not replies or replies[-1][0] not in kinds:
            line = self.lines.readline()
            assert line.endswith("\n")
            replies += [] if line.startswith("env\t") else [line[:-1].split("\t")]
        return replies

    def ask(self, *fields):
        self.connection.sendall("\t".join(fields).encode() + b"\n")
        return self.read_until("ok", "samples", "done", "skipped", "failed")


@pytest.fixture
def harness(command):
    ours, theirs = socket.socketpair()
    ours.settimeout(PATIENCE_S)
    env = {**os.environ, "PYTHONPATH": f"{TOP}/harness/python"}
    env["KERNELPACE_FD"] = str(theirs.fileno())
    with subprocess.Popen(command, env=env, pass_fds=[theirs.fileno()]) as process, ours:
        theirs.close()
        yield Conversation(ours)
        ours.shutdown(socket.SHUT_WR)
        assert process.wait(PATIENCE_S) == 0


def test_the_start(harness):
    assert harness.start == [
        ["hello", "1"],
        ["benchmark", "works[size=1]", "works", "size", "1"],
        ["benchmark", "fails", "fails"],
        ["benchmark", "skips", "skips"],
        ["ready", "cpu"],
    ]


def test_a_benchmark_can_be_measured_again_and_again(harness):
    for _ in range(2):
        [(kind, batch, tick_ns, *_)] = harness.ask(*SET_UP, "a later field")
        assert kind == "ok" and int(batch) > 1 and float(tick_ns) > 0
        for count in (1, 3):
            [(kind, *samples)] = harness.ask("visit", str(count), "100")
            assert kind == "samples" and len(samples) == count and min(map(float, samples)) > 0
        assert harness.ask("finish") == [["metric", "answer", "42"], ["done"]]


def test_a_failure_or_a_skip_ends_only_its_benchmark(harness):
    assert harness.ask("setup", "fails", "wall_time", "0") == [["failed", "error", r"a\tb\\c\nd"]]
    assert harness.ask("setup", "skips", "wall_time", "0") == [["skipped", "not today"]]
    assert harness.ask("setup", SET_UP[1], "gpu_time", "0")[0][0] == "skipped"
    assert harness.ask(*SET_UP)[0][0] == "ok"


def test_a_request_out_of_turn_is_refused(harness):
    unknown = ["setup", "nothing", "wall_time", "0"], ["setup", SET_UP[1], "nothing", "0"]
    for request in (["visit", "1", "1"], ["finish"], ["dance"], ["setup"], [""], *unknown):
        assert harness.ask(*request)[0][:2] == ["failed", "error"], request
    assert harness.ask(*SET_UP)[0][0] == "ok"


def test_a_bad_visit_ends_its_benchmark(harness):
    for numbers in (["0", "1"], ["2001", "1"], ["1", "0"], ["1", "1000000001"], ["x", "1"], []):
        assert harness.ask(*SET_UP)[0][0] == "ok"
        assert harness.ask("visit", *numbers)[0][:2] == ["failed", "error"], numbers
