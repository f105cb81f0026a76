//! Finds the conversations in files and folders, by their content.

use std::borrow::Cow;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use foldhash::{HashMap, HashSet};
use regent_protocol::Skipped;

use super::disk::Disk;
use super::left_out;
use crate::agents::{AGENTS, Agent, Body, Past, Source};
use crate::model::{SessionId, Time, short_hash};
use crate::workspace::Stamp;

/// How much of a file is read to know it, at each try. The last has room for the longest row that is imported.
const HEADS: [u64; 4] = [32 << 10, 1 << 20, 16 << 20, 160 << 20];
/// A file that has not shown what it is by then never will.
const HEAD_LINES: usize = 2_000;
/// Ids end up in the names of refs.
pub const MAX_ID: usize = 256;
const UNKNOWN: &str = "it is no transcript of an agent that regent knows";

/// One actor's conversation in one file.
pub struct Found {
    pub agent: &'static dyn Agent,
    pub path: PathBuf,
    /// With `cwd` filled in from its rows.
    pub past: Past,
    /// How much of the file was needed to know it.
    pub head: u64,
    /// Its share of the file.
    pub bytes: u64,
    pub modified: Time,
    /// Absent if its rows may change while the file does not.
    pub stamp: Option<Stamp>,
    /// What it was converted to, if there was room to keep that.
    rows: Option<Vec<u8>>,
    /// When its first row was written. A fork's is later than its source's.
    began: Time,
    /// A hash of its first prompt, which a fork copies.
    opening: Option<u64>,
}

/// The sessions under these paths. Each has its own conversation first, and then its subagents'.
/// With `may_start_in`, those that are known to have started elsewhere are not looked into.
pub fn find(
    disk: &Disk,
    paths: &[PathBuf],
    may_start_in: Option<&dyn Fn(&Path) -> bool>,
    skipped: &mut Vec<Skipped>,
) -> Vec<Vec<Found>> {
    let (mut found, mut seen) = (Vec::new(), HashSet::default());
    for top in paths {
        let mut walk = ignore::WalkBuilder::new(top);
        walk.standard_filters(false).sort_by_file_name(Ord::cmp).filter_entry(|entry| entry.file_name() != ".git");
        for entry in walk.build() {
            let path = match entry {
                Ok(entry) if entry.path().is_dir() => continue,
                Ok(entry) => entry.into_path(),
                Err(error) => {
                    skipped.push(left_out(top, error));
                    continue;
                }
            };
            if seen.insert(crate::workspace::resolve(&path)) {
                found.extend(in_file(disk, &path, may_start_in, skipped));
            }
        }
    }
    sessions(found)
}

pub fn in_file(
    disk: &Disk,
    path: &Path,
    may_start_in: Option<&dyn Fn(&Path) -> bool>,
    skipped: &mut Vec<Skipped>,
) -> Vec<Found> {
    match identify(disk, path, may_start_in) {
        Ok(found) if !found.is_empty() => return found,
        Ok(_) => skipped.push(left_out(path, UNKNOWN)),
        Err(error) => skipped.push(left_out(path, error)),
    }
    Vec::new()
}

/// Groups conversations by their session.
pub fn sessions(found: impl IntoIterator<Item = Found>) -> Vec<Vec<Found>> {
    let mut sessions = HashMap::<SessionId, Vec<Found>>::default();
    found.into_iter().for_each(|one| sessions.entry(one.past.actor.session.clone()).or_default().push(one));
    let mut sessions = Vec::from_iter(sessions.into_values());
    for session in &mut sessions {
        session.sort_by_key(|found| (found.past.actor.subagent.is_some(), found.began, std::cmp::Reverse(found.bytes)));
    }
    sessions
}

/// A file's first whole lines, and whether more of it could tell more.
fn head(disk: &Disk, path: &Path, limit: u64) -> io::Result<(Vec<u8>, bool)> {
    let mut head = Vec::new();
    let is_cut = disk.text(path)?.take(limit).read_to_end(&mut head)? as u64 == limit;
    if let Some(end) = head.rfind_byte(b'\n').filter(|_| is_cut && !head.contains(&0)) {
        head.truncate(end + 1);
    }
    let may_tell_more = is_cut && !head.contains(&0) && head.lines().nth(HEAD_LINES).is_none();
    Ok((head, may_tell_more))
}

fn identify(disk: &Disk, path: &Path, may_start_in: Option<&dyn Fn(&Path) -> bool>) -> io::Result<Vec<Found>> {
    let (length, modified, stamp) = disk.facts(path)?;
    let mut found = Vec::new();
    for limit in HEADS {
        let (head, may_tell_more) = head(disk, path, limit)?;
        let source = Source { path, head: &head, files: disk };
        let known = AGENTS.iter().map(|(_, agent)| (*agent, agent.identify(source))).find(|(_, all)| !all.is_empty());
        let mut is_settled = false;
        if let Some((agent, mut all)) = known {
            let bytes = length / all.len() as u64;
            all.retain(|past| {
                [&past.actor.session.id]
                    .into_iter()
                    .chain(&past.actor.subagent)
                    .all(|id| (1..=MAX_ID).contains(&id.len()))
            });
            let blank = |past| Found {
                agent,
                path: path.to_owned(),
                past,
                head: limit,
                bytes,
                modified,
                stamp: None,
                rows: None,
                began: modified,
                opening: None,
            };
            found = all.into_iter().map(blank).collect();
            is_settled = true;
            for one in &mut found {
                if one.past.cwd.as_deref().zip(may_start_in).is_none_or(|(cwd, may_start_in)| may_start_in(cwd)) {
                    let converted = agent.convert(source, &one.past);
                    one.stamp = (converted.is_none() || disk.in_git.contains_key(path)).then_some(stamp);
                    one.glance(converted.as_deref().unwrap_or(&head));
                    is_settled &=
                        converted.is_some() || one.past.cwd.is_some() && (one.opening.is_some() || limit > HEADS[0]);
                    one.rows = converted.filter(|rows| disk.has_room(rows.len()));
                }
            }
        }
        if is_settled || !may_tell_more {
            break;
        }
    }
    Ok(found)
}

impl Found {
    /// Its rows, unless they are its file's own lines.
    pub fn converted(&self, disk: &Disk) -> io::Result<Option<Cow<'_, [u8]>>> {
        if let Some(rows) = &self.rows {
            return Ok(Some(rows.into()));
        }
        let (head, _) = head(disk, &self.path, self.head)?;
        Ok(self.agent.convert(Source { path: &self.path, head: &head, files: disk }, &self.past).map(Cow::Owned))
    }

    fn glance(&mut self, rows: &[u8]) {
        self.began = rows.lines().find_map(|row| self.agent.row_time(row)).unwrap_or(self.modified);
        for message in rows.lines().filter_map(|row| self.agent.messages(row)).flatten() {
            self.past.cwd = self.past.cwd.take().or(message.cwd);
            if let Body::Prompt { text, .. } = message.body {
                self.opening.get_or_insert(short_hash(&[text.as_bytes()]));
            }
            if self.opening.is_some() && self.past.cwd.is_some() {
                break;
            }
        }
    }
}

/// Groups the sessions that may be copies of each other, oldest first, so that a call goes to the one that made it.
/// The largest group comes last.
pub fn families(sessions: Vec<Vec<Found>>) -> Vec<Vec<Vec<Found>>> {
    let mut families: HashMap<Option<u64>, Vec<Vec<Found>>> = HashMap::default();
    for session in sessions {
        // Forks that copy nothing are read in one row, since each may be the source of the next.
        families.entry(session[0].opening.filter(|_| session[0].past.forked_from.is_none())).or_default().push(session);
    }
    let mut families = Vec::from_iter(families.into_values());
    for family in &mut families {
        family.sort_by_key(|session| (session[0].began, session[0].modified, session[0].past.actor.session.id.clone()));
    }
    families.sort_by_key(|family| family.iter().flatten().map(|found| found.bytes).sum::<u64>());
    families
}
