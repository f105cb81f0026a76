//! The commands that write files, and what they share: their flags, their one question, and their report.

pub mod annotate;
pub mod checkout;
pub mod files;
pub mod report;
pub mod revert;
pub mod rewind;
pub mod undo;

use regent_protocol::{Filter, LaterWork, Log, LogQuery, Manner, RestoreStatus, Restored, UncertainChoice};
use serde::Serialize;

pub use self::report::named;
use super::{Context, ask, here, home};
use crate::error::{Error, Result};
use crate::view::short;

/// How many steps are searched for an operation whose answer was lost.
const RECENT_STEPS: u32 = 200;

#[derive(Clone, Copy, clap::ValueEnum)]
enum Choice {
    Take,
    Leave,
}

#[derive(Default, clap::Args)]
pub struct Preview {
    /// Show the diff, and change nothing
    #[arg(long, short = 'n')]
    dry_run: bool,
}

// What to do about later work in the same files.
#[derive(Default, clap::Args)]
#[group(multiple = false)]
pub struct Others {
    /// Keep what others have changed in those files since, if the lines do not collide
    #[arg(long)]
    merge: bool,
    /// The same, and write conflict markers where they do
    #[arg(long)]
    markers: bool,
    /// Overwrite what others have changed in those files since; `rgt undo` brings it back
    #[arg(long, short)]
    force: bool,
}

#[derive(Default, clap::Args)]
pub struct Doubts {
    /// What to do with changes that may be these calls' work [default: ask, or with no terminal leave them]
    #[arg(long, value_name = "CHOICE")]
    uncertain: Option<Choice>,
}

fn manner(preview: &Preview, others: &Others, doubts: &Doubts) -> Manner {
    let flags =
        [(others.merge, LaterWork::Merge), (others.markers, LaterWork::Markers), (others.force, LaterWork::Overwrite)];
    // The only way to read it is to set it.
    let umask = rustix::process::umask(rustix::fs::Mode::empty());
    rustix::process::umask(umask);
    Manner {
        dry_run: preview.dry_run,
        later_work: flags.into_iter().find_map(|(is_set, work)| is_set.then_some(work)),
        uncertain: doubts.uncertain.map(|choice| match choice {
            Choice::Take => UncertainChoice::Take,
            Choice::Leave => UncertainChoice::Leave,
        }),
        umask: Some(u64::from(umask.as_raw_mode()) as u32),
    }
}

/// With no flags, for an operation that is part of another command.
pub fn plain_manner() -> Manner {
    manner(&Preview::default(), &Others::default(), &Doubts::default())
}

/// Turns a refusal into its error.
pub fn accepted(restored: Restored) -> Result<Restored> {
    if restored.status == RestoreStatus::Refused { Err(report::refusal(&restored)) } else { Ok(restored) }
}

/// As [`operate`], after asking a person who is there what to do with uncertain changes.
fn operate_with_doubts<T: Serialize>(
    context: &Context,
    method: &'static str,
    mut manner: Manner,
    request: impl Fn(Manner) -> T,
) -> Result<()> {
    if manner.uncertain.is_none() && !manner.dry_run && !context.json && context.terminal.can_ask() {
        let preview: Restored = ask(method, &request(Manner { dry_run: true, ..manner.clone() }))?.result()?;
        if !preview.uncertain.is_empty() && preview.running.is_empty() {
            let mut page = context.terminal.page();
            page.whole_block("Uncertain", report::uncertain(&preview));
            context.terminal.print_aside(&page);
            let answer = context.terminal.ask("These changes may be the agent's. Take them back too? [y/n]");
            manner.uncertain = Some(match answer.unwrap_or_default().to_lowercase().as_str() {
                "y" | "yes" => UncertainChoice::Take,
                "n" | "no" => UncertainChoice::Leave,
                _ => return Err(Error::new("nothing was changed", "answer y or n, or give --uncertain take|leave")),
            });
        }
    }
    operate(context, method, &request(manner))
}

/// Fails only if no file was changed, or if it says so.
fn operate(context: &Context, method: &'static str, request: &impl Serialize) -> Result<()> {
    let restored: Restored = context.tell(&call(method, request)?, report::render)?;
    if restored.status == RestoreStatus::Refused {
        return Err(report::refusal(&restored));
    }
    report::warnings(&restored).iter().for_each(|warning| context.terminal.warn(warning));
    Ok(())
}

fn call(method: &'static str, request: &impl Serialize) -> Result<crate::daemon::Answer> {
    let (mut connection, started) = (crate::daemon::reach(&home()?)?.0, jiff::Timestamp::now());
    connection.call(method, request).map_err(|lost| aftermath(lost, started))
}

/// The daemon died. The next one finishes the operation or rolls it back, and its log tells which.
fn aftermath(lost: Error, started: jiff::Timestamp) -> Error {
    let recent = || -> Result<Log> {
        let only = Filter { since: Some(started), ..Filter::default() };
        ask("log", &LogQuery { cwd: here()?.cwd, path: None, only, limit: RECENT_STEPS })?.result()
    };
    let step = recent().map(|log| log.steps.into_iter().find(|step| step.cause.operation.is_some()));
    let (outcome, cure) = match step.map(|step| step.and_then(|step| step.cause.step)) {
        Ok(Some(step)) => ("but all files were written", format!("`rgt show {}` shows them", short(&step))),
        Ok(None) => ("and nothing was changed", lost.cure),
        Err(_) => ("perhaps in mid-write", "`rgt status` starts a daemon, which puts the files right".into()),
    };
    Error::new(format!("the daemon hung up before it answered, {outcome}"), cure)
}
