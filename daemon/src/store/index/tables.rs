//! The statement with which each table takes in a batch of rows, which come as one JSON array.

/// In the order of writing: a step is counted in its session's row.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Table {
    Refs,
    DroppedRefs,
    Events,
    Sessions,
    Steps,
    WithdrawnSteps,
    StepPaths,
    StepMarks,
    Passages,
    Published,
    Pulled,
    NotedCommits,
    NotedPaths,
    SessionFiles,
    Chunks,
    ChunkCalls,
    Versions,
    Lines,
    Models,
    Tallies,
    Holdings,
    Responses,
}

impl Table {
    /// It returns the keys of the steps whose model it has changed.
    pub fn statement(self) -> &'static str {
        match self {
            Self::Refs => {
                "INSERT INTO refs SELECT value->>0, unhex(value->>1) FROM json_each(?) WHERE true
                 ON CONFLICT DO UPDATE SET value = excluded.value"
            }
            Self::DroppedRefs => "DELETE FROM refs WHERE name IN (SELECT value FROM json_each(?))",
            Self::Events => "INSERT OR IGNORE INTO events SELECT unhex(value, '-') FROM json_each(?)",
            Self::Sessions => {
                "INSERT INTO sessions (key, agent, id, active, updated, ref)
                 SELECT value->>0, value->>1, value->>2, value->>3, value->>4, value->>5 FROM json_each(?) WHERE true
                 ON CONFLICT DO UPDATE SET active = excluded.active, updated = excluded.updated"
            }
            Self::Steps => {
                "INSERT INTO steps
                 SELECT value->>0, value->>1, unhex(value->>2), value->>3, value->>4, value->>5, value->>6, value->>7,
                     value->>8, value->>9, false
                 FROM json_each(?) WHERE true
                 ON CONFLICT DO UPDATE SET record = excluded.record, changed = excluded.changed, call = excluded.call"
            }
            Self::WithdrawnSteps => "DELETE FROM steps WHERE key IN (SELECT value FROM json_each(?))",
            Self::StepPaths => "INSERT OR IGNORE INTO step_paths SELECT value->>0, value->>1 FROM json_each(?)",
            Self::StepMarks => "INSERT OR IGNORE INTO step_marks SELECT value->>0, value->>1 FROM json_each(?)",
            Self::Passages => "INSERT OR IGNORE INTO passages SELECT value->>0, value->>1 FROM json_each(?)",
            Self::Published => "INSERT OR IGNORE INTO published SELECT value->>0, value->>1 FROM json_each(?)",
            Self::Pulled => "INSERT OR REPLACE INTO pulled SELECT 0, max(value) FROM json_each(?)",
            Self::NotedCommits => "INSERT OR IGNORE INTO noted_commits SELECT value->>0, value->>1 FROM json_each(?)",
            Self::NotedPaths => "INSERT OR REPLACE INTO noted_paths SELECT value->>0, value->>1 FROM json_each(?)",
            Self::SessionFiles => {
                "INSERT OR IGNORE INTO session_files SELECT value->>0, value->>1, value->>2 FROM json_each(?)"
            }
            Self::Chunks => {
                "INSERT INTO chunks SELECT value->>0, value->>1, value->>2, unhex(value->>3), value->>4 FROM json_each(?)"
            }
            Self::ChunkCalls => "INSERT OR IGNORE INTO chunk_calls SELECT value->>0, value->>1 FROM json_each(?)",
            Self::Versions => {
                "INSERT INTO versions SELECT value->>0, value->>1, value->>2, unhex(value->>3), unhex(value->>4)
                 FROM json_each(?)"
            }
            Self::Lines => "INSERT OR REPLACE INTO lines SELECT value->>0, value->>1, value->>2 FROM json_each(?)",
            // A hook may name no model, or the one that the session began with. The transcript knows, and may come later.
            Self::Models => {
                "WITH told AS MATERIALIZED (
                     SELECT place, (
                         SELECT model FROM chunk_calls CROSS JOIN chunks ON n = chunk
                         WHERE chunk_calls.call = steps.call AND +chunks.session = steps.session AND model NOT NULL
                     ) AS named, model
                     FROM json_each(?) CROSS JOIN steps ON call = value->>0 AND +session = value->>1
                 )
                 UPDATE steps SET model = late.named, is_late = true
                 FROM (SELECT place, named FROM told WHERE named NOT NULL AND named IS NOT model) AS late
                 WHERE steps.place = +late.place RETURNING key"
            }
            // A batch may hold several records of one step.
            Self::Tallies => {
                "INSERT OR REPLACE INTO tallies SELECT place, model, unhex(value->>2)
                 FROM json_each(?) CROSS JOIN steps ON steps.key = value->>0 AND record = unhex(value->>1)"
            }
            Self::Holdings => "INSERT OR REPLACE INTO holdings SELECT value->>0, unhex(value->>1) FROM json_each(?)",
            // As `Response::absorb` has it.
            Self::Responses => {
                "INSERT INTO responses
                 SELECT value->>0, value->>1, value->>2, value->>3, value->>4, value->>5, value->>6, value->>7, value->>8
                 FROM json_each(?) WHERE true
                 ON CONFLICT DO UPDATE SET (input, output, cache_read, cache_write, partial) =
                     (excluded.input, excluded.output, excluded.cache_read, excluded.cache_write, excluded.partial)
                 WHERE (excluded.output, partial) >= (output, excluded.partial)"
            }
        }
    }
}
