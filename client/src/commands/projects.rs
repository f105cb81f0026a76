//! `rgt projects`: every project on record, wherever its folders are.

use indicatif::DecimalBytes;
use regent_protocol::{ProjectRoot, Projects};

use super::{Context, ask};
use crate::error::Result;
use crate::term::theme::{BAD, DOUBT, FAINT, GOOD, PLAIN};
use crate::term::{Line, Page};
use crate::view::{short, table};

pub fn run(context: &Context) -> Result<()> {
    context.present(&ask("projects", &())?, render)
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
