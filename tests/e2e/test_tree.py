"""What holds for the source tree, the manual and the bundle."""
import json
import os
import re
import subprocess

import pytest

from support import NVCC, TOP, kernelpace

MAY_USE = {
    "core": {"core"},
    "server": {"server", "core"},
    "runner": {"runner", "core"},
    "cli": {"cli", "server", "runner", "core"},
}
LIBRARY_HOMES = {
    "sqlite3.h": "server/store",
    "microhttpd.h": "server/http",
    "git2": "runner/git",
    "cjson/": "core/base",
    "openssl/": "core/base",
    "curl/": "core/client",
    "yaml.h": "core/config",
    "gelf.h": "core/binaries",
    "libiberty/": "core/binaries",
    "lz4.h": "core/binaries",
    "zstd.h": "core/binaries",
}
PURE = ("core/model", "core/formats", "core/stats", "core/compare", "core/config", "core/binaries")


def sources():
    for folder in MAY_USE:
        for path in (TOP / folder).rglob("*.[ch]"):
            yield str(path.relative_to(TOP)), path.read_text()


def test_each_part_uses_only_what_it_may():
    for path, text in sources():
        for header in re.findall(r'#include "(.*)"', text):
            assert header.split("/")[0] in MAY_USE[path.split("/")[0]], (path, header)
            if path.startswith(PURE):
                assert not re.search(r"/(file|clock|log|client)\.h", header), (path, header)
            if header == "server/store/query.h":
                assert path.startswith("server/store/"), path
        for header in re.findall(r"#include <(.*)>", text):
            for library, home in LIBRARY_HOMES.items():
                assert not header.startswith(library) or path.startswith(home + "/"), (path, header)


def test_every_child_starts_in_one_function():
    calls = [
        (path, name)
        for path, text in sources()
        for name in re.findall(r"\b(v?fork|exec[lv]\w*|posix_spawnp?|popen|system)\(", text)
    ]
    assert sorted(calls) == [
        ("runner/sandbox/init/init.c", "execve"),
        ("runner/sandbox/init/init.c", "fork"),
        ("runner/sandbox/start.c", "execve"),
        ("runner/sandbox/start.c", "fork"),
    ]


def pages():
    return [TOP / "README.md", TOP / "CHANGELOG.md", *sorted((TOP / "docs").glob("*.md"))]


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
        env={**os.environ, "KERNELPACE_LOCK_DIR": str(tmp_path)},
    )
    assert len(json.loads(report.stdout)["benchmarks"]) == 12
    assert (
        os.access(moved / "tests/gpu/run.sh", os.X_OK) and (moved / "include/kernelpace.h").exists()
    )
