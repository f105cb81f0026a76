//! Rules 4 to 6: who made a change that no file tool declared.

mod command;

use std::path::Path;

use bstr::ByteSlice;

use self::command::Command;
use super::shell::{Effect, Script, Target};
use super::timing::Phase;
use super::{Declaration, Intent, Window, lines, ties};
use crate::model::{Outcome, Progress};

/// A call that can write, and may have been running.
#[derive(Clone, Copy)]
pub struct Suspect<'a> {
    pub intent: &'a Intent,
    pub progress: &'a Progress,
    pub output: &'a str,
    /// The text of the scripts that it runs, where its own session wrote them.
    pub scripts: &'a str,
    /// Whether it has changed this file already.
    pub has_written: bool,
    /// Its commits are known to run no hooks.
    pub lacks_hooks: bool,
}

/// One file's change. Paths are absolute.
pub struct Sighting<'a> {
    pub root: &'a Path,
    pub path: &'a Path,
    pub renamed_from: Option<&'a Path>,
    pub content: &'a [u8],
    /// The lines that it added.
    pub fresh: &'a [&'a [u8]],
    /// Only its permissions or its name changed.
    pub same_bytes: bool,
    /// It has been created, and is empty.
    pub is_blank: bool,
    pub window: Window,
    /// Git brought this content, so the only question is who ran git.
    pub through_git: bool,
}

/// Numbers are positions in the list of suspects.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    Call(usize),
    Outside,
    /// Likeliest first. It may also be none of them.
    Uncertain(Vec<usize>),
    /// To be judged again when the `awaited` calls have closed.
    Pending {
        candidates: Vec<usize>,
        awaited: Vec<usize>,
    },
}

/// Strongest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Claim {
    /// Its input holds the new text.
    Stated,
    /// It spells out what it writes there, and some of the new text is that.
    Spelled,
    /// The file is one of its targets.
    Named,
    RanGit,
    /// It is opaque, and was quick or has a tie to the file.
    Tied,
    Possible,
    /// How it closes will decide.
    Open,
    /// It may not have been allowed to start.
    Asking {
        named: bool,
        stated: bool,
    },
}

pub fn judge(sighting: &Sighting, suspects: &[Suspect]) -> Verdict {
    let mut claims: Vec<(Claim, usize)> =
        suspects.iter().enumerate().filter_map(|(at, suspect)| Some((suspect.claim(sighting)?, at))).collect();
    claims.sort();
    let those = |test: &dyn Fn(Claim) -> bool| -> Vec<usize> {
        claims.iter().filter(|(claim, _)| test(*claim)).map(|(_, at)| *at).collect()
    };
    let Some(&(best, first)) = claims.first() else { return Verdict::Outside };
    let awaited = those(&|claim| match claim {
        Claim::Asking { named, .. } => best > Claim::RanGit || named && best == Claim::Named,
        Claim::Open => best > Claim::RanGit,
        _ => false,
    });
    let rivals = those(&|claim| if best <= Claim::RanGit { claim == best } else { true });
    match rivals.len() {
        _ if !awaited.is_empty() => Verdict::Pending {
            candidates: those(&|claim| !matches!(claim, Claim::Asking { stated: false, .. })),
            awaited,
        },
        // Each takes its own lines, and leaves the rest to be judged again.
        _ if best == Claim::Spelled => Verdict::Call(first),
        1 if best <= Claim::Tied => Verdict::Call(first),
        _ => Verdict::Uncertain(rivals),
    }
}

impl Suspect<'_> {
    fn claim(&self, sighting: &Sighting) -> Option<Claim> {
        let phase =
            Some(sighting.window.phase(self.progress, self.intent)).filter(|phase| *phase != Phase::NotRunning)?;
        match self.intent {
            Intent::Shell { command, script } => Command::new(self, sighting, command, script).claim(phase),
            Intent::Opaque => self.opaque_claim(phase, || ties::names(self.output, sighting.path)),
            _ => self.file_tool_claim(sighting, phase),
        }
    }

    /// What is left to a file tool after rule 1 has given it the lines that it declares.
    fn file_tool_claim(&self, sighting: &Sighting, phase: Phase) -> Option<Claim> {
        let unstated = matches!(self.intent.declaration(sighting.path)?, Declaration::Unstated);
        let succeeded = self.progress.outcome == Outcome::Succeeded;
        match phase {
            _ if sighting.through_git => None,
            Phase::Asking => Some(Claim::Asking { named: true, stated: false }),
            Phase::Open if unstated => Some(Claim::Open),
            Phase::Running if unstated && succeeded => Some(Claim::Named),
            // It says that it wrote, and its text is not to be found.
            Phase::Running if succeeded && !self.has_written => Some(Claim::Possible),
            _ => None,
        }
    }

    /// Permission was asked for, and nothing shows that it was given.
    fn is_unconfirmed(&self) -> bool {
        self.progress.asked && self.progress.outcome == Outcome::Unknown
    }

    fn opaque_claim(&self, phase: Phase, tied: impl Fn() -> bool) -> Option<Claim> {
        match phase {
            Phase::Asking => Some(Claim::Asking { named: false, stated: false }),
            Phase::Open => Some(Claim::Open),
            Phase::Running if !self.is_unconfirmed() && (self.progress.was_quick() || tied()) => Some(Claim::Tied),
            Phase::Running | Phase::Perhaps | Phase::Background { young: true } => Some(Claim::Possible),
            _ => None,
        }
    }

    /// For each fresh line, whether the command cannot have written it, since it spells out all that it writes there.
    pub fn foreign(&self, sighting: &Sighting) -> Vec<bool> {
        self.foreign_among(sighting, sighting.fresh)
    }

    fn foreign_among(&self, sighting: &Sighting, fresh: &[&[u8]]) -> Vec<bool> {
        let understood = self.intent.script().filter(|script| script.opaque.iter().all(|program| program.reports_only));
        let texts: Option<Vec<&str>> =
            understood.and_then(|script| targets_of(script, sighting).map(|target| target.text.as_deref()).collect());
        let Some(texts) = texts.filter(|texts| !texts.is_empty()) else { return vec![false; fresh.len()] };
        let own: foldhash::HashSet<&[u8]> =
            texts.iter().flat_map(|text| text.as_bytes().lines()).map(lines::key).collect();
        // Text can be appended to an unfinished line, or leave one unfinished.
        let edges = texts.iter().flat_map(|text| [text.lines().next(), text.lines().last()]).flatten();
        let edges: Vec<&str> = edges.map(str::trim).filter(|edge| !edge.is_empty()).collect();
        let is_own = |key: &[u8]| own.contains(key) || edges.iter().any(|edge| key.ends_with(edge.as_bytes()));
        fresh.iter().map(|line| !is_own(lines::key(line))).collect()
    }
}

fn targets_of<'a>(script: &'a Script, sighting: &'a Sighting) -> impl Iterator<Item = &'a Target> {
    let covers = |target: &&Target| {
        target.covers(sighting.path) || sighting.renamed_from.is_some_and(|from| target.covers(from))
    };
    let suffices = |target: &&Target| match target.effect {
        Effect::Any => true,
        Effect::Mode => sighting.same_bytes,
        Effect::Creation => sighting.is_blank,
    };
    script.targets.iter().filter(suffices).filter(covers)
}

#[cfg(test)]
mod tests;
