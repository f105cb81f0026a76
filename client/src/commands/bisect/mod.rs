//! `rgt bisect`: finds the step that broke a test, by running the test in a scratch copy of past states.

mod clone;
mod scratch;
mod search;

use std::collections::HashMap;
use std::ffi::OsString;
use std::io::ErrorKind;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{ExitCode, ExitStatus, Stdio};

use regent_protocol::{Show, Timeline, TimelineQuery};
use serde::Serialize;

use self::scratch::{Extras, Scratch};
use self::search::{Next, Verdict};
use super::{Context, ask, here, reading, show};
use crate::child::{self, Interruption};
use crate::error::{Error, Result};
use crate::input::target::absolute;
use crate::term::theme::{BAD, DOUBT, FAINT, GOOD, STRONG};
use crate::term::{Line, Page};
use crate::view::{cause, count, short, spaced, step};

#[derive(clap::Args)]
#[command(
    after_help = "Exit status, as in git: 0 if the step was found, 2 if skipped states leave several, and otherwise 1.\n\n\
    Examples:\n  rgt bisect -- cargo test\n  rgt bisect --good b4276dc3 --with tests/test_login.py -- pytest"
)]
pub struct Args {
    /// A step after which the test passed [default: where recording began]
    #[arg(long, value_name = "STEP")]
    good: Option<String>,
    /// A step after which it failed [default: now]
    #[arg(long, value_name = "STEP")]
    bad: Option<String>,
    /// Use today's version of this file or folder in every state, such as a test that was written later
    #[arg(long, value_name = "PATH")]
    with: Vec<PathBuf>,
    /// Link to this ignored folder, and do not copy it. The test can then change it
    #[arg(long, value_name = "PATH")]
    share: Vec<PathBuf>,
    /// Leave this ignored file or folder out of the copy
    #[arg(long, value_name = "PATH")]
    without: Vec<PathBuf>,
    /// The test. Exit code 0 is good, 125 skips a state, others below 128 are bad, and the rest abort
    #[arg(required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
}

#[derive(Serialize)]
struct Run {
    step: String,
    /// It was the state that the step found.
    before: bool,
    code: i32,
    verdict: Verdict,
}

#[derive(Serialize)]
struct Found {
    /// The step that broke it, unless skipped states hide which one did.
    #[serde(flatten)]
    culprit: Option<Show>,
    suspects: Vec<regent_protocol::Step>,
    runs: Vec<Run>,
}

struct Tester<'a> {
    context: &'a Context,
    scratch: Scratch<'a>,
    words: &'a [OsString],
    cwd: &'a Path,
    interruption: &'a Interruption,
    by_state: HashMap<String, Verdict>,
    runs: Vec<Run>,
}

pub fn run(context: &Context, args: Args) -> ExitCode {
    let interruption = Interruption::watch();
    let found = find(context, &args, &interruption);
    if let Some(signal) = interruption.signal() {
        return child::end_like(ExitStatus::from_raw(signal));
    }
    let shown = found.and_then(|found| {
        context.conclude(&found, render)?;
        let cure = "one of the steps listed did it; make the test work in the states that it skipped";
        found.culprit.map(drop).ok_or_else(|| Error::usage("skipped states hide the step that broke the test", cure))
    });
    shown
        .inspect_err(|error| context.terminal.report(error))
        .map_or_else(|error| error.exit_code(), |()| ExitCode::SUCCESS)
}

fn find(context: &Context, args: &Args, interruption: &Interruption) -> Result<Found> {
    let cwd = here()?.cwd;
    let query = TimelineQuery { cwd: cwd.clone(), after: args.good.clone(), until: args.bad.clone() };
    let timeline: Timeline = ask("timeline", &query)?.result()?;
    let scratch = Scratch::new(&timeline, extras(args, &cwd.0, &timeline)?, interruption)?;
    let (by_state, runs) = Default::default();
    let mut tester = Tester { context, scratch, words: &args.command, cwd: &cwd.0, interruption, by_state, runs };
    tester.say(Line::new(FAINT, format!("Searching {} in a scratch copy", count(timeline.steps.len() as u64, "step"))));
    tester.check_ends(&timeline)?;
    let suspects = tester.search(timeline.steps.clone())?;
    let mut missing = std::mem::take(&mut tester.scratch.missing);
    missing.sort();
    missing.dedup();
    if !missing.is_empty() {
        let names = super::restore::named(missing.iter());
        context
            .terminal
            .warn(&format!("not every version is on record of {names}, so the test ran with another or none"));
    }
    let shown = suspects.into_iter().map(|step| ask("show", &reading(step, false)?)?.result());
    let mut shown = shown.collect::<Result<Vec<Show>>>()?;
    let suspects = shown.iter().map(|show| show.step.clone()).collect();
    Ok(Found { culprit: shown.pop().filter(|_| shown.is_empty()), suspects, runs: tester.runs })
}

fn extras(args: &Args, cwd: &Path, timeline: &Timeline) -> Result<Extras> {
    let root = &timeline.root.0;
    let check = |paths: &[PathBuf], must_be_ignored: bool| {
        let one = |given: &PathBuf| {
            let path = absolute(cwd, given).0;
            let is_ignored = timeline.unrecorded.iter().any(|top| path.starts_with(&top.0));
            let problem = match () {
                () if !path.starts_with(root) || path == *root => "is not inside the workspace",
                () if path.symlink_metadata().is_err() => "does not exist",
                () if must_be_ignored && !is_ignored => "is recorded, and so is part of each state",
                () => return Ok(path),
            };
            let cure = "--with takes a path in the workspace; --share and --without take an ignored one";
            Err(Error::usage(format!("{} {problem}", given.display()), cure))
        };
        paths.iter().map(one).collect::<Result<Vec<_>>>()
    };
    Ok(Extras {
        with: check(&args.with, false)?,
        share: check(&args.share, true)?,
        without: check(&args.without, true)?,
    })
}

impl Tester<'_> {
    fn say(&self, line: Line) {
        let mut page = self.context.terminal.page();
        page.line(line);
        self.context.terminal.print_aside(&page);
    }

    fn check_ends(&mut self, timeline: &Timeline) -> Result<()> {
        let last = timeline.steps.last().map_or("", String::as_str);
        let verdict = self.test(last, false)?;
        if verdict != Verdict::Bad {
            let what = if verdict == Verdict::Good { "passes" } else { "skips" };
            let cure =
                "name a step after which it fails with --bad; the copy has no .git, and ignored files as they are now";
            return Err(Error::new(format!("the test {what} at the bad end, after step {}", short(last)), cure));
        }
        let (first, before) = timeline.after.as_ref().map_or((&timeline.steps[0], true), |good| (good, false));
        let verdict = self.test(first, before)?;
        if verdict != Verdict::Good {
            let (what, when) =
                (if verdict == Verdict::Bad { "fails" } else { "skips" }, if before { "before" } else { "after" });
            let cure = "name a step after which it passed with --good, or bring a newer test along with --with PATH";
            return Err(Error::new(format!("the test {what} at the good end, {when} step {}", short(first)), cure));
        }
        Ok(())
    }

    /// The step that broke the test, or all that may have.
    fn search(&mut self, mut steps: Vec<String>) -> Result<Vec<String>> {
        let mut verdicts = vec![None; steps.len()];
        verdicts[steps.len() - 1] = Some(Verdict::Bad);
        loop {
            match search::next(&verdicts) {
                Some(Next::Try(at)) => verdicts[at] = Some(self.test(&steps[at], false)?),
                // Where steps overlap, one's state holds another's changes. It is to blame only if its own matter.
                Some(Next::Done(range)) if range.start() == range.end() => {
                    match self.test(&steps[*range.end()], true)? {
                        Verdict::Bad => drop((steps.remove(*range.end()), verdicts.remove(*range.end()))),
                        _ => return Ok(steps[range].to_vec()),
                    }
                }
                Some(Next::Done(range)) => return Ok(steps[range].to_vec()),
                None => {
                    let cure =
                        "check that the test gives the same result each time; overlapping steps may each break it";
                    return Err(Error::new("no single step turns the test from good to bad", cure));
                }
            }
        }
    }

    fn test(&mut self, step: &str, before: bool) -> Result<Verdict> {
        let aborted = |why: String| Error::new(format!("the search was aborted: {why}"), "exit with 1 for a bad state");
        let state = self.scratch.go_to(step, before)?;
        if self.interruption.signal().is_some() {
            return Err(aborted("it was interrupted".into()));
        } else if let Some(known) = self.by_state.get(&state) {
            return Ok(*known);
        }
        let mut command = self.scratch.command(self.words, self.cwd)?;
        // Stdout is for the result.
        let status = match child::run_command(command.stdin(Stdio::null()).stdout(std::io::stderr()), || ()) {
            Ok(status) => status,
            // As a shell reports it: an earlier state may not have the script yet.
            Err(error) if !self.runs.is_empty() => {
                ExitStatus::from_raw(if error.kind() == ErrorKind::NotFound { 127 } else { 126 } << 8)
            }
            Err(error) => {
                let cure = "check the program's name; for a shell command, write `sh -c 'COMMAND'`";
                return Err(Error::new(format!("cannot run {}: {error}", self.words[0].display()), cure));
            }
        };
        let place = format!("{} step {}", if before { "before" } else { "after" }, short(step));
        let verdict = status.code().and_then(|code| Some((code, Verdict::of(code)?)));
        let (code, verdict) = verdict.ok_or_else(|| aborted(format!("{place}, the test ended with {status}")))?;
        let word = match verdict {
            Verdict::Good => Line::new(GOOD, "good"),
            Verdict::Bad => Line::new(BAD, "bad "),
            Verdict::Skip => Line::new(DOUBT, "skip"),
        };
        self.say(spaced([word, Line::new(FAINT, place)]));
        self.by_state.insert(state, verdict);
        self.runs.push(Run { step: step.into(), before, code, verdict });
        Ok(verdict)
    }
}

fn render(page: &mut Page, found: &Found) {
    let runs = count(found.runs.len() as u64, "run");
    let Some(culprit) = &found.culprit else {
        let row =
            |it: &regent_protocol::Step| spaced([cause::step_id(&it.cause), step::aim(it), cause::gist(&it.cause)]);
        return page.block("Suspects", found.suspects.iter().map(row));
    };
    page.line(Line::new(STRONG, "This step broke the test").with(FAINT, format!(" ({runs})")));
    page.gap();
    show::render(page, culprit, false);
}
