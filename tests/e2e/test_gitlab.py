"""The server with a stand-in for GitLab, and a project in a subgroup."""
import pytest

from standins import GitLab
from standins.stories import Stories
from support import sha


class TestByToken(Stories):
    HEAD_REF = "refs/merge-requests/1/head"
    WAITING, FAILED, CANCELLED = "pending", "failed", "canceled"

    @pytest.fixture
    def forge(self):
        with GitLab() as started:
            yield started

    def test_each_status_is_filed_under_its_own_ref(self, forge):
        forge.push("main", sha(0))
        forge.open_pull(sha(0), sha(1))
        forge.open_pull(sha(0), sha(2), fork=True, branch="main")
        for number in range(3):
            self.status(forge, sha(number), "pending")
        assert {job["sha"]: job["ref"] for job in forge.jobs} == {
            sha(0): "main",
            sha(1): "change",
            sha(2): "refs/merge-requests/2/head",
        }
