"""kernelpace away from its checkout: under a prefix, from its package, and from a clone."""
import json
import os
import re
import shutil
import subprocess

import pytest

from support import BUILD, TOP, Repository

BUILD_PATIENCE_S = 900
USERS_HOME = os.environ.get("HOME", "/")
OUTSIDE_PROJECT = """
cmake_minimum_required(VERSION 3.25)
project(outside C)
{import_it}
add_executable(bench sum.c)
target_link_libraries(bench PRIVATE kernelpace::harness)
get_property(languages GLOBAL PROPERTY ENABLED_LANGUAGES)
if(CMAKE_BUILD_TYPE OR "CUDA" IN_LIST languages OR "CXX" IN_LIST languages OR TARGET kernelpace)
  message(FATAL_ERROR "kernelpace brought more than the harness")
endif()
"""
# Each shell prints what it would offer for $LINE, one a line.
SHELLS = {
    "bash": r"""
        source "$PREFIX/share/bash-completion/completions/kernelpace"
        read -ra COMP_WORDS <<<"${LINE/=/ = }."
        COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
        COMP_WORDS[-1]=${COMP_WORDS[-1]%.}
        compopt() { compgen "$([ "$2" = dirnames ] && echo -d || echo -f)" "${COMP_WORDS[-1]}"; }
        _kernelpace
        printf '%s\n' "${COMPREPLY[@]}"
    """,
    # zsh completes only on a terminal. There, Tab puts every match on the line, and Enter shows it.
    "zsh": r"""
        cat >$HOME/.zshrc <<'END'
            fpath=($PREFIX/share/zsh/site-functions $fpath)
            autoload -U compinit && compinit -u
            zstyle ':completion:*' completer _all_matches _complete
            zstyle ':completion:*' insert true
            kernelpace() { print -l -- ${@[$(wc -w <<<"$LINE.") - 1,-1]} >$HOME/offers; exit }
END
        zmodload zsh/zpty
        zpty shell zsh -d -i
        zpty -w shell "$LINE"$'\t'
        zpty -r shell >/dev/null
        cat $HOME/offers
    """,
    "fish": r"""
        source $PREFIX/share/fish/vendor_completions.d/kernelpace.fish
        complete -C $LINE | cut -f 1
    """,
}


def run(*command, cwd=None, **env):
    done = subprocess.run(
        list(map(str, command)),
        cwd=cwd,
        env={**os.environ, **{name: str(value) for name, value in env.items()}},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=BUILD_PATIENCE_S,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """It is not where it was installed."""
    folder = tmp_path_factory.mktemp("prefix")
    run("cmake", "--install", BUILD, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")


@pytest.fixture
def git_url(tmp_path):
    """Of a repository with the files of this checkout as they are now, committed or not."""
    if not (TOP / ".git").exists():
        pytest.skip("needs a git checkout")
    origin = Repository(tmp_path / "origin")
    safe = ("-c", "safe.directory=*")
    for name in run("git", *safe, "ls-files", "-zco", "--exclude-standard", cwd=TOP).split("\0"):
        if (TOP / name).is_file():
            (origin.path / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(TOP / name, origin.path / name)
    origin.commit({})
    return origin.path.as_uri()


def check_demo(prefix, tmp_path):
    # The flag spares nvcc, whose part in the demo is the same wherever that is installed.
    command = (prefix / "bin/kernelpace", "demo", "--once", "--json", "--listen", "127.0.0.1:0")
    report = json.loads(run(*command, cwd=tmp_path, MAKEFLAGS="CUDA_ARCH="))
    changed = [row for row in report["benchmarks"] if row["group"] != "pillow_resize"]
    assert [row["base"] > 0 and row["head"] > 0 for row in changed] == [True] * 8
    assert len(report["benchmarks"]) == 12


def check_benchmark(program):
    assert run(program, "--list").split() == ["sum[count=1000]", "sum[count=100000]"]


def check_cmake_project(tmp_path, import_it, *options):
    project = tmp_path / "outside"
    project.mkdir()
    shutil.copy(TOP / "harness/examples/sum.c", project)
    (project / "CMakeLists.txt").write_text(OUTSIDE_PROJECT.format(import_it=import_it))
    run("cmake", "-S", project, "-B", project / "build", *options)
    run("cmake", "--build", project / "build")
    check_benchmark(project / "build/bench")


def test_no_installed_file_names_the_checkout_or_the_prefix(prefix):
    texts = [path for path in prefix.rglob("*") if path.is_file() and path.parent.name != "bin"]
    assert len(texts) > 50
    for path in texts:
        for place in (f"{TOP}/", str(prefix.parent)):
            assert place.encode() not in path.read_bytes(), path


def test_find_package_gives_the_harness(prefix, tmp_path):
    found = "find_package(kernelpace 0.1 REQUIRED)"
    check_cmake_project(tmp_path, found, f"-DCMAKE_PREFIX_PATH={prefix}")


def test_fetchcontent_gives_the_harness_and_nothing_else(git_url, tmp_path):
    check_cmake_project(
        tmp_path,
        f"""include(FetchContent)
            FetchContent_Declare(kernelpace GIT_REPOSITORY {git_url} GIT_TAG main)
            FetchContent_MakeAvailable(kernelpace)""",
    )


def test_pkg_config_gives_the_harness_to_the_example_and_the_demo(prefix, tmp_path):
    found = {"PKG_CONFIG_PATH": prefix / "share/pkgconfig"}
    version = run("pkg-config", "--modversion", "kernelpace", **found)
    assert f"kernelpace {version}" == run(prefix / "bin/kernelpace", "--version")
    flags = run("pkg-config", "--cflags", "--libs", "kernelpace", **found).strip()
    run("cc", *flags.split(), prefix / "share/kernelpace/examples/sum.c", "-o", tmp_path / "sum")
    check_benchmark(tmp_path / "sum")

    demo = shutil.copytree(prefix / "share/kernelpace/demo", tmp_path / "demo")
    run("make", "CUDA_ARCH=", f"CFLAGS={flags}", cwd=demo)
    assert "gaussian[" in run(demo / "build/bench", "--list")


def flags_of_commands():
    return {
        command: re.findall(r"^  (--[\w-]+)", run(BUILD / "kernelpace", command, "--help"), re.M)
        for command in re.findall(r"^  (\w+) ", run(BUILD / "kernelpace", "--help"), re.M)
    }


def test_the_man_page_has_each_command_with_its_flags(prefix):
    page = prefix / "share/man/man1/kernelpace.1"
    assert run("sh", "-c", 'groff -man -ww -z -Tutf8 "$0" 2>&1', page) == ""
    text = run("groff", "-man", "-Tascii", "-P-cbou", "-rLL=200n", page)
    parts = re.findall(r"^   kernelpace (\w+).*\n((?:(?:    .*)?\n)*)", text, re.M)
    found = {name: re.findall(r"^ {7}(--[\w-]+)", part, re.M) for name, part in parts if part}
    assert found == flags_of_commands() and "--data" in found["serve"]


@pytest.mark.parametrize("shell", SHELLS)
def test_a_shell_completes_commands_flags_and_values(prefix, repo, shell):
    if not shutil.which(shell):
        pytest.skip(f"needs {shell}")
    repo.commit({"results.json": "", "runs/one": ""})
    repo.git("branch", "faster")

    def offers(line):
        path = f"{prefix}/bin:{os.environ['PATH']}"
        script = (shell, "-c", SHELLS[shell])
        text = run(*script, cwd=repo.path, PREFIX=prefix, PATH=path, LINE=f"kernelpace {line}")
        return {word.rstrip("/=") for word in text.split()}

    known = flags_of_commands()
    assert offers("") - {"--help", "--version"} == set(known)
    assert offers("serve --") == {*known["serve"], "--help"}
    assert offers("token ") == {"create", "list", "revoke"}
    assert offers("project set lib --informational ") == {"yes", "no"}
    assert offers("compare ") == {"main", "faster"}
    assert offers("show r") == {"results.json", "runs"}
    assert offers("serve --data r") == {"runs"}


@pytest.mark.parametrize("unit, most", [("kernelpace", 15), ("kernelpace-runner@0", 45)])
def test_systemd_accepts_a_unit_and_finds_it_hardened(prefix, tmp_path, unit, most):
    if not shutil.which("systemd-analyze"):
        pytest.skip("needs systemd-analyze")
    text = (prefix / "lib/systemd/system" / f"{unit.rstrip('0')}.service").read_text()
    command, *words = re.search(r"^ExecStart=kernelpace (.*)", text, re.M)[1].split()
    assert {word for word in words if word.startswith("--")} <= set(flags_of_commands()[command])

    path = tmp_path / f"{unit}.service"
    path.write_text(text.replace("ExecStart=", f"ExecStart={prefix}/bin/"))
    said = run("sh", "-c", 'systemd-analyze verify --man=no "$0" 2>&1', path)
    assert "kernelpace" not in said
    run("systemd-analyze", "security", "--offline=yes", f"--threshold={most}", path)


@pytest.mark.only_with_all
@pytest.mark.skipif(not shutil.which("dpkg-deb"), reason="needs Debian or Ubuntu")
def test_a_clone_installs_and_makes_a_package_and_both_work_without_it(git_url, tmp_path):
    clone, unpacked = tmp_path / "clone", tmp_path / "unpacked"
    run("git", "clone", "-q", git_url, clone)
    # With Ubuntu's -flto, but unoptimised, which is far quicker. npm needs the user's own settings.
    options = "noopt optimize=+lto"
    made = run(clone / "deploy/deb.sh", tmp_path, DEB_BUILD_OPTIONS=options, HOME=USERS_HOME)
    assert "-flto" in (clone / "build/deb/CMakeCache.txt").read_text()
    run("cmake", "--install", clone / "build/deb", "--prefix", tmp_path / "prefix")
    shutil.rmtree(clone)

    run("dpkg-deb", "--extract", made.strip(), unpacked)
    assert "libgit2" in run("dpkg-deb", "--field", made.strip(), "Depends")
    for path in (
        "include/kernelpace.h",
        "lib/systemd/system/kernelpace-runner@.service",
        "share/bash-completion/completions/kernelpace",
        "share/kernelpace/demo/kernelpace.yml",
        "share/man/man1/kernelpace.1.gz",
        "share/zsh/vendor-completions/_kernelpace",
    ):
        assert (unpacked / "usr" / path).stat().st_size > 0
    check_demo(unpacked / "usr", tmp_path)
    check_demo((tmp_path / "prefix").rename(tmp_path / "moved"), tmp_path)
