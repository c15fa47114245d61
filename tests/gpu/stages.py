"""Runs the GPU's checks in stages, each of which fits a host that is lent for minutes."""
from __future__ import annotations

import argparse
import os
import shutil
import signal
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from checking import SKIPPED
from logs import Logs

HERE = Path(__file__).resolve().parent
# A check's weight is its share of the time that its stage has left.
STAGES = {
    "1": {"harness": 2, "verdicts": 5, "sandbox": 3, "demo": 6},
    "2": {"torch": 1, "triton": 1, "do_bench": 1, "cupy": 1, "jax": 1},
    "3": {"noise": 1},
    "4": {"verify": 1, "sanitize": 1},
    "5": {"speed": 1},
}
CHECKS = [name for weights in STAGES.values() for name in weights]
STAGE_SECONDS, PACKING_SECONDS = 480, 15


class CannotRun(Exception):
    pass


@dataclass
class Programs:
    root: Path
    kernelpace: Path
    kernels: Path
    replay: Path


def find_programs() -> Programs:
    top = HERE.parent.parent
    for root in (top, top / "dist/kernelpace"):
        if (root / "bin/kernelpace").is_file():
            names = ("kernelpace", "kernelpace-kernels", "bench_replay")
            return Programs(root, *(root / "bin" / name for name in names))
    root = top / "build"
    if not (root / "kernelpace").is_file():
        raise CannotRun("There is no kernelpace; run deploy/bundle.sh where there is a network.")
    return Programs(root, root / "kernelpace", root / "kernels/kernelpace-kernels",
                    root / "tests/bench/bench_replay")


def output_of(*command: str | Path) -> str:
    """Empty if the command fails, hangs or is absent."""
    try:
        return subprocess.check_output(command, stderr=subprocess.PIPE, text=True, timeout=30)
    except (OSError, subprocess.SubprocessError):
        return ""


def prepare_environment(programs: Programs) -> None:
    """The host's own bwrap may have rights that ours lacks, so it stays first unless it is old."""
    tools, path = programs.root / "tools", f"{os.environ['PATH']}:/usr/local/cuda/bin"
    has_good_bwrap = "--disable-userns" in output_of("bwrap", "--help")
    python_path = [str(HERE), *filter(None, [os.environ.get("PYTHONPATH")])]
    os.environ.update(PATH=f"{path}:{tools}" if has_good_bwrap else f"{tools}:{path}",
                      PYTHONPATH=":".join(python_path), PYTHONDONTWRITEBYTECODE="1",
                      PYTHONUNBUFFERED="1")
    uuid = output_of("nvidia-smi", "-i", "0", "--query-gpu=uuid", "--format=csv,noheader").strip()
    if not uuid:
        raise CannotRun("These checks need a GPU, and nvidia-smi finds none.")
    if not shutil.which("nvcc"):
        raise CannotRun("These checks need nvcc.")
    # The harness takes CUDA's first GPU and the runner nvidia-smi's. Naming one makes them agree.
    os.environ["CUDA_VISIBLE_DEVICES"] = os.environ.get("CUDA_VISIBLE_DEVICES") or uuid


def measure_start_up(programs: Programs, logs: Logs) -> None:
    """Sets $START_UP_SECONDS to the life of a CUDA process that does next to nothing. The first
    process also loads the driver, so the second counts."""
    command = [programs.kernels, "--device=gpu", "--verify", "--filter=variance[shape=2x2x2 *"]
    started = time.monotonic()
    if ran := output_of(*command):
        started = time.monotonic()
        ran = output_of(*command)
    seconds = time.monotonic() - started if ran else 2
    os.environ["START_UP_SECONDS"] = f"{seconds:.3f}"
    logs.say(f"A CUDA process takes {seconds:.2f} s to start and end." if ran else
             f"{programs.kernels.name} does not run, so a start-up is taken to be {seconds} s.")


def command_of(name: str, programs: Programs, folder: Path) -> list[str | Path]:
    if name == "harness":
        return [HERE / "harness/check.sh", programs.root / "include", folder]
    if name in STAGES["1"]:
        return [sys.executable, HERE / f"service/check_{name}.py", programs.kernelpace, folder]
    if name == "do_bench":
        return [sys.executable, HERE / "python/check_script.py", programs.kernelpace, folder]
    if name in STAGES["2"]:
        return [sys.executable, HERE / "python/check_frameworks.py", programs.kernelpace, folder,
                name]
    if name == "noise":
        return [sys.executable, HERE / "noise/check_noise.py", programs.root / "include",
                programs.replay, folder]
    return [HERE / "kernels/check.sh", programs.kernels, folder, name]


def run_check(name: str, seconds: float, programs: Programs, logs: Logs) -> str:
    started = time.monotonic()
    logs.say(f"\n== {name}, for at most {seconds:.0f} s")
    os.environ["CHECK_SECONDS"] = str(max(1, int(seconds)))
    status = logs.run(command_of(name, programs, logs.fresh_folder(name)), seconds)
    outcome = "passed" if status == 0 else "skipped" if status == SKIPPED else "failed"
    how = "ran out of time, and so failed," if status is None else outcome
    logs.say(f"== {name} {how} after {time.monotonic() - started:.0f} s")
    return outcome


def run_stage(weights: dict[str, int], seconds: float, programs: Programs, logs: Logs,
              outcomes: dict[str, str]) -> None:
    """A failed check stops no other."""
    deadline = time.monotonic() + seconds - min(PACKING_SECONDS, seconds / 10)
    if "START_UP_SECONDS" not in os.environ:
        measure_start_up(programs, logs)
    weight_left = sum(weights.values())
    for name, weight in weights.items():
        outcomes[name] = "failed"  # If we are stopped in the middle of it.
        outcomes[name] = run_check(
            name, (deadline - time.monotonic()) * weight / weight_left, programs, logs)
        weight_left -= weight
        logs.pack()


def last_line(outcomes: dict[str, str]) -> str:
    return " ".join(
        f"{kind.capitalize()}: "
        f"{', '.join(name for name, outcome in outcomes.items() if outcome == kind) or 'none'}."
        for kind in ("passed", "failed", "skipped"))


def parse_arguments() -> tuple[argparse.Namespace, list[str]]:
    listing = "; ".join(f"{stage} is {', '.join(names)}" for stage, names in STAGES.items())
    parser = argparse.ArgumentParser("tests/gpu/run.sh", description=__doc__,
                                     epilog=f"The stages: {listing}.")
    parser.add_argument("names", nargs="*", metavar="STAGE|CHECK", help="default: every stage")
    parser.add_argument("--logs", type=Path, default=Path("kernelpace-gpu-logs"), metavar="DIR",
                        help="default: %(default)s; earlier stages' logs there are kept")
    parser.add_argument("--archive", type=Path, metavar="FILE", help="default: DIR.tar.gz")
    parser.add_argument("--seconds", type=int, default=STAGE_SECONDS, metavar="N",
                        help="the most that one stage takes; default: %(default)s")
    arguments = parser.parse_args()
    named = set()
    for name in arguments.names or STAGES:
        if name not in STAGES and name not in CHECKS:
            parser.error(f'there is no stage or check "{name}"; {listing}')
        named.update(STAGES.get(name, [name]))
    if arguments.seconds < 1:
        parser.error("--seconds must be at least 1")
    return arguments, [name for name in CHECKS if name in named]


def main() -> int:
    arguments, names = parse_arguments()
    try:
        programs = find_programs()
        prepare_environment(programs)
        logs = Logs(arguments.logs, arguments.archive)
    except (CannotRun, OSError) as why:
        print(why, file=sys.stderr)
        return 3

    outcomes = dict.fromkeys(names, "skipped")
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    try:
        logs.say(time.strftime("\n%F %T %Z") + "\n" + output_of("nvidia-smi").rstrip())
        for weights in STAGES.values():
            if chosen := {name: weight for name, weight in weights.items() if name in names}:
                run_stage(chosen, arguments.seconds, programs, logs, outcomes)
        stopped = False
    except KeyboardInterrupt:
        stopped = True
        logs.say("\nStopped from outside.")
    for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
        signal.signal(number, signal.SIG_IGN)
    logs.say(f"\nThe file to take away is {logs.archive}\n{last_line(outcomes)}")
    logs.pack()
    if stopped or "failed" in outcomes.values():
        return 1
    return 4 if "skipped" in outcomes.values() else 0


if __name__ == "__main__":
    sys.exit(main())
