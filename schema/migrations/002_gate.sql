-- Nothing says which way is better, so a change cannot be judged. It is shown as lower.
ALTER TABLE result ADD COLUMN direction_unknown INTEGER NOT NULL DEFAULT 0;

-- Its error is the machine's or the network's, and not the commit's.
ALTER TABLE run ADD COLUMN unavailable INTEGER NOT NULL DEFAULT 0;

-- The commit that merged it. After a squash or a rebase, nothing else links the two.
ALTER TABLE pull ADD COLUMN merge_commit TEXT;
CREATE INDEX pull_by_merge_commit ON pull (project_id, merge_commit) WHERE merge_commit IS NOT NULL;

-- By our clock. A command does not accept results that came after it.
ALTER TABLE command ADD COLUMN received_ms INTEGER;

-- Any cause can be accepted, and a later acknowledgement stands beside an earlier one.
CREATE TABLE new_acknowledgement (
    id           INTEGER PRIMARY KEY AUTOINCREMENT,
    project_id   INTEGER NOT NULL REFERENCES project (id),
    scope        TEXT NOT NULL, -- Where it holds: 'pull/N', 'branch/NAME' or 'commit/SHA'.
    commit_sha   TEXT,          -- The head that was on show.
    cause        TEXT NOT NULL, -- A code from core/model/cause.c.
    benchmark_id INTEGER REFERENCES benchmark (id), -- NULL for a whole report's cause.
    testbed      TEXT,
    change       REAL,          -- With head, the row's figures as they were shown.
    head         REAL,
    who          TEXT NOT NULL,
    reason       TEXT NOT NULL,
    created_ms   INTEGER NOT NULL
) STRICT;
INSERT INTO sqlite_sequence
SELECT 'new_acknowledgement', seq FROM sqlite_sequence WHERE name = 'acknowledgement';
INSERT INTO new_acknowledgement
SELECT id, project_id, scope, NULL, 'regression', benchmark_id, testbed, change, NULL, who, reason, created_ms
FROM acknowledgement;
DROP TABLE acknowledgement;
ALTER TABLE new_acknowledgement RENAME TO acknowledgement;
CREATE INDEX acknowledgement_by_scope ON acknowledgement (project_id, scope);

-- NVBench's states were named by their GPU's index, as in "copy [Device=4 N=16]". The GPUs of a run
-- are now counted from 0, so each stored result moves to the name that it would get today.
CREATE TEMP TABLE state AS
SELECT id, project_id, suite, group_name, CAST(params ->> 'Device' AS INTEGER) AS device,
       substr(name, length(group_name || ' [Device=' || (params ->> 'Device')) + 1) AS rest
FROM benchmark
WHERE instr(name, group_name || ' [Device=' || (params ->> 'Device')) = 1
  AND params ->> 'Device' = CAST(CAST(params ->> 'Device' AS INTEGER) AS TEXT);
DELETE FROM state WHERE project_id NOT IN (SELECT project_id FROM state WHERE device > 0);
CREATE UNIQUE INDEX temp.state_by_id ON state (id);

CREATE TEMP TABLE move AS
SELECT result_id, run_id, old_id, rank, group_name || ' [Device=' || rank || rest AS name,
       NULL AS new_id
FROM (SELECT result.id AS result_id, run_id, state.id AS old_id, device_index, group_name, rest,
             dense_rank() OVER (PARTITION BY run_id, suite, group_name ORDER BY device_index) - 1 AS rank
      FROM result JOIN (SELECT id, suite, group_name, rest, device AS device_index FROM state) AS state
           ON state.id = benchmark_id
      WHERE EXISTS (SELECT 1 FROM temp.state))
WHERE rank != device_index;

INSERT INTO benchmark (project_id, suite, name, instrument, group_name, params, archived, from_ms, until_ms)
SELECT project_id, suite, moved.name, instrument, group_name,
       json_set(params, '$.Device', CAST(rank AS TEXT)), archived, from_ms, until_ms
FROM (SELECT DISTINCT old_id, rank, name FROM move) AS moved JOIN benchmark ON id = old_id
WHERE true ORDER BY id
ON CONFLICT DO UPDATE SET
    archived = archived AND excluded.archived,
    from_ms = coalesce(min(from_ms, excluded.from_ms), from_ms, excluded.from_ms),
    until_ms = coalesce(max(until_ms, excluded.until_ms), until_ms, excluded.until_ms);
UPDATE move SET new_id = (
    SELECT new.id FROM benchmark AS old JOIN benchmark AS new USING (project_id, suite, instrument)
    WHERE old.id = old_id AND new.name = move.name);

-- In two steps, since one result of a run can take the place that another is leaving.
PRAGMA defer_foreign_keys = ON;
UPDATE result SET benchmark_id = -new_id FROM move WHERE result_id = result.id;
UPDATE result SET benchmark_id = -benchmark_id WHERE id IN (SELECT result_id FROM move);
UPDATE acknowledgement SET benchmark_id = new_id
FROM (SELECT old_id, min(new_id) AS new_id FROM move GROUP BY old_id) WHERE old_id = benchmark_id;
CREATE INDEX result_by_benchmark ON result (benchmark_id);
DELETE FROM benchmark WHERE id IN (SELECT old_id FROM move)
  AND NOT EXISTS (SELECT 1 FROM result WHERE benchmark_id = benchmark.id);
DROP INDEX result_by_benchmark;
-- These copies name benchmarks by id. The store writes them anew after a migration.
DELETE FROM run_values WHERE run_id IN (SELECT run_id FROM move);
DROP TABLE move;
DROP TABLE state;
