"""Makes single API calls with the server's own code, through tests/support/forge_calls.c."""
import json
import subprocess

from support import BUILD, PATIENCE_S


class Link:
    def __init__(self, settings):
        self.process = subprocess.Popen(
            [BUILD / "sanitize" / "tests" / "unit" / "forge_calls"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        self("open", **settings)

    def attempt(self, call, **arguments):
        """Gives its status, message and retry_after_ms."""
        print(json.dumps({"call": call, **arguments}), file=self.process.stdin, flush=True)
        return json.loads(self.process.stdout.readline())

    def __call__(self, call, **arguments):
        reply = self.attempt(call, **arguments)
        assert reply["status"] == "ok", reply["message"]
        return reply.get("result")

    def close(self):
        self.process.communicate(timeout=PATIENCE_S)
        assert self.process.returncode == 0
