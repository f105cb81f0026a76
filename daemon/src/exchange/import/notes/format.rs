//! One of git-ai's notes: for each file, keys with ranges of lines; then `---`; then JSON that says who the keys are.

use std::collections::BTreeMap;
use std::ops::Range;

use bstr::ByteSlice;
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::model::RepoPath;

const SCHEMA: &str = "authorship/3.";

/// Lines from 0.
pub type Lines = Vec<Range<u32>>;

/// Each file's keys in order, a session's without its `::` and trace.
type Files<'a> = BTreeMap<RepoPath, Vec<(&'a str, Lines)>>;

pub struct Note<'a> {
    pub files: Files<'a>,
    pub records: BTreeMap<String, Record<'a>>,
    pub humans: Vec<String>,
}

#[derive(Deserialize)]
pub struct Record<'a> {
    pub agent_id: Author,
    #[serde(borrow)]
    pub messages: Option<&'a RawValue>,
}

#[derive(Clone, Deserialize)]
pub struct Author {
    pub tool: String,
    pub id: String,
    pub model: Option<String>,
}

#[derive(Deserialize)]
struct Metadata<'a> {
    #[serde(default)]
    schema_version: String,
    /// Read one by one, so that an odd record costs only its own lines.
    #[serde(borrow)]
    prompts: Option<BTreeMap<String, Lenient<'a>>>,
    #[serde(borrow)]
    sessions: Option<BTreeMap<String, Lenient<'a>>>,
    humans: Option<BTreeMap<String, serde::de::IgnoredAny>>,
}

#[derive(Deserialize)]
struct Lenient<'a> {
    agent_id: Option<serde_json::Value>,
    #[serde(borrow)]
    messages: Option<&'a RawValue>,
}

/// The error completes "the note …".
pub fn parse(note: &[u8]) -> Result<Note<'_>, String> {
    let note = note.strip_prefix("\u{feff}".as_bytes()).unwrap_or(note);
    let rows = note.lines_with_terminator().take_while(|row| row.trim_ascii_end() != b"---");
    let (attested, rest) = note.split_at(rows.map(<[u8]>::len).sum());
    let json = rest.strip_prefix(b"---").ok_or("is not git-ai's: it has no line `---`")?;
    let Metadata { schema_version, prompts, sessions, humans } =
        serde_json::from_slice(json).map_err(|error| format!("has broken JSON: {:?} error", error.classify()))?;
    if !schema_version.starts_with(SCHEMA) {
        return Err(format!("is in the format {schema_version:.40}, and this regent reads {SCHEMA}x"));
    }
    let record = |(key, Lenient { agent_id, messages })| {
        Some((key, Record { agent_id: serde_json::from_value(agent_id?).ok()?, messages }))
    };
    Ok(Note {
        files: files(attested)?,
        records: prompts.into_iter().chain(sessions).flatten().filter_map(record).collect(),
        humans: humans.unwrap_or_default().into_keys().collect(),
    })
}

fn files(attested: &[u8]) -> Result<Files<'_>, String> {
    let mut files: Vec<(Vec<u8>, Vec<_>)> = Vec::new();
    let is_unclosed = |path: &[u8]| path.starts_with(b"\"") && !path[1..].ends_with(b"\"");
    for (row, number) in attested.lines().map(<[u8]>::trim_ascii_end).zip(1..).filter(|(row, _)| !row.is_empty()) {
        match (row.strip_prefix(b"  "), files.last_mut()) {
            (Some(text), file) => {
                let (entry, (_, entries)) = entry(text).zip(file).ok_or(format!("has a broken line {number}"))?;
                entries.push(entry);
            }
            // Nothing is escaped in quotes, not even a line feed.
            (None, Some((path, entries))) if entries.is_empty() && is_unclosed(path) => {
                path.extend([b"\n", row].concat())
            }
            (None, _) => files.push((row.to_vec(), Vec::new())),
        }
    }
    let named = |(path, entries): (Vec<u8>, _)| {
        let unquoted = path.strip_prefix(b"\"").and_then(|path| path.strip_suffix(b"\""));
        (RepoPath::new(unquoted.unwrap_or(&path)), entries)
    };
    let is_inside = |path: &RepoPath| path.bytes().split_str("/").all(|name| !matches!(name, b"" | b"." | b".."));
    // Of a file that is listed twice, git-ai reads the first.
    Ok(files.into_iter().rev().map(named).filter(|(path, entries)| is_inside(path) && !entries.is_empty()).collect())
}

fn entry(text: &[u8]) -> Option<(&str, Lines)> {
    let (key, ranges) = text.to_str().ok()?.split_once(' ')?;
    let range = |range: &str| {
        let (first, last) = range.split_once('-').unwrap_or((range, range));
        Some(first.parse::<u32>().ok()?.saturating_sub(1)..last.parse().ok()?)
    };
    let ranges = ranges.split(',').map(str::trim).filter(|range| !range.is_empty()).map(range);
    Some((key.split_once("::").map_or(key, |(session, _)| session), ranges.collect::<Option<_>>()?))
}

/// The stretches of a file in order, each with its owner. Where entries overlap, the later one wins.
pub fn owners<'a, T: Copy>(entries: impl DoubleEndedIterator<Item = (T, &'a Lines)>) -> Vec<(Range<u32>, T)> {
    // The union of what has been given out, from each start to its end.
    let (mut taken, mut owned) = (BTreeMap::<u32, u32>::new(), Vec::new());
    for (owner, ranges) in entries.rev() {
        for range in ranges.iter().filter(|range| !range.is_empty()) {
            let (mut union, mut free_until) = (range.clone(), range.end);
            while let Some((&start, &end)) =
                taken.range(..=range.end).next_back().filter(|(_, end)| **end >= range.start)
            {
                taken.remove(&start);
                owned.push((end..free_until, owner));
                (free_until, union) = (start, union.start.min(start)..union.end.max(end));
            }
            owned.push((range.start..free_until, owner));
            taken.insert(union.start, union.end);
        }
    }
    owned.retain(|(range, _)| !range.is_empty());
    owned.sort_by_key(|(range, _)| range.start);
    owned
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng};

    use super::*;

    const JSON: &str = r#"---
{"schema_version": "authorship/3.0.0", "prompts": {"odd": {}}, "sessions": {"s_1": {"agent_id": {"tool": "t", "id": "i"}}}}"#;

    #[test]
    fn a_note_is_read_however_it_was_saved() {
        let clean = format!("\"a b\nc\"\n  s_1::t_2 1-2,3,9\n../out\n  s_1::t_2 1\n{JSON}");
        for text in [format!("\u{feff}{}\r\n", clean.replace('\n', "\r\n")), clean] {
            let note = parse(text.as_bytes()).unwrap();
            assert_eq!(Vec::from_iter(note.files), [(RepoPath::new("a b\nc"), vec![("s_1", vec![0..2, 2..3, 8..9])])]);
            assert_eq!(Vec::from_iter(note.records.keys()), ["s_1"]);
        }
        assert!(parse(JSON.as_bytes()).unwrap().files.is_empty());
    }

    #[test]
    fn each_line_goes_to_the_last_entry_that_has_it() {
        let mut random = rand::rngs::StdRng::seed_from_u64(1);
        for _ in 0..500 {
            let mut range = |_| random.random_range(0..30)..random.random_range(0..30);
            let entries: Vec<Lines> = (0..4).map(|_| (0..3).map(&mut range).collect()).collect();
            let found = owners(entries.iter().enumerate());
            let found = found.into_iter().flat_map(|(range, owner)| range.map(move |line| (line, owner)));
            let last = |line| Some((line, entries.iter().rposition(|all| all.iter().any(|one| one.contains(&line)))?));
            assert_eq!(Vec::from_iter(found), Vec::from_iter((0..30).filter_map(last)));
        }
    }
}
