"""The server with a stand-in for GitHub: by token, and as an App on Enterprise Server."""
import pytest

from standins import GitHub
from standins.stories import Stories
from support import sha


class TestByToken(Stories):
    HEAD_REF = "refs/pull/1/head"
    WAITING, FAILED, CANCELLED = "pending", "failure", "error"

    @pytest.fixture
    def forge(self):
        with GitHub() as started:
            yield started

    def test_a_merge_queues_commit_gets_a_status_that_ends(self, forge, server):
        pull = forge.open_pull(sha(0), sha(1))
        forge.queue_merge(pull, sha(0), sha(2))
        self.status(forge, sha(2), self.WAITING)
        assert (server.job(2)["base"], server.job(2)["head"]) == (sha(0), sha(2))
        forge.queue_merge(pull, sha(0), sha(2), "destroyed")
        self.status(forge, sha(2), self.CANCELLED)


class TestAsAnApp(Stories):
    HEAD_REF = "refs/pull/1/head"
    WAITING, FAILED, CANCELLED = "queued", "failure", "cancelled"

    @pytest.fixture
    def forge(self):
        with GitHub(enterprise=True) as started:
            yield started

    @pytest.fixture
    def settings(self, forge, tmp_path):
        return {**forge.install_app(tmp_path), "api_url": f"{forge.url}/api/v3"}

    def test_reopening_starts_a_new_check_run_with_the_same_token(self, forge, server):
        pull = forge.open_pull(sha(0), sha(1))
        for is_open, state in ((False, "queued"), (True, "cancelled")):
            self.status(forge, sha(1), state)
            forge.change(pull, open=is_open)
        self.status(forge, sha(1), "queued")
        assert [run["status"] for run in forge.check_runs] == ["completed", "queued"]
        [token] = forge.app_tokens
        seen = server.log.read_text() + server.get("/projects/lib").text
        assert token not in seen and "PRIVATE KEY" not in seen
