-- Everything here is derived from the packs. It says where each text lies, and holds none.

CREATE TABLE position (pack INTEGER NOT NULL, offset INTEGER NOT NULL);
INSERT INTO position VALUES (0, 0);

-- Hashes of the `mask` patterns with which every text was indexed.
CREATE TABLE patterns (key INTEGER PRIMARY KEY);

-- A text is read from `step`, or from `blob`: all of it, or the `nth` message of the row at `offset`.
-- With `quote`, code is read from its call's input and not from the snapshot. That is three numbers.
-- Its `scope` is its turn, or for code its file.
CREATE TABLE texts (
    id INTEGER PRIMARY KEY,
    key INTEGER NOT NULL UNIQUE,
    kind INTEGER NOT NULL,
    speaker INTEGER,
    scope INTEGER NOT NULL,
    time INTEGER NOT NULL,
    weight INTEGER NOT NULL,
    step INTEGER,
    blob BLOB,
    offset INTEGER,
    nth INTEGER,
    quote TEXT
);
CREATE VIRTUAL TABLE tokens USING fts5(terms, content = '', detail = none, columnsize = 0, tokenize = 'ascii');
-- To skip ahead in a common token's list is to read one of its pages from the start.
INSERT INTO tokens (tokens, rank) VALUES ('pgsz', 1000);

-- One row, with no agent, has the times of the texts that have no speaker.
CREATE TABLE speakers (
    key INTEGER PRIMARY KEY,
    session INTEGER NOT NULL,
    agent TEXT NOT NULL,
    model TEXT,
    whole TEXT NOT NULL,
    earliest INTEGER NOT NULL,
    latest INTEGER NOT NULL
);
CREATE INDEX speakers_by_session ON speakers (session);

-- The calls of each turn. A row with step 0 is its prompt, which may be typed more than once.
CREATE TABLE calls (
    scope INTEGER,
    place INTEGER,
    step INTEGER,
    changed INTEGER NOT NULL,
    PRIMARY KEY (scope, place, step)
) WITHOUT ROWID;
CREATE INDEX prompts ON calls (scope, place) WHERE step = 0;

-- A row for each file that a scope changed, and for each folder above it. `turn` and `time` part the turns of one prompt.
CREATE TABLE scope_paths (
    path INTEGER,
    scope INTEGER,
    turn INTEGER,
    time INTEGER NOT NULL,
    PRIMARY KEY (path, scope, turn)
) WITHOUT ROWID;

-- Where each transcript stands at the end of its last chunk.
CREATE TABLE threads (key INTEGER PRIMARY KEY, state TEXT NOT NULL);
