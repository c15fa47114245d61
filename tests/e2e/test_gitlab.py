"""The server with a stand-in for GitLab, and a project in a subgroup."""
import pytest

from measured import finish_next, paired
from standins import GitLab
from standins.stories import Stories
from support import sha, wait_for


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

    def test_the_status_waits_for_the_heads_pipeline_and_follows_a_later_one(self, forge, server):
        forge.has_ci = True
        pull = forge.open_pull(sha(1), sha(2))
        wait_for(lambda: len(forge.calls_like("/pipelines")) >= 2, "a second look")
        assert forge.pipelines == [] and server.get("/projects/lib").json["forge"]["error"] is None
        first = forge.start_pipeline(pull, "merge")
        wait_for(lambda: forge.ours_in(first) == "pending")
        finish_next(server, [paired("blur", 1000, 2)])
        wait_for(lambda: forge.ours_in(first) == "failed")
        train = forge.start_pipeline(pull, "train")
        wait_for(lambda: forge.ours_in(train) == "failed")

        forge.send_hooks_to(None)
        unheard_of = forge.start_pipeline(pull)
        server.call("PATCH", "/projects/lib", {"poll": "1s"})
        wait_for(lambda: forge.ours_in(unheard_of) == "failed")
