//! A shell command's claim to one change: by its text and its targets (rule 4), or by the programs it runs (rule 5).

use super::{Claim, Sighting, Suspect, targets_of};
use crate::attribution::shell::{Opaque, Script, Target};
use crate::attribution::timing::Phase;
use crate::attribution::{lines, ties};
use crate::model::Outcome;

pub struct Command<'a> {
    suspect: &'a Suspect<'a>,
    sighting: &'a Sighting<'a>,
    text: &'a str,
    script: &'a Script,
    /// Its targets that cover the file.
    targets: Vec<&'a Target>,
    /// Its opaque programs that work in this worktree.
    programs: Vec<&'a Opaque>,
    /// For each fresh line, whether it cannot have written it.
    foreign: Vec<bool>,
}

impl<'a> Command<'a> {
    pub fn new(suspect: &'a Suspect, sighting: &'a Sighting, text: &'a str, script: &'a Script) -> Self {
        let works_here =
            |program: &&Opaque| program.paths.iter().chain([&program.cwd]).any(|path| path.starts_with(sighting.root));
        let programs = script.opaque.iter().filter(|program| !(program.is_hook && suspect.lacks_hooks));
        let (targets, programs) = (targets_of(script, sighting).collect(), programs.filter(works_here).collect());
        Self { suspect, sighting, text, script, targets, programs, foreign: suspect.foreign(sighting) }
    }

    pub(super) fn claim(&self, phase: Phase) -> Option<Claim> {
        let (sighting, named) = (self.sighting, self.names_file());
        let writes_text = named || self.script.opaque.iter().any(|program| !program.reports_only);
        let stated = writes_text && !sighting.through_git && ties::states(self.text, sighting.fresh);
        let runs_git = self.script.git.iter().any(|git| git.cwd.starts_with(sighting.root));
        let strong = match phase {
            Phase::Asking if named || stated || runs_git || !self.programs.is_empty() => {
                Some(Claim::Asking { named, stated })
            }
            _ if stated => Some(Claim::Stated),
            Phase::Asking | Phase::Waiting | Phase::JustInterrupted => return None,
            _ if named => self.target_claim(phase),
            Phase::Background { young: false } => None,
            _ if runs_git && sighting.through_git => Some(Claim::RanGit),
            Phase::Open if runs_git => Some(Claim::Open),
            _ => None,
        };
        match strong {
            None if !self.programs.is_empty() => self.suspect.opaque_claim(phase, || self.is_tied()),
            strong => strong,
        }
    }

    /// Whether the file is a target, and the change could be what it writes there.
    fn names_file(&self) -> bool {
        // A command that spells out its text removes lines only by leaving nothing else.
        let all_foreign = || match self.sighting.fresh {
            [] => self.suspect.foreign_among(self.sighting, &lines::split(self.sighting.content)).contains(&true),
            _ => !self.foreign.contains(&false),
        };
        !self.targets.is_empty() && !all_foreign()
    }

    /// For a file that it names.
    fn target_claim(&self, phase: Phase) -> Option<Claim> {
        let Self { suspect, sighting, .. } = self;
        let holds_open = self.targets.iter().any(|target| target.redirect && target.text.is_none());
        let is_output = self.programs.iter().any(|program| self.is_given_to(program) && !program.reports_only);
        let is_passing = !self.script.opaque.is_empty() && !holds_open && !is_output && !sighting.fresh.is_empty();
        match phase {
            _ if self.spells_some() => Some(Claim::Spelled),
            _ if suspect.is_unconfirmed() || sighting.window.may_precede_permission(suspect.progress) => {
                Some(Claim::Possible)
            }
            _ if is_passing && phase != Phase::Perhaps => self.passing_claim(phase),
            // A job in the background is trusted with each of its targets once, and with its own output always.
            Phase::Background { young } if !holds_open => {
                let reported = suspect.progress.outcome == Outcome::Background;
                let is_exact = self.targets.iter().any(|target| target.is_exactly(sighting.path));
                // A barrier may have caught the file between the shell's opening it and the text.
                let is_spelled =
                    |target: &&Target| target.text.as_ref().is_some_and(|it| it.as_bytes() == sighting.content);
                let is_first = !suspect.has_written || self.targets.iter().any(is_spelled);
                match is_first && (young || reported && is_exact) {
                    true => Some(Claim::Named),
                    false => young.then_some(Claim::Possible),
                }
            }
            _ => Some(Claim::Named),
        }
    }

    /// In `sed -i … && pytest`, the target is the command's while sed runs, and not all through the tests.
    fn passing_claim(&self, phase: Phase) -> Option<Claim> {
        let (Suspect { progress, has_written, .. }, window) = (self.suspect, self.sighting.window);
        let at_start = !has_written && window.is_at_start(progress);
        Some(match phase {
            Phase::Background { young: false } => return None,
            Phase::Background { .. } if progress.outcome != Outcome::Background => Claim::Possible,
            _ if at_start || phase == Phase::Running && window.is_at_end(progress) => Claim::Named,
            Phase::Open => Claim::Open,
            _ => Claim::Possible,
        })
    }

    /// Whether some of the fresh lines are the text that it spells out, and others are not.
    fn spells_some(&self) -> bool {
        let own = self.sighting.fresh.iter().zip(&self.foreign).filter(|(_, foreign)| !**foreign);
        let own: Vec<&[u8]> = own.map(|(line, _)| *line).collect();
        own.len() < self.sighting.fresh.len() && ties::states(self.text, &own)
    }

    fn is_given_to(&self, program: &Opaque) -> bool {
        program.paths.iter().any(|path| path == self.sighting.path)
    }

    /// Whether the file is a lock file of its programs, or their output or scripts name it.
    fn is_tied(&self) -> bool {
        let (path, programs) = (self.sighting.path, || self.programs.iter());
        let name = path.file_name().unwrap_or_default();
        let is_input = programs().any(|program| self.is_given_to(program));
        let may_write = programs().any(|program| !program.reports_only);
        let only_writers = programs().all(|program| !program.reports_only) && !ties::lists_files(self.text);
        programs().any(|program| program.lock_files.iter().any(|lock| name == *lock))
            || !is_input && only_writers && ties::names(self.suspect.output, path)
            || !is_input && may_write && ties::names(self.suspect.scripts, path)
    }
}
