"""The commands of docs/tutorial.md, as a reader would paste them."""
import os
import re
import subprocess

import pytest

from support import KERNELPACE, TOP

# Each exit status goes into the output, after what the command printed.
WRAPPER = f'kernelpace() {{ "{KERNELPACE}" "$@"; echo "exit status $?"; }}\n'


@pytest.mark.only_with_all
def test_the_regression_is_caught_explained_and_fixed(tmp_path):
    blocks = re.findall(r"^```sh\n(.*?)^```", (TOP / "docs/tutorial.md").read_text(), re.M | re.S)
    identity = "[user]\nname = kernelpace\nemail = kernelpace@localhost\n"
    (tmp_path / ".gitconfig").write_text(identity)
    done = subprocess.run(
        ["bash", "-c", WRAPPER + "".join(blocks)],
        cwd=tmp_path,
        env={**os.environ, "PATH": "/usr/bin:/bin"},
        capture_output=True,
        text=True,
        timeout=300,
    )
    _, *statuses = re.split(r"exit status (\d)\n", done.stdout)
    assert statuses[::2] == ["0", "1", "0"], done.stdout + done.stderr
    assert re.search(r"^regression .*× slower.*test_centre", statuses[1], re.M)
    assert re.search(r"\bsum\b.* takes ", statuses[1]), statuses[1]
