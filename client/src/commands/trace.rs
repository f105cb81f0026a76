//! `rgt trace`: who wrote the lines that a failure names.

use std::path::PathBuf;

use regent_protocol::{Origin, Trace, TraceQuery, TracedLine, TracedSession, Unplaced, WhyUnplaced};

use super::{Context, ask, here};
use crate::error::Result;
use crate::input::text;
use crate::term::theme::{self, DOUBT, FAINT, PLAIN, STRONG};
use crate::term::{Line, Page};
use crate::view::{self, cause, count, facts};

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  pytest 2>&1 | rgt trace\n  rgt trace ci.log reports/*.xml")]
pub struct Args {
    /// Files with test output, a stack trace, a compiler's errors or JUnit XML [default: standard input]
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Read the line numbers against the files as they were after this step
    #[arg(long, value_name = "STEP")]
    at: Option<String>,
}

pub fn run(context: &Context, Args { mut files, at }: Args) -> Result<()> {
    if files.is_empty() {
        files.push("-".into());
    }
    let cure = "pipe a failure in, as in `pytest 2>&1 | rgt trace`, or name a file";
    let texts = files.iter().map(|file| text::read(file, cure)).collect::<Result<_>>()?;
    let cwd = here()?.cwd;
    let answer = ask("trace", &TraceQuery { cwd: cwd.clone(), texts, at: at.clone() })?;
    context.present(&answer, |page, trace: &Trace| {
        render(page, trace);
        let Some(first) = trace.sessions.first().map(|session| &trace.locations[session.locations[0]]) else { return };
        let path = view::from_here(trace.root.as_ref(), &first.path, &cwd.0);
        let at = at.map(|step| format!(" --at {}", view::shell_word(&step))).unwrap_or_default();
        let why = format!("rgt why {}{at}", view::quoted(&format!("{path}:{}", first.line)));
        page.gap();
        page.whole_block("Next", view::suggestions([(why, "the thinking behind that line")]));
    })
}

fn render(page: &mut Page, trace: &Trace) {
    for (rank, session) in trace.sessions.iter().enumerate() {
        page.block(if rank == 0 { "Likeliest" } else { "Or" }, [heading(page, session)]);
        page.prose("", STRONG, session.prompt.as_deref().unwrap_or_default(), None);
    }
    for location in &trace.locations {
        page.gap();
        describe(page, location);
    }
    page.gap();
    if trace.locations.is_empty() {
        page.line(Line::new(PLAIN, "No line of this workspace was found in the input."));
    } else if trace.sessions.is_empty() {
        page.line(Line::new(PLAIN, "No recorded session wrote any of these lines."));
    }
    let libraries = Some(trace.in_libraries.into()).filter(|places| *places > 0);
    let libraries = libraries.map(|places| Line::new(FAINT, format!("{} in libraries", count(places, "place"))));
    page.whole_block(
        "Left out",
        view::listed(trace.unplaced.iter().map(unplaced).collect()).into_iter().chain(libraries),
    );
}

fn heading(page: &Page, session: &TracedSession) -> Line {
    let lines = count(session.locations.len() as u64, "line");
    facts([
        Line::new(theme::session(&session.session), format!("{} {}", session.agent, view::short(&session.session))),
        cause::shared_by(session.shared_by.as_deref()),
        if session.uncertain {
            Line::new(DOUBT, format!("may have written {lines}"))
        } else {
            Line::new(PLAIN, format!("wrote {lines}"))
        },
        Line::new(FAINT, session.time.map(|time| page.ago(time)).unwrap_or_default()),
    ])
}

fn describe(page: &mut Page, TracedLine { path, line, text, moved_from, cause, commit, .. }: &TracedLine) {
    let moved = moved_from.map(|line| format!(" (was line {line})")).unwrap_or_default();
    page.row(Line::new(STRONG, format!("{path}:{line}")).with(FAINT, moved).plain(format!("  {}", text.trim())));
    let who = match commit {
        Some(commit) => facts([
            cause::who(cause),
            Line::new(FAINT, format!("git {} by {}", view::short(&commit.id), commit.author)),
            Line::flat(FAINT, &commit.summary),
        ]),
        None if cause.origin == Origin::Uncertain => cause::who(cause),
        None => {
            facts([cause::who_in_session(cause), cause::step_id(cause), cause::age(page, cause), cause::gist(cause)])
        }
    };
    for row in [who].into_iter().chain(cause::candidate_rows(cause)) {
        page.row(Line::new(PLAIN, "  ").then(row));
    }
}

fn unplaced(Unplaced { printed, reason, files }: &Unplaced) -> Line {
    let why = match reason {
        WhyUnplaced::Unknown => "no recorded file fits".into(),
        WhyUnplaced::Ambiguous if files.len() > 3 => format!("may be any of {} files", files.len()),
        WhyUnplaced::Ambiguous if files.len() == 1 => format!("only its name fits {}", files[0]),
        WhyUnplaced::Ambiguous => format!("may be {}", files.join(" or ")),
        WhyUnplaced::Changed => format!("{} has changed since; see --at", files.join(", ")),
    };
    Line::new(PLAIN, printed).with(FAINT, format!("  {why}"))
}
