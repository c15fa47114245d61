"""The whole gate, on seeded sequences of commits and events.

Every time is scripted, so the right conclusion follows from a job's two commits. The jobs share one
runner, with its builds and caches, and some are cancelled while they build or measure.
"""
import random
from dataclasses import dataclass, replace

import pytest

from support import SCRIPTED_BENCH, pull_event, push_event, scripted, times, wait_for

pytestmark = pytest.mark.usefixtures("optimised")
# Traps for whatever a job might keep: a rule with no inputs, and a failure before a pipe's end.
MAKEFILE = "times.txt:\n\ttest ! -e broken\n\tcp source.txt $@\n"
BUILD = "build: |\n  make | tee log\n  sh pause.sh build\n"
PAUSE = "if test -e {0}/$1; then touch $KERNELPACE_CACHE/paused; sleep 600; fi\n"
EVENTS = 16


@dataclass(frozen=True)
class Code:
    times: dict
    builds: bool = True
    readme: int = 0

    def files(self):
        return {"source.txt": times(**self.times)["times.txt"], "README": str(self.readme)}


def with_time(code, draw, change):
    name = draw.choice(sorted(code.times))
    now = 1000 if code.times[name] == "crash" else code.times[name]
    return replace(code, times={**code.times, name: change(now)})


def renamed(code, draw):
    old, *kept = draw.sample(sorted(code.times.items()), len(code.times))
    return replace(code, times={**dict(kept), old[0] + "x": old[1]})


EDITS = {
    "slower": lambda code, draw: with_time(code, draw, lambda ns: ns * draw.choice([1.1, 10])),
    "faster": lambda code, draw: with_time(code, draw, lambda ns: ns / draw.choice([1.1, 10])),
    "crashes": lambda code, draw: with_time(code, draw, lambda ns: "crash"),
    "renamed": renamed,
    "broken": lambda code, draw: replace(code, builds=False),
    "readme": lambda code, draw: replace(code, readme=draw.randrange(10**9)),
}


def right_conclusion(base, head):
    """The base is the nearest commit that builds."""
    if not head.builds or crashing(head):
        return "fail"
    working = base.times.keys() - crashing(base)
    # This program cannot list its benchmarks, so one that crashes is asked only for the head's.
    if not crashing(base) and working - head.times.keys():
        return "fail"
    if any(head.times[name] > 1.02 * base.times[name] for name in working & head.times.keys()):
        return "fail"
    return "neutral" if crashing(base) else "pass"


def crashing(code):
    return {name for name, time in code.times.items() if time == "crash"}


class Story:
    def __init__(self, server, repo, gate, seed):
        self.server, self.repo, self.gate, self.draw = server, repo, gate, random.Random(seed)
        files = scripted(BUILD) | {"Makefile": MAKEFILE, "pause.sh": PAUSE.format(gate)}
        files["bench.sh"] = "sh pause.sh run\n" + SCRIPTED_BENCH
        del files["times.txt"]
        first = Code({"a": 1000, "b": 2000, "c": 3000})
        self.main = [(repo.commit(files | first.files()), first)]
        self.jobs = []

    def commit_onto(self, commit, code):
        """Most commits onto a broken one repair it, beside whatever else they do."""
        if self.draw.random() < 0.7:
            working = {name: 1000 if ns == "crash" else ns for name, ns in code.times.items()}
            code = Code(working, readme=code.readme)
        code = EDITS[self.draw.choice([*EDITS, "readme", "slower"])](code, self.draw)
        self.repo.git("checkout", "-q", "--detach", commit)
        (self.repo.path / "broken").unlink(missing_ok=True)
        return self.repo.commit(code.files() | ({} if code.builds else {"broken": ""})), code

    def queue_change(self):
        """A push to main, or a pull request onto any of its commits."""
        is_push = self.draw.random() < 0.4
        line = self.main[: len(self.main) if is_push else self.draw.randint(1, len(self.main))]
        head, code = self.commit_onto(*line[-1])
        number = len(self.jobs) + 1
        ref = "refs/heads/main" if is_push else f"refs/pull/{number}/head"
        self.repo.git("update-ref", ref, head)
        parent = line[-1][0]
        if is_push:
            self.main.append((head, code))
            reply = self.server.deliver("push", push_event(parent, head))
        else:
            reply = self.server.deliver("pull_request", pull_event(parent, head, number=number))
        base = next(before for _, before in reversed(line) if before.builds)
        self.jobs.append((parent, head, base, code))
        return reply.json["job"], base, code

    def queue_again(self):
        base_commit, head, base, code = self.draw.choice(self.jobs)
        return self.server.queue(base_commit, head), base, code

    def cancel_half_way(self, job):
        def marks():
            return list(self.gate.parent.glob("runner/lib/*/cache/paused"))

        wait_for(lambda: marks() or self.server.job(job)["finished"])
        for mark in marks():
            mark.unlink()
        self.server.post(f"/jobs/{job}/cancel")

    def next_event(self):
        """Gives the conclusion that it checked."""
        pause = self.gate / self.draw.choice(["build", "run"]) if self.draw.random() < 0.2 else None
        if pause:
            pause.touch()
        is_repeat = self.jobs and self.draw.random() < 0.25
        job, base, head = self.queue_again() if is_repeat else self.queue_change()
        if pause:
            self.cancel_half_way(job)
            pause.unlink()
        if self.server.ended(job)["state"] == "cancelled":
            assert self.server.get(f"/jobs/{job}/report").status != 200
            job = self.server.post(f"/jobs/{job}/retry").json["id"]
        report = self.server.report(job)
        assert report["conclusion"] == right_conclusion(base, head), (base, head, report["summary"])
        return report["conclusion"]


@pytest.mark.parametrize("seed", [1, 2, 3])
@pytest.mark.only_with_all
def test_a_conclusion_follows_from_its_two_commits_whatever_came_before(
    server, repo, start_runner, gate, seed
):
    story = Story(server, repo, gate, seed)
    start_runner(server, *(["--no-sandbox"] if seed % 2 else ["--mount", gate]))
    assert {story.next_event() for _ in range(EVENTS)} >= {"pass", "fail"}
