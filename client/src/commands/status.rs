//! `rgt status`: what is being recorded here, and anything that is wrong.

use indicatif::DecimalBytes;
use regent_protocol::{BadPayloads, Latency, Status};

use super::{Context, ask, daemon, here};
use crate::error::{Error, Result};
use crate::term::theme::{DOUBT, FAINT, PLAIN, STRONG};
use crate::term::{Line, Page};
use crate::view::{cause, count, facts, spaced, step, workspace};

pub fn run(context: &Context) -> Result<()> {
    let answer = ask("status", &here()?)?;
    let status: Status = answer.result()?;
    if context.json {
        context.terminal.print_json(answer.json()?)?;
    } else {
        let mut page = context.terminal.page();
        render(&mut page, &status);
        context.terminal.print(&page)?;
    }
    match status.fault {
        Some(fault) => Err(Error::new(
            format!("recording is held up: {fault}"),
            "events wait in the journal, and are recorded once the cause is removed",
        )),
        None => Ok(()),
    }
}

pub(super) fn render(page: &mut Page, status: &Status) {
    let plain = |text: String| Line::new(PLAIN, text);
    page.whole_block("Workspace", [Line::new(STRONG, &status.root)]);
    page.whole_block("Paused", status.paused.map(|since| super::pause::since(page, since)));
    let totals = [count(status.files, "file"), count(status.steps, "step"), count(status.sessions, "session")];
    page.whole_block("Recorded", [facts(totals.map(plain))]);
    workspace::passed_over(page, &status.passed_over);
    if let Some(last) = &status.last_step {
        let cause = &last.cause;
        let tool = Line::new(PLAIN, cause.tool.as_deref().unwrap_or_default());
        let row = spaced([cause::step_id(cause), cause::who(cause), cause::age(page, cause), tool, step::aim(last)]);
        page.block("Last step", [row]);
    }
    page.block("Active", workspace::sessions(page, &status.active_sessions));
    workspace::overlaps(page, &status.overlaps);

    let changes = match &status.sweep {
        Some(reason) => Line::new(DOUBT, "found by sweeping the tree").plain(format!(": {reason}")),
        None => Line::new(PLAIN, "found by the watcher"),
    };
    page.whole_block("Changes", [changes]);
    let store = [
        format!("{} of objects", DecimalBytes(status.store_bytes)),
        format!("growing {} a day", DecimalBytes(status.store_growth)),
        format!("{} of index", DecimalBytes(status.index_bytes)),
        count(status.refs, "ref"),
    ];
    page.whole_block("Store", [facts(store.map(plain))]);
    let latencies =
        [(status.step_latency, "a step is recorded in", "step"), (status.hook_latency, "a hook waits", "hook")];
    let latency = |(latency, what, noun): (Option<Latency>, &str, &str)| {
        let Latency { samples, median_ms, p95_ms } = latency?;
        let spread = format!(" (median of {}; 95% within {p95_ms:.1} ms)", count(samples.into(), noun));
        Some(plain(format!("{what} {median_ms:.1} ms")).with(FAINT, spread))
    };
    page.whole_block("Latency", latencies.into_iter().filter_map(latency));
    bad_payloads(page, &status.bad_payloads);
    page.whole_block("Daemon", [daemon::describe(page, &status.daemon)]);
}

fn bad_payloads(page: &mut Page, bad: &BadPayloads) {
    let total = bad.broken + bad.unknown + bad.oversized + bad.dropped;
    if total == 0 {
        return;
    }
    let kinds = [
        (bad.broken, "broken"),
        (bad.unknown, "unknown"),
        (bad.oversized, "oversized"),
        (bad.dropped, "dropped by a full spool or disk"),
    ];
    let kinds: Vec<_> = kinds.iter().filter(|(n, _)| *n > 0).map(|(n, kind)| format!("{n} {kind}")).collect();
    let counts = Line::new(DOUBT, format!("{} not recorded", count(total, "payload")))
        .plain(format!(", in all projects: {}", kinds.join(", ")));
    let when = bad.last_time.map(|time| format!(", {}", page.ago(time))).unwrap_or_default();
    let last = bad.last_reason.as_ref().map(|reason| Line::new(FAINT, format!("the last{when}: {reason}")));
    page.whole_block("Hooks", [counts].into_iter().chain(last));
}
