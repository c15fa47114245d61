"""Tables that are read by a mapping of their columns, from flags or from a suite."""
import json

import pytest

from support import kernelpace, rows, statuses, warnings

WIDE = "N,Triton,Torch\n256.000000,1.500000,2.250000\n512.000000,1234.500000,4.000000\n"
WIDE_FLAGS = "--name-column N --unit ms"


def show(text, flags, status=0):
    done = kernelpace("show", "--json", "-", *flags.split(), input=text, status=status)
    return done.stderr if status else json.loads(done.stdout)["benchmarks"]


def values(text, flags):
    return {row["name"]: row.get("value", row["status"]) for row in show(text, flags)}


OBJECTS = [{"N": 256, "Triton": 1.5, "Torch": 2.25}, {"Torch": "4", "N": 512.0, "Triton": 1234.5}]
SAVED = {
    "plain": WIDE,
    "tabs": WIDE.replace(",", "\t"),
    "decimal commas": "sep=;\r\nN;Triton;Torch\r\n256;1,5;2,25\r\n512,0;1.234,5;4\r\n;;\r\n",
    "grouped": '\ufeff"n","Triton","Torch"\n256, 1.5, 2.25\n512,"1,234.5",4',
    "pandas": ",N,Triton,Torch\n0,256.0,1.5,2.25\n1,512.0,1.2345E+03,4.0\n",
    "a title and a log": f"Softmax, in ms,\n\n{WIDE}\n# took, 3\nDone in 3 s\n",
    "appended": "N,Triton,Torch\n256,1.5,2.25\nTorch,N,Triton\n4,512,1234.5\n",
    "notes": 'N,Triton,Torch,note\n256,1.5,2.25,"two\nlines, ""x"""\n512,1234.5,4,\n',
    "times last": "N\tTriton\tat\n256\t1.5\t2026-01-31T12:00:00Z\n512\t1234.5\t\n"
    "N\tTorch\n256\t2.25\n512\t4\n",
    "JSON": json.dumps(OBJECTS, indent=1),
    "JSON inside": json.dumps({"gpu": "toy", "data": {"rows": OBJECTS}}),
    "JSON Lines": '{"pid": 3}\n' + "\nlog\n".join(map(json.dumps, OBJECTS)),
    "SQL": "CREATE TABLE t (\n  N INTEGER,\n  Triton REAL\n);\n"
    "INSERT INTO t (Triton, N, Torch) VALUES ('1.5', '256', '2.25');\n"
    "INSERT INTO t (Triton, N, Torch) VALUES (1234.5, 512, 4);\n",
}


@pytest.mark.parametrize("form", SAVED)
def test_a_wide_table_reads_the_same_however_it_was_saved(form):
    found = values(SAVED[form], WIDE_FLAGS)
    assert found == {
        "N=256 Triton": 1.5e6,
        "N=256 Torch": 2.25e6,
        "N=512 Triton": 1234.5e6,
        "N=512 Torch": 4e6,
    }


def test_a_long_table_has_its_units_in_a_column():
    text = (
        "kernel,metric,unit,python,y,gpu\n"
        "blur,speed,ms,3.10,2,A\nblur,speed,ms,3.10,4,A\nblur,speed,ms,3.1,7,A\n"
        "blur,memory,MB,3.10,64,A\nblur,rate,GB/s,3.10,9,A\nblur,speed,ms,3.10,99,B\n"
    )
    names = "--name-column kernel --name-column metric --name-column python"
    found = show(text, f"{names} --value-column y --unit-column unit --where gpu=A")
    assert [(r["name"], r["value"], r["unit"], r["better"]) for r in found] == [
        ("blur speed python=3.10", 3e6, "ns", "lower"),
        ("blur speed python=3.1", 7e6, "ns", "lower"),
        ("blur memory python=3.10", 64, "MB", "lower"),
        ("blur rate python=3.10", 9, "GB/s", "higher"),
    ]
    assert found[0]["samples"] == [2e6, 4e6]
    assert found[0]["params"] == {"kernel": "blur", "metric": "speed", "python": "3.10"}


def test_a_header_can_state_the_unit_and_a_flag_the_direction():
    text = "op,Triton (GB/s),time_us\nblur,5,2\n"
    found = show(text, "--name-column op")
    assert [(r["value"], r["unit"]) for r in found] == [(5, "GB/s"), (2000, "ns")]
    assert show(text, "--name-column op --better lower")[0]["better"] == "lower"


def test_cells_without_a_time_and_rows_whose_names_only_look_alike():
    text = "a,b,t\nx y,z,1\nx,y z,2\nempty,,\nnan,,NaN\nword,,OOM\nzero,,0.0\n"
    assert values(text, "--name-column a --name-column b --value-column t --unit ns") == {
        "x y z": 1,
        "x y z #2": 2,
        "empty": "skipped",
        "nan": "skipped",
        "word": "failed",
        "zero": "failed",
    }


def test_inner_objects_and_lists_of_samples():
    text = '[{"shape": [2, 3], "stats": {"times": [1, 5, 2]}}]'
    (row,) = show(text, "--name-column shape --value-column stats.times --unit us")
    assert (row["name"], row["value"], row["samples"]) == ("[2,3]", 2000, [1000, 5000, 2000])


REFUSALS = [
    (WIDE, "", "name its columns with --name-column"),
    (WIDE, "--unit ms", "with --name-column"),
    (WIDE, "--name-column N", 'the column "Triton" states no unit; give --unit'),
    (WIDE, "--name-column M", 'no column "M"; the table has "N", "Triton", "Torch"'),
    (json.dumps(OBJECTS), "--name-column M", 'no column "M"; the table has "N", "Triton", "Torch"'),
    (WIDE, WIDE_FLAGS + " --where N=3", 'no row has "3" in the column "N"'),
    (WIDE, WIDE_FLAGS + " --format go", "but not both"),
    ("hello\n", WIDE_FLAGS, "holds no table"),
    ("N,t\n", WIDE_FLAGS, "cut short before its first row"),
    (WIDE + "1024,3", WIDE_FLAGS, "line 4: the row is cut short after 2 of its 3 cells"),
    (WIDE + "1024,3,5,4\n", WIDE_FLAGS, "line 4: the row has 4 cells and the header 3"),
    (WIDE + '"1024,3,4\n2048,1,1\n', WIDE_FLAGS, "line 4: a quote is never closed"),
    (WIDE + "1024,3x,4\n", WIDE_FLAGS, 'line 4: "3x" under "Triton" is no number'),
    (WIDE + ",3,4\n", WIDE_FLAGS, "line 4: the row has a value, but no name"),
    ('N,t\n1,"1,234"\n', WIDE_FLAGS, 'line 2: nothing shows whether "1,234" has decimals'),
    ("N,t\n1,fast\n", WIDE_FLAGS + " --value-column t", 'has no number, but "fast"'),
    ("N,t,t\n1,2,3\n", WIDE_FLAGS + " --value-column t", 'two columns are named "t"'),
    ('{"N": 1, "t": 2}\n{"N": 2, "t"', WIDE_FLAGS, "line 2, column 13: the JSON is cut short"),
    ("N,t\n" + "1,2\n" * 500_001, WIDE_FLAGS, "line 500002: there are more than 500000 rows"),
]


def test_a_table_that_cannot_be_read_is_refused_with_the_cause():
    for text, flags, cause in REFUSALS:
        assert cause in show(text, flags, status=2), cause


def test_diff_compares_two_tables_or_two_columns_and_allows_for_rounding(tmp_path):
    (tmp_path / "base").write_text("N,Triton,Torch\n1,0.1,9.0\n2,8.0,16.0\n")
    (tmp_path / "head").write_text("N,Triton,Torch\n1,0.2,9.0\n2,12.0,16.0\n")

    def diff(*args, status):
        done = kernelpace("diff", "--json", *WIDE_FLAGS.split(), *args, cwd=tmp_path, status=status)
        return statuses(json.loads(done.stdout))

    found = diff("base", "head", status=1)
    assert [name for name in found if found[name] == "regression"] == ["N=2 Triton"]
    assert set(diff("base", "--axis", "column=Torch,Triton", status=0).values()) == {"improvement"}


def suite(columns, tool="command"):
    run = 'cp table.csv "$KERNELPACE_OUTPUT"'
    text = f"suites:\n  - name: s\n    tool: {tool}\n    run: {run}\n    columns: {columns}\n"
    return {"kernelpace.yml": text}


def test_a_command_suite_writes_a_table(repo):
    columns = "{name: [op, n], value: score, unit: points, better: higher, where: {ok: 1}}"
    table = "op,n,ok,score\nblur,3,1,%s\nsum,3,1,50\nfft,3,0,0\n"
    repo.commit(suite(columns) | {"table.csv": table % 100})
    repo.write({"table.csv": table % 80})
    assert statuses(repo.compare(status=1)) == {"blur n=3": "regression", "sum n=3": "untouched"}
    repo.write({"table.csv": "op,n,ok,points\nblur,3,1,100\n"})
    assert 'there is no column "score"' in rows(repo.compare(status=1))["blur n=3"]["reason"]


def test_a_head_that_changes_the_columns_changes_them_for_both_sides(repo):
    repo.commit(suite("{name: op, unit: ms}") | {"table.csv": "op,t\nblur,100.25\n"})
    repo.write(suite("{name: op, unit: us}") | {"table.csv": "op,t\nblur,200.25\n"})
    report = repo.compare(status=1)
    assert statuses(report) == {"blur t": "regression"} and "run_changed" in warnings(report)


def test_mistakes_in_a_suites_columns_name_their_line(repo):
    repo.commit(suite("{name: op, unit: ms}") | {"table.csv": "op,t\nblur,1\n"})
    for files, cause in (
        (suite("{value: t}"), 'line 5: columns needs "name"'),
        (suite("{name: op, units: ms}"), 'line 5: unknown key "units"'),
        (suite("{name: op}", "process"), 'line 2: "columns" needs tool: command'),
    ):
        repo.write(files)
        assert cause in repo.run_compare(status=2).stderr


def test_upload_sends_a_table(server, repo):
    commit = repo.commit({"table.csv": WIDE})
    flags = ["--server", server.url, "--project", "lib", "--no-probe", *WIDE_FLAGS.split()]
    env = {"KERNELPACE_TOKEN": server.token("upload")}
    kernelpace("upload", "table.csv", *flags, cwd=repo.path, env=env)
    report = server.get(f"/projects/lib/compare?head={commit}").json
    assert rows(report)["N=512 Torch"]["head"] == 4e6
