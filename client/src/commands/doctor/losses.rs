//! What regent's home shows of events that wait or were lost. Most of it is there to read when no daemon starts.

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use jiff::{SignedDuration, Timestamp};
use regent_protocol::{Checkup, Home};

use super::Report;
use crate::term::Page;
use crate::view::count;

const DISMISS: &str = "`rgt doctor --dismiss` clears this";
/// What is older than this may have been cured long ago.
const RECENT: SignedDuration = SignedDuration::from_hours(24);

pub fn judge(report: &mut Report, clock: &Page, home: &Home, checkup: Option<&Checkup>, dismissed: Timestamp) {
    let past = |report: &mut Report, check, time: Timestamp, finding: String, cure: String| match time {
        time if time <= dismissed => {}
        time if clock.now().timestamp().duration_since(time) > RECENT => report.warning(check, finding, cure),
        _ => report.problem(check, finding, cure),
    };

    // A daemon that answered has taken all that it could of what came before the command.
    let spooled = files(&home.spool(), "json").filter_map(|file| modified(&file));
    let waiting: Vec<Timestamp> = spooled.filter(|time| *time <= clock.now().timestamp()).collect();
    if let Some(oldest) = waiting.iter().min() {
        let finding = format!(
            "{} waiting in the spool, the oldest from {}",
            count(waiting.len() as u64, "event"),
            clock.when(*oldest)
        );
        report.problem("events", finding, "cure the daemon's problem or the logged error; they are then recorded");
    }
    if let Some((file, time)) = home.spool_dropped().metadata().ok().zip(modified(&home.spool_dropped())) {
        let finding = format!("{} lost to a full spool, the last {}", count(file.len(), "event"), clock.when(time));
        past(report, "events", time, finding, format!("free some disk space and keep the daemon running; {DISMISS}"));
    }
    if let Some((bad, time)) =
        checkup.and_then(|checkup| Some((&checkup.bad_payloads, checkup.bad_payloads.last_time?)))
    {
        let (total, reason) =
            (bad.broken + bad.unknown + bad.oversized, bad.last_reason.as_deref().unwrap_or_default());
        let finding = format!("{} rejected, the last {}: {reason}", count(total, "payload"), clock.when(time));
        let cure = format!("upgrade regent, or report it with the samples in {}; {DISMISS}", home.rejected().display());
        past(report, "events", time, finding, cure);
    }
    if !report.has("events") {
        report.fine("events", "none waiting, lost or rejected");
    }

    let errors: Vec<_> = logged_errors(home).filter(|(time, _)| *time > dismissed).collect();
    match errors.iter().max() {
        None => report.fine("log", "no errors"),
        Some((time, text)) => {
            let finding = format!("{}, the last {}: {text}", count(errors.len() as u64, "error"), clock.when(*time));
            past(report, "log", *time, finding, format!("see {}; {DISMISS}", home.logs().display()));
        }
    }
}

fn files(folder: &Path, extension: &'static str) -> impl Iterator<Item = PathBuf> + use<> {
    let paths = std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    paths.filter(move |path| path.extension().is_some_and(|found| found == extension))
}

fn modified(file: &Path) -> Option<Timestamp> {
    file.metadata().ok()?.modified().ok()?.try_into().ok()
}

fn logged_errors(home: &Home) -> impl Iterator<Item = (Timestamp, String)> + use<> {
    let logs = files(&home.logs(), "log").filter_map(|file| std::fs::File::open(file).ok());
    logs.flat_map(|log| BufReader::new(log).split(b'\n').map_while(Result::ok)).filter_map(|line| {
        let (time, text) = str::from_utf8(&line).ok()?.split_once(" ERROR ")?;
        Some((time.parse().ok()?, text.to_owned()))
    })
}
