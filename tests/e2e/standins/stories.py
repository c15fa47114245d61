"""What must hold on every forge, through the real server. A test module gives `forge`."""
import math
import time

import pytest

from support import SECRET, scripted, sha, times, wait_for

PATH = "/projects/lib"


class Stories:
    """A subclass gives HEAD_REF, and the forge's words as WAITING, FAILED and CANCELLED."""

    @pytest.fixture
    def settings(self, forge):
        return forge.settings

    @pytest.fixture(autouse=True)
    def connected(self, forge, server, settings):
        reply = server.call("PATCH", PATH, {"forge": settings, "poll": "off"})
        assert reply.status == 200, reply.text
        forge.send_hooks_to(f"{server.url}/api/v1{PATH}/webhook", SECRET)
        yield
        assert forge.refusals == []

    def status(self, forge, commit, state):
        wait_for(lambda: forge.states(commit)[-1:] == [state], f"the status {state}")
        return [status for status in forge.statuses if status["commit"] == commit][-1]

    def comment(self, forge, pull, text):
        wait_for(lambda: any(text in each.text for each in forge.comments_by_us(pull)), text)
        [only] = forge.comments_by_us(pull)
        return only

    def test_from_queued_to_red_to_green(self, forge, server, repo, start_runner):
        base = repo.commit(scripted(blur=1003))
        slow = repo.commit(times(blur=1303), branch="change")
        pull = forge.open_pull(base, slow)
        repo.git("update-ref", self.HEAD_REF, slow)
        self.status(forge, slow, self.WAITING)
        start_runner(server, "--no-sandbox")
        status = self.status(forge, slow, self.FAILED)
        assert "1 regression" in status["description"]
        assert status["url"] == f"{server.url}{PATH}/pulls/1"
        red = self.comment(forge, pull, "kernelpace: fail")
        assert slow[:7] in red.text and base[:7] in red.text

        fixed = repo.commit(times(blur=1003))
        repo.git("update-ref", self.HEAD_REF, fixed)
        forge.change(pull, head=fixed)
        self.status(forge, fixed, "success")
        assert self.comment(forge, pull, "kernelpace: pass").id == red.id

    def test_only_a_writer_approves_a_fork(self, forge, server):
        pull = forge.open_pull(sha(0), sha(1), fork=True)
        assert "Held" in self.status(forge, sha(1), self.WAITING)["description"]
        for person in ("stranger", "reader"):
            forge.comment(pull, person, f"/kernelpace approve {sha(1)}")
            wait_for(lambda: f"{person}, who lacks write access" in server.log.read_text())
        assert server.states() == ["held"]
        forge.comment(pull, "developer", f"/kernelpace approve {sha(1)}")
        wait_for(lambda: server.states() == ["queued"])
        forge.change(pull, open=False)
        self.status(forge, sha(1), self.CANCELLED)

    def test_neither_a_forged_marker_nor_a_lost_reply_misplaces_the_comment(self, forge):
        first = forge.open_pull(sha(0), sha(1), fork=True)
        copied = self.comment(forge, first, sha(1)).text
        forge.largest_page = 2
        forge.fail("GET .*/2/(comments|notes)", status=403, times=math.inf)
        forge.lose_reply("POST .*/2/(comments|notes)")
        pull = forge.open_pull(sha(0), sha(2), fork=True)
        forgeries = [forge.comment(pull, "stranger", copied) for _ in range(5)]
        forge.mishaps.pop(0)
        self.comment(forge, pull, sha(2))
        forge.change(pull, head=sha(3))
        self.comment(forge, pull, sha(3))
        assert [each.text for each in forgeries] == [copied] * 5

    def test_nothing_is_sent_until_a_rate_limit_ends(self, forge):
        forge.limit_rate(seconds=3)
        forge.open_pull(sha(0), sha(1))
        self.status(forge, sha(1), self.WAITING)
        # Without being asked to, it would wait one second.
        assert forge.calls[1].time - forge.calls[0].time > 1.9

    def test_after_an_outage_only_the_present_state_is_posted(self, forge, server):
        forge.fail(times=math.inf)
        pull = forge.open_pull(sha(0), sha(1))
        assert "503" in wait_for(lambda: server.get(PATH).json["forge"]["error"])
        forge.change(pull, open=False)
        forge.recover()
        self.status(forge, sha(1), self.CANCELLED)
        assert forge.states(sha(1)) == [self.CANCELLED]

    def test_polling_stands_in_for_webhooks(self, forge, server):
        forge.send_hooks_to(None)
        forge.largest_page = 2
        forge.open_pull(sha(0), sha(9), updated=time.time() - 7 * 86400)
        pulls = [forge.open_pull(sha(0), sha(n), fork=True) for n in (1, 2, 3)]
        assert server.call("PATCH", PATH, {"poll": "1s"}).status == 200
        wait_for(lambda: server.states() == ["held"] * 3)
        forge.comment(pulls[0], "maintainer", f"/kernelpace approve {sha(1)}")
        forge.change(pulls[1], open=False)
        wait_for(lambda: sorted(server.states()) == ["cancelled", "held", "queued"])
        self.status(forge, sha(2), self.CANCELLED)
