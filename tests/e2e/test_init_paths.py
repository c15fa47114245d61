"""What `kernelpace init` tells jobs to ignore, and what it suggests for GPU work."""
import re

import pytest

from test_init import CMAKE, LIBRARY, PYPROJECT, config_of

BENCHMARK = "def test_a(benchmark):\n    benchmark(int)\n"
PYTHON = {"pyproject.toml": PYPROJECT, "twice/__init__.py": "", "bench/test_a.py": BENCHMARK}
DOCS = {"README.md": "", "docs/index.md": ""}


def ignored(repo, files):
    return set(re.findall(r"^  - ([^:\n]+)$", config_of(repo, files), re.M))


def test_it_ignores_only_what_is_there_and_is_not_code(repo):
    harmless = ["CHANGELOG.md", "LICENSE.txt", "LICENSE-MIT", ".gitlab-ci.yml"]
    others = ["requirements.txt", "license.py", ".gitattributes", "twice/notes.md", "history/a.py"]
    others += ["docs/conf.py", "docs/Makefile", "changes/12.bugfix.md", ".github/workflows/a.yml"]
    files = {**PYTHON, **DOCS, **dict.fromkeys(harmless + others, "")}
    assert ignored(repo, files) == {*harmless, "README.md", "docs", "changes", ".github"}


@pytest.mark.parametrize(
    "files, expected",
    [
        ({**PYTHON, "docs/test_b.py": BENCHMARK}, {"README.md"}),
        ({**PYTHON, "twice/a.py": "open('docs/table.csv')"}, {"README.md"}),
        ({**PYTHON, "twice/a.py": "# See https://example.org/docs/a"}, {"README.md", "docs"}),
        ({**PYTHON, "bench/corpus.py": "open('README.md')"}, {"docs"}),
        ({**LIBRARY, "CMakeLists.txt": CMAKE + "add_subdirectory(docs)"}, {"README.md"}),
        ({**LIBRARY, "CMakeLists.txt": CMAKE, "docs/example.cu": ""}, {"README.md"}),
        (
            {
                "Cargo.toml": '[package]\nname = "twice"\nreadme = "README.md"\n',
                "src/lib.rs": '#![doc = include_str!("../README.md")]',
            },
            {"README.md", "docs"},
        ),
    ],
)
def test_it_never_ignores_what_might_be_read(repo, files, expected):
    assert ignored(repo, {**DOCS, **files}) == expected


@pytest.mark.parametrize(
    "code, suggested",
    [("import torch", True), ("if a:\n    from jax import b", True), ("import torchy", False)],
)
def test_it_suggests_gpu_time_where_a_framework_is_imported(repo, code, suggested):
    config = config_of(repo, {**PYTHON, "twice/a.py": code})
    assert bool(re.search(r"^    .*instruments: .*gpu_time", config, re.M)) == suggested
    assert "ignore_paths" not in config
