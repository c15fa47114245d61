"""Builds kernels/ as a job does: cold, and then after a change to each kernel's file in turn.

Usage: builds.py KERNELPACE
Exits with 1 if a change costs more than a quarter of the cold build.
"""
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

TOP = Path(__file__).resolve().parents[2]
MOST_SHARE = 0.25
CONFIG = f"""build: |
  cmake -B build -DKERNELPACE_SERVICE=OFF
  cmake --build build -j {os.cpu_count()} --target kernelpace-kernels
threshold: 1000%
suites: [{{name: built, run: test -x build/kernels/kernelpace-kernels, tool: process}}]
"""


def make_project(path: Path) -> None:
    for folder in ("cmake", "harness", "kernels"):
        shutil.copytree(TOP / folder, path / folder)
    shutil.copy(TOP / "CMakeLists.txt", path)
    (path / "kernelpace.yml").write_text(CONFIG)
    git = ["git", "-c", "user.name=kernelpace", "-c", "user.email=kernelpace@localhost"]
    for args in (["init", "-q", "-b", "main"], ["add", "-A"], ["commit", "-qm", "Add the kernels"]):
        subprocess.run([*git, *args], cwd=path, check=True)


def head_build_s(kernelpace: Path, folder: Path) -> float:
    """From the clean checkout to the finished build, configuring included."""
    command = [kernelpace, "compare", "main", "--repo", folder / "repo", "--work", folder / "work"]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode != 0:
        sys.exit(done.stdout + done.stderr)
    return float(re.findall(r"==> built in ([\d.]+) s", done.stderr)[0])


def main(kernelpace: Path, folder: Path) -> bool:
    make_project(folder / "repo")
    cold_s = head_build_s(kernelpace, folder)
    print(f"cold: {cold_s:.1f} s", flush=True)
    kernels = folder / "repo/kernels"
    shares = []
    for number, path in enumerate(sorted([*kernels.glob("*/*_cpu.c"), *kernels.glob("*/*.cu")])):
        with open(path, "a") as source:
            source.write(f"int added_{number} = 1;\n")
        seconds = head_build_s(kernelpace, folder)
        shares.append(seconds / cold_s)
        print(f"after a change to {path.name}: {seconds:.1f} s, {shares[-1]:.0%}", flush=True)
    within = sum(share <= MOST_SHARE for share in shares)
    print(f"median {statistics.median(shares):.0%}, worst {max(shares):.0%}; "
          f"{within} of {len(shares)} are within {MOST_SHARE:.0%}")
    return within == len(shares)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(0 if main(Path(sys.argv[1]).resolve(), Path(scratch)) else 1)
