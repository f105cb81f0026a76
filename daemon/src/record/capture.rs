//! All that happens in one worktree while an agent waits: a barrier, and an entry for the journal.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use regent_protocol::Home;
use regent_protocol::config::Config;

use super::entry::{Entry, RawHook, Understood};
use super::lineage;
use super::living::Living;
use super::run::Run;
use super::spool::Lookout;
use super::tails::Tails;
use crate::agents::{self, EventKind};
use crate::attribution::Edit;
use crate::attribution::shell::{Script, Target};
use crate::model::{Actor, RepoPath, TreeId, WorktreeId};
use crate::store::Result;
use crate::workspace::{Findings, Reach, Scanner, Stamp, git, marker};

/// How many of the revisions or files that a command names are looked at while its hook waits.
const MAX_NAMES: usize = 16;

/// What a query needs to be up to date.
#[derive(Clone)]
pub enum Look {
    /// One file's lines.
    File(RepoPath),
    /// Those, and the conversations behind them.
    FileAndTranscripts(RepoPath),
    Everything,
    /// An editor has just saved this file.
    Saved(RepoPath),
    /// Nobody is asking: the watcher has heard something, and it has been quiet since.
    Heard,
    /// Everything, and then what the calls that were just imported explain of it.
    Imported,
    /// Everything, and then what the notes that were just imported say of these files.
    Noted(Vec<RepoPath>),
}

pub struct Capture {
    pub project: uuid::Uuid,
    pub id: WorktreeId,
    pub root: PathBuf,
    /// The settings that the scanner was made with.
    pub config: Arc<Config>,
    pub scanner: Scanner,
    pub tails: Tails,
    pub targets: Vec<RepoPath>,
    pub living: Arc<Living>,
    pub seed: Option<TreeId>,
    /// Nothing of this worktree is on record yet, so even an empty first snapshot is an entry.
    pub is_new: bool,
    /// What a barrier found while events waited in the spool. They go first, and the next barrier brings this along.
    pub withheld: Option<Findings>,
    /// The repository that was here when a hook or a query was last routed to this worktree.
    pub repository: Stamp,
}

impl Capture {
    /// Whether it can go on for this folder under these settings.
    pub fn suits(&self, root: &Path, config: &Config) -> bool {
        let scanning = |config: &Config| (config.barrier, config.max_file_mb, config.file_budget_mb);
        self.root == root && scanning(&self.config) == scanning(config)
    }

    /// None if its barrier has made way for the spool.
    pub fn hook(&mut self, hook: Arc<RawHook>, understood: &Understood, spool: &mut Lookout) -> Result<Option<Entry>> {
        let Understood { event, intent } = understood;
        let declared = intent.declared().iter().flat_map(Edit::paths);
        let targets: Vec<RepoPath> = declared.filter_map(|path| RepoPath::within(&self.root, path)).collect();
        targets.iter().for_each(|target| self.scanner.budget.exempt(target));
        let needs_barrier = !hook.late
            && match event.kind {
                EventKind::CallStart(_) | EventKind::CallEnd(..) => intent.can_write(),
                EventKind::Rows => false,
                _ => true,
            };
        let mut entry = match needs_barrier || self.is_new {
            true => {
                // What a person changed belongs between the turns, not after the next turn's first calls.
                let bounds_turn = matches!(event.kind, EventKind::Prompt(_) | EventKind::TurnEnd { .. });
                let reach = if bounds_turn || intent.writes_anywhere() { Reach::Everything } else { Reach::Named };
                // What a file tool finds changed before it starts may have been renamed or moved from elsewhere.
                self.repository = git::settings_stamp(&self.root);
                let follow_up = matches!(event.kind, EventKind::CallStart(_));
                let Some(entry) = self.barrier(reach, &targets, follow_up, spool)? else { return Ok(None) };
                entry
            }
            false => self.entry(Findings::default()),
        };
        if let (EventKind::CallStart(_), Some(script), false) = (&event.kind, intent.script(), hook.late) {
            let names = script.git.iter().flat_map(|git| &git.revisions).take(MAX_NAMES);
            entry.pinned = names.filter_map(|name| self.scanner.repository()?.pin(name)).collect();
            self.watch_targets(script);
        }
        for target in targets.into_iter().filter(|_| hook.late) {
            // The recorder will rebuild the edit from its payload, and the next barrier correct it.
            entry.admitted.extend(self.scanner.admits(&target).then(|| target.clone()));
            self.scanner.forget(target);
        }
        if !entry.findings.changes.is_empty() && !matches!(event.kind, EventKind::CallEnd(..)) {
            // They may be the work of calls whose hooks were lost.
            entry.transcripts = self.tails.grown(self.scanner.watcher());
        }
        let agent = agents::of(&event.actor.session.agent);
        let subagent = event.actor.subagent.clone().filter(|_| !agent.shares_transcript());
        let writer = Actor { session: event.actor.session.clone(), subagent };
        let growth =
            event.transcript.as_ref().and_then(|path| self.tails.follow(&writer, path, self.scanner.watcher()));
        // A document holds the prompt of a late call, and gets a subagent's rows only after its last hook.
        let is_document = agent.document().is_some();
        entry.transcripts.extend(growth.filter(|_| !hook.late || is_document));
        if !hook.late && !is_document && matches!(event.kind, EventKind::SessionEnd | EventKind::SubagentEnd) {
            entry.transcripts.extend(self.tails.grown(self.scanner.watcher()));
            let whole_session = event.actor.subagent.is_none() && matches!(event.kind, EventKind::SessionEnd);
            let is_over =
                |actor: &Actor| *actor == event.actor || whole_session && actor.session == event.actor.session;
            self.tails.release(is_over, self.scanner.watcher());
        }
        if !hook.late {
            entry.ended = self.living.ended(entry.time, lineage::has_vanished);
        }
        entry.hook = Some(hook);
        Ok(Some(entry))
    }

    /// Where barriers sweep, the files that the latest command names are watched all the same. Otherwise what a
    /// person types there while it awaits permission would be found together with what it then writes.
    fn watch_targets(&mut self, script: &Script) {
        if self.scanner.sweep_reason().is_none() || script.targets.is_empty() {
            return;
        }
        let files = script.targets.iter().map(Target::anchor).filter(|path| !path.is_dir()).take(MAX_NAMES);
        let targets = files.filter_map(|path| RepoPath::within(&self.root, path)).collect();
        let before = std::mem::replace(&mut self.targets, targets);
        if let Some(watcher) = self.scanner.watcher().filter(|_| before != self.targets) {
            let folder = |path: &RepoPath| path.parent().under(&self.root);
            watcher.unwatch(before.iter().map(folder));
            watcher.watch(self.targets.iter().map(folder));
        }
    }

    /// None if there is nothing to record, or it is withheld.
    pub fn look(&mut self, look: &Look, spool: &mut Lookout) -> Result<Option<Entry>> {
        let repository = git::settings_stamp(&self.root);
        // Whether a new repository in a folder without this project's marker is its own, only the registry can say.
        let is_doubtful = || {
            ![Stamp::UNKNOWN, self.repository].contains(&repository) && marker::read(&self.root) != Some(self.project)
        };
        if matches!(look, Look::Heard) && self.withheld.is_none() && is_doubtful() {
            return Ok(None);
        }
        self.repository = repository;
        let targets = self.targets.clone();
        let (reach, named) = match look {
            Look::File(path) | Look::FileAndTranscripts(path) | Look::Saved(path) => {
                (Reach::Asked, std::slice::from_ref(path))
            }
            Look::Heard if self.scanner.sweep_reason().is_some() => (Reach::Named, &targets[..]),
            Look::Everything | Look::Heard | Look::Imported | Look::Noted(_) => (Reach::Thorough, &[][..]),
        };
        let was_new = self.is_new;
        let Some(mut entry) = self.barrier(reach, named, true, spool)? else { return Ok(None) };
        match look {
            Look::File(_) if entry.findings.changes.is_empty() => {}
            Look::Saved(path) => entry.saved = Some(path.clone()),
            _ => entry.transcripts = self.tails.grown(self.scanner.watcher()),
        }
        entry.ended = self.living.ended(entry.time, lineage::is_gone);
        entry.imported = matches!(look, Look::Imported);
        if let Look::Noted(paths) = look {
            entry.noted.clone_from(paths);
        }
        let Findings { changes, lost, git, .. } = &entry.findings;
        let has_findings = !changes.is_empty() || !lost.is_empty() || git.is_some();
        let has_news = entry.saved.is_some() || !entry.transcripts.is_empty() || !entry.ended.is_empty();
        Ok((was_new || entry.imported || !entry.noted.is_empty() || has_news || has_findings).then_some(entry))
    }

    /// Records what has been heard, and saves what makes the next start quick.
    pub fn finish(mut self, run: &Run, home: &Home) -> Result<()> {
        // What is withheld now is found again by the next daemon, after the spool.
        run.deliver(self.look(&Look::Heard, &mut Lookout::new(home))?, None, None)?;
        if self.withheld.is_some() {
            return Ok(());
        }
        self.scanner.save_vouchers()
    }

    /// With `follow_up`, a partial barrier that finds a change goes on to sweep. None if its findings are withheld.
    fn barrier(
        &mut self,
        reach: Reach,
        named: &[RepoPath],
        follow_up: bool,
        spool: &mut Lookout,
    ) -> Result<Option<Entry>> {
        let mut findings = self.scanner.barrier(reach, named)?;
        if let Some(earlier) = self.withheld.take() {
            findings = earlier.then(findings);
        }
        if follow_up && !findings.complete && !findings.changes.is_empty() {
            findings = findings.then(self.scanner.barrier(Reach::Everything, &[])?);
        }
        if !self.is_new && !findings.changes.is_empty() && spool.sees_more() {
            self.withheld = Some(findings);
            return Ok(None);
        }
        self.is_new &= !findings.complete;
        Ok(Some(self.entry(findings)))
    }

    pub fn entry(&self, findings: Findings) -> Entry {
        Entry {
            worktree: self.id,
            root: self.root.clone().into(),
            seed: self.seed,
            time: jiff::Timestamp::now().into(),
            findings,
            hook: None,
            outrun: false,
            admitted: Vec::new(),
            saved: None,
            pinned: Vec::new(),
            transcripts: Vec::new(),
            env_files: self.scanner.env_files(),
            ended: Vec::new(),
            operated: None,
            imported: false,
            noted: Vec::new(),
        }
    }
}
