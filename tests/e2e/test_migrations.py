"""A database of any released version opens with all its data, and any other is left as it is."""
import json
from urllib.parse import quote

import pytest

import stored
from standins.github import GitHub
from support import Server, kernelpace, opened, result_file, statuses


@pytest.mark.parametrize("migration", stored.MIGRATIONS, ids=lambda path: path.stem)
def test_a_stored_database_of_each_version_has_all_its_data(migration, tmp_path, keep):
    name = stored.DATABASES / migration.stem
    assert name.with_suffix(".json").exists(), "store a database with tests/e2e/stored.py"
    record = json.loads(name.with_suffix(".json").read_text())
    assert record["migration"] == stored.fingerprint(migration), (
        f"{migration.name} has changed. If it was released, undo that and add a new migration. "
        "If not, run tests/e2e/stored.py --replace"
    )
    (tmp_path / "as-stored.db").write_bytes(stored.unpacked(migration))
    assert stored.empty_tables(tmp_path / "as-stored.db") == []
    database = tmp_path / "data" / "kernelpace.db"
    with GitHub() as forge:
        stored.restore(tmp_path, stored.unpacked(migration), forge)
        assert version_of(database) == stored.MIGRATIONS.index(migration) + 1
        server = keep(Server(tmp_path))
        stored.check(server, forge, record)
        assert server.stop() == 0
    assert version_of(database) == len(stored.MIGRATIONS)
    with opened(database) as connection:
        assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert connection.execute("PRAGMA foreign_key_check").fetchall() == []


def version_of(database):
    with opened(database) as connection:
        return connection.execute("PRAGMA user_version").fetchone()[0]


def test_no_released_migration_has_been_removed_or_renamed():
    assert {path.stem for path in stored.DATABASES.glob("*.json")} <= {
        path.stem for path in stored.MIGRATIONS
    }


def test_a_newer_database_is_refused_untouched(tmp_path):
    path, known = tmp_path / "kernelpace.db", len(stored.MIGRATIONS)
    with opened(path) as database:
        database.execute(f"PRAGMA user_version = {known + 1}")
    before = path.read_bytes()
    done = kernelpace("serve", "--data", tmp_path, "--listen", "127.0.0.1:0", status=3)
    assert f"a newer kernelpace wrote it (schema {known + 1}, and this one knows" in done.stderr
    assert path.read_bytes() == before


def test_nvbench_histories_from_other_gpu_indexes_carry_on(tmp_path, keep):
    """In schema 1, one state ran on the GPUs 3 and 5 in turn, and so had two histories."""
    with GitHub() as forge:
        stored.restore(tmp_path, stored.unpacked(stored.MIGRATIONS[0]), forge)
    with opened(tmp_path / "data" / "kernelpace.db") as connection:
        connection.executescript(
            """
            UPDATE benchmark SET name = 'copy [Device=3 N=16]', group_name = 'copy',
                params = '{"Device":"3","N":"16"}' WHERE name = 'resize';
            INSERT INTO benchmark (id, project_id, suite, name, instrument, group_name, params)
            SELECT 99, project_id, suite, 'copy [Device=5 N=16]', instrument, group_name,
                '{"Device":"5","N":"16"}' FROM benchmark WHERE group_name = 'copy';
            UPDATE result SET benchmark_id = 99 WHERE value = 102;
            """
        )
    server = keep(Server(tmp_path))
    name = "copy [Device=0 N=16]"
    server.upload(9, result_file({"gpu.name": "Scripted"}, **{name: 400}), parent=3)
    assert statuses(server.own_report(9)) == {name: "regression", "old": "ignored"}
    points = server.get(f"{stored.LIB}/history?benchmark={quote(name)}").json["points"]
    assert [point["value"] for point in points] == [101, 102, 151, 400]
    assert len(server.get(f"{stored.LIB}/benchmarks?search=copy").json["benchmarks"]) == 1
