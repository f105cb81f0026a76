//! `rgt projects`: every project on record, wherever its folders are.

use std::path::{Path, PathBuf};

use indicatif::DecimalBytes;
use regent_protocol::{Forget, ProjectRoot, ProjectSummary, Projects};

use super::{Context, ask, here};
use crate::error::{Error, Result};
use crate::input::target;
use crate::term::theme::{BAD, DOUBT, FAINT, GOOD, PLAIN};
use crate::term::{Line, Page};
use crate::view::{short, table};

/// A shorter word could be the start of an id by accident.
const SHORTEST_ID: usize = 4;

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  rgt projects\n  rgt projects --forget ~/old-project")]
pub struct Args {
    /// Delete this project's history for good; name it by its id or one of its folders
    #[arg(long, value_name = "PROJECT")]
    forget: Option<PathBuf>,
    /// Do not ask
    #[arg(long, short, requires = "forget")]
    yes: bool,
}

pub fn run(context: &Context, args: Args) -> Result<()> {
    let answer = ask("projects", &())?;
    let Some(name) = args.forget else { return context.present(&answer, render) };
    let project = named(answer.result()?, &name)?;
    let request = Forget { project: project.project.clone() };
    if !args.yes {
        context.terminal.require_person("forgetting cannot be undone", "add --yes to delete the history")?;
        let mut page = context.terminal.page();
        render(&mut page, &Projects { projects: vec![project] });
        context.terminal.print_aside(&page);
        if !context.terminal.confirm("Delete this project's history for good?", false) {
            return Err(Error::new("nothing was deleted", "answer y to forget it"));
        }
    }
    context.tell(&ask("forget", &request)?, render_forgotten).map(drop)
}

fn named(Projects { mut projects }: Projects, name: &Path) -> Result<ProjectSummary> {
    let path = if name.is_absolute() { name.to_owned() } else { target::absolute(&here()?.cwd.0, name).0 };
    let path = path.canonicalize().unwrap_or(path);
    let prefix = name.to_str().filter(|prefix| prefix.len() >= SHORTEST_ID);
    projects.retain(|known| {
        prefix.is_some_and(|prefix| known.project.starts_with(prefix))
            || known.roots.iter().any(|root| root.path.0 == path)
    });
    let (name, cure) = (name.display(), "give an id as `rgt projects` lists it");
    match projects.pop() {
        Some(project) if projects.is_empty() => Ok(project),
        Some(_) => Err(Error::new(format!("{name} fits several projects"), cure)),
        None => Err(Error::new(format!("{name} is no project's id or folder"), cure)),
    }
}

fn render_forgotten(page: &mut Page, project: &ProjectSummary) {
    let (id, size) = (short(&project.project), DecimalBytes(project.bytes));
    page.line(Line::new(PLAIN, format!("Forgot project {id} and its {size} of history.")));
    for root in project.roots.iter().filter(|root| root.exists) {
        page.line(Line::new(FAINT, format!("{} is no longer recorded. Its files stay.", root.path.0.display())));
    }
}

fn render(page: &mut Page, Projects { projects }: &Projects) {
    if projects.is_empty() {
        page.line(Line::new(FAINT, "No projects yet. Run `rgt init` in one."));
    }
    let root = |root: &ProjectRoot| {
        Line::new(PLAIN, root.path.0.to_string_lossy()).with(BAD, if root.exists { "" } else { " (gone)" })
    };
    let mut rows = Vec::new();
    for project in projects {
        let state = match (project.paused, project.open) {
            (Some(_), _) => Line::new(DOUBT, "paused"),
            (None, true) => Line::new(GOOD, "open"),
            (None, false) => Line::new(FAINT, "idle"),
        };
        let mut roots = project.roots.iter().map(root);
        rows.push([
            Line::new(FAINT, short(&project.project)),
            state,
            Line::new(PLAIN, DecimalBytes(project.bytes).to_string()),
            Line::new(FAINT, project.updated.map(|time| page.ago(time)).unwrap_or_default()),
            roots.next().unwrap_or_else(|| Line::new(FAINT, "no folder")),
        ]);
        let blank = || Line::new(PLAIN, " ");
        rows.extend(roots.map(|root| [blank(), blank(), blank(), blank(), root]));
    }
    table(rows).into_iter().for_each(|row| page.line(row));
}
