"""kernelpace mcp, for coding agents."""
import json
import os
import subprocess
from pathlib import Path

import pytest

from measured import finish_job, paired
from support import BUILD, KERNELPACE, PATIENCE_S, kernelpace, result_file

PYTHON = BUILD / "mcp/bin/python"


def call_tools(server, token, *calls):
    """Gives the tools that are offered, and for each call its JSON or the text of its error."""
    client = [PYTHON, "-B", Path(__file__).with_name("mcp_client.py"), json.dumps(calls)]
    env = {**os.environ, "KERNELPACE_SERVER": server.url, "KERNELPACE_TOKEN": token}
    command = [*client, KERNELPACE, "mcp", "--project", "lib"]
    offered, *results = json.loads(subprocess.check_output(command, env=env, timeout=PATIENCE_S))
    texts = [(result["isError"], result["content"][0]["text"]) for result in results]
    return offered["tools"], [text if failed else json.loads(text) for failed, text in texts]


@pytest.mark.only_with_all
@pytest.mark.skipif(not PYTHON.exists(), reason="needs mcp, which tests/run.sh --all installs")
def test_the_protocols_own_client_reads_and_queues_under_the_tokens_rights(server):
    job = finish_job(server, [paired("blur", 1000, 2), paired("warp", 1000, 1)])
    server.upload(5, result_file(**{"a&b": 7}))
    server.add_project("other")
    queue = ("queue_comparison", {"head": "change", "base": "main", "merge_base": True})
    tools, (report, explained, history, vague, hidden, refused) = call_tools(
        server,
        server.token("read", project="lib"),
        ("get_report", {"job": job}),
        ("explain_benchmark", {"job": job, "benchmark": "blur"}),
        ("get_history", {"benchmark": "a&b"}),
        ("get_report", {}),
        ("list_benchmarks", {"project": "other"}),
        queue,
    )
    assert [t["name"] for t in tools if not t["annotations"]["readOnlyHint"]] == [queue[0]]
    assert (report["conclusion"], report["benchmarks"][0]["name"]) == ("fail", "blur")
    assert "environment" in explained["benchmarks"][0]
    assert "samples" not in explained["benchmarks"][0]
    assert [point["value"] for point in history["points"]] == [7]
    assert '"head"' in vague and "no project" in hidden and "token" in refused
    assert server.states() == ["done"]
    assert call_tools(server, server.admin, queue)[1][0]["state"] == "queued"


def test_a_bad_message_gets_an_error_and_the_next_is_served(server):
    lines = [
        "{not json",
        '{"jsonrpc": "2.0", "method": "notifications/initialized"}',
        '{"jsonrpc": "2.0", "id": "a", "method": "nothing"}',
        '{"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": {"name": "nothing"}}',
        '{"jsonrpc": "2.0", "id": 3, "method": "ping"}',
    ]
    done = kernelpace("mcp", "--server", server.url, input="\r\n".join(lines))
    replies = [json.loads(line) for line in done.stdout.splitlines()]
    assert [(each["id"], each.get("error", {}).get("code")) for each in replies] == [
        (None, -32700),
        ("a", -32601),
        (2, -32602),
        (3, None),
    ]
