"""Times the report's page in Chromium with 50 rows and with 5,000, for docs/evidence.md.
It needs tests/e2e on its path."""
import statistics
import sys
import tempfile
from pathlib import Path

from selenium.webdriver import Chrome

from browsing import start_chromium
from measured import finish_job, paired
from support import Server, sha

SMALL, LARGE, LOADS, HISTORY, MOST_RATIO = 50, 5000, 15, 30, 2

# Usable: the verdict and a page of rows are painted. Whole: every row can be searched.
WATCH = """
const painted = (test) => new Promise((resolve) => {
  const watch = new MutationObserver(() => {
    if (!test()) return;
    watch.disconnect();
    requestAnimationFrame(() => setTimeout(() => resolve(performance.now())));
  });
  watch.observe(document, {childList: true, subtree: true, characterData: true});
});
window.moments = Promise.all([
  painted(() => document.querySelectorAll(".report-row").length >= 50),
  painted(() => document.querySelector(".report-total")?.textContent.endsWith("in all")),
]);
"""


def suite(count: int) -> list[dict]:
    """Every 25th benchmark is slower."""
    return [
        paired(
            f"filter{i // 10}[rows={count} size={i % 10}]",
            1000 + i,
            1 if i % 25 else 1.3,
            params={"size": i % 10},
        )
        for i in range(count)
    ]


def paired_page(server: Server, count: int) -> str:
    return f"jobs/{finish_job(server, suite(count), count, count + 1)}"


def uploaded_page(server: Server, count: int) -> str:
    """The server judges an upload by its base's history, of which it reads HISTORY runs."""
    results, first = suite(count), 10 * count
    for commit in range(first, first + HISTORY + 1):
        side = "head" if commit == first + HISTORY else "base"
        rows = [{**result[side], "pairs": []} for result in results]
        server.upload(
            commit, {"kernelpace": 1, "benchmarks": rows}, parent=commit - 1, testbed=f"t{count}"
        )
    return f"compare?head={sha(first + HISTORY)}"


def load(browser: Chrome, url: str) -> list[float]:
    browser.get("about:blank")
    browser.get(url)
    return browser.execute_async_script("window.moments.then(arguments[0])")


def compare(browser: Chrome, title: str, urls: list[str]) -> bool:
    """The two sizes take turns, and the first turn is left out."""
    turns = [[load(browser, url) for url in urls] for _ in range(LOADS + 1)][1:]
    small, large, whole = (
        statistics.median(turn[size][moment] for turn in turns)
        for size, moment in ((0, 0), (1, 0), (1, 1))
    )
    met = large <= MOST_RATIO * small
    print(
        f"{title}: usable in {small:.0f} ms with {SMALL} rows and {large:.0f} ms with {LARGE}, "
        f"a ratio of {large / small:.2f} ({'meets' if met else 'misses'} {MOST_RATIO}); "
        f"all rows in {whole:.0f} ms, a ratio of {whole / small:.2f}",
        flush=True,
    )
    return met


def main(program: str, folder: Path) -> bool:
    server = Server(folder, program=program)
    try:
        server.add_project(repository=str(folder), public=True)
        with start_chromium(folder / "chromium") as browser:
            browser.execute_cdp_cmd("Page.addScriptToEvaluateOnNewDocument", {"source": WATCH})
            met = True
            for title, make in (("Paired", paired_page), ("Uploaded", uploaded_page)):
                urls = [f"{server.url}/projects/lib/{make(server, n)}" for n in (SMALL, LARGE)]
                met &= compare(browser, title, urls)
            return met
    finally:
        server.stop()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(0 if main(sys.argv[1], Path(scratch)) else 1)
