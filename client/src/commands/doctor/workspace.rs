//! The checks of the workspace that the command runs in, and of any project that has a fault.

use jiff::Timestamp;
use regent_protocol::{Checkup, FailureKind, Status};

use super::Report;
use crate::error::Result;
use crate::term::Page;
use crate::view::{count, short};

const MOST_GAPS: usize = 5;

pub fn judge(report: &mut Report, clock: &Page, status: Result<Status>, checkup: &Checkup, dismissed: Timestamp) {
    for fault in &checkup.faults {
        let cure = "remove the cause, such as a full disk; what waits is then recorded. `rgt daemon stop` clears this";
        report.problem("workspace", format!("{}: {}", fault.root, fault.fault), cure);
    }
    if let Some(damage) = &checkup.damage {
        report.problem("store", damage, "run `rgt fsck`, which names all that is damaged and what it costs");
    }
    let status = match status {
        Ok(status) => status,
        Err(error) if error.is(FailureKind::NotEnrolled) => {
            return report.warning("workspace", error.cause, error.cure);
        }
        Err(error) => return report.problem("workspace", error.cause, error.cure),
    };
    match status.paused {
        Some(since) => {
            report.warning(
                "workspace",
                format!("{} was paused {}", status.root, clock.when(since)),
                "run `rgt resume`",
            );
        }
        None if status.fault.is_some() => {}
        None => report.fine("workspace", format!("{}: recording {}", status.root, count(status.files, "file"))),
    }
    match status.sweep.as_deref().map(|reason| (reason, reason.split_once("; raise "))) {
        None => report.fine("watcher", "hears every change"),
        Some((_, Some((why, limit)))) => report.problem(
            "watcher",
            format!("{why}, so each shell call waits for a sweep of the tree"),
            format!("raise {limit} with sysctl, then run `rgt daemon stop`"),
        ),
        Some((reason, None)) => report.fine("watcher", format!("not used, and the tree is swept: {reason}")),
    }

    let gaps: Vec<_> = checkup.gaps.iter().filter(|gap| gap.worked > dismissed).collect();
    if gaps.is_empty() {
        report.fine("sessions", "no transcript has grown without events");
    }
    for gap in gaps.iter().take(MOST_GAPS) {
        let heard =
            gap.heard.map_or("no event came".into(), |time| format!("its last event came {}", clock.when(time)));
        let (session, worked) = (short(&gap.session), clock.when(gap.worked));
        let finding = format!("the transcript of {} session {session} grew {worked}, and {heard}", gap.agent);
        if checkup.last_event.is_some_and(|last| last > gap.worked) {
            let cure = "events have come since; restart that session if it still runs, or run `rgt doctor --dismiss`";
            report.warning("sessions", finding, cure);
        } else {
            let cure = "cure any problem with the hooks, then restart the agent in a mode that runs them";
            report.problem("sessions", finding, cure);
        }
    }
    if gaps.len() > MOST_GAPS {
        report.warning("sessions", format!("{} more, all older", gaps.len() - MOST_GAPS), "run `rgt doctor --dismiss`");
    }
}
