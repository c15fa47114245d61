#!/usr/bin/env python3
"""Times the routes behind the pages about benchmarks, in a large project against a small one.

Usage: pages.py KERNELPACE
"""
import random
import statistics
import sys
import time

from replay import Project, commit_id, served

COMMITS, SMALL, LARGE = 30, 100, 5000
ROUTES = ["benchmarks", "benchmarks?search=kernel+7", "history?benchmark=kernel/7", "trends"]


def fill(project: Project, name: str, count: int) -> None:
    project.call("", {"name": name})
    noise = random.Random(1)
    for at in range(COMMITS):
        rows = [{"name": f"kernel/{i}", "value": noise.gauss(1000, 20)} for i in range(count)]
        where = f"commit={commit_id(str(at))}&branch=main"
        project.call(f"/{name}/runs?{where}", {"kernelpace": 1, "benchmarks": rows})


def median_ms(project: Project, path: str) -> float:
    times = []
    for _ in range(7):
        start = time.perf_counter()
        project.call(path)
        times.append(1000 * (time.perf_counter() - start))
    return statistics.median(times)


def main(kernelpace: str) -> None:
    with served(kernelpace) as project:
        fill(project, "small", SMALL)
        fill(project, "large", LARGE)
        print(f"{COMMITS} commits of {SMALL} benchmarks, and of {LARGE}")
        for route in ROUTES:
            small, large = (median_ms(project, f"/{name}/{route}") for name in ("small", "large"))
            print(f"{route:30} {small:6.1f} ms {large:6.1f} ms  x{large / small:.1f}")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
