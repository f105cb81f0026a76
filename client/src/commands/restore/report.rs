//! How an operation ended, or would: what it took back, its files, and all that it left or that stopped it.

use regent_protocol::{Action, Cause, Collision, LeftBecause, ObstacleBecause, RestoreStatus, Restored, Step};

use crate::error::Error;
use crate::term::theme::{BAD, DOUBT, FAINT, GOOD, PLAIN, STRONG};
use crate::term::{Line, Page};
use crate::view::{self, cause, count, diff, listed, short, spaced, step, table};

/// How many files an error or a warning names.
const MOST_NAMED: usize = 10;

pub fn render(page: &mut Page, restored: &Restored) {
    let is_done = restored.status == RestoreStatus::Done;
    if restored.status == RestoreStatus::Unchanged {
        page.line(Line::new(PLAIN, "Nothing to do: no file would change, so there is no step to undo."));
    }
    if is_done || restored.status == RestoreStatus::Planned {
        let prompts = table(restored.prompts.iter().map(author).collect());
        page.block(if is_done { "Took back" } else { "Takes out" }, listed(prompts));
        match &restored.into {
            Some(folder) => {
                let (files, is_undo) = (restored.files.len() as u64, restored.operation.action == Action::Undo);
                let text = format!("{} {} {folder}", count(files, "file"), if is_undo { "out of" } else { "into" });
                page.whole_block("Files", [Line::new(PLAIN, text)]);
            }
            None => page.whole_block("Files", listed(step::stat(&restored.changes))),
        }
        let head = restored.head.as_ref().map(|head| {
            let place = head.to.as_ref().map_or("its start".into(), |step| format!("step {}", short(step)));
            view::workspace::session_id(&head.session)
                .plain(format!(" {} on from {place}", if is_done { "goes" } else { "would go" }))
        });
        page.whole_block("Session", head);
        page.whole_block("Markers", restored.conflicts.iter().map(|path| Line::new(DOUBT, path)));
    }
    let left = restored.left.iter().map(|left| [Line::new(DOUBT, &left.path), Line::new(PLAIN, reason(left.because))]);
    page.whole_block("Left", table(left.collect()));
    if restored.uncertain.iter().any(|step| !is_taken(restored, step)) {
        let note = Line::new(FAINT, "left as they are; --uncertain take takes them back too");
        page.whole_block("Uncertain", uncertain(restored).into_iter().chain([note]));
    }
    page.block("Running", table(restored.running.iter().map(author).collect()));
    for obstacle in &restored.obstacles {
        let label = match obstacle.because {
            ObstacleBecause::Touched => "Changed",
            ObstacleBecause::Collision => "Collides",
            ObstacleBecause::InTheWay => "Blocked",
            ObstacleBecause::Mixed => "Mixed",
        };
        page.whole_block(label, [Line::new(STRONG, &obstacle.path)]);
        let authors = table(obstacle.by.iter().map(author).collect());
        page.block("", listed(authors.into_iter().map(|row| Line::new(FAINT, "by ").then(row)).collect()));
        page.whole_block("", obstacle.collisions.iter().flat_map(collision));
    }
    if let Some(step) = &restored.step {
        let undo = if restored.operation.action == Action::Undo { "" } else { " · `rgt undo` takes it back" };
        page.whole_block("Step", [Line::new(STRONG, short(step)).with(FAINT, undo)]);
    }
    if let Some(text) = restored.diff.as_ref().filter(|text| !text.is_empty()) {
        page.gap();
        let lines = if page.width().is_some() { diff::numbered(text) } else { diff::unified(text) };
        lines.into_iter().for_each(|line| page.line(line));
    }
}

fn is_taken(restored: &Restored, step: &Step) -> bool {
    step.cause.step.as_ref().is_some_and(|id| restored.taken_back.contains(id))
}

fn author(by: &Cause) -> [Line; 3] {
    let what = by.operation.as_ref().map_or_else(|| cause::gist(by), |operation| Line::new(PLAIN, &operation.command));
    [cause::step_id(by), cause::who_in_session(by), what]
}

/// Each uncertain change, with its files and the call that may have made it.
pub fn uncertain(restored: &Restored) -> Vec<Line> {
    let rows = |change: &Step| {
        let heading = spaced([cause::step_id(&change.cause), cause::gist(&change.cause)]);
        [heading].into_iter().chain(step::stat(&change.changes).into_iter().map(|row| Line::new(PLAIN, "  ").then(row)))
    };
    restored.uncertain.iter().flat_map(rows).collect()
}

fn collision(collision: &Collision) -> Vec<Line> {
    let sides = [
        (format!("now, at line {}", collision.line), PLAIN, &collision.now),
        ("as the step left it".into(), BAD, &collision.written),
        ("before the step".into(), GOOD, &collision.earlier),
    ];
    let side = |(heading, style, lines): (String, _, &Vec<String>)| {
        let heading = Line::new(FAINT, heading + if lines.is_empty() { ": nothing" } else { ":" });
        let lines = lines.iter().map(|text| Line::new(FAINT, "  │ ").with(style, text));
        [vec![heading], listed(lines.collect())].concat()
    };
    sides.into_iter().flat_map(side).collect()
}

fn reason(because: LeftBecause) -> &'static str {
    match because {
        LeftBecause::Ignored => "is or was ignored, so regent cannot bring it back and does not touch it",
        LeftBecause::TooLarge => "is over the size limit or its budget, so it stays as it is",
        LeftBecause::NeverStored => "cannot be brought back: it was over the size limit or its budget",
        LeftBecause::Erased => "cannot be brought back: that version was erased, has expired or is damaged",
        LeftBecause::Deleted => "has been deleted since, and stays so",
        LeftBecause::Imported => "keeps what an imported step wrote: those have no snapshots",
        LeftBecause::Elsewhere => "was changed in another worktree",
        LeftBecause::Brought => "keeps what git brought in; `rgt revert STEP` of that call takes it out",
        LeftBecause::Unrecorded => "has changes that are on no record, so it stays as it is",
    }
}

pub fn named<'a>(paths: impl Iterator<Item = &'a String>) -> String {
    let paths = Vec::from_iter(paths.map(String::as_str));
    let more = paths.len().checked_sub(MOST_NAMED + 1).map(|more| format!(" and {} more", more + 1));
    paths[..paths.len().min(MOST_NAMED)].join(", ") + &more.unwrap_or_default()
}

pub fn refusal(restored: &Restored) -> Error {
    let blocked = |because| {
        let obstacles = restored.obstacles.iter().filter(|obstacle| obstacle.because == because);
        Some(named(obstacles.map(|obstacle| &obstacle.path))).filter(|names| !names.is_empty())
    };
    let (cause, cure) = if let Some(call) = restored.running.first() {
        let [session, tool] = [&call.session, &call.tool].map(|name| name.as_deref().unwrap_or_default());
        (
            format!("session {} has a call of {tool} running", short(session)),
            "wait for it to end or interrupt it; a call that ended unseen is closed by the session's next prompt",
        )
    } else if let Some(names) = blocked(ObstacleBecause::Mixed) {
        let cure = "revert single steps, or add --force, which also takes out all that git brought in";
        (format!("what git brought in cannot be told from the calls' own changes in {names}"), cure)
    } else if let Some(names) = blocked(ObstacleBecause::Touched) {
        let cure = match restored.into {
            Some(_) => "--force leaves the changed files in that folder, and removes the others",
            None => "--merge keeps their work where the lines do not collide; --force overwrites it",
        };
        (format!("somebody else has since changed {names}"), cure)
    } else if let Some(names) = blocked(ObstacleBecause::Collision) {
        let cure = "--markers writes conflict markers into text files; --force overwrites the later work";
        (format!("later work collides in {names}"), cure)
    } else if let Some(names) = blocked(ObstacleBecause::InTheWay) {
        (format!("something else is in the way at {names}"), "move it away, then run the command again")
    } else {
        let names = named(restored.left.iter().map(|left| &left.path));
        (format!("regent cannot put back {names}"), "git or a backup may have what regent does not")
    };
    Error::new(format!("{cause}; nothing was changed"), cure)
}

/// What keeps a success from being the whole truth.
pub fn warnings(restored: &Restored) -> Vec<String> {
    let doubted = restored.uncertain.iter().filter(|step| !is_taken(restored, step)).flat_map(|step| &step.files);
    let (brought, left): (Vec<_>, Vec<_>) = restored.left.iter().partition(|left| left.because == LeftBecause::Brought);
    let lists = [
        ("not put back", named(left.iter().map(|left| &left.path))),
        ("what git brought in was left in", named(brought.iter().map(|left| &left.path))),
        ("uncertain changes were left in", named(doubted)),
        ("conflict markers in", named(restored.conflicts.iter())),
    ];
    let lists = lists.into_iter().filter(|(_, names)| restored.status != RestoreStatus::Planned && !names.is_empty());
    lists.map(|(what, names)| format!("{what}: {names}")).chain(restored.warning.clone()).collect()
}
