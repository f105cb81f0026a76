//! Which project a past session belongs to.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Cursor};
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use foldhash::HashMap;
use regent_protocol::{self as wire, OsPath, Skipped};

use super::disk::Disk;
use super::sources::{self, Found};
use crate::agents::{Body, Place};
use crate::record::{Checkout, Registry, rows};
use crate::workspace::git::{self, Reader, Repository};
use crate::workspace::{self, resolve};

/// The project's folders, git's other worktrees included. The longest path comes first.
pub fn roots(worktrees: &[Checkout]) -> Vec<PathBuf> {
    let enrolled = worktrees.iter().map(|worktree| worktree.root.clone());
    let linked =
        enrolled.clone().filter(|root| Repository::open(root).is_some()).flat_map(|root| git::worktrees(&root));
    let mut roots = Vec::from_iter(enrolled.chain(linked.map(|root| resolve(&root))));
    roots.sort_by_key(|root| (Reverse(root.as_os_str().len()), root.clone()));
    roots.dedup();
    roots
}

fn start(session: &[Found]) -> Option<PathBuf> {
    session.iter().find_map(|found| found.past.cwd.as_deref()).filter(|cwd| cwd.is_absolute()).map(resolve)
}

/// The top of the repository around a folder that exists. A home folder of dotfiles is none.
fn repository_around(folder: &Path) -> Option<&Path> {
    let mut folders = folder.ancestors().take_while(|above| folder.is_dir() && !workspace::is_too_wide(above));
    folders.find(|folder| Repository::open(folder).is_some())
}

/// Those in agents' own folders that started in the project, or above it and changed a file in it.
pub fn of_project(disk: &Disk, folders: &[PathBuf], roots: &[PathBuf]) -> Vec<Vec<Found>> {
    let is_related = |cwd: &Path| {
        let cwd = resolve(cwd);
        roots.iter().any(|root| cwd.starts_with(root) || root.starts_with(&cwd))
    };
    // Most of what lies in those folders is no transcript, so nothing there is reported as skipped.
    let mut sessions = sources::find(disk, folders, Some(&is_related), &mut Vec::new());
    sessions.retain(|session| {
        let Some(cwd) = start(session) else { return false };
        roots.iter().any(|root| match cwd.starts_with(root) {
            // A repository inside the project is another project.
            true => repository_around(&cwd).is_none_or(|top| root.starts_with(top)),
            false => root.starts_with(&cwd) && session.iter().any(|found| writes_in(disk, found, &cwd, root)),
        })
    });
    sessions
}

fn writes_in(disk: &Disk, found: &Found, start: &Path, root: &Path) -> bool {
    let (Ok(file), Some(name)) = (disk.text(&found.path), root.file_name()) else { return false };
    let mut reader: Box<dyn io::BufRead + '_> = match found.converted(disk) {
        Ok(Some(rows)) => Box::new(Cursor::new(rows)),
        _ => Box::new(file),
    };
    let chunks = std::iter::from_fn(|| rows::next(&mut reader).ok().filter(|rows| rows.length > 0));
    chunks.into_iter().any(|rows| {
        let naming = rows.bytes.lines().filter(|row| row.contains_str(name.as_encoded_bytes()));
        naming.filter_map(|row| found.agent.messages(row)).flatten().any(|message| {
            let Body::Call(call) = message.body else { return false };
            let place = Place { cwd: message.cwd.as_deref().unwrap_or(start), home: None };
            let intent = found.agent.intent(&call.tool, &call.arguments, place);
            let targets = intent.script().into_iter().flat_map(|script| &script.targets).map(|target| target.anchor());
            intent
                .edits()
                .iter()
                .map(|edit| edit.path.as_path())
                .chain(targets)
                .any(|path| resolve(path).starts_with(root))
        })
    })
}

/// Leaves out the sessions that ran in an unrelated repository on this machine.
pub fn not_elsewhere(mut sessions: Vec<Vec<Found>>, roots: &[PathBuf], skipped: &mut Vec<Skipped>) -> Vec<Vec<Found>> {
    let holds_head_of = |one: &Path, other: &Path| {
        Reader::new(other).resolve("HEAD").is_some_and(|head| Reader::new(one).resolve(&head).is_some())
    };
    let is_ours = |top: &Path| {
        roots.iter().any(|root| root.starts_with(top) || holds_head_of(root, top) || holds_head_of(top, root))
    };
    let mut judged: HashMap<PathBuf, bool> = HashMap::default();
    sessions.retain(|session| {
        let Some(top) = start(session).and_then(|cwd| repository_around(&cwd).map(PathBuf::from)) else { return true };
        let reason = format!("it is of another repository, {}; import it there", top.display());
        let is_ours = *judged.entry(top).or_insert_with_key(|top| is_ours(top));
        skipped.extend((!is_ours).then(|| super::left_out(&session[0].path, reason)));
        is_ours
    });
    sessions
}

/// The repositories on this machine that have past sessions, each once however many worktrees it has. A plain folder
/// is not offered: an agent may have been started anywhere.
pub fn past_projects(registry: &Registry, request: &wire::TranscriptFolders) -> wire::PastProjects {
    let disk = Disk::new(registry.services.runtime.clone());
    let folders = Vec::from_iter(request.folders.iter().map(|folder| folder.0.clone()));
    let mut projects: BTreeMap<PathBuf, (u64, BTreeSet<String>)> = BTreeMap::new();
    for session in sources::find(&disk, &folders, Some(&|_| false), &mut Vec::new()) {
        let Some(cwd) = start(&session) else { continue };
        let Some(top) = repository_around(&cwd) else { continue };
        let common =
            Repository::open(top).map(|repository| repository.common).filter(|common| common.ends_with(".git"));
        let (sessions, agents) =
            projects.entry(common.as_deref().and_then(Path::parent).unwrap_or(top).into()).or_default();
        *sessions += 1;
        agents.insert(session[0].past.actor.session.agent.clone());
    }
    // Such folders hold keys and other programs' data, in a repository or not.
    let home = std::env::home_dir().map(|home| resolve(&home)).unwrap_or_default();
    projects.retain(|root, _| {
        !root.strip_prefix(&home).is_ok_and(|inner| inner.as_os_str().as_encoded_bytes().starts_with(b"."))
    });
    let project = |(root, (sessions, agents)): (_, (_, BTreeSet<_>))| wire::PastProject {
        root: OsPath(root),
        sessions,
        agents: agents.into_iter().collect(),
    };
    let mut projects = Vec::from_iter(projects.into_iter().map(project));
    projects.sort_by_key(|project| Reverse(project.sessions));
    wire::PastProjects { projects }
}
