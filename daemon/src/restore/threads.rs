//! Follows each file through its changes and renames. Pure.

use foldhash::HashMap;

use crate::model::{Content, File, FileChange, Mode, RepoPath, StepId};

/// One change, and whether it is to be taken back.
#[derive(Clone, Copy)]
pub struct Event<'a> {
    pub step: StepId,
    pub change: &'a FileChange,
    pub is_own: bool,
    /// It must not cancel the changes before it: a stash does not, if the pop that follows is going to stay.
    pub starts_run: bool,
}

/// One file, from the first change that is to be taken back until now.
#[derive(Debug)]
pub struct Thread {
    /// Its path before that change.
    pub start: RepoPath,
    pub end: RepoPath,
    /// It was deleted, and another file was renamed to its path.
    pub is_displaced: bool,
    /// Each unbroken run of the changes to take back, as the file before and after it. Oldest first.
    pub runs: Vec<(Option<File>, Option<File>)>,
    /// Its permission bits before and after each of those changes. In between, anybody may have set them.
    modes: Vec<(Mode, Mode)>,
    /// The other steps that changed it.
    pub others: Vec<StepId>,
    /// Where the last change to take back left it.
    own_end: RepoPath,
    /// One of those changes found it elsewhere than the one before had left it.
    is_moved_between: bool,
    /// Every path that it has had.
    pub paths: Vec<RepoPath>,
}

pub fn content(file: Option<File>) -> Option<Content> {
    file.map(|file| file.content)
}

fn mode(file: Option<File>) -> Mode {
    file?.mode
}

/// For old content in the place of a newer file: it is open to nobody whom either shut out.
pub fn stricter(a: Mode, b: Mode) -> Mode {
    a.zip(b).map(|(a, b)| a & b).or(a).or(b)
}

/// `events` are oldest first.
pub fn follow<'a>(events: impl IntoIterator<Item = Event<'a>>) -> Vec<Thread> {
    let (mut threads, mut at_path) = (Vec::<Thread>::new(), HashMap::<&RepoPath, usize>::default());
    for Event { step, change, is_own, starts_run } in events {
        let source = change.from.as_ref().unwrap_or(&change.path);
        let at = at_path.remove(source).or_else(|| {
            is_own.then(|| {
                threads.push(Thread {
                    start: source.clone(),
                    end: source.clone(),
                    is_displaced: false,
                    runs: Vec::new(),
                    modes: Vec::new(),
                    others: Vec::new(),
                    own_end: source.clone(),
                    is_moved_between: false,
                    paths: vec![source.clone()],
                });
                threads.len() - 1
            })
        });
        if let Some(displaced) = at_path.remove(&change.path) {
            threads[displaced].is_displaced = true;
        }
        let Some(at) = at else { continue };
        at_path.insert(&change.path, at);
        let thread = &mut threads[at];
        if change.from.is_some() {
            thread.end.clone_from(&change.path);
            thread.paths.push(change.path.clone());
        }
        if is_own {
            thread.is_moved_between |= thread.own_end != *source;
            thread.own_end.clone_from(&change.path);
        }
        thread.modes.extend(is_own.then(|| (mode(change.before), mode(change.after))));
        match thread.runs.last_mut() {
            _ if !is_own => thread.others.push(step),
            Some((_, after)) if !starts_run && content(*after) == content(change.before) => *after = change.after,
            _ => thread.runs.push((change.before, change.after)),
        }
    }
    threads
}

impl Thread {
    /// Renames that lead back to where they began, as a stash's and its pop's do, count for nothing.
    pub fn is_renamed_by_others(&self) -> bool {
        self.is_moved_between || self.own_end != self.end
    }

    /// Whether its own changes are all that has happened to it.
    pub fn is_unbroken(&self, present: Option<File>) -> bool {
        matches!(self.runs[..], [(_, after)] if content(after) == content(present))
    }

    /// Its permission bits once its changes are taken back. Bits that were set apart from those changes stay.
    pub fn mode(&self, present: Option<File>) -> Mode {
        self.modes.iter().rev().fold(mode(present), |now, &(earlier, written)| match now {
            _ if now == written => earlier,
            Some(_) if written.is_some() => now,
            _ => stricter(now, earlier),
        })
    }

    /// Whether its changes cancel each other out, or somebody has taken them back already.
    pub fn has_no_effect(&self, present: Option<File>) -> bool {
        let is_same =
            |a: Option<File>, b: Option<File>| content(a) == content(b) && content(a) != Some(Content::TooLarge);
        // If it was its own last change that led back to the start, that has wiped out the work in between.
        let is_taken_back = |(_, last): &(_, _)| is_same(self.runs[0].0, present) && !is_same(*last, present);
        self.start == self.end && self.runs.iter().rfind(|(a, b)| !is_same(*a, *b)).is_none_or(is_taken_back)
    }

    /// Puts the runs in the order that their contents dictate, if they form one chain that ends in `present`. A step
    /// has one place in the log, though its call may have written before and after another's.
    pub fn untangle(&mut self, present: Option<File>) {
        let (mut runs, mut state) = (self.runs.clone(), present);
        while let Some(at) = runs.iter().rposition(|(_, after)| content(*after) == content(state)) {
            state = runs.remove(at).0;
        }
        if runs.is_empty() {
            self.runs = vec![(state, present)];
        }
    }
}
