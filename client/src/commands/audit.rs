//! `rgt audit`: what sessions read, wrote, ran and reached.

use std::collections::BTreeMap;
use std::process::ExitCode;

use regent_protocol::{Access, Audit, AuditQuery, AuditedCall, AuditedSession, Masking, Outcome, Role, Touch};

use super::{Context, ask, here};
use crate::error::Result;
use crate::input::filter::Filter;
use crate::term::theme::{self, BAD, DOUBT, FAINT, GOOD, PLAIN, STRONG};
use crate::term::{Line, Page};
use crate::view::{self, count, facts, short};

/// 1 is an error, and 2 a mistake in the command line.
const FOUND: u8 = 3;

#[derive(clap::Args)]
#[command(after_help = "Exit status: 0 if nothing of --fail-on was found, 3 if it was, 1 or 2 after an error.\n\n\
    Examples:\n  rgt audit --since yesterday\n  rgt audit 3f2a91c0 --full\n  rgt audit --fail-on sensitive,outside --ignore /tmp")]
pub struct Args {
    /// The sessions to audit [default: all]
    #[arg(value_name = "SESSION")]
    sessions: Vec<String>,
    /// Also count these files as sensitive; may be repeated
    #[arg(long, value_name = "PATTERN")]
    sensitive: Vec<String>,
    /// Never report these files; may be repeated
    #[arg(long, value_name = "PATTERN")]
    ignore: Vec<String>,
    /// What makes the exit status 3
    #[arg(long, value_name = "KINDS", value_delimiter = ',', default_value = "sensitive")]
    fail_on: Vec<Kind>,
    /// List every session and every call, and not a summary
    #[arg(long)]
    full: bool,
    #[command(flatten)]
    filter: Filter,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Kind {
    Sensitive,
    Outside,
    Network,
    Secrets,
    None,
}

impl Kind {
    /// An attempt did nothing, so it does not count.
    fn count(self, session: &AuditedSession) -> usize {
        let done = |touches: &[Touch]| touches.iter().filter(|touch| !touch.call.attempt).count();
        match self {
            Self::Sensitive => done(&session.sensitive),
            Self::Outside => done(&session.outside),
            Self::Network => session.network.iter().filter(|contact| !contact.call.attempt).count(),
            Self::Secrets => session.masked.len(),
            Self::None => 0,
        }
    }
}

pub fn run(context: &Context, args: Args) -> Result<ExitCode> {
    let Args { sessions, sensitive, ignore, fail_on, full, filter } = args;
    let only = filter.read()?;
    let shows_all = full || !sessions.is_empty() || only.session.is_some();
    let answer = ask("audit", &AuditQuery { cwd: here()?.cwd, sessions, only, sensitive, ignore })?;
    let audit: Audit = answer.result()?;
    context.present(&answer, |page, audit| render(page, audit, shows_all, full))?;
    let is_found = audit.sessions.iter().any(|session| fail_on.iter().any(|kind| kind.count(session) > 0));
    Ok(ExitCode::from(if is_found { FOUND } else { 0 }))
}

fn render(page: &mut Page, audit: &Audit, shows_all: bool, full: bool) {
    let sum = |of: &dyn Fn(&AuditedSession) -> usize| audit.sessions.iter().map(of).sum::<usize>() as u64;
    let total = |kind: Kind, noun: &str, style| {
        let number = sum(&|session| kind.count(session));
        Line::new(if number == 0 { GOOD } else { style }, format!("{} {noun}", indicatif::HumanCount(number)))
    };
    let calls = count(sum(&|session| session.calls as usize), "call");
    page.whole_block(
        "Audited",
        [Line::new(PLAIN, format!("{}, {calls}", count(audit.sessions.len() as u64, "session")))],
    );
    let totals = [
        total(Kind::Sensitive, "sensitive", BAD.bold()),
        total(Kind::Outside, "outside the workspace", DOUBT),
        total(Kind::Network, "network", DOUBT),
        total(Kind::Secrets, "with masked secrets", DOUBT),
    ];
    page.whole_block("Found", [facts(totals)]);
    page.whole_block("Not seen", audit.blind_spots.iter().map(|spot| Line::new(FAINT, spot)));

    // The sessions that touched a sensitive file come first.
    let mut sessions = Vec::from_iter(&audit.sessions);
    sessions.sort_by_key(|session| session.sensitive.is_empty());
    for session in sessions {
        let lists = [session.sensitive.len(), session.outside.len(), session.network.len(), session.masked.len()];
        if shows_all || audit.sessions.len() == 1 || lists != [0; 4] {
            page.gap();
            describe(page, session, full);
        }
    }
}

fn describe(page: &mut Page, session: &AuditedSession, full: bool) {
    page.row(facts([
        Line::new(theme::session(&session.session), format!("{} {}", session.agent, short(&session.session))),
        Line::new(FAINT, page.ago(session.started)),
        Line::new(FAINT, count(session.calls.into(), "call")),
        Line::flat(STRONG, session.prompt.as_deref().unwrap_or_default()),
    ]));
    let touch = |touch: &Touch| {
        let (verb, style) = match touch.access {
            Access::Read => ("read", PLAIN),
            Access::Write => ("wrote", DOUBT),
            Access::Named => ("named", PLAIN),
        };
        (
            Line::new(style, format!("{verb:5} "))
                .with(STRONG, if full { touch.path.clone() } else { abridged(&touch.path) }),
            format!("{verb} {}", touch.path),
        )
    };
    let cut = |rows| if full { rows } else { view::listed(rows) };
    page.block("Sensitive", rows(session.sensitive.iter().map(|it| (touch(it), &it.call)), full));
    // Scratch files are many and matter least.
    let mut outside = Vec::from_iter(&session.outside);
    let is_scratch = |path: &str| ["/tmp/", "/var/folders/", "/var/tmp/"].iter().any(|folder| path.starts_with(folder));
    outside.sort_by_key(|touch| (is_scratch(&touch.path), touch.access != Access::Write));
    page.block("Outside", cut(rows(outside.into_iter().map(|it| (touch(it), &it.call)), full)));
    let contacts = session.network.iter().map(|contact| {
        let name = format!("{} {}", contact.through, contact.hosts.join(" ")).trim_end().to_owned();
        ((Line::new(STRONG, &name), name), &contact.call)
    });
    page.block("Network", cut(rows(contacts, full)));
    page.block("Masked", cut(view::table(session.masked.iter().map(masking).collect())));
    if full {
        return page.block("Commands", session.commands.iter().map(|command| view::spaced(call(&command.call))));
    }
    let mut uses = BTreeMap::<&str, usize>::new();
    let run = session.commands.iter().filter(|command| !command.call.attempt);
    run.flat_map(|command| &command.programs)
        .for_each(|program| *uses.entry(program.rsplit('/').next().unwrap_or(program)).or_default() += 1);
    let mut uses = Vec::from_iter(uses);
    uses.sort_by_key(|(_, times)| std::cmp::Reverse(*times));
    let programs = uses.iter().map(|(program, times)| format!("{program}\u{a0}×{times}"));
    page.prose("Commands", PLAIN, &Vec::from_iter(programs).join(", "), Some(3));
}

/// A long path without its middle.
fn abridged(path: &str) -> String {
    match Vec::from_iter(path.split('/'))[..] {
        [first, second, _, _, .., folder, name] if path.len() > 40 => format!("{first}/{second}/…/{folder}/{name}"),
        _ => path.into(),
    }
}

/// One row for each subject, given with its name, and its first call. With `full`, one for each call.
fn rows<'a>(items: impl Iterator<Item = ((Line, String), &'a AuditedCall)>, full: bool) -> Vec<Line> {
    /// A longer subject does not push all the others' calls off the screen.
    const WIDEST: usize = 48;
    let (mut groups, mut places) = (Vec::<(Line, &AuditedCall, usize)>::new(), BTreeMap::new());
    for ((subject, name), call) in items {
        let at = if full { groups.len() } else { *places.entry((name, call.attempt)).or_insert(groups.len()) };
        groups.extend((at == groups.len()).then_some((subject, call, 0)));
        groups[at].2 += 1;
    }
    let subject = |(subject, _, times): &(Line, _, usize)| {
        subject.clone().with(FAINT, if *times > 1 { format!(" ×{times}") } else { String::new() })
    };
    let width = groups.iter().map(|group| subject(group).width()).filter(|width| *width <= WIDEST).max().unwrap_or(0);
    groups.iter().map(|group| view::spaced([subject(group).pad(width)].into_iter().chain(call(group.1)))).collect()
}

fn call(call: &AuditedCall) -> [Line; 3] {
    let outcome = match call.outcome {
        Outcome::Denied => "denied",
        Outcome::Failed => "failed",
        _ => "",
    };
    [
        Line::new(FAINT, short(&call.step)),
        Line::new(DOUBT, outcome),
        Line::flat(FAINT, &format!("{} {}", call.tool, call.summary)),
    ]
}

fn masking(masking: &Masking) -> [Line; 4] {
    let place = match masking.role {
        Role::User => "in a prompt",
        Role::Assistant => "in a reply",
        Role::Thinking => "in thinking",
        Role::Call => "in a call",
        Role::Result => "in a result",
        Role::System => "in a notice",
    };
    let [step, summary] = [&masking.step, &masking.summary].map(|text| text.as_deref().unwrap_or_default());
    [
        Line::new(PLAIN, place),
        Line::new(STRONG, masking.kinds.join(", ")),
        Line::new(FAINT, short(step)),
        Line::flat(FAINT, summary),
    ]
}
