"""kernelpace show."""
import json

from support import kernelpace, result_file, rows

FILE = result_file(
    {"gpu.name": "Card \x1b[31m1"},
    blur={"unit": "us", "samples": [990, 1000, 1010], "metrics": {"bytes": 2e6}},
    size={"unit": "KB", "value": 12.5},
    big={"status": "skipped", "reason": "needs sm_90"},
    **{"a|b": {"status": "failed", "reason": "<b>out of\nmemory"}},
)


def show(*flags, contents=json.dumps(FILE), status=0):
    done = kernelpace("show", "-", *flags, input=contents, status=status)
    return done.stdout + done.stderr


def test_the_table_has_scaled_units_throughput_reasons_and_the_environment():
    assert [" ".join(line.split()) for line in show().splitlines() if line] == [
        "2 measured, 1 skipped, 1 failed: wall_time",
        "gpu.name: Card 1",
        "Value Interval Statistic Samples Throughput Benchmark",
        "1.00 ms ±10.6% median 3 2.00 GB/s blur",
        "12.5 KB median size",
        "skipped big",
        "needs sm_90",
        "failed a|b",
        "<b>out of memory",
    ]


def test_json_is_our_own_format_with_a_value_and_reads_back_the_same():
    printed = show("--json")
    assert rows(json.loads(printed))["blur"]["value"] == 1e6
    assert show("--json", contents=printed) == printed


def test_markdown_keeps_users_text_as_text():
    lines = show("--markdown").splitlines()
    assert r"| `a\|b`<br>\<b\>out of memory | failed |  |  |  |  |" in lines
    assert "|---|--:|--:|--:|--:|--:|" in lines and "- `gpu.name`: `Card 1`" in lines


def test_the_format_can_be_named_and_a_wrong_name_lists_the_known():
    assert show("--format", "kernelpace") == show()
    assert "kernelpace" in show("--format", "abacus", status=2).partition("formats")[2]
    assert "not both" in show("--json", "--markdown", status=2)
