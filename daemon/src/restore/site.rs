//! Holds a plan against the disk: what must be left alone, what is in the way, and the script for all the rest.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;
use regent_protocol::ObstacleBecause;
use rustix::fs::{FileType, Stat};

use super::plan::{Move, Plan};
use crate::model::*;
use crate::store::{At, Result};
use crate::workspace::transaction::{Root, Script, Swap, permissions};
use crate::workspace::{self, is_folder};

/// How far a file's times may be behind the clock.
const FILE_CLOCK_LAG_MS: i64 = 10;

/// The folder that is to be written.
pub struct Site {
    pub root: Root,
    pub umask: u32,
    /// The asker's own folder, which is never removed.
    pub cwd: Option<RepoPath>,
}

impl Site {
    pub fn stat(&self, path: &RepoPath) -> Result<Option<Stat>> {
        self.root.stat(path).at(&path.under(&self.root.path))
    }

    pub fn content(&self, path: &RepoPath) -> Result<Option<Content>> {
        self.root.content(path).at(&path.under(&self.root.path))
    }

    /// Whether the file was made before that time, under whatever name.
    pub fn is_older(&self, path: &RepoPath, time: Time) -> bool {
        let born = path.under(&self.root.path).symlink_metadata().and_then(|it| it.created().or(it.modified()));
        let born = born.ok().and_then(|born| jiff::Timestamp::try_from(born).ok());
        born.is_some_and(|born| Time::from(born).plus_ms(FILE_CLOCK_LAG_MS) < time)
    }

    /// Whether there is anything but a folder.
    pub fn holds(&self, path: &RepoPath) -> Result<bool> {
        Ok(self.stat(path)?.is_some_and(|stat| !is_folder(&stat)))
    }

    /// The script for the plan's moves. Notes what is in their way, and the modes that an undo needs.
    pub fn script(&self, plan: &mut Plan) -> Result<Script> {
        let mut sides: BTreeMap<RepoPath, (Option<Content>, Option<Content>)> = BTreeMap::new();
        let mut renamed: HashMap<&RepoPath, &RepoPath> = HashMap::default();
        let (mut blocked, mut modes) = (Vec::new(), HashMap::default());
        for Move { source, target } in &plan.moves {
            if let Some((path, file)) = source {
                sides.entry(path.clone()).or_default().0 = Some(file.content);
            }
            if let Some((path, draft)) = target {
                let is_taken = sides.entry(path.clone()).or_default().1.replace(draft.content).is_some();
                blocked.extend(is_taken.then(|| path.clone()));
                modes.extend(draft.mode.map(|mode| (path, u32::from(mode) & 0o777)));
                renamed.extend(source.as_ref().map(|(from, _)| (path, from)));
            }
        }
        sides.retain(|_, (before, after)| before != after);
        let mut stats: BTreeMap<RepoPath, Option<Stat>> = BTreeMap::new();
        for path in sides.keys().flat_map(RepoPath::ancestors) {
            if let std::collections::btree_map::Entry::Vacant(slot) = stats.entry(path) {
                let stat = self.stat(slot.key())?;
                slot.insert(stat);
            }
        }
        let is_removed = |path: &RepoPath| sides.get(path).is_some_and(|(_, after)| after.is_none());
        // Where case does not count, a file that goes is also found under the name that comes.
        let leaving = sides.keys().filter(|path| is_removed(path)).filter_map(|path| Some((stats[path]?.st_ino, path)));
        let leaving: HashMap<_, _> = leaving.collect();
        let is_leaving =
            |path: &RepoPath, stat: &Stat| leaving.get(&stat.st_ino).is_some_and(|other| folded(other) == folded(path));
        let stays = |folder: &RepoPath| {
            stats[folder].is_some_and(|stat| is_folder(&stat))
                && !folder.ancestors().any(|above| sides.contains_key(&above))
        };
        let earlier = |path: &RepoPath| plan.earlier_modes.as_ref()?.get(path).copied();

        let (mut script, mut make, mut prune) = (Script::default(), BTreeMap::new(), BTreeSet::new());
        for (path, (before, after)) in &sides {
            let above = || path.parent().ancestors();
            if after.is_none() {
                // An undo leaves the folders that were there before.
                let is_kept = |folder: &RepoPath| {
                    folder.is_root()
                        || earlier(folder).is_some()
                        || self.cwd.as_ref().is_some_and(|cwd| folder.contains(cwd))
                };
                prune.extend(above().take_while(|folder| !is_kept(folder)));
            } else {
                let is_free = match stats[path] {
                    Some(stat) if is_folder(&stat) => {
                        self.root.is_hollow(path, &is_removed).at(&path.under(&self.root.path))?
                    }
                    Some(stat) => before.is_some() || is_leaving(path, &stat),
                    None => true,
                };
                blocked.extend((!is_free || workspace::is_reserved(path)).then(|| path.clone()));
                for folder in above().take_while(|folder| !stays(folder)) {
                    let is_free = sides.get(&folder).map_or(stats[&folder].is_none(), |(_, after)| after.is_none());
                    blocked.extend((!is_free).then(|| folder.clone()));
                    let bits = earlier(&folder).unwrap_or(0o777 & !self.umask);
                    make.insert(folder, bits);
                }
            }
            let is_regular = |stat: &Stat| FileType::from_raw_mode(stat.st_mode) == FileType::RegularFile;
            let old = renamed.get(path).and_then(|from| *stats.get(*from)?).or(stats[path]).filter(is_regular);
            let (wanted, present) = (modes.get(path).copied(), old.as_ref().map(permissions));
            // The record has no setuid or sticky bits. They stay as long as the others do.
            let kept = present.filter(|bits| wanted.is_none_or(|wanted| wanted == bits & 0o777));
            let bits = earlier(path).or(kept).or(wanted).unwrap_or(0o666 & !self.umask);
            script.swaps.push(Swap {
                path: path.clone(),
                before: *before,
                after: *after,
                anchor: above().find(stays).unwrap_or_default(),
                mode: with_executable_bit(bits, matches!(after, Some(Content::Executable(_)))),
                owner: old.map(|stat| (stat.st_uid, stat.st_gid)),
            });
        }
        (script.make, script.prune) = (make.into_iter().collect(), prune.into_iter().rev().collect());
        plan.operation.modes = stats.into_iter().filter_map(|(path, stat)| Some((path, permissions(&stat?)))).collect();
        blocked.into_iter().for_each(|path| plan.obstruct(path, ObstacleBecause::InTheWay));
        Ok(script)
    }
}

/// Whoever may read a file that becomes executable may run it.
fn with_executable_bit(bits: u32, is_executable: bool) -> u32 {
    match (bits & 0o100 != 0, is_executable) {
        (false, true) => bits | 0o100 | (bits & 0o044) >> 2,
        (true, false) => bits & !0o111,
        _ => bits,
    }
}

/// The path as a file system that ignores case sees it.
pub fn folded(path: &RepoPath) -> String {
    path.to_string().to_lowercase()
}
