"""Keys are never used twice, and a deletion leaves no orphan."""
import collections
import re
import sqlite3
import subprocess

import pytest

import stored
from standins.github import GitHub
from support import SECRET, TOP, Server, opened, result_file, scripted, wait_for

FIRST = stored.MIGRATIONS[0]
# Columns that are named like a foreign key, and are none.
NO_REFERENCES = {
    ("project", "forge_app_id"),
    ("command", "comment_id"),
    ("command", "author_id"),
    ("posted", "comment_id"),
    ("job", "token_id"),
    ("oauth_app", "client_id"),
    ("forge_session", "account_id"),
}
OUTLIVE_PROJECTS = {"used_name", "oauth_app", "forge_session"}
FEW_ROWS = {"token", "session", "forge_session", "runner"}
# Nothing holds these tables' ids beyond one transaction.
PASSING_IDS = {"result", "warning"}


@pytest.fixture
def forge():
    with GitHub() as started:
        yield started


@pytest.fixture
def db(tmp_path, forge):
    """The stored database of schema 1, after a server has migrated it."""
    stored.restore(tmp_path, stored.unpacked(FIRST), forge)
    forge.fail(times=float("inf"))  # So that the outbox keeps its rows.
    assert Server(tmp_path).stop() == 0
    forge.recover()
    with opened(tmp_path / "data" / "kernelpace.db") as connection:
        connection.execute("PRAGMA foreign_keys = ON")
        yield connection
        assert connection.execute("PRAGMA foreign_key_check").fetchall() == []


def column(db, sql, *values):
    return [row[0] for row in db.execute(sql, values)]


def columns(db, table):
    return column(db, "SELECT name FROM pragma_table_info(?)", table)


def counts(db):
    return {table: column(db, f"SELECT count(*) FROM {table}")[0] for table in stored.tables(db)}


def lost_by(db, deletion):
    before = counts(db)
    db.execute(deletion)
    return {table: before[table] - now for table, now in counts(db).items() if now != before[table]}


def foreign_keys(db):
    """Each as its table, its columns, its parent and its action."""
    return [
        (table, names.split(","), parent, action)
        for table in stored.tables(db)
        for names, parent, action in db.execute(
            'SELECT group_concat("from"), "table", on_delete FROM pragma_foreign_key_list(?)'
            " GROUP BY id",
            [table],
        )
    ]


def rows_of(db, table, names):
    return sorted(db.execute(f"SELECT {', '.join(names)} FROM {table}"), key=repr)


def test_the_migration_keeps_every_row_and_counter():
    """No server runs here, as it would go on with what the database has left to do."""
    db = sqlite3.connect(":memory:", isolation_level=None)
    contents = bytearray(stored.unpacked(FIRST))
    contents[18:20] = b"\1\1"  # A database in memory has no write-ahead log.
    db.deserialize(contents)
    db.execute("UPDATE sqlite_sequence SET seq = seq + 50")
    counters = set(db.execute("SELECT name, seq FROM sqlite_sequence"))
    names = {table: columns(db, table) for table in stored.tables(db)}
    before = {table: rows_of(db, table, names[table]) for table in names}
    others = "SELECT name FROM sqlite_schema WHERE type != 'table' AND sql IS NOT NULL"
    indexes_views_and_triggers = set(column(db, others))
    assert len(before) > 20 and all(before.values())

    for migration in stored.MIGRATIONS[1:]:
        db.executescript(migration.read_text())
    assert {table: rows_of(db, table, names[table]) for table in names} == before
    assert indexes_views_and_triggers <= set(column(db, others))
    now = db.execute("SELECT name, seq FROM sqlite_sequence").fetchall()
    assert counters <= set(now) and len(dict(now)) == len(now)
    assert db.execute("SELECT key, name FROM project").fetchall() == [
        ("lib", "lib"),
        ("open", "open"),
    ]


def test_the_newest_migration_shows_every_table_as_it_is(db):
    text = stored.MIGRATIONS[-1].read_text()
    for table in stored.tables(db):
        (definition,) = column(db, "SELECT sql FROM sqlite_schema WHERE name = ?", table)
        body = re.escape("(" + definition.partition("(")[2])
        explained = rf"^--.*\nCREATE TABLE (IF NOT EXISTS |new_)?{table} {body};"
        assert len(re.findall(explained, text, re.M)) == 1, table


def test_every_reference_is_a_foreign_key_that_says_what_a_deletion_does(db):
    keys = foreign_keys(db)
    assert [key for key in keys if key[3] not in ("CASCADE", "SET NULL")] == []
    covered = {(table, name) for table, names, _, _ in keys for name in names}
    references = {
        (table, name)
        for table in stored.tables(db)
        for name in columns(db, table)
        if name.endswith("_id")
    }
    assert references - covered == NO_REFERENCES


def test_every_table_goes_with_its_project(db):
    cascades = [(key[0], key[2]) for key in foreign_keys(db) if key[3] == "CASCADE"]
    reached = {"project"}
    while more := {child for child, parent in cascades if parent in reached} - reached:
        reached |= more
    assert set(stored.tables(db)) - reached == OUTLIVE_PROJECTS


def test_no_cascade_scans_a_large_table(db):
    scanned = set()
    for table, names, _, _ in foreign_keys(db):
        found = " AND ".join(f"{name} = ?" for name in names)
        plan = db.execute(f"EXPLAIN QUERY PLAN DELETE FROM {table} WHERE {found}", names)
        scanned |= {step[3].split()[1] for step in plan if step[3].startswith("SCAN")}
    assert scanned == FEW_ROWS


def statements():
    """The store's SQL, with its macros expanded and its pieces joined."""
    sources = sorted((TOP / "server" / "store").glob("*.c"))
    text = subprocess.check_output(["cc", "-E", "-P", f"-I{TOP}", *sources], text=True)
    piece = r'"((?:[^"\\\n]|\\.)*)"'
    for pieces in re.finditer(rf"(?:{piece}\s*)+", text):
        sql = "".join(re.findall(piece, pieces[0]))
        if re.match("SELECT|WITH|INSERT|REPLACE|UPDATE|DELETE", sql):
            yield sql


def test_the_fixed_statistics_lead_no_query_through_all_results(db):
    about_results = [sql for sql in statements() if re.search(r"\bresult\b", sql)]
    assert len(about_results) > 10
    for sql in about_results:
        for *_, step in db.execute(f"EXPLAIN QUERY PLAN {sql}", collections.defaultdict(int)):
            assert not re.search(r"(SCAN|BLOOM FILTER ON) result\b|ANY\(run_id", step), sql


def test_deleting_a_benchmark_takes_no_longer_beside_more_benchmarks(db):
    """In SQLite's steps. It has no index for this, but skips from run to run."""

    def steps_beside(others):
        db.executescript(
            f"""
            BEGIN;
            WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {others})
            INSERT INTO benchmark (project_id, suite, name, instrument, params)
            SELECT 1, 'more', i, '', '{{}}' FROM n;
            INSERT INTO result (run_id, benchmark_id, status, unit, higher_is_better, statistic,
                                batch, resolution, metrics, pairs)
            SELECT run.id, benchmark.id, 'ok', 'ns', 0, '', 1, 0, '{{}}', x''
            FROM run, benchmark WHERE suite = 'more';
            """
        )
        steps = []
        db.set_progress_handler(lambda: steps.append(1), 1)
        db.execute("DELETE FROM benchmark WHERE id = 1")
        db.set_progress_handler(None, 1)
        db.execute("ROLLBACK")
        return len(steps)

    assert 0 < steps_beside(1000) <= 2 * steps_beside(1)


def test_no_id_that_is_held_comes_again(db):
    reusing = {
        table
        for table, definition in db.execute("SELECT name, sql FROM sqlite_schema")
        if re.search(r"^ +id +INTEGER PRIMARY KEY(?! AUTOINCREMENT)", definition or "", re.M)
    }
    assert reusing == PASSING_IDS


def test_a_deleted_project_leaves_only_its_name_and_what_all_projects_share(db):
    assert lost_by(db, "DELETE FROM project WHERE name = 'open'") == {"project": 1}
    db.execute("DELETE FROM project WHERE name = 'lib'")
    left = {table for table, count in counts(db).items() if count}
    assert left == {"token", "session", "runner", "used_name"}
    assert column(db, "SELECT id FROM token WHERE role = 'upload'") == []
    assert column(db, "SELECT job_id FROM runner") == [None]


@pytest.mark.parametrize(
    "deletion, lost",
    [
        (
            "DELETE FROM run WHERE id = 1",
            dict(run=1, upload=1, result=2, result_samples=1, run_values=1),
        ),
        *(
            (
                f"DELETE FROM run WHERE id = (SELECT {side}_run_id FROM measurement)",
                dict(run=1, result=1, result_samples=1, run_values=1, measurement=1)
                | dict(kernel_findings=1, warning=1),
            )
            for side in ("base", "head")
        ),
        (
            "DELETE FROM job WHERE id = 1",
            dict(job=1, job_log=1, measurement=1, kernel_findings=1, warning=1)
            | dict(run=2, result=2, result_samples=2, run_values=2),
        ),
        ("DELETE FROM job WHERE id = 2", dict(job=1, job_log=1)),
        (
            "DELETE FROM benchmark WHERE name = 'blur'",
            dict(benchmark=1, result=2, result_samples=2, acknowledgement=1),
        ),
    ],
    ids=["upload", "base run", "head run", "done job", "running job", "benchmark"],
)
def test_a_deletion_takes_what_belongs_to_the_row_and_the_rest_still_reads(
    deletion, lost, db, tmp_path, keep
):
    assert lost_by(db, deletion) == lost
    server = keep(Server(tmp_path))
    asked = stored.READER_ASKS + stored.ADMIN_ASKS + [f"{stored.LIB}/pulls/2"]
    answers = {path: server.get(path).status for path in asked}
    assert set(answers.values()) <= {200, 202, 404}, answers
    for listing in ("/jobs", "/runners", f"{stored.LIB}/pulls", f"{stored.LIB}/benchmarks"):
        assert answers[listing] == 200


def test_the_next_job_takes_the_place_of_a_deleted_first(db):
    sibling = (
        "INSERT INTO job (project_id, state, origin, priority, pull, first_id, head, merge_base,"
        " untrusted, kind, created_ms) SELECT project_id, state, origin, priority, pull, id, head,"
        " merge_base, untrusted, kind, created_ms FROM job WHERE id = 1"
    )
    second, third = (db.execute(sibling).lastrowid for _ in range(2))
    for job in (1, third):
        values = [str(job)]
        db.execute(
            "INSERT INTO outbox (project_id, kind, subject) VALUES (1, 'announcement', ?)", values
        )
        db.execute("INSERT INTO posted VALUES (1, 'announcement', ?, 'sent', NULL)", values)

    db.execute("DELETE FROM job WHERE id = 1")
    assert column(db, "SELECT first_id FROM job WHERE pull = 1 ORDER BY id") == [None, second]
    assert column(db, "SELECT job_id FROM pull WHERE number = 1") == [second]
    for table in ("outbox", "posted"):
        announced = column(db, f"SELECT subject FROM {table} WHERE kind = 'announcement'")
        assert announced == [str(third)]
    db.execute("DELETE FROM job WHERE pull = 1")
    assert column(db, "SELECT job_id FROM pull WHERE number = 1") == [None]


def test_a_new_project_of_a_deleted_ones_name_gets_none_of_its_ids(db, tmp_path, keep):
    held = ("project", "job", "run", "benchmark")
    highest = {table: column(db, f"SELECT max(id) FROM {table}")[0] for table in held}
    db.execute("DELETE FROM project")
    server = keep(Server(tmp_path))
    server.add_project(repository="/srv/lib.git")
    server.queue("v1", "main")
    server.upload(1, result_file(resize=1), time=1)
    # This widens the first benchmark's span of time, which must not use up an id.
    server.upload(2, result_file(resize=1, blur=1), time=10**9)
    ids = {table: column(db, f"SELECT id - ? FROM {table}", highest[table]) for table in held}
    assert {table: sorted(found) for table, found in ids.items()} == dict(
        project=[1], job=[1], run=[1, 2], benchmark=[1, 2]
    )


def test_a_key_outlasts_a_renaming_and_is_never_given_again(db, tmp_path, keep):
    with pytest.raises(sqlite3.IntegrityError, match="never changes"):
        db.execute("UPDATE project SET key = 'other'")
    db.execute("UPDATE project SET name = 'renamed' WHERE name = 'lib'")
    db.execute("DELETE FROM project WHERE name = 'open'")
    server = keep(Server(tmp_path))
    assert server.post("/projects", {"name": "renamed"}).status == 409
    for name in ("lib", "OPEN", "fresh"):
        server.add_project(name)
    assert server.call("PATCH", "/projects/renamed", {"public": True}).status == 200
    assert column(db, "SELECT key FROM project ORDER BY id") == ["lib", "lib~2", "OPEN~2", "fresh"]
    assert "renamed" not in column(db, "SELECT name FROM used_name")


def test_comments_and_folders_follow_the_key(forge, repo, tmp_path, keep, start_runner):
    base = repo.commit(scripted(a=100))
    head = repo.commit(scripted(a=200))
    server = keep(Server(tmp_path))
    pull = forge.open_pull(base, head)

    def measure_as(name, head):
        forge.send_hooks_to(f"{server.url}/api/v1/projects/{name}/webhook", SECRET)
        forge.change(pull, head=head)
        wait_for(lambda: any(head[:7] in c.text for c in forge.comments_by_us(pull)), "a comment")
        markers = [comment.text.splitlines()[0] for comment in forge.comments_by_us(pull)]
        return markers, sorted(path.name for path in (tmp_path / "runner").glob("[!.]*/"))

    def change(sql):
        with opened(server.data / "kernelpace.db") as db:
            db.executescript(f"PRAGMA foreign_keys = ON; {sql}")

    settings = dict(forge=forge.settings, repository=str(repo.path), poll="off")
    server.add_project(**settings)
    start_runner(server, "--no-sandbox")
    first = (["<!-- kernelpace lib -->"], ["lib"])
    assert measure_as("lib", repo.commit(scripted(a=300))) == first

    # Without the comment's id, only its marker can find it.
    change("UPDATE project SET name = 'renamed'; DELETE FROM posted")
    assert measure_as("renamed", repo.commit(scripted(a=400))) == first

    change("DELETE FROM project")
    server.add_project(**settings)
    assert measure_as("lib", repo.commit(scripted(a=500))) == (
        ["<!-- kernelpace lib -->", "<!-- kernelpace lib~2 -->"],
        ["lib", "lib~2"],
    )
