//! `rgt diff`: a step's, a turn's or a session's work, or what lies between two states.

use std::path::PathBuf;

use regent_protocol::{Diff, DiffForm, DiffQuery, FlawBecause, Scope};

use super::{Context, ask, here};
use crate::error::{Error, Result};
use crate::input::target::absolute;
use crate::term::Line;
use crate::term::theme::FAINT;
use crate::view::{count, diff, short, step};

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  rgt diff\n  rgt diff --session @ --stat\n  rgt diff b4276dc3 --disk -- src")]
pub struct Args {
    /// A step or a session, whose own work is shown [default: --turn @]
    #[arg(group = "subject")]
    id: Option<String>,
    /// Another one: show what lies between the states that the two left
    #[arg(conflicts_with = "disk")]
    to: Option<String>,
    /// Show all that was done for this step's prompt; @ is the last prompt that changed a file
    #[arg(long, value_name = "STEP", group = "subject", num_args = 0..=1, default_missing_value = "@")]
    turn: Option<String>,
    /// Show all that this session did; @ is the last one that changed a file
    #[arg(long, value_name = "SESSION", group = "subject", num_args = 0..=1, default_missing_value = "@")]
    session: Option<String>,
    /// Compare the state that ID left with the files as they are now
    #[arg(long, requires = "id")]
    disk: bool,
    /// With TO or --disk, start from the state that ID found
    #[arg(long, requires = "id")]
    before: bool,
    /// List the files and count the lines
    #[arg(long)]
    stat: bool,
    /// Mask no secrets. A patch in which one is masked cannot be applied
    #[arg(long)]
    exact: bool,
    /// Only these files and folders
    #[arg(last = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
}

pub fn run(context: &Context, args: Args) -> Result<()> {
    let cwd = here()?.cwd;
    let (id, to) = match args.id.as_deref().and_then(|id| id.split_once("..")).filter(|_| args.to.is_none()) {
        Some((from, to)) if !from.is_empty() && !to.is_empty() => (Some(from.to_owned()), Some(to.to_owned())),
        _ => (args.id, args.to),
    };
    if args.before && to.is_none() && !args.disk {
        return Err(Error::usage("--before needs a state to compare with", "add a second step, or --disk"));
    }
    let path = [&id, &to].into_iter().flatten().find(|word| cwd.0.join(word).exists()).cloned();
    let (id, scope) = match (id, args.session) {
        (Some(id), _) => (id, None),
        (_, Some(session)) => (session, Some(Scope::Session)),
        _ => (args.turn.unwrap_or_else(|| "@".into()), Some(Scope::Turn)),
    };
    let is_read = context.terminal.is_interactive && !context.json;
    let form = [(args.stat, DiffForm::Stat), (is_read, DiffForm::Text)].into_iter().find(|(is_it, _)| *is_it);
    let form = form.map_or(DiffForm::Patch, |(_, form)| form);
    let paths = args.paths.iter().map(|path| absolute(&cwd.0, path)).collect();
    let (disk, before, exact) = (args.disk, args.before, args.exact);
    let answer = ask("diff", &DiffQuery { cwd, id, scope, to, disk, before, paths, exact, form })?;
    let found: Diff = answer.result().map_err(|error| match path {
        Some(path) => Error::new(error.cause, format!("paths come last, after two dashes: `-- {path}`")),
        None => error,
    })?;
    warnings(&found, form).iter().for_each(|warning| context.terminal.warn(warning));
    if context.json {
        return context.terminal.print_json(answer.json()?);
    }
    let mut page = context.terminal.page();
    match &found.diff {
        Some(text) if form == DiffForm::Patch => return context.terminal.print_bytes(text.bytes()),
        _ if found.changes.is_empty() && is_read => page.line(Line::new(FAINT, "No file differs.")),
        Some(text) => diff::numbered(&String::from_utf8_lossy(text.bytes())).into_iter().for_each(|it| page.line(it)),
        None => step::stat(&found.changes).into_iter().chain(total(&found)).for_each(|line| page.line(line)),
    }
    context.terminal.browse(&page)
}

fn total(found: &Diff) -> Option<Line> {
    let lines = found.changes.iter().map(|change| (u64::from(change.added), u64::from(change.removed)));
    let (added, removed) = lines.reduce(|sum, more| (sum.0 + more.0, sum.1 + more.1))?;
    Some(Line::new(FAINT, format!("{}, +{added} -{removed}", count(found.files.len() as u64, "file"))))
}

fn warnings(found: &Diff, form: DiffForm) -> Vec<String> {
    use FlawBecause::*;
    let mut warnings = Vec::new();
    for because in [Masked, TooLarge, Erased, Entangled, Elsewhere, Imported] {
        let paths = found.flaws.iter().filter(|flaw| flaw.because == because).map(|flaw| &flaw.path);
        let names = super::restore::named(paths);
        let is_guarded = form == DiffForm::Patch && matches!(because, Masked | TooLarge | Erased);
        let so = if is_guarded { "; `git apply` will refuse this patch" } else { "" };
        warnings.extend((!names.is_empty()).then(|| format!("{} {names}{so}", because.describe())));
    }
    if !found.uncertain.is_empty() {
        let steps = Vec::from_iter(found.uncertain.iter().filter_map(|cause| Some(short(cause.step.as_ref()?))));
        warnings.push(format!("uncertain changes that may be part of this work are left out: {}", steps.join(", ")));
    }
    warnings
}
