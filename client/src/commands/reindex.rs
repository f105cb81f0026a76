//! `rgt reindex`: makes this project's index again from its packs.

use indicatif::DecimalBytes;
use regent_protocol::Reindexed;

use super::{Context, ask, here};
use crate::error::Result;
use crate::term::theme::PLAIN;
use crate::term::{Line, Page};
use crate::view::{count, facts};

pub fn run(context: &Context) -> Result<()> {
    context.tell(&ask("reindex", &here()?)?, render).map(drop)
}

fn render(page: &mut Page, index: &Reindexed) {
    let size = format!("{} of index", DecimalBytes(index.index_bytes));
    let totals = [count(index.steps, "step"), count(index.sessions, "session"), size];
    page.whole_block("Indexed", [facts(totals.map(|total| Line::new(PLAIN, total)))]);
}
