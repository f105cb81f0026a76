-- Everything here is derived from the packs. A column that stands for an id, a path, a session or a call holds
-- 64 bits of its hash, so rows are small and are written without look-ups.

CREATE TABLE position (pack INTEGER NOT NULL, offset INTEGER NOT NULL, entry INTEGER NOT NULL);
INSERT INTO position VALUES (0, 0, 0);

-- Triggers keep these, since to count rows is to read them all.
CREATE TABLE totals (refs INTEGER NOT NULL, steps INTEGER NOT NULL, passages INTEGER NOT NULL, first_passage INTEGER);
INSERT INTO totals VALUES (0, 0, 0, NULL);

CREATE TABLE refs (name TEXT PRIMARY KEY, value BLOB NOT NULL) WITHOUT ROWID;
CREATE TRIGGER ref_added AFTER INSERT ON refs BEGIN
    UPDATE totals SET refs = refs + 1;
END;
CREATE TRIGGER ref_dropped AFTER DELETE ON refs BEGIN
    UPDATE totals SET refs = refs - 1;
END;

CREATE TABLE events (id BLOB PRIMARY KEY) WITHOUT ROWID;

-- `first` and `last` are the places of its steps.
CREATE TABLE sessions (
    key INTEGER PRIMARY KEY,
    agent TEXT NOT NULL,
    id TEXT NOT NULL,
    active INTEGER NOT NULL,
    updated INTEGER NOT NULL,
    ref TEXT NOT NULL,
    steps INTEGER NOT NULL DEFAULT 0,
    first INTEGER,
    last INTEGER
);
CREATE INDEX sessions_by_id ON sessions (id);
CREATE INDEX active_sessions ON sessions (active);

-- A step `is_late` if its transcript names another model than its Cause does. A `quarter` is the time at which a quarter
-- of an hour starts, as every time zone's day does.
CREATE TABLE steps (
    place INTEGER PRIMARY KEY,
    key INTEGER NOT NULL UNIQUE,
    record BLOB NOT NULL,
    time INTEGER NOT NULL,
    worktree INTEGER NOT NULL,
    changed INTEGER NOT NULL,
    session INTEGER,
    call INTEGER,
    is_call INTEGER NOT NULL,
    model TEXT,
    is_late INTEGER NOT NULL DEFAULT false,
    quarter INTEGER AS (time - (time % 900000000 + 900000000) % 900000000)
);
CREATE INDEX steps_by_session ON steps (session) WHERE session IS NOT NULL;
CREATE INDEX steps_by_call ON steps (call) WHERE call IS NOT NULL;
CREATE INDEX late_steps ON steps (key) WHERE is_late;

-- The places between which the steps of each quarter lie. A step's place may be long after its time.
CREATE TABLE quarters (quarter INTEGER PRIMARY KEY, first INTEGER NOT NULL, last INTEGER NOT NULL);

CREATE TRIGGER step_added AFTER INSERT ON steps BEGIN
    UPDATE totals SET steps = steps + 1;
    UPDATE sessions SET
        steps = steps + 1, first = min(ifnull(first, new.place), new.place), last = max(ifnull(last, 0), new.place)
    WHERE key = new.session;
    INSERT INTO quarters VALUES (new.quarter, new.place, new.place)
    ON CONFLICT DO UPDATE SET first = min(first, new.place), last = max(last, new.place);
END;
CREATE TRIGGER step_withdrawn AFTER DELETE ON steps BEGIN
    UPDATE totals SET steps = steps - 1;
    DELETE FROM tallies WHERE place = old.place;
END;
CREATE TRIGGER step_amended AFTER UPDATE OF record ON steps BEGIN
    DELETE FROM tallies WHERE place = old.place;
END;

-- A row for each file that a step changed, and for each folder above it.
CREATE TABLE step_paths (path INTEGER, place INTEGER, PRIMARY KEY (path, place)) WITHOUT ROWID;

-- A row for each uncertain step (0), and for each step of regent's own (1).
CREATE TABLE step_marks (mark INTEGER, place INTEGER, PRIMARY KEY (mark, place)) WITHOUT ROWID;

-- A row for each file in which an imported step has a passage.
CREATE TABLE passages (path INTEGER, place INTEGER, PRIMARY KEY (path, place)) WITHOUT ROWID;
CREATE TRIGGER passage_added AFTER INSERT ON passages BEGIN
    UPDATE totals SET passages = passages + 1, first_passage = ifnull(
        (SELECT min(time, ifnull(first_passage, time)) FROM steps WHERE place = new.place), first_passage
    );
END;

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
CREATE TABLE versions (
    n INTEGER PRIMARY KEY,
    path INTEGER NOT NULL,
    path_and_blob INTEGER NOT NULL,
    blob BLOB NOT NULL,
    blame BLOB
);
CREATE INDEX versions_by_path ON versions (path);
CREATE INDEX versions_by_content ON versions (path_and_blob);
CREATE TABLE lines (
    fingerprint INTEGER,
    path INTEGER,
    version INTEGER NOT NULL,
    PRIMARY KEY (fingerprint, path)
) WITHOUT ROWID;

-- The rest is for statistics. Each step has an encoded `Tallied`, unless it is a call that changed no file.
CREATE TABLE tallies (place INTEGER PRIMARY KEY, model TEXT, tally BLOB NOT NULL);

-- The encoded `Holdings` of the last BlameMap that was recorded for each path.
CREATE TABLE holdings (path INTEGER PRIMARY KEY, holdings BLOB NOT NULL);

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
    partial INTEGER NOT NULL,
    quarter INTEGER AS (time - (time % 900000000 + 900000000) % 900000000)
);
CREATE INDEX responses_by_time ON responses (time);

-- The sums of the steps, and of the responses that have a time. `model` is empty where it is not known.
CREATE TABLE activity (
    quarter INTEGER,
    session INTEGER,
    model TEXT,
    steps INTEGER NOT NULL DEFAULT 0,
    calls INTEGER NOT NULL DEFAULT 0,
    responses INTEGER NOT NULL DEFAULT 0,
    partial INTEGER NOT NULL DEFAULT 0,
    input INTEGER NOT NULL DEFAULT 0,
    output INTEGER NOT NULL DEFAULT 0,
    cache_read INTEGER NOT NULL DEFAULT 0,
    cache_write INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (quarter, session, model)
) WITHOUT ROWID;

CREATE TRIGGER call_added AFTER INSERT ON steps WHEN new.session NOT NULL BEGIN
    INSERT INTO activity (quarter, session, model, steps, calls)
    VALUES (new.quarter, new.session, ifnull(new.model, ''), 1, new.is_call)
    ON CONFLICT DO UPDATE SET steps = steps + 1, calls = calls + new.is_call;
END;
CREATE TRIGGER model_learned AFTER UPDATE OF model ON steps BEGIN
    UPDATE tallies SET model = new.model WHERE place = new.place;
    INSERT INTO activity (quarter, session, model, steps, calls)
    VALUES (old.quarter, old.session, ifnull(old.model, ''), -1, -old.is_call),
        (new.quarter, new.session, new.model, 1, new.is_call)
    ON CONFLICT DO UPDATE SET steps = steps + excluded.steps, calls = calls + excluded.calls;
    DELETE FROM activity WHERE (quarter, session) = (old.quarter, old.session) AND steps + responses = 0;
END;
CREATE TRIGGER response_added AFTER INSERT ON responses WHEN new.time NOT NULL BEGIN
    INSERT INTO activity VALUES (
        new.quarter, new.session, ifnull(new.model, ''), 0, 0, 1,
        new.partial, new.input, new.output, new.cache_read, new.cache_write
    ) ON CONFLICT DO UPDATE SET
        responses = responses + 1, partial = partial + new.partial, input = input + new.input,
        output = output + new.output, cache_read = cache_read + new.cache_read, cache_write = cache_write + new.cache_write;
END;
CREATE TRIGGER response_amended AFTER UPDATE ON responses BEGIN
    UPDATE activity SET
        partial = partial + new.partial - old.partial, input = input + new.input - old.input,
        output = output + new.output - old.output, cache_read = cache_read + new.cache_read - old.cache_read,
        cache_write = cache_write + new.cache_write - old.cache_write
    WHERE (quarter, session, model) = (new.quarter, new.session, ifnull(new.model, ''));
END;
