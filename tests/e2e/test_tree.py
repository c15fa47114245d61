"""What holds for the source tree, the manual and the bundle."""
import graphlib
import json
import os
import re
import subprocess

import pytest

from support import KERNELPACE, NVCC, TOP, kernelpace

# A folder may include those in earlier layers of its own part, and the parts that it may use.
LAYERS = {
    "core": ["base", "stats", "model", "config binaries formats", "compare", "report files client"],
    "server": [
        ".",
        "store forge",
        "service",
        *(f"service/{name}" for name in "access history results queue pulls outbox".split()),
        "service/housekeeping",
        "http/transport",
        "http/handlers",
        "http",
    ],
    "runner": [
        ".",
        "sandbox",
        "git probe",
        "tools",
        "workspace trace",
        "reach",
        "measure",
        "instruments",
        "explain",
        "job",
        "history",
        "daemon",
    ],
    "cli": [".", "manual", "commands"],
}
MAY_USE = {"core": [], "server": ["core"], "runner": ["core"], "cli": ["server", "runner", "core"]}
# These put a part's layers together, or say what its lowest layers are given.
OUTLINES = {"server/server.c", "server/server.h", "cli/main.c", "runner/request.h"}
LIBRARY_HOMES = {
    "sqlite3.h": "server/store",
    "microhttpd.h": "server/http",
    "git2": "runner/git",
    "cjson/": "core/base",
    "openssl/": "core/base",
    "curl/": "core/client",
    "expat.h": "core/formats",
    "yaml.h": "core/config",
    "gelf.h": "core/binaries",
    "libiberty/": "core/binaries",
    "lz4.h": "core/binaries",
    "zstd.h": "core/binaries",
}
PURE = tuple(
    f"core/{name}/" for name in "model formats stats compare config binaries report".split()
)
# What a file that touches the world calls, in the C library or in core/base.
IMPURE = re.compile(
    r"f?open(at|dir)?|f?read|f?write|f?printf|f?puts|getenv|socket|clock_gettime|time|rand"
    r"|kp_(file|folder|log|http|client|random|unix|monotonic|sleep)_\w+"
)


def sources():
    for folder in LAYERS:
        for path in (TOP / folder).rglob("*.[ch]"):
            yield str(path.relative_to(TOP)), path.read_text()


def place_of(path):
    """Its part, its layer's number, and the folder that puts it there."""
    part, *folders, _ = path.split("/")
    for depth in (2, 1, 0):
        folder = "/".join(folders[:depth]) or "."
        for number, layer in enumerate(LAYERS[part]):
            if folder in layer.split() and (depth or not folders):
                return part, number, folder
    raise AssertionError(f"{path} is in no layer")


def test_each_folder_uses_only_those_below_it():
    for path, text in sources():
        part, number, folder = place_of(path)
        for header in re.findall(r'#include "(.*)"', text):
            its_part, its_number, its_folder = place_of(header)
            if its_part != part:
                assert its_part in MAY_USE[part], (path, header)
            elif path not in OUTLINES:
                assert its_number < number or its_folder == folder, (path, header)
            if header == "server/store/query.h":
                assert folder == "store", path
            if path.startswith("server/http/"):
                assert its_folder != "store", (path, header)
        for header in re.findall(r"#include <(.*)>", text):
            for library, home in LIBRARY_HOMES.items():
                assert not header.startswith(library) or path.startswith(home + "/"), (path, header)


@pytest.fixture(scope="module")
def symbols():
    """For each source file, the functions that it defines and the symbols that it uses."""
    found = {}
    for part in LAYERS:
        made = (KERNELPACE.parent / part / "CMakeFiles").glob("k*.dir/**/*.c.o")
        listing = subprocess.check_output(["nm", "-g", "--print-file-name", *made], text=True)
        for source, kind, name in re.findall(r"\.dir/(\S+)\.o:.* ([TU]) (\w+)", listing):
            found.setdefault(f"{part}/{source}", (set(), set()))[kind == "U"].add(name)
    found = {path: names for path, names in found.items() if (TOP / path).exists()}
    assert len(found) > 200
    return found


def test_no_files_call_each_other_in_a_circle(symbols):
    """A table's rows may call the file that holds it, since it only points to them."""
    homes = {name: path for path, (defined, _) in symbols.items() for name in defined}
    calls = {path: {homes[n] for n in used if n in homes} for path, (_, used) in symbols.items()}
    graphlib.TopologicalSorter(calls).prepare()


def test_the_pure_folders_touch_no_file_clock_or_network(symbols):
    pure = {path: used for path, (_, used) in symbols.items() if path.startswith(PURE)}
    assert "core/report/json.c" in pure
    assert [(path, n) for path, used in pure.items() for n in used if IMPURE.fullmatch(n)] == []


def test_every_child_starts_in_one_function():
    calls = [
        (path, name)
        for path, text in sources()
        for name in re.findall(r"\b(v?fork|exec[lv]\w*|posix_spawnp?|popen|system)\(", text)
    ]
    assert sorted(calls) == [
        # These two are programs of their own, which run as the children.
        ("runner/instruments/peak/peak.c", "execv"),
        ("runner/instruments/peak/peak.c", "fork"),
        ("runner/sandbox/init/init.c", "execve"),
        ("runner/sandbox/init/init.c", "fork"),
        ("runner/sandbox/start.c", "execve"),
        ("runner/sandbox/start.c", "fork"),
    ]


def pages():
    return [*sorted(TOP.glob("*.md")), *sorted((TOP / "docs").glob("*.md"))]


def test_the_manuals_links_lead_somewhere():
    for page in pages():
        for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            path = page.parent / target if target else page
            assert path.exists(), (page.name, target)
            if anchor:
                headings = re.findall(r"^#+ (.*)", path.read_text(), re.M)
                assert anchor in [
                    re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings
                ], (page.name, anchor)


def test_the_manual_has_every_cause():
    causes = re.findall(r'\] = \{"(\w+)",', (TOP / "core/model/cause.c").read_text())
    manual = (TOP / "docs/reports.md").read_text()
    assert len(causes) > 20 and [cause for cause in causes if f"`{cause}`" not in manual] == []


def test_the_manual_has_every_command_flag_and_warning():
    manual = "".join(page.read_text() for page in pages())
    commands = re.findall(r"^  (\w+) ", kernelpace("--help").stdout, re.M)
    assert len(commands) >= 6
    for command in commands:
        assert f"kernelpace {command}" in manual
        for flag in re.findall(r"^  (--[\w-]+)", kernelpace(command, "--help").stdout, re.M):
            assert flag in manual, (command, flag)
    codes = {
        code
        for _, text in sources()
        for code in re.findall(r'kp_warn\(\s*[^,]+,\s*[^,]+,\s*"(\w+)"', text)
    }
    assert len(codes) > 10 and [code for code in codes if f"`{code}`" not in manual] == []


@pytest.mark.only_with_all
@pytest.mark.skipif(not NVCC, reason="needs nvcc")
def test_the_bundle_works_wherever_it_is_moved(tmp_path, monkeypatch):
    monkeypatch.undo()  # npm needs the user's own settings.
    monkeypatch.setenv("CUDAARCHS", "90")  # ccache has these kernels from build/.
    subprocess.run([TOP / "deploy/bundle.sh", tmp_path / "made"], check=True)
    moved = (tmp_path / "made").rename(tmp_path / "moved here")
    assert sum(path.stat().st_size for path in moved.rglob("*")) < 40e6

    programs = [moved / name for name in ("bin/kernelpace", "bin/bench_replay", "tools/bwrap")]
    linked = subprocess.check_output(["ldd", *programs], text=True)
    subprocess.run([programs[2], "--unshare-all", "--ro-bind", "/", "/", "true"], check=True)
    from_host = {
        name
        for name, path in re.findall(r"lib(\S+?)\.so\S* => (.*) \(", linked)
        if not path.startswith(str(moved))
    }
    assert "libgit2" in linked and from_host <= {"c", "m", "resolv"}
    report = subprocess.run(
        [moved / "bin/kernelpace", "demo", "--once", "--json"],
        check=True,
        stdout=subprocess.PIPE,
        env={**os.environ, "KERNELPACE_LOCK_DIR": str(tmp_path), "MAKEFLAGS": "CUDA_ARCH="},
    )
    assert len(json.loads(report.stdout)["benchmarks"]) == 12
    assert (
        os.access(moved / "tests/gpu/run.sh", os.X_OK) and (moved / "include/kernelpace.h").exists()
    )
