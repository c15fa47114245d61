-- Columns that end in _ms are milliseconds; where they are moments, since 1970.

CREATE TABLE project (
    id             INTEGER PRIMARY KEY,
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
    posts          INTEGER AS (forge_token IS NOT NULL OR forge_app_key IS NOT NULL)
) STRICT;

-- AUTOINCREMENT here and on job: people and runners hold these ids, so none is used twice.
CREATE TABLE token (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    hash       TEXT NOT NULL UNIQUE,           -- SHA-256. Tokens are random, so it needs no salt.
    name       TEXT NOT NULL,
    role       TEXT NOT NULL CHECK (role IN ('admin', 'runner', 'upload', 'read')),
    project_id INTEGER REFERENCES project (id), -- NULL: every project.
    temporary  INTEGER NOT NULL,               -- Ends when the server next starts.
    created_ms INTEGER NOT NULL
) STRICT;

-- A browser that has signed in. It has its token's rights, and ends with it.
CREATE TABLE session (
    hash       TEXT PRIMARY KEY, -- SHA-256 of the cookie.
    token_id   INTEGER NOT NULL REFERENCES token (id) ON DELETE CASCADE,
    expires_ms INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

-- Webhooks that were acted on, so that a redelivery is not.
CREATE TABLE delivery (
    project_id  INTEGER NOT NULL REFERENCES project (id),
    id          TEXT NOT NULL,
    received_ms INTEGER NOT NULL,
    PRIMARY KEY (project_id, id)
) STRICT, WITHOUT ROWID;

-- What became of each project's latest webhooks, for its settings page.
CREATE TABLE delivery_log (
    id          INTEGER PRIMARY KEY AUTOINCREMENT,
    project_id  INTEGER NOT NULL REFERENCES project (id),
    event       TEXT,
    outcome     TEXT NOT NULL, -- 'taken', 'ignored' or 'refused'.
    reason      TEXT,
    job_id      INTEGER,
    received_ms INTEGER NOT NULL
) STRICT;
CREATE INDEX delivery_log_by_project ON delivery_log (project_id, id);

-- Where each branch and tag was last seen.
CREATE TABLE ref (
    project_id INTEGER NOT NULL REFERENCES project (id),
    name       TEXT NOT NULL,
    sha        TEXT NOT NULL,
    PRIMARY KEY (project_id, name)
) STRICT, WITHOUT ROWID;

-- What nobody has told us is NULL.
CREATE TABLE git_commit (
    project_id INTEGER NOT NULL REFERENCES project (id),
    sha        TEXT NOT NULL,
    parents    TEXT, -- Full ids with a space between, the first parent first.
    subject    TEXT,
    author     TEXT,
    time_ms    INTEGER,
    config     TEXT, -- Its kernelpace.yml. The first one stays, so nobody can loosen it later.
    PRIMARY KEY (project_id, sha)
) STRICT, WITHOUT ROWID;

-- What each runner last said of itself. A project gets a job on each testbed that has one.
CREATE TABLE runner (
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
    job_id           INTEGER,       -- With attempt, what its last claim got.
    attempt          INTEGER,
    seen_ms          INTEGER NOT NULL,
    PRIMARY KEY (token_id, name, testbed, gpu_uuid)
) STRICT, WITHOUT ROWID;

CREATE TABLE job (
    id             INTEGER PRIMARY KEY AUTOINCREMENT,
    project_id     INTEGER NOT NULL REFERENCES project (id),
    state          TEXT NOT NULL
                   CHECK (state IN ('held', 'queued', 'running', 'done', 'failed', 'cancelled')),
    reason         TEXT,             -- Why it is held, queued again, failed or cancelled.
    origin         TEXT NOT NULL,    -- One of job_origin_names, in server/store/jobs.c.
    priority       INTEGER NOT NULL, -- Lower goes first.
    pull           INTEGER,
    title          TEXT,
    testbed        TEXT,             -- NULL: any runner may take it.
    first_id       INTEGER,          -- Of the jobs that one event queued; NULL in the first itself.

    -- What was asked for. These are names; the commits that they stood for are in run.
    base           TEXT,
    head           TEXT NOT NULL,
    base_branch    TEXT,
    head_branch    TEXT,
    fetch_ref      TEXT,
    merge_base     INTEGER NOT NULL,
    untrusted      INTEGER NOT NULL, -- The head is a fork's.
    filter         TEXT,
    kind           TEXT NOT NULL CHECK (kind IN ('pair', 'bisect', 'list', 'single')),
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
    token_id       INTEGER,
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
    log_dropped    INTEGER NOT NULL DEFAULT 0 -- By retention.
) STRICT;
CREATE INDEX job_by_state ON job (state, priority, id);
CREATE INDEX job_queued ON job (project_id, priority, id) WHERE state = 'queued';
CREATE INDEX job_by_project ON job (project_id, id);
CREATE INDEX job_by_project_state ON job (project_id, state, id);
CREATE INDEX job_by_first ON job (first_id) WHERE first_id IS NOT NULL;
CREATE INDEX job_by_pull ON job (project_id, pull) WHERE pull IS NOT NULL;
CREATE INDEX job_of_drift ON job (project_id, id) WHERE origin = 'drift';
CREATE INDEX job_by_head ON job (project_id, head);
CREATE INDEX job_of_push ON job (project_id, id) WHERE origin = 'push';
CREATE INDEX job_with_log ON job (finished_ms) WHERE finished_ms IS NOT NULL AND NOT log_dropped;

-- A job's log over all its attempts, in pieces that follow each other with no gap.
CREATE TABLE job_log (
    job_id     INTEGER NOT NULL REFERENCES job (id),
    end_offset INTEGER NOT NULL,
    bytes      BLOB NOT NULL,
    PRIMARY KEY (job_id, end_offset)
) STRICT;

-- What only the forge tells is NULL or 0 if there have only been uploads.
CREATE TABLE pull (
    project_id  INTEGER NOT NULL REFERENCES project (id),
    number      INTEGER NOT NULL,
    head        TEXT NOT NULL,
    job_id      INTEGER REFERENCES job (id), -- This and its later jobs make up the head's report.
    old_head    TEXT,                        -- The head that this one replaced.
    title       TEXT,
    branch      TEXT,
    base        TEXT,
    base_branch TEXT,
    fetch_ref   TEXT,
    closed      INTEGER NOT NULL,
    from_fork   INTEGER NOT NULL,
    wanted      INTEGER NOT NULL,            -- The project's settings have it measured.
    approved    TEXT,                        -- The commit of a fork that a maintainer let run.
    note        TEXT,                        -- Our answer to the last command.
    head_ms     INTEGER NOT NULL,            -- By the forge's clock, the head is no newer than this.
    updated_ms  INTEGER NOT NULL,            -- By the forge's clock; orders its events.
    PRIMARY KEY (project_id, number)
) STRICT, WITHOUT ROWID;
CREATE INDEX pull_by_head ON pull (project_id, head);
CREATE INDEX pull_open ON pull (project_id, number) WHERE NOT closed;

-- A comment that is addressed to us. It stays, so that none is obeyed twice.
CREATE TABLE command (
    project_id INTEGER NOT NULL REFERENCES project (id),
    comment_id INTEGER NOT NULL,
    pull       INTEGER NOT NULL,
    head       TEXT,             -- The pull request's when the comment came, if we knew it.
    text       TEXT NOT NULL,
    author     TEXT NOT NULL,
    author_id  INTEGER NOT NULL,
    created_ms INTEGER NOT NULL, -- By the forge's clock.
    PRIMARY KEY (project_id, comment_id)
) STRICT, WITHOUT ROWID;

-- What has to be done on a forge. A row names its subject and holds no text: that is written when
-- it is sent, so an older verdict cannot follow a newer one.
CREATE TABLE outbox (
    id         INTEGER PRIMARY KEY,
    project_id INTEGER NOT NULL REFERENCES project (id),
    kind       TEXT NOT NULL CHECK (kind IN ('status', 'comment', 'command', 'announcement')),
    subject    TEXT NOT NULL,              -- A commit, or the number of a pull request, comment or job.
    version    INTEGER NOT NULL DEFAULT 0, -- Grows when the subject changes again.
    attempts   INTEGER NOT NULL DEFAULT 0, -- Counted before each, so a crash is counted too.
    due_ms     INTEGER NOT NULL DEFAULT 0,
    UNIQUE (project_id, kind, subject)
) STRICT;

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
CREATE TRIGGER job_added AFTER INSERT ON job
WHEN new.origin IN ('pull_request', 'merge_queue', 'push') BEGIN
    INSERT INTO outbox_slot VALUES (new.project_id, 'status', new.head),
                                   (new.project_id, 'comment', new.pull);
END;
CREATE TRIGGER job_moved AFTER UPDATE OF state, reason ON job
WHEN new.origin IN ('pull_request', 'merge_queue', 'push') BEGIN
    INSERT INTO outbox_slot VALUES (new.project_id, 'status', new.head),
                                   (new.project_id, 'comment', new.pull);
END;

-- What a forge has from us, so that nothing is sent to no effect.
CREATE TABLE posted (
    project_id INTEGER NOT NULL REFERENCES project (id),
    kind       TEXT NOT NULL,
    subject    TEXT NOT NULL,
    hash       TEXT NOT NULL,
    comment_id INTEGER,
    PRIMARY KEY (project_id, kind, subject)
) STRICT, WITHOUT ROWID;

-- One commit measured on one testbed.
CREATE TABLE run (
    id           INTEGER PRIMARY KEY,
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
    FOREIGN KEY (project_id, sha) REFERENCES git_commit (project_id, sha)
) STRICT;
CREATE INDEX run_by_commit ON run (project_id, sha);
CREATE INDEX run_by_branch ON run (project_id, branch, time_ms);
CREATE INDEX run_with_samples ON run (samples_ms) WHERE samples_ms IS NOT NULL;
CREATE INDEX run_by_testbed ON run (project_id, branch, testbed, time_ms);
CREATE UNIQUE INDEX one_upload ON run (project_id, sha, testbed) WHERE uploaded;

-- The hash of each file, with its parameters, that went into a run, so that a repeat is known.
CREATE TABLE upload (
    run_id     INTEGER NOT NULL REFERENCES run (id),
    hash       TEXT NOT NULL,
    project_id INTEGER NOT NULL, -- The run's.
    file       TEXT,             -- The file's name, if it was given.
    apart      INTEGER NOT NULL, -- Whether that name became its benchmarks' suite.
    PRIMARY KEY (run_id, hash)
) STRICT, WITHOUT ROWID;
CREATE INDEX upload_by_file ON upload (project_id, file, run_id) WHERE file IS NOT NULL;

-- What a paired job adds to its two runs.
CREATE TABLE measurement (
    job_id       INTEGER PRIMARY KEY REFERENCES job (id),
    base_run_id  INTEGER REFERENCES run (id), -- NULL if the head has no base.
    head_run_id  INTEGER NOT NULL UNIQUE REFERENCES run (id),
    config       TEXT NOT NULL,               -- The kernelpace.yml that sets the policy.
    measuring_ms INTEGER NOT NULL
) STRICT;

-- Only for a job whose builds have kernels: their counts, and the first of those that changed.
CREATE TABLE kernel_findings (
    job_id   INTEGER PRIMARY KEY REFERENCES measurement (job_id),
    findings TEXT NOT NULL -- JSON. It is always read whole.
) STRICT;

-- Only what the runner saw. The other warnings follow from the results.
CREATE TABLE warning (
    id      INTEGER PRIMARY KEY,
    job_id  INTEGER NOT NULL REFERENCES measurement (job_id),
    code    TEXT NOT NULL,
    message TEXT NOT NULL,
    wanted  TEXT,
    used    TEXT
) STRICT;
CREATE INDEX warning_by_job ON warning (job_id);

CREATE TABLE benchmark (
    id         INTEGER PRIMARY KEY,
    project_id INTEGER NOT NULL REFERENCES project (id),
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

CREATE TABLE result (
    id               INTEGER PRIMARY KEY, -- Keeps the tool's order.
    run_id           INTEGER NOT NULL REFERENCES run (id),
    benchmark_id     INTEGER NOT NULL REFERENCES benchmark (id),
    device           TEXT,
    -- With IN, SQLite would build a table of the three for each row.
    status           TEXT NOT NULL CHECK (status = 'ok' OR status = 'skipped' OR status = 'failed'),
    reason           TEXT,
    unit             TEXT NOT NULL,
    higher_is_better INTEGER NOT NULL,
    value            REAL,
    statistic        TEXT NOT NULL,
    mean             REAL,
    low              REAL, -- With high, the value's 99% interval within its run.
    high             REAL,
    batch            INTEGER NOT NULL,
    resolution       REAL NOT NULL,
    metrics          TEXT NOT NULL, -- A JSON object of numbers.
    output_hash      TEXT,
    -- In a paired job's head: two little-endian float64 a pair, ln(head / base) of the best samples
    -- and of the means. With these, another threshold can be applied without measuring again.
    pairs            BLOB NOT NULL,
    functions        TEXT, -- Of a simulation: its costliest, as a JSON array of [name, cycles, 0].
    UNIQUE (run_id, benchmark_id)
) STRICT;

-- The bulk of a result, which reports do not read. A result with none of it has no row.
CREATE TABLE result_samples (
    result_id INTEGER PRIMARY KEY REFERENCES result (id) ON DELETE CASCADE,
    samples   BLOB NOT NULL, -- Little-endian float32.
    calls     TEXT           -- Of a simulation: its call tree, as [name, cycles, depth].
) STRICT;

-- A copy of a run's values in one piece, as verdicts and trends read those of many runs at once.
CREATE TABLE run_values (
    run_id           INTEGER NOT NULL REFERENCES run (id),
    unit             TEXT NOT NULL,
    higher_is_better INTEGER NOT NULL,
    entries          BLOB NOT NULL, -- Little-endian: an int64 benchmark, ascending, and its float64.
    PRIMARY KEY (run_id, unit, higher_is_better)
) STRICT;

CREATE TRIGGER run_moved AFTER UPDATE OF time_ms ON run WHEN new.time_ms != old.time_ms BEGIN
    UPDATE benchmark SET from_ms = min(from_ms, new.time_ms), until_ms = max(until_ms, new.time_ms)
    WHERE id IN (SELECT benchmark_id FROM result WHERE run_id = new.id);
END;

CREATE TABLE acknowledgement (
    id           INTEGER PRIMARY KEY AUTOINCREMENT,
    project_id   INTEGER NOT NULL REFERENCES project (id),
    scope        TEXT NOT NULL, -- Where it holds: 'pull/N', 'branch/NAME' or 'commit/SHA'.
    benchmark_id INTEGER NOT NULL REFERENCES benchmark (id),
    testbed      TEXT NOT NULL,
    change       REAL NOT NULL,
    who          TEXT NOT NULL,
    reason       TEXT NOT NULL,
    created_ms   INTEGER NOT NULL,
    UNIQUE (project_id, scope, benchmark_id, testbed)
) STRICT;
