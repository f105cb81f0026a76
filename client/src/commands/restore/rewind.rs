//! `rgt rewind`: takes back what a session changed after a step.

use std::collections::HashMap;

use regent_protocol::{Log, LogQuery, Rewind, Step};

use super::{Doubts, Others, Preview, manner, operate_with_doubts};
use crate::commands::{Context, ask, here};
use crate::error::{Error, Result};
use crate::term::theme::{FAINT, STRONG};
use crate::term::{Line, Page};
use crate::view::{cause, count, table};

const MOST_OFFERED: usize = 10;
const STEPS_SEARCHED: u32 = 2000;

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  rgt rewind\n  rgt rewind b4276dc3 --dry-run")]
pub struct Args {
    /// The last step to keep; without it, pick one of the recent prompts to go back before
    step: Option<String>,
    /// Take back that step too
    #[arg(long)]
    before: bool,
    /// Move the session's ref, and leave the files
    #[arg(long, conflicts_with_all = ["merge", "markers", "force", "uncertain"])]
    ref_only: bool,
    #[command(flatten)]
    others: Others,
    #[command(flatten)]
    doubts: Doubts,
    #[command(flatten)]
    preview: Preview,
}

/// A prompt, by its first step.
#[derive(serde::Serialize)]
struct Offer {
    #[serde(flatten)]
    first: regent_protocol::Cause,
    files: Vec<String>,
}

#[derive(serde::Serialize)]
struct Offers {
    prompts: Vec<Offer>,
}

pub fn run(context: &Context, args: Args) -> Result<()> {
    let (step, before) = match args.step {
        Some(step) => (step, args.before),
        None => (pick(context)?, true),
    };
    let (cwd, ref_only) = (here()?.cwd, args.ref_only);
    operate_with_doubts(context, "rewind", manner(&args.preview, &args.others, &args.doubts), |manner| Rewind {
        cwd: cwd.clone(),
        step: step.clone(),
        before,
        ref_only,
        manner,
    })
}

fn pick(context: &Context) -> Result<String> {
    let log: Log =
        ask("log", &LogQuery { cwd: here()?.cwd, limit: STEPS_SEARCHED, ..LogQuery::default() })?.result()?;
    let mut offers = Offers { prompts: offers(log) };
    if offers.prompts.is_empty() {
        return Err(Error::new("there is no recent prompt to take back", "`rgt log` lists the steps"));
    }
    if context.json || !context.terminal.can_ask() {
        context.conclude(&offers, render)?;
        return Err(Error::usage("no step was named", "go back before one of these with `rgt rewind STEP --before`"));
    }
    context.conclude(&offers, render)?;
    let answer = context.terminal.ask(&format!("Rewind to before which prompt? [1-{}]", offers.prompts.len()));
    let picked = answer.and_then(|answer| answer.parse::<usize>().ok()?.checked_sub(1));
    let step = picked.and_then(|at| offers.prompts.get_mut(at)?.first.step.take());
    step.ok_or_else(|| Error::new("nothing was changed", "answer with one of the numbers"))
}

/// The latest prompts that have not been taken back, newest first.
fn offers(log: Log) -> Vec<Offer> {
    let (mut offers, mut places) = (Vec::<Offer>::new(), HashMap::new());
    let mut last = None;
    for Step { cause, turn, files, taken_back_by, .. } in log.steps {
        if turn.is_none() || taken_back_by.is_some() {
            continue;
        }
        let at = *places.entry((cause.session.clone(), turn)).or_insert(offers.len());
        match offers.get_mut(at) {
            Some(offer) => (offer.first, offer.files) = (cause, [std::mem::take(&mut offer.files), files].concat()),
            None => offers.push(Offer { first: cause, files }),
        }
        last = Some(at);
    }
    // The oldest may have steps that were not listed.
    last.filter(|_| log.more).into_iter().for_each(|at| drop(offers.remove(at)));
    offers.truncate(MOST_OFFERED);
    for offer in &mut offers {
        offer.files.sort();
        offer.files.dedup();
    }
    offers
}

fn render(page: &mut Page, offers: &Offers) {
    let row = |(number, Offer { first, files }): (usize, &Offer)| {
        [
            Line::new(STRONG, format!("{number:>2}")),
            cause::step_id(first),
            cause::who_in_session(first),
            cause::age(page, first),
            Line::new(FAINT, count(files.len() as u64, "file")),
            cause::gist(first),
        ]
    };
    table((1..).zip(&offers.prompts).map(row).collect()).into_iter().for_each(|row| page.row(row));
}
