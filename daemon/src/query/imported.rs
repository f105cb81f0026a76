//! What an imported step changed. It has no snapshots, so its own words stand in for them.

use std::collections::BTreeMap;
use std::path::Path;

use regent_protocol::{self as wire, ChangeKind};

use super::Query;
use crate::agents::{self, Body, Place};
use crate::attribution::lines;
use crate::attribution::passages::{self, mark};
use crate::model::{Call, Mark, Noted, Passage, RepoPath, Writing};
use crate::store::Result;

/// A call's result is in its own chunk of the transcript, or soon after.
const CHUNKS_SEARCHED: usize = 4;

pub fn noted_changes(noted: &Noted) -> impl Iterator<Item = wire::FileChange> {
    noted.written().map(|(path, lines)| wire::FileChange {
        path: path.to_string(),
        kind: ChangeKind::Modified,
        renamed_from: None,
        added: lines.iter().map(|range| range.end - range.start).fold(0, u32::saturating_add),
        removed: 0,
    })
}

/// What stands for a noted step's command: its commit.
pub fn noted_summary(arguments: &serde_json::Value) -> Option<String> {
    let subject = arguments["subject"].as_str().unwrap_or("(not in this repository)");
    Some(format!("commit {:.8} {subject}", arguments["commit"].as_str()?))
}

pub fn changes(passages: &[Passage]) -> impl Iterator<Item = wire::FileChange> {
    let mut files: BTreeMap<&RepoPath, wire::FileChange> = BTreeMap::new();
    for passage in passages {
        let kind = match passage.writing {
            Writing::Creation => ChangeKind::Added,
            Writing::Edit | Writing::Blind => ChangeKind::Modified,
            Writing::Deletion => ChangeKind::Deleted,
            Writing::Retelling => continue,
        };
        let blank =
            || wire::FileChange { path: passage.path.to_string(), kind, renamed_from: None, added: 0, removed: 0 };
        let file = files.entry(&passage.path).or_insert_with(blank);
        (file.added, file.removed) =
            (file.added + passage.added_lines().count() as u32, file.removed + passage.removed);
    }
    files.into_values()
}

impl Query<'_> {
    /// The passages as a diff. With a line and its number today, only the passage that added it, numbered from
    /// there; that number is then returned too.
    pub(super) fn stated_diff(
        &self,
        call: &Call,
        passages: &[Passage],
        line: Option<(&[u8], u32)>,
    ) -> Result<(String, Option<u32>)> {
        let (mut diff, texts) = (String::new(), self.stated_texts(call)?);
        let mut last_path = None;
        // An edit's text may start inside a value, so that of an `.env` file cannot be masked.
        let passages = passages.iter().filter(|passage| self.exact || !passage.path.holds_secrets());
        for passage in passages.filter(|passage| !passage.marks.is_empty() || passage.removed > 0) {
            let is_it = |(_, after): &&(String, String)| {
                lines::split(after.as_bytes()).into_iter().map(mark).eq(passage.marks.iter().copied())
            };
            let Some((before, after)) = texts.iter().find(is_it) else { continue };
            let place = |wanted: Mark| passage.added_lines().find(|line| passage.marks[*line] == wanted);
            let (shift, number) = match line.map(|(text, number)| (place(mark(text)), number)) {
                Some((Some(at), number)) => ((number as usize).saturating_sub(at + 1), Some(number.max(at as u32 + 1))),
                Some((None, _)) => continue,
                None => (0, None),
            };
            if last_path.replace(&passage.path) != Some(&passage.path) {
                let [a, b] = ["a/", "b/"].map(|side| super::diff::quoted(side, &passage.path));
                diff += &format!("diff --git {a} {b}\n--- {a}\n+++ {b}\n");
            }
            // An edit's text need not end where a line does.
            let [before, after] =
                [before, after].map(|text| text.lines().flat_map(|line| [line, "\n"]).collect::<String>());
            diff += &String::from_utf8_lossy(&lines::unified_from(before.as_bytes(), after.as_bytes(), shift));
            if number.is_some() {
                return Ok((diff, number));
            }
        }
        Ok((diff, None))
    }

    /// Each text that the call or its result states, as before and after.
    fn stated_texts(&self, call: &Call) -> Result<Vec<(String, String)>> {
        let (agent, (chunks, aside)) = (agents::of_session(&call.session), self.chunks_from(call, &call.id)?);
        let mut reported = Vec::new();
        for chunk in chunks.into_iter().take(CHUNKS_SEARCHED) {
            for message in self.messages(agent, chunk, aside)?.0 {
                match message.body {
                    Body::Result { call: id, changes, .. } if id == call.id && !changes.is_empty() => {
                        reported = changes
                    }
                    _ => {}
                }
            }
            if !reported.is_empty() {
                break;
            }
        }
        let intent = agent.intent(&call.tool, &self.arguments(call)?, Place { cwd: Path::new(&call.cwd), home: None });
        let pieces =
            passages::declarations(&intent, reported).into_iter().flat_map(|(_, declaration)| declaration.pieces());
        Ok(pieces.map(|(before, after)| (before.unwrap_or_default(), after)).collect())
    }
}
