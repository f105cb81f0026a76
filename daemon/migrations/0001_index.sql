-- Everything here is derived from the packs. A column that stands for an id, a path, a session or a call holds
-- 64 bits of its hash, so rows are small and are written without look-ups.

CREATE TABLE position (pack INTEGER NOT NULL, offset INTEGER NOT NULL, entry INTEGER NOT NULL);
INSERT INTO position VALUES (0, 0, 0);

CREATE TABLE refs (name TEXT PRIMARY KEY, value BLOB NOT NULL) WITHOUT ROWID;

CREATE TABLE events (id BLOB PRIMARY KEY) WITHOUT ROWID;

CREATE TABLE sessions (
    key INTEGER PRIMARY KEY,
    agent TEXT NOT NULL,
    id TEXT NOT NULL,
    active INTEGER NOT NULL,
    updated INTEGER NOT NULL,
    steps INTEGER NOT NULL DEFAULT 0,
    ref TEXT NOT NULL
);
CREATE INDEX sessions_by_id ON sessions (id);
CREATE INDEX active_sessions ON sessions (active);

CREATE TABLE steps (
    place INTEGER PRIMARY KEY,
    key INTEGER NOT NULL UNIQUE,
    record BLOB NOT NULL,
    time INTEGER NOT NULL,
    worktree INTEGER NOT NULL,
    changed INTEGER NOT NULL,
    session INTEGER,
    call INTEGER
);
CREATE INDEX steps_by_session ON steps (session) WHERE session IS NOT NULL;
CREATE INDEX steps_by_call ON steps (call) WHERE call IS NOT NULL;
CREATE TRIGGER count_steps AFTER INSERT ON steps BEGIN
    UPDATE sessions SET steps = steps + 1 WHERE key = new.session;
END;

-- A row for each file that a step changed, and for each folder above it.
CREATE TABLE step_paths (path INTEGER, place INTEGER, PRIMARY KEY (path, place)) WITHOUT ROWID;

-- A row for each uncertain step (0), and for each step of regent's own (1).
CREATE TABLE step_marks (mark INTEGER, place INTEGER, PRIMARY KEY (mark, place)) WITHOUT ROWID;

-- A row for each file in which an imported step has a passage.
CREATE TABLE passages (path INTEGER, place INTEGER, PRIMARY KEY (path, place)) WITHOUT ROWID;

-- The same for pulled steps, which are found by a path, by a version, or by three lines in a row.
CREATE TABLE published (clue INTEGER, place INTEGER, PRIMARY KEY (clue, place)) WITHOUT ROWID;
-- The last version that was recorded before the latest pulled record. It has no row until there is one.
CREATE TABLE pulled (only INTEGER PRIMARY KEY, version INTEGER NOT NULL);

-- A row for each step that a note of git-ai's gave, under its commit, and one for each file that any of them names,
-- with the last version that was recorded before the latest such step.
CREATE TABLE noted_commits (id INTEGER, place INTEGER, PRIMARY KEY (id, place)) WITHOUT ROWID;
CREATE TABLE noted_paths (path INTEGER PRIMARY KEY, version INTEGER NOT NULL);

CREATE TABLE session_files (
    session INTEGER,
    worktree INTEGER,
    path TEXT,
    PRIMARY KEY (session, worktree, path)
) WITHOUT ROWID;

-- The Transcript objects of each session, in order. `subagent` is empty for the session itself. `model` is that of
-- all its responses, if they have just one.
CREATE TABLE chunks (
    n INTEGER PRIMARY KEY,
    session INTEGER NOT NULL,
    subagent TEXT NOT NULL,
    id BLOB NOT NULL,
    model TEXT
);
CREATE INDEX chunks_by_actor ON chunks (session, subagent);
CREATE TABLE chunk_calls (call INTEGER, chunk INTEGER, PRIMARY KEY (call, chunk)) WITHOUT ROWID;

-- Recall: the versions of each file, and the version in which each distinctive line was last written there.
CREATE TABLE versions (n INTEGER PRIMARY KEY, path INTEGER NOT NULL, blob BLOB NOT NULL, blame BLOB);
CREATE INDEX versions_by_path ON versions (path);
CREATE TABLE latest_versions (path_and_blob INTEGER PRIMARY KEY, version INTEGER NOT NULL);
CREATE TABLE lines (
    fingerprint INTEGER,
    path INTEGER,
    version INTEGER NOT NULL,
    PRIMARY KEY (fingerprint, path)
) WITHOUT ROWID;

-- For statistics: each step's model and, unless it is a call that changed no line, its encoded `Tally`.
CREATE TABLE tallies (place INTEGER PRIMARY KEY, is_call INTEGER NOT NULL, model TEXT, tally BLOB);

-- Each response of a model once, under the session that had it first.
CREATE TABLE responses (
    key INTEGER PRIMARY KEY,
    session INTEGER NOT NULL,
    time INTEGER,
    model TEXT,
    input INTEGER NOT NULL,
    output INTEGER NOT NULL,
    cache_read INTEGER NOT NULL,
    cache_write INTEGER NOT NULL,
    partial INTEGER NOT NULL
);
