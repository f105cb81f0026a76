//! `import`: reads agents' finished transcripts into sessions and steps, and has Recall find their lines.
//!
//! `sources` finds the conversations and `selection` those of this project. `reading` streams a session's rows,
//! `calls` makes its steps, and `workspace::roots` works out where its paths lie in the workspace. `entire` finds the
//! transcripts that are kept in git, and `notes` reads what git-ai has noted there.

mod calls;
mod disk;
mod entire;
mod env_files;
mod explained;
mod known;
mod ledger;
mod notes;
mod reading;
mod selection;
mod sources;
mod threads;
mod writings;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

use parking_lot::Mutex;
use regent_protocol::{self as wire, Failure, FailureKind, Notice, Skipped};

pub use selection::past_projects;

use self::ledger::Ledger;
use self::sources::Found;
use crate::model::{BlobId, Id, Kind, SessionId, short_hash};
use crate::record::{Checkout, Look, Registry, STACK_BYTES, Secrets};
use crate::store::{At, Result};
use crate::workspace::Stamp;
use crate::workspace::git::{self, Repository};

/// Hooks need a core too.
const MAX_THREADS: usize = 4;

/// One run of the command.
struct Import<'a> {
    checkout: &'a Checkout,
    /// The project's folders on this machine, the longest path first.
    roots: Vec<PathBuf>,
    worktrees: Vec<Checkout>,
    secrets: Secrets,
    ledger: Ledger,
    read: AtomicU64,
    total: AtomicU64,
    skipped: Mutex<Vec<Skipped>>,
}

pub fn import(registry: &Registry, checkout: &Checkout, request: &wire::Import) -> Result<wire::Imported, Failure> {
    let project = &checkout.project;
    let paths = |paths: &[wire::OsPath]| Vec::from_iter(paths.iter().map(|path| path.0.clone()));
    let (named, folders) = (paths(&request.paths), paths(&request.folders));
    for path in &named {
        let unreadable = |error| {
            FailureKind::NotFound
                .because(format!("{}: {error}", path.display()), "name a transcript, or a folder of them")
        };
        path.metadata().map_err(unreadable)?;
    }
    // `erase` and `gc` would take what is stored here, and not yet named by an update, for waste.
    let _alone = project.upkeep.lock();
    let worktrees = registry.worktrees(checkout);
    let roots = selection::roots(&worktrees);
    let (mut disk, mut skipped) = (disk::Disk::new(project.services.runtime.clone()), Vec::new());
    let mut sessions = selection::not_elsewhere(sources::find(&disk, &named, None, &mut skipped), &roots, &mut skipped);
    if let Some(first) = skipped.first().filter(|_| sessions.is_empty() && folders.is_empty()) {
        let cause = format!("nothing was imported: {}: {}", first.path, first.reason);
        return Err(FailureKind::Refused.because(cause, "docs/agents.md lists the formats that can be imported"));
    }
    sessions.extend(selection::of_project(&disk, &folders, &roots));
    let (ledger, mut outcomes, mut unread) = (Ledger::load(project), Vec::new(), Vec::new());
    let mut notes = None;
    if request.paths.is_empty() && Repository::open(&checkout.root).is_some() {
        let (found, known) = checkpoints(checkout, &ledger, &mut disk, &mut skipped)?;
        sessions = sources::sessions(sessions.into_iter().flatten().chain(found));
        let is_listed = |id: &SessionId| sessions.iter().any(|session| session[0].past.actor.session == *id);
        outcomes.extend(known.into_iter().filter(|id| !is_listed(id)).map(|id| (id, None)));
        notes = notes::Listing::find(&checkout.root);
    }
    let root = wire::OsPath(checkout.root.clone());
    if sessions.is_empty() && outcomes.is_empty() && notes.is_none() {
        return Ok(wire::Imported { root, skipped, ..Default::default() });
    }

    worktrees.iter().try_for_each(|worktree| worktree.look(&Look::Everything).map(drop))?;
    for session in sessions {
        match ledger.holds(project, &session)? {
            true => outcomes.push((session[0].past.actor.session.clone(), None)),
            false => unread.push(session),
        }
    }
    let total = unread.iter().flatten().map(|found| found.bytes).sum();
    project.sync();
    let (secrets, size) = (checkout.secrets()?, project.objects.size());
    let import = Import {
        checkout,
        roots,
        worktrees,
        secrets,
        ledger,
        read: AtomicU64::new(0),
        total: AtomicU64::new(total),
        skipped: Mutex::new(skipped),
    };
    // A fork that holds no copy of its source's rows needs that source on record.
    let (later, first) =
        unread.into_iter().partition(|session| session.iter().any(|found| found.past.forked_from.is_some()));
    outcomes.extend(import.read_all(&disk, first)?.into_iter().chain(import.read_all(&disk, later)?));
    let has_news = outcomes.iter().any(|(_, steps)| steps.is_some());
    for worktree in &import.worktrees {
        if has_news || !import.ledger.lists(standing(worktree)?) {
            worktree.look(&Look::Imported)?;
        }
    }
    // After the transcripts, whose sessions they join.
    let notes = notes.map(|notes| notes.import(&import)).transpose()?;
    import.ledger.note(import.worktrees.iter().map(standing).collect::<Result<Vec<_>>>()?);
    import.ledger.save(project)?;
    project.sizes.leave_out(project.objects.size().saturating_sub(size));

    let mut agents: BTreeMap<String, wire::ImportedAgent> = BTreeMap::new();
    for (session, steps) in outcomes {
        let agent = agents
            .entry(session.agent)
            .or_insert_with_key(|agent| wire::ImportedAgent { agent: agent.clone(), ..Default::default() });
        match steps {
            Some(steps) => (agent.sessions, agent.steps) = (agent.sessions + 1, agent.steps + steps as u64),
            None => agent.known += 1,
        }
    }
    let mut skipped = import.skipped.into_inner();
    skipped.sort_by(|a, b| (&a.path, a.line).cmp(&(&b.path, b.line)));
    Ok(wire::Imported {
        root,
        agents: agents.into_values().collect(),
        notes,
        bytes: import.total.into_inner(),
        skipped,
        ..explained::lines(checkout)?
    })
}

/// All that decides which lines the passages on record explain in a worktree.
fn standing(worktree: &Checkout) -> Result<Stamp> {
    let state = worktree.project.heads.lock().get(&worktree.id).map(|head| (head.tree, head.git.head.clone()));
    let facts = (worktree.id, state, git::cuts(&worktree.root), worktree.project.index.counts()?);
    Ok(Stamp(short_hash(&[&postcard::to_stdvec(&facts)?])))
}

fn left_out(path: &Path, reason: impl ToString) -> Skipped {
    Skipped { path: path.display().to_string(), reason: reason.to_string(), rows: 0, line: None }
}

/// The conversations in Entire's checkpoints, and the sessions whose copy there is on record and was not opened.
fn checkpoints(
    checkout: &Checkout,
    ledger: &Ledger,
    disk: &mut disk::Disk,
    skipped: &mut Vec<Skipped>,
) -> Result<(Vec<Found>, Vec<SessionId>)> {
    let (index, mut found, mut known) = (&checkout.project.index, Vec::new(), Vec::new());
    for entire::Checkpoint { path, session, file } in entire::find(&checkout.root, skipped) {
        if let Some(id) = session.as_ref().filter(|_| ledger.lists(file.stamp()))
            && let Some(on_record) =
                index.sessions_starting(id)?.into_iter().find(|known| known.id == *id && known.shared.is_none())
        {
            known.push(on_record);
            continue;
        }
        disk.in_git.insert(path.clone(), file);
        for mut one in sources::in_file(disk, &path, None, skipped) {
            // Some agents' sessions are known by their file's name alone, and all have the same name here.
            let id = &mut one.past.actor.session.id;
            if path.file_stem().is_some_and(|stem| stem.as_encoded_bytes().ends_with(id.as_bytes())) {
                let Some(named) = session.as_ref().filter(|named| named.len() <= sources::MAX_ID) else { continue };
                id.clone_from(named);
            }
            found.push(one);
        }
    }
    Ok((found, known))
}

impl Import<'_> {
    /// Each session with its number of new steps, or none if it had nothing new.
    fn read_all(&self, disk: &disk::Disk, sessions: Vec<Vec<Found>>) -> Result<Vec<(SessionId, Option<usize>)>> {
        let families = Mutex::new(sources::families(sessions));
        let work = || {
            let mut added = Vec::new();
            while let Some(family) = { families.lock().pop() } {
                for session in family {
                    let id = session[0].past.actor.session.clone();
                    let past = reading::session(self, disk, &session).inspect_err(|_| families.lock().clear())?;
                    let take = |past| self.checkout.project.with_recorder(move |recorder| recorder.take_past(past));
                    added.push((id, past.map(take).transpose()?));
                }
            }
            Ok(added)
        };
        // Not the pool that barriers use: they must not wait behind this.
        std::thread::scope(|scope| {
            let count = std::thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS);
            let spawn =
                |_| std::thread::Builder::new().name("import".into()).stack_size(STACK_BYTES).spawn_scoped(scope, work);
            let threads = (0..count).map(spawn).collect::<std::io::Result<Vec<_>>>().at(&self.checkout.root)?;
            let results = threads.into_iter().map(crate::store::joined);
            Ok(results.collect::<Result<Vec<_>>>()?.concat())
        })
    }

    /// Stores a text that may have been on record before. Storing an erased one again would bring it back.
    fn text_again(&self, text: &str) -> Result<BlobId> {
        let (objects, hash) = (&self.checkout.project.objects, Kind::Blob.hash(text.as_bytes()));
        if objects.contains(hash)? { Ok(Id::new(hash)) } else { objects.put_blob(text, None) }
    }

    fn expect(&self, bytes: u64) {
        self.total.fetch_add(bytes, Ordering::Relaxed);
    }

    fn advance(&self, bytes: u64) {
        let total = self.total.load(Ordering::Relaxed);
        let done = (self.read.fetch_add(bytes, Ordering::Relaxed) + bytes).min(total);
        let root = self.checkout.root.to_string_lossy().into_owned();
        // Sending fails only when nobody is listening.
        drop(self.checkout.project.services.notices.send(Notice::Importing { root, done, total }));
    }
}
