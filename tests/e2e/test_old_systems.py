"""Hosts whose own packages are too old: the release archive, and what the quick start says."""
import os
import pwd
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from support import BUILD, TOP, Repository, Server, scripted, times, write_program

OLD_GLIBC = BUILD / "old-glibc/x86_64-conda-linux-gnu/sysroot/lib64"


def test_the_quick_start_names_what_is_too_old_before_it_installs_anything(tmp_path):
    tools = tmp_path / "bin"
    write_program(tools / "cmake", "echo cmake version 3.22.1")
    write_program(tools / "pkg-config", "exit 1")
    write_program(tools / "apt-get", f"touch {tmp_path}/installed")
    candidates = "case $2 in libgit2-dev) v=1.1.0+dfsg.1-4 ;; *) v=1:30.0-1 ;; esac"
    write_program(tools / "apt-cache", f'{candidates}; echo "  Candidate: $v"')
    for name in "bash dirname sed grep sort touch".split():
        (tools / name).symlink_to(shutil.which(name))
    done = subprocess.run(
        [TOP / "deploy/quickstart.sh"], env={"PATH": str(tools)}, capture_output=True, text=True
    )
    *old, remedy = done.stderr.splitlines()
    assert [line.split()[3:5] for line in old] == [["cmake", "3.22.1,"], ["libgit2", "1.1.0,"]]
    assert "micromamba" in remedy and done.returncode == 3
    assert not (tmp_path / "installed").exists()


@pytest.fixture
def open_folder():
    """Another user cannot enter pytest's own."""
    with tempfile.TemporaryDirectory(prefix="archive ") as name:
        os.chmod(name, 0o777)
        yield Path(name)


@pytest.mark.only_with_all
@pytest.mark.skipif(not OLD_GLIBC.exists(), reason="needs glibc 2.34, which --all installs")
@pytest.mark.skipif(os.geteuid() != 0, reason="needs root, to be someone else")
def test_the_archive_runs_anywhere_on_glibc_2_34_without_root(open_folder, monkeypatch, keep):
    monkeypatch.undo()  # npm and ccache need the user's own settings.
    made = subprocess.check_output([TOP / "deploy/release.sh", open_folder], text=True).strip()
    subprocess.run(["tar", "-xf", made, "-C", open_folder], check=True)
    top = Path(made.removesuffix(".tar.gz"))
    assert top.name.startswith("kernelpace-0.") and top.name.endswith("-linux-x86_64")

    # From here on the programs have that glibc, and their loader searches no system folder.
    glibc = open_folder / "glibc"
    glibc.mkdir()
    for name in ("ld-linux-x86-64", "libc", "libm", "libresolv", "libdl", "libpthread"):
        shutil.copy(next(OLD_GLIBC.glob(f"{name}.so.?")), glibc)
    for program in (top / "bin").iterdir():
        loader = ["--set-interpreter", glibc / "ld-linux-x86-64.so.2", "--no-default-lib"]
        search = ["--force-rpath", "--set-rpath", f"$ORIGIN/../lib:{glibc}"]
        subprocess.run(["patchelf", *loader, program], check=True)
        subprocess.run(["patchelf", *search, program], check=True)
        loader = glibc / "ld-linux-x86-64.so.2"
        listed = subprocess.check_output([loader, "--list", program], text=True)
        assert all(str(open_folder) in line for line in listed.splitlines() if "=>" in line)

    write_program(open_folder / "old/bwrap", "echo 'Unknown option --disable-userns' >&2; exit 1")
    nobody = pwd.getpwnam("nobody")
    settings = f"HOME='{open_folder}' KERNELPACE_LOCK_DIR='{open_folder}' CUDA_VISIBLE_DEVICES="
    kernelpace = open_folder / "as-nobody"
    write_program(
        kernelpace,
        f"exec setpriv --reuid={nobody.pw_uid} --regid={nobody.pw_gid} --clear-groups env -i "
        f"{settings} PATH='{open_folder}/old:/usr/bin:/bin' MAKEFLAGS=CUDA_ARCH= LD_BIND_NOW=1 "
        f"'{top}/bin/kernelpace' \"$@\"",
    )
    demo = [kernelpace, "demo", "--once", "--listen", "127.0.0.1:0"]
    assert "gaussian" in subprocess.check_output(demo, cwd=open_folder, text=True)

    repo = Repository(open_folder / "repo")
    base = repo.commit(scripted("build: test -d /kernelpace\n", a=100))
    head = repo.commit(times(a=200))
    subprocess.run(["chown", "-R", "nobody", repo.path], check=True)
    server = keep(Server(open_folder, "--runner", program=kernelpace))
    server.add_project(repository=str(repo.path))
    assert server.report(server.queue(base, head))["cause_code"] == "regression"
    assert server.stop() == 0
