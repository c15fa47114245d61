"""The server with a stand-in for GitHub: by token, and as an App on Enterprise Server."""
import pytest

from measured import finish_next, paired
from standins import GitHub
from standins.stories import Stories
from support import opened, result_file, sha, wait_for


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

    def test_a_merge_queue_is_answered_where_nothing_is_measured(self, forge, server):
        server.call("PATCH", "/projects/lib", {"measure": "none"})
        server.upload(0, result_file(blur=100))
        forge.queue_merge(forge.open_pull(sha(0), sha(1)), sha(0), sha(2))
        assert "Not judged" in self.status(forge, sha(2), "success")["description"]
        assert server.get("/queue").json["jobs"] == []
        server.upload(2, result_file(blur=400), base=0, branch="queue")
        self.status(forge, sha(2), self.FAILED)

    def test_a_burst_of_statuses_keeps_within_the_rate_limit(self, forge, server):
        def is_paused():
            with opened(server.data / "kernelpace.db") as database:
                return database.execute("SELECT paused_ms FROM project").fetchone()[0]

        for number in range(1, 91):
            forge.open_pull(sha(0), sha(number))
        wait_for(lambda: is_paused() or len(forge.statuses) == 90, "the pause")
        assert server.get("/projects/lib").json["forge"]["error"] is None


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

    @pytest.mark.parametrize("whole_suite", [False, True])
    def test_the_rerun_button_measures_again(self, forge, server, whole_suite):
        forge.open_pull(sha(1), sha(2))
        finish_next(server, [paired("blur", 1000, 2)])
        self.status(forge, sha(2), self.FAILED)
        forge.rerun({**forge.check_runs[0], "name": "another"})
        assert server.states() == ["done"]
        for _ in range(2):
            forge.rerun(forge.check_runs[0], whole_suite)
        assert server.states() == ["done", "queued"]
        self.status(forge, sha(2), self.WAITING)
