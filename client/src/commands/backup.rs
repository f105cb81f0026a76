//! `rgt bundle --backup`, and `rgt import` of such a file.

use std::path::Path;

use indicatif::DecimalBytes;
use regent_protocol::{BackedUp, BackupFile, OsPath, RestoredBackup};

use super::{Context, ask, here};
use crate::error::Result;
use crate::term::theme::{DOUBT, FAINT, GOOD, PLAIN, STRONG};
use crate::term::{Line, Page};
use crate::view::{self, count, facts};

fn request(file: &Path) -> Result<BackupFile> {
    let cwd = here()?.cwd;
    Ok(BackupFile { file: OsPath(cwd.0.join(file)), cwd })
}

pub fn make(context: &Context, file: &Path) -> Result<()> {
    context.tell(&ask("backup", &request(file)?)?, |page, backup: &BackedUp| {
        let totals =
            [count(backup.sessions, "session"), count(backup.steps, "step"), DecimalBytes(backup.bytes).to_string()];
        page.whole_block("Backup", [Line::new(STRONG, backup.file.0.to_string_lossy())]);
        page.whole_block("Holds", [facts(totals.map(|total| Line::new(PLAIN, total)))]);
        let command = format!("rgt import {}", view::quoted(&file.to_string_lossy()));
        page.whole_block("Restore", view::suggestions([(command, "in a clone or a copy of the project")]));
    })?;
    context.terminal.warn("its snapshots are not masked: it holds every secret that a recorded file ever had");
    Ok(())
}

pub fn restore(context: &Context, file: &Path) -> Result<()> {
    context.tell(&ask("restore_backup", &request(file)?)?, render).map(drop)
}

fn render(page: &mut Page, restored: &RestoredBackup) {
    let totals = format!("{}, {}", count(restored.sessions, "session"), count(restored.steps, "step"));
    page.whole_block("Restored", [Line::new(GOOD, totals).plain(format!(" into {}", restored.root.0.display()))]);
    let made = restored.made.strftime("%F %R UTC");
    page.whole_block("From", [Line::new(PLAIN, &restored.made_in).with(FAINT, format!(", as of {made}"))]);
    let mut next = Vec::new();
    if restored.differing > 0 {
        let files = format!("{} missing or different here; none was written", count(restored.differing, "file"));
        page.whole_block("Files", [Line::new(DOUBT, files)]);
        let command = |step: &String| format!("rgt restore . --at {}", view::short(step));
        next.extend(restored.last_step.iter().map(|step| (command(step), "put the backup's files here")));
    }
    if let Some(project) = &restored.set_aside {
        page.whole_block("Kept", [Line::new(PLAIN, format!("what this folder had on record, as project {project}"))]);
    }
    next.extend(restored.paused.then(|| ("rgt resume".into(), "recording is paused, as it was then")));
    next.push(("rgt init".into(), "install this machine's hooks, and import its transcripts"));
    page.whole_block("Next", view::suggestions(next));
}
