-- Schema 2, whole: every table, index, view and trigger is defined here, as it is now.
--
-- * Columns that end in _ms are milliseconds; where they are moments, since 1970.
-- * An id that is held outside its transaction (by a person, a runner, a comment, a blob or the
--   outbox's sender) is AUTOINCREMENT, so that it is not used again after a deletion.
-- * Deleting a row deletes what belongs to it (CASCADE), and clears what only mentions it (SET NULL).
--   Each foreign key has an index, except in tables of a few rows, and result's benchmark_id.
--
-- SQLite cannot alter a constraint, so each table X is made as new_X, filled from schema 1's, and
-- renamed. The store runs this in one transaction with foreign keys off, and checks them at its end.

CREATE TEMP TABLE old_sequence AS SELECT name, seq FROM sqlite_sequence;
DROP TRIGGER job_added;
DROP TRIGGER job_moved;
DROP TRIGGER run_moved;
DROP VIEW outbox_slot;

-- == Projects and access ==========================================================================

-- A repository whose benchmarks are followed, with its settings.
CREATE TABLE new_project (
    id             INTEGER PRIMARY KEY AUTOINCREMENT,
    key            TEXT NOT NULL UNIQUE COLLATE NOCASE, -- Marks its comments and runners' folders.
    name           TEXT NOT NULL UNIQUE COLLATE NOCASE,
    repository     TEXT,             -- A URL, or a path on the runner. Never taken from a webhook.
    default_branch TEXT,             -- NULL: whichever the forge's events name.
    public         INTEGER NOT NULL, -- Readable without a token.
    webhook_secret TEXT NOT NULL,    -- In the clear, since checking a signature needs it.
    forge_kind     TEXT NOT NULL,
    forge_api_url  TEXT,
    forge_repo     TEXT,
    forge_token    TEXT,
    forge_app_id   TEXT,             -- With its key, a GitHub App in place of the token.
    forge_app_key  TEXT,
    measure        TEXT NOT NULL,    -- Which pull requests: 'all', 'ready', 'labelled' or 'none'.
    label          TEXT NOT NULL,
    informational  INTEGER NOT NULL, -- No status of ours blocks a merge.
    build_network  INTEGER NOT NULL, -- Builds may use the network.
    poll_ms        INTEGER NOT NULL, -- How often the forge is asked what changed; 0: never.
    drift_tag      TEXT,             -- The default branch is measured against it,
    drift_ms       INTEGER NOT NULL, -- this often.
    notify_url     TEXT,             -- Hears of regressions on the default branch. It is a secret.
    runner_labels  TEXT NOT NULL DEFAULT '[]', -- A JSON array. Its jobs' runners have them all.
    created_ms     INTEGER NOT NULL,
    turn           INTEGER NOT NULL DEFAULT 0, -- Highest in the project that was served last.

    -- How calls to the forge have gone.
    polled_ms      INTEGER,          -- When the last complete poll began.
    paused_ms      INTEGER NOT NULL DEFAULT 0, -- Until when it is down, or limits our rate.
    forge_error    TEXT,
    notify_error   TEXT,
    former_name    TEXT COLLATE NOCASE, -- Its webhook is still taken at that name's address.
    deleted        INTEGER NOT NULL DEFAULT 0, -- Nothing shows it, and its rows go bit by bit.
    benchmarks_version INTEGER NOT NULL DEFAULT 0, -- Grows when any of its benchmarks changes.
    posts          INTEGER AS (forge_token IS NOT NULL OR forge_app_key IS NOT NULL)
) STRICT;
INSERT INTO new_project
SELECT id, name, name, repository, default_branch, public, webhook_secret, forge_kind,
       forge_api_url, forge_repo, forge_token, forge_app_id, forge_app_key, measure, label,
       informational, build_network, poll_ms, drift_tag, drift_ms, notify_url, runner_labels,
       created_ms, turn, polled_ms, paused_ms, forge_error, notify_error, NULL, 0, 0
FROM project;
DROP TABLE project; ALTER TABLE new_project RENAME TO project;

-- Each name that a project was ever created with. The first such project's key is the name, and the
-- Nth's is NAME~N. The row outlives them, so that no project inherits another's comments or folders.
CREATE TABLE used_name (
    name TEXT PRIMARY KEY COLLATE NOCASE,
    uses INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
INSERT INTO used_name SELECT name, 1 FROM project;

-- What a person, a runner or a CI job presents to the API.
CREATE TABLE new_token (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    hash       TEXT NOT NULL UNIQUE, -- SHA-256. Tokens are random, so it needs no salt.
    name       TEXT NOT NULL,
    role       TEXT NOT NULL CHECK (role IN ('admin', 'runner', 'upload', 'read')),
    project_id INTEGER REFERENCES project (id) ON DELETE CASCADE, -- NULL: every project.
    temporary  INTEGER NOT NULL,     -- Ends when the server next starts.
    created_ms INTEGER NOT NULL
) STRICT;
INSERT INTO new_token SELECT * FROM token;
DROP TABLE token; ALTER TABLE new_token RENAME TO token;

-- A browser that has signed in. It has its token's rights, and ends with it.
CREATE TABLE new_session (
    hash       TEXT PRIMARY KEY, -- SHA-256 of the cookie.
    token_id   INTEGER NOT NULL REFERENCES token (id) ON DELETE CASCADE,
    expires_ms INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
INSERT INTO new_session SELECT * FROM session;
DROP TABLE session; ALTER TABLE new_session RENAME TO session;

-- An OAuth application on a forge, through which people sign in.
CREATE TABLE oauth_app (
    id            INTEGER PRIMARY KEY AUTOINCREMENT,
    kind          TEXT NOT NULL,
    url           TEXT NOT NULL UNIQUE COLLATE NOCASE, -- The forge's site.
    client_id     TEXT NOT NULL,
    client_secret TEXT NOT NULL
) STRICT;

-- A browser whose person has signed in with a forge.
CREATE TABLE forge_session (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    hash       TEXT NOT NULL UNIQUE, -- SHA-256 of the cookie.
    app_id     INTEGER NOT NULL REFERENCES oauth_app (id) ON DELETE CASCADE,
    name       TEXT NOT NULL,        -- With account_id, who they are on the forge.
    account_id INTEGER NOT NULL,
    tokens     BLOB NOT NULL,        -- The forge's, sealed with the cookie: useless in a backup.
    expires_ms INTEGER NOT NULL
) STRICT;

-- What the forge last said that the person may do in a project's repository.
CREATE TABLE forge_access (
    session_id INTEGER NOT NULL REFERENCES forge_session (id) ON DELETE CASCADE,
    project_id INTEGER NOT NULL REFERENCES project (id) ON DELETE CASCADE,
    access     TEXT NOT NULL CHECK (access IN ('none', 'unconfirmed', 'read', 'write')),
    checked_ms INTEGER NOT NULL,
    PRIMARY KEY (session_id, project_id)
) STRICT, WITHOUT ROWID;
CREATE INDEX forge_access_by_project ON forge_access (project_id);

-- == Repositories and forges ======================================================================

-- A commit that a runner, an upload or the forge has named. What nobody has told us is NULL.
CREATE TABLE new_git_commit (
    project_id INTEGER NOT NULL REFERENCES project (id) ON DELETE CASCADE,
    sha        TEXT NOT NULL,
    parents    TEXT, -- Full ids with a space between, the first parent first.
    subject    TEXT,
    author     TEXT,
    time_ms    INTEGER,
    config     TEXT, -- Its kernelpace.yml. The first one stays, so nobody can loosen it later.
    PRIMARY KEY (project_id, sha)
) STRICT, WITHOUT ROWID;
INSERT INTO new_git_commit SELECT * FROM git_commit;
DROP TABLE git_commit; ALTER TABLE new_git_commit RENAME TO git_commit;

-- Where each branch and tag was last seen.
CREATE TABLE new_ref (
    project_id INTEGER NOT NULL REFERENCES project (id) ON DELETE CASCADE,
    name       TEXT NOT NULL,
    sha        TEXT NOT NULL,
    PRIMARY KEY (project_id, name)
) STRICT, WITHOUT ROWID;
-- Schema 1 took an expression such as main~5 for a branch's name.
INSERT INTO new_ref SELECT * FROM ref WHERE name NOT GLOB '*[~^]*';
DROP TABLE ref; ALTER TABLE new_ref RENAME TO ref;

-- A pull request. What only the forge tells is NULL or 0 if there have only been uploads.
CREATE TABLE new_pull (
    project_id   INTEGER NOT NULL REFERENCES project (id) ON DELETE CASCADE,
    number       INTEGER NOT NULL,
    head         TEXT NOT NULL,
    -- This and its later jobs make up the head's report, with the head's jobs in CI.
    job_id       INTEGER REFERENCES job (id) ON DELETE SET NULL,
    old_head     TEXT,             -- The head that this one replaced.
    title        TEXT,
    branch       TEXT,
    base         TEXT,
    base_branch  TEXT,
    fetch_ref    TEXT,
    closed       INTEGER NOT NULL,
    from_fork    INTEGER NOT NULL,
    wanted       INTEGER NOT NULL, -- The project's settings have it measured.
    approved     TEXT,             -- The commit of a fork that a maintainer let run.
    note         TEXT,             -- Our answer to the last command.
    head_ms      INTEGER NOT NULL, -- By the forge's clock, the head is no newer than this.
    updated_ms   INTEGER NOT NULL, -- By the forge's clock; orders its events.
    merge_commit TEXT,             -- After a squash or a rebase, nothing else links the two.
    PRIMARY KEY (project_id, number)
) STRICT, WITHOUT ROWID;
INSERT INTO new_pull SELECT *, NULL FROM pull;
DROP TABLE pull; ALTER TABLE new_pull RENAME TO pull;
CREATE INDEX pull_by_head ON pull (project_id, head);
CREATE INDEX pull_open ON pull (project_id, number) WHERE NOT closed;
CREATE INDEX pull_by_merge_commit ON pull (project_id, merge_commit) WHERE merge_commit IS NOT NULL;
CREATE INDEX pull_by_job ON pull (job_id) WHERE job_id IS NOT NULL;

-- A comment that is addressed to us. It stays, so that none is obeyed twice.
CREATE TABLE new_command (
    project_id  INTEGER NOT NULL REFERENCES project (id) ON DELETE CASCADE,
    comment_id  INTEGER NOT NULL,
    pull        INTEGER NOT NULL,
    head        TEXT,             -- The pull request's when the comment came, if we knew it.
    text        TEXT NOT NULL,
    author      TEXT NOT NULL,
    author_id   INTEGER NOT NULL,
    created_ms  INTEGER NOT NULL, -- By the forge's clock.
    received_ms INTEGER,          -- By ours. A command does not accept results that came after it.
    author_writes INTEGER,        -- As the comment's webhook said, if it did.
    PRIMARY KEY (project_id, comment_id)
) STRICT, WITHOUT ROWID;
INSERT INTO new_command SELECT *, NULL, NULL FROM command;
DROP TABLE command; ALTER TABLE new_command RENAME TO command;

-- Webhooks that were acted on, so that a redelivery is not.
CREATE TABLE new_delivery (
    project_id  INTEGER NOT NULL REFERENCES project (id) ON DELETE CASCADE,
    id          TEXT NOT NULL,
    received_ms INTEGER NOT NULL,
    PRIMARY KEY (project_id, id)
) STRICT, WITHOUT ROWID;
INSERT INTO new_delivery SELECT * FROM delivery;
DROP TABLE delivery; ALTER TABLE new_delivery RENAME TO delivery;

-- What became of each project's latest webhooks, for its settings page.
CREATE TABLE new_delivery_log (
    id          INTEGER PRIMARY KEY AUTOINCREMENT,
    project_id  INTEGER NOT NULL REFERENCES project (id) ON DELETE CASCADE,
    event       TEXT,
    outcome     TEXT NOT NULL, -- 'taken', 'ignored' or 'refused'.
    reason      TEXT,
    job_id      INTEGER REFERENCES job (id) ON DELETE SET NULL,
    received_ms INTEGER NOT NULL
) STRICT;
INSERT INTO new_delivery_log SELECT * FROM delivery_log;
DROP TABLE delivery_log; ALTER TABLE new_delivery_log RENAME TO delivery_log;
CREATE INDEX delivery_log_by_project ON delivery_log (project_id, id);
CREATE INDEX delivery_log_by_job ON delivery_log (job_id) WHERE job_id IS NOT NULL;

-- What has to be done on a forge. A row names its subject and holds no text: that is written when
-- it is sent, so an older verdict cannot follow a newer one.
CREATE TABLE new_outbox (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    project_id INTEGER NOT NULL REFERENCES project (id) ON DELETE CASCADE,
    kind       TEXT NOT NULL CHECK (kind IN ('status', 'comment', 'command', 'announcement')),
    subject    TEXT NOT NULL,              -- A commit, or the number of a pull request, comment or job.
    version    INTEGER NOT NULL DEFAULT 0, -- Grows when the subject changes again.
    attempts   INTEGER NOT NULL DEFAULT 0, -- Counted before each, so a crash is counted too.
    due_ms     INTEGER NOT NULL DEFAULT 0,
    UNIQUE (project_id, kind, subject)
) STRICT;
INSERT INTO new_outbox SELECT * FROM outbox;
DROP TABLE outbox; ALTER TABLE new_outbox RENAME TO outbox;

-- What a forge has from us, so that nothing is sent to no effect.
CREATE TABLE new_posted (
    project_id INTEGER NOT NULL REFERENCES project (id) ON DELETE CASCADE,
    kind       TEXT NOT NULL,
    subject    TEXT NOT NULL,
    hash       TEXT NOT NULL,
    comment_id INTEGER,
    PRIMARY KEY (project_id, kind, subject)
) STRICT, WITHOUT ROWID;
INSERT INTO new_posted SELECT * FROM posted;
DROP TABLE posted; ALTER TABLE new_posted RENAME TO posted;

-- == The queue ====================================================================================

-- Work for a runner, from the queue to its end.
CREATE TABLE new_job (
    id             INTEGER PRIMARY KEY AUTOINCREMENT,
    project_id     INTEGER NOT NULL REFERENCES project (id) ON DELETE CASCADE,
    state          TEXT NOT NULL
                   CHECK (state IN ('held', 'queued', 'running', 'done', 'failed', 'cancelled')),
    reason         TEXT,             -- Why it is held, queued again, failed or cancelled.
    origin         TEXT NOT NULL,    -- One of job_origin_names, in server/store/jobs.c.
    priority       INTEGER NOT NULL, -- Lower goes first.
    pull           INTEGER,
    title          TEXT,
    testbed        TEXT,             -- NULL: any runner may take it.
    -- Of the jobs that one event queued; NULL in the first itself.
    first_id       INTEGER REFERENCES job (id) ON DELETE SET NULL,

    -- What was asked for. These are names; the commits that they stood for are in run.
    base           TEXT,
    head           TEXT NOT NULL,
    base_branch    TEXT,
    head_branch    TEXT,
    fetch_ref      TEXT,
    merge_base     INTEGER NOT NULL,
    untrusted      INTEGER NOT NULL, -- The head is a fork's.
    filter         TEXT,
    kind           TEXT NOT NULL CHECK (kind IN ('pair', 'bisect', 'list', 'single', 'check')),
    benchmark      TEXT,             -- With the next two, what a bisection follows.
    suite          TEXT,
    instrument     TEXT,
    config_from    TEXT,             -- Lends its kernelpace.yml to commits that have none.
    commits        INTEGER,          -- With every, how much of its range a list takes.
    every          INTEGER,
    place_ms       INTEGER,          -- The head's place in history, if not its commit's time.

    -- The lease. Only the token that claimed the present attempt, and the attempt's own, may write.
    attempt        INTEGER NOT NULL DEFAULT 0,
    leases_lost    INTEGER NOT NULL DEFAULT 0,
    lease_until_ms INTEGER,
    token_id       INTEGER, -- No foreign key: it still tells who claimed once that token is gone.
    token_hash     TEXT, -- SHA-256 of the attempt's own token.
    runner         TEXT,
    phase          TEXT,
    fraction       REAL,

    -- The report's, as it stood when the job ended; for lists.
    conclusion     TEXT,
    summary        TEXT,
    outcome        TEXT, -- A bisection's JSON, which it has in place of a measurement.

    created_ms     INTEGER NOT NULL,
    stranded_ms    INTEGER, -- Since when it has been queued with no runner that could take it.
    started_ms     INTEGER,
    finished_ms    INTEGER,
    log_dropped    INTEGER NOT NULL DEFAULT 0, -- By retention.
    -- How far its runner may go in leaving out what the change cannot reach.
    sparing        TEXT NOT NULL DEFAULT 'nothing'
                   CHECK (sparing IN ('nothing', 'suites', 'benchmarks')),

    -- A CI job started it with an upload token, and measures it itself. It is never queued.
    in_ci          INTEGER NOT NULL DEFAULT 0,
    ci_run         TEXT,                      -- The same for all the jobs of one matrix.
    replaced       INTEGER NOT NULL DEFAULT 0 -- A later job in CI has its place in reports.
) STRICT;
INSERT INTO new_job SELECT *, 'nothing', 0, NULL, 0 FROM job;
DROP TABLE job; ALTER TABLE new_job RENAME TO job;
CREATE INDEX job_by_state ON job (state, priority, id);
CREATE INDEX job_queued ON job (project_id, priority, id) WHERE state = 'queued';
CREATE INDEX job_by_project ON job (project_id, id);
CREATE INDEX job_by_project_state ON job (project_id, state, id);
CREATE INDEX job_by_first ON job (first_id) WHERE first_id IS NOT NULL;
CREATE INDEX job_by_pull ON job (project_id, pull) WHERE pull IS NOT NULL;
CREATE INDEX job_of_drift ON job (project_id, id) WHERE origin = 'drift';
CREATE INDEX job_of_bisect ON job (project_id, id) WHERE kind = 'bisect';
CREATE INDEX job_by_head ON job (project_id, head);
CREATE INDEX job_of_push ON job (project_id, id) WHERE origin = 'push';
CREATE INDEX job_with_log ON job (finished_ms) WHERE finished_ms IS NOT NULL AND NOT log_dropped;

-- A job's log over all its attempts, in pieces that follow each other with no gap.
CREATE TABLE new_job_log (
    job_id     INTEGER NOT NULL REFERENCES job (id) ON DELETE CASCADE,
    end_offset INTEGER NOT NULL,
    bytes      BLOB NOT NULL,
    PRIMARY KEY (job_id, end_offset)
) STRICT;
INSERT INTO new_job_log SELECT * FROM job_log;
DROP TABLE job_log; ALTER TABLE new_job_log RENAME TO job_log;

-- What each runner last said of itself. A project gets a job on each testbed that has one.
CREATE TABLE new_runner (
    token_id         INTEGER NOT NULL REFERENCES token (id) ON DELETE CASCADE,
    name             TEXT NOT NULL,
    testbed          TEXT NOT NULL,
    gpu_uuid         TEXT NOT NULL, -- Tells apart one host's runners; '' with no GPU.
    labels           TEXT NOT NULL, -- A JSON array.
    gpu              TEXT,
    driver           TEXT,
    cpu              TEXT,
    sm_clock_mhz     INTEGER,
    memory_clock_mhz INTEGER,
    temperature_c    INTEGER,
    throttle         TEXT,
    job_id           INTEGER REFERENCES job (id) ON DELETE SET NULL,
    attempt          INTEGER,       -- With job_id, what its last claim got.
    seen_ms          INTEGER NOT NULL,
    PRIMARY KEY (token_id, name, testbed, gpu_uuid)
) STRICT, WITHOUT ROWID;
INSERT INTO new_runner SELECT * FROM runner;
DROP TABLE runner; ALTER TABLE new_runner RENAME TO runner;

-- == Results ======================================================================================

-- What has a history: a name in a suite, under one instrument.
CREATE TABLE new_benchmark (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    project_id INTEGER NOT NULL REFERENCES project (id) ON DELETE CASCADE,
    suite      TEXT NOT NULL,
    name       TEXT NOT NULL,
    instrument TEXT NOT NULL,
    group_name TEXT,          -- This and params are the latest seen.
    params     TEXT NOT NULL, -- A JSON object of strings.
    archived   INTEGER NOT NULL DEFAULT 0,
    -- Every run in which it has a value lies between these, so its history is sought no further.
    from_ms    INTEGER,
    until_ms   INTEGER,
    UNIQUE (project_id, name, suite, instrument)
) STRICT;
INSERT INTO new_benchmark SELECT * FROM benchmark;
DROP TABLE benchmark; ALTER TABLE new_benchmark RENAME TO benchmark;

-- One commit measured on one testbed.
CREATE TABLE new_run (
    id           INTEGER PRIMARY KEY AUTOINCREMENT,
    project_id   INTEGER NOT NULL,
    sha          TEXT NOT NULL,
    testbed      TEXT NOT NULL,
    uploaded     INTEGER NOT NULL, -- Else it is one side of a paired job.
    branch       TEXT,
    pull         INTEGER,          -- The pull request whose head it is.
    base         TEXT,             -- The commit that an upload asked to be compared with.
    partial      INTEGER NOT NULL,
    force_pushed INTEGER NOT NULL DEFAULT 0, -- Its branch no longer has the commit.
    time_ms      INTEGER NOT NULL, -- Its place in history: as given, else the commit's, else now.
    environment  TEXT NOT NULL,    -- A JSON object of strings.
    error        TEXT,             -- Why there are no results, such as a failed build.
    samples_ms   INTEGER,          -- When results last came in; NULL once retention has been here.
    unavailable  INTEGER NOT NULL DEFAULT 0, -- The error is the machine's or the network's.
    spared       INTEGER NOT NULL DEFAULT 0, -- Some of its results are unaffected.
    -- Its commit's runs were deleted, and it stays only as the base in another commit's job. It
    -- counts as force_pushed too, which keeps it out of every history.
    detached     INTEGER NOT NULL DEFAULT 0,
    version      INTEGER NOT NULL DEFAULT 0, -- Grows when its results change.
    FOREIGN KEY (project_id, sha) REFERENCES git_commit (project_id, sha) ON DELETE CASCADE
) STRICT;
INSERT INTO new_run SELECT *, 0, 0, 0, 0 FROM run;
DROP TABLE run; ALTER TABLE new_run RENAME TO run;
CREATE INDEX run_by_commit ON run (project_id, sha);
CREATE INDEX run_by_branch ON run (project_id, branch, time_ms);
CREATE INDEX run_with_samples ON run (samples_ms) WHERE samples_ms IS NOT NULL;
CREATE INDEX run_by_testbed ON run (project_id, branch, testbed, time_ms);
CREATE UNIQUE INDEX one_upload ON run (project_id, sha, testbed) WHERE uploaded;

-- The hash of each file, with its parameters, that went into a run, so that a repeat is known.
CREATE TABLE new_upload (
    run_id     INTEGER NOT NULL REFERENCES run (id) ON DELETE CASCADE,
    hash       TEXT NOT NULL,
    project_id INTEGER NOT NULL REFERENCES project (id) ON DELETE CASCADE, -- The run's.
    file       TEXT,             -- The file's name, if it was given.
    apart      INTEGER NOT NULL, -- Whether that name became its benchmarks' suite.
    PRIMARY KEY (run_id, hash)
) STRICT, WITHOUT ROWID;
INSERT INTO new_upload SELECT * FROM upload;
DROP TABLE upload; ALTER TABLE new_upload RENAME TO upload;
CREATE INDEX upload_by_file ON upload (project_id, file, run_id);

-- One benchmark's figures in one run.
CREATE TABLE new_result (
    id                INTEGER PRIMARY KEY, -- Keeps the tool's order.
    run_id            INTEGER NOT NULL REFERENCES run (id) ON DELETE CASCADE,
    benchmark_id      INTEGER NOT NULL REFERENCES benchmark (id) ON DELETE CASCADE,
    device            TEXT,
    -- With IN, SQLite would build a table of the three for each row.
    status            TEXT NOT NULL
                      CHECK (status = 'ok' OR status = 'skipped' OR status = 'failed'),
    reason            TEXT,
    unit              TEXT NOT NULL,
    higher_is_better  INTEGER NOT NULL,
    value             REAL,
    statistic         TEXT NOT NULL,
    mean              REAL,
    low               REAL, -- With high, the value's 99% interval within its run.
    high              REAL,
    batch             INTEGER NOT NULL,
    resolution        REAL NOT NULL,
    metrics           TEXT NOT NULL, -- A JSON object of numbers.
    output_hash       TEXT,
    -- In a paired job's head: two little-endian float64 a pair, ln(head / base) of the best samples
    -- and of the means. With these, another threshold can be applied without measuring again.
    pairs             BLOB NOT NULL,
    functions         TEXT, -- Of a profile: its costliest, as a JSON array of [name, amount, 0].
    direction_unknown INTEGER NOT NULL DEFAULT 0, -- Nothing says which way is better: not judged.
    metric_units      TEXT, -- A JSON object from a metric's name to its unit, or NULL.
    -- Why a paired job skipped it on both sides: 'paths', 'inputs', 'reach' or 'unguarded'. Else NULL.
    unaffected        TEXT,
    untimed_run       TEXT, -- Of a regression: a JSON object of what a run to explain it saw.
    UNIQUE (run_id, benchmark_id)
) STRICT;
INSERT INTO new_result SELECT *, 0, NULL, NULL, NULL FROM result;
DROP TABLE result; ALTER TABLE new_result RENAME TO result;

-- An index by benchmark would have each upload write a page for each of its results. These fixed
-- statistics have SQLite find a benchmark's results by a skip-scan instead: one seek for each run.
-- The count of rows is high on purpose: with a million, it would read them all into a Bloom filter.
ANALYZE sqlite_schema;
DELETE FROM sqlite_stat1;
INSERT INTO sqlite_stat1 VALUES ('result', 'sqlite_autoindex_result_1', '1000000000 100 1');
ANALYZE sqlite_schema;

-- The bulk of a result, which reports do not read. A result with none of it has no row.
-- It is most of the file, and the same as in schema 1, so it is not rebuilt.
CREATE TABLE IF NOT EXISTS result_samples (
    result_id INTEGER PRIMARY KEY REFERENCES result (id) ON DELETE CASCADE,
    samples   BLOB NOT NULL, -- Little-endian float32.
    calls     TEXT           -- Of a simulation: its call tree, as [name, cycles, depth].
) STRICT;

-- A copy of a run's values in one piece, as verdicts and trends read those of many runs at once.
-- A deleted benchmark's entries stay, and are never read: no other benchmark gets its id.
CREATE TABLE new_run_values (
    run_id           INTEGER NOT NULL REFERENCES run (id) ON DELETE CASCADE,
    unit             TEXT NOT NULL,
    higher_is_better INTEGER NOT NULL,
    entries          BLOB NOT NULL, -- Little-endian: an int64 benchmark, ascending, and its float64.
    PRIMARY KEY (run_id, unit, higher_is_better)
) STRICT;
INSERT INTO new_run_values SELECT * FROM run_values;
DROP TABLE run_values; ALTER TABLE new_run_values RENAME TO run_values;

-- What a paired job adds to its two runs. If one is deleted, the other stays as a point in history.
CREATE TABLE new_measurement (
    job_id       INTEGER PRIMARY KEY REFERENCES job (id) ON DELETE CASCADE,
    base_run_id  INTEGER REFERENCES run (id) ON DELETE CASCADE, -- NULL if the head has no base.
    head_run_id  INTEGER NOT NULL UNIQUE REFERENCES run (id) ON DELETE CASCADE,
    config       TEXT NOT NULL, -- The kernelpace.yml that sets the policy.
    measuring_ms INTEGER NOT NULL
) STRICT;
INSERT INTO new_measurement SELECT * FROM measurement;
DROP TABLE measurement; ALTER TABLE new_measurement RENAME TO measurement;
CREATE INDEX measurement_by_base ON measurement (base_run_id) WHERE base_run_id IS NOT NULL;

-- Only for a job whose builds have kernels: their counts, and the first of those that changed.
CREATE TABLE new_kernel_findings (
    job_id   INTEGER PRIMARY KEY REFERENCES measurement (job_id) ON DELETE CASCADE,
    findings TEXT NOT NULL -- JSON. It is always read whole.
) STRICT;
INSERT INTO new_kernel_findings SELECT * FROM kernel_findings;
DROP TABLE kernel_findings; ALTER TABLE new_kernel_findings RENAME TO kernel_findings;

-- A measurement's warnings, but only what the runner saw. The other warnings follow from the results.
CREATE TABLE new_warning (
    id      INTEGER PRIMARY KEY,
    job_id  INTEGER NOT NULL REFERENCES measurement (job_id) ON DELETE CASCADE,
    code    TEXT NOT NULL,
    message TEXT NOT NULL,
    wanted  TEXT,
    used    TEXT
) STRICT;
INSERT INTO new_warning SELECT * FROM warning;
DROP TABLE warning; ALTER TABLE new_warning RENAME TO warning;
CREATE INDEX warning_by_job ON warning (job_id);

-- Someone's acceptance of a cause for which a report fails. A later one stands beside an earlier.
CREATE TABLE new_acknowledgement (
    id           INTEGER PRIMARY KEY AUTOINCREMENT,
    project_id   INTEGER NOT NULL REFERENCES project (id) ON DELETE CASCADE,
    scope        TEXT NOT NULL, -- Where it holds: 'pull/N', 'branch/NAME' or 'commit/SHA'.
    commit_sha   TEXT,          -- The head that was on show.
    cause        TEXT NOT NULL, -- A code from core/model/cause.c.
    benchmark_id INTEGER REFERENCES benchmark (id) ON DELETE CASCADE, -- NULL: the whole report's.
    testbed      TEXT,
    change       REAL,          -- With head, the row's figures as they were shown.
    head         REAL,
    who          TEXT NOT NULL,
    reason       TEXT NOT NULL,
    created_ms   INTEGER NOT NULL
) STRICT;
INSERT INTO new_acknowledgement
SELECT id, project_id, scope, NULL, 'regression', benchmark_id, testbed, change, NULL, who, reason,
       created_ms
FROM acknowledgement;
DROP TABLE acknowledgement; ALTER TABLE new_acknowledgement RENAME TO acknowledgement;
CREATE INDEX acknowledgement_by_scope ON acknowledgement (project_id, scope);
CREATE INDEX acknowledgement_by_benchmark ON acknowledgement (benchmark_id);

-- == Views and triggers ===========================================================================

CREATE TRIGGER project_key_stays BEFORE UPDATE OF key ON project BEGIN
    SELECT raise(ABORT, 'a project''s key never changes');
END;

-- Inserting here puts a subject into the outbox, if its project can post.
CREATE VIEW outbox_slot AS SELECT project_id, kind, subject FROM outbox;
CREATE TRIGGER outbox_add INSTEAD OF INSERT ON outbox_slot BEGIN
    INSERT INTO outbox (project_id, kind, subject)
    SELECT id, new.kind, new.subject FROM project
    WHERE id = new.project_id AND new.subject IS NOT NULL
    AND iif(new.kind = 'announcement', notify_url IS NOT NULL, posts)
    ON CONFLICT DO UPDATE SET version = version + 1, due_ms = 0;
END;

-- Triggers, so that no way for a job to move can leave its status hanging.
-- Only an import adds a job that is done, and that is no news.
CREATE TRIGGER job_added AFTER INSERT ON job
WHEN new.origin IN ('pull_request', 'merge_queue', 'push') AND new.state != 'done' BEGIN
    INSERT INTO outbox_slot VALUES (new.project_id, 'status', new.head),
                                   (new.project_id, 'comment', new.pull);
END;
CREATE TRIGGER job_moved AFTER UPDATE OF state, reason ON job
WHEN new.origin IN ('pull_request', 'merge_queue', 'push') BEGIN
    INSERT INTO outbox_slot VALUES (new.project_id, 'status', new.head),
                                   (new.project_id, 'comment', new.pull);
END;
-- A branch's job in CI may have started before its pull request was opened.
CREATE TRIGGER branch_job_moved AFTER UPDATE OF state ON job
WHEN new.in_ci AND new.origin = 'pull_request' AND new.pull IS NULL BEGIN
    INSERT INTO outbox_slot SELECT project_id, 'comment', number FROM pull
    WHERE project_id = new.project_id AND head = new.head;
END;

-- Results lie in the order of their runs, and go much faster in that order than by benchmark.
CREATE TRIGGER project_deleted BEFORE DELETE ON project BEGIN
    DELETE FROM run WHERE project_id = old.id;
END;

-- A job takes its runs and its announcement with it. Where it was the first of its event's jobs, or
-- of its pull request's, the next takes its place.
CREATE TRIGGER job_deleted BEFORE DELETE ON job BEGIN
    DELETE FROM run WHERE id IN (SELECT base_run_id FROM measurement WHERE job_id = old.id
                                 UNION SELECT head_run_id FROM measurement WHERE job_id = old.id);
    DELETE FROM outbox
    WHERE project_id = old.project_id AND kind = 'announcement' AND subject = CAST(old.id AS TEXT);
    DELETE FROM posted
    WHERE project_id = old.project_id AND kind = 'announcement' AND subject = CAST(old.id AS TEXT);
    UPDATE job SET first_id = nullif((SELECT min(id) FROM job WHERE first_id = old.id), id)
    WHERE first_id = old.id;
    UPDATE pull SET job_id = (SELECT min(id) FROM job INDEXED BY job_by_pull
                              WHERE project_id = old.project_id AND pull = old.pull
                              AND origin = 'pull_request' AND NOT in_ci AND id > old.id)
    WHERE job_id = old.id;
END;

-- What a person may do was found for another repository.
CREATE TRIGGER project_moved AFTER UPDATE OF forge_kind, forge_api_url, forge_repo ON project
WHEN (new.forge_kind, new.forge_api_url, new.forge_repo)
    IS NOT (old.forge_kind, old.forge_api_url, old.forge_repo) BEGIN
    DELETE FROM forge_access WHERE project_id = new.id;
END;

-- Keeps a benchmark's from_ms and until_ms around all its runs.
CREATE TRIGGER run_moved AFTER UPDATE OF time_ms ON run WHEN new.time_ms != old.time_ms BEGIN
    UPDATE benchmark SET from_ms = min(from_ms, new.time_ms), until_ms = max(until_ms, new.time_ms)
    WHERE id IN (SELECT benchmark_id FROM result WHERE run_id = new.id);
END;

-- == Bringing the rows of schema 1 up to date =====================================================

-- A rebuilt table counts on from its highest id, but schema 1 may have deleted higher ones.
DELETE FROM sqlite_sequence WHERE name IN (SELECT name FROM old_sequence);
INSERT INTO sqlite_sequence SELECT name, seq FROM old_sequence;
DROP TABLE old_sequence;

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
UPDATE result SET benchmark_id = -new_id FROM move WHERE result_id = result.id;
UPDATE result SET benchmark_id = -benchmark_id WHERE id IN (SELECT result_id FROM move);
UPDATE acknowledgement SET benchmark_id = new_id
FROM (SELECT old_id, min(new_id) AS new_id FROM move GROUP BY old_id) WHERE old_id = benchmark_id;
DELETE FROM benchmark WHERE id IN (SELECT old_id FROM move)
  AND NOT EXISTS (SELECT 1 FROM result WHERE benchmark_id = benchmark.id);
-- These copies name benchmarks by id. The store writes them anew after a migration.
DELETE FROM run_values WHERE run_id IN (SELECT run_id FROM move);
DROP TABLE move;
DROP TABLE state;

-- == Triggers that would only slow the above ======================================================

CREATE TRIGGER benchmark_added AFTER INSERT ON benchmark BEGIN
    UPDATE project SET benchmarks_version = benchmarks_version + 1 WHERE id = new.project_id;
END;
CREATE TRIGGER benchmark_changed AFTER UPDATE ON benchmark
WHEN (new.suite, new.name, new.group_name, new.params, new.archived, new.from_ms IS NULL)
    IS NOT (old.suite, old.name, old.group_name, old.params, old.archived, old.from_ms IS NULL) BEGIN
    UPDATE project SET benchmarks_version = benchmarks_version + 1 WHERE id = new.project_id;
END;
CREATE TRIGGER benchmark_deleted AFTER DELETE ON benchmark BEGIN
    UPDATE project SET benchmarks_version = benchmarks_version + 1 WHERE id = old.project_id;
END;
