//! `rgt push`: shares the records that explain published code, once the user has agreed to who can read them.

use regent_protocol::{Draft, DraftPush, ShareLevel, SharedRemote, Sharing};
use serde::Serialize;

use super::remote::{Remote, identity};
use super::{level_parser, meaning, spell_out, summarise};
use crate::commands::{Context, here, home, import};
use crate::daemon;
use crate::error::{Error, Result};
use crate::term::theme::{DOUBT, FAINT, PLAIN, STRONG};
use crate::term::{Line, Page};
use crate::view::count;
use crate::view::workspace::session_id;

/// How often a push starts again because a copy of this clone has pushed meanwhile.
const ATTEMPTS: usize = 5;

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  rgt push --dry-run\n  rgt push records --level full    # a private remote, for the \
    code on origin\n  rgt push --retract 3f2a9c1e"
)]
pub struct Args {
    /// A git remote, or a URL
    #[arg(default_value = "origin")]
    remote: String,
    /// How much to share with this remote, from now on and of what it has already; at first, prompts
    #[arg(long, value_parser = level_parser(), conflicts_with = "retract")]
    level: Option<ShareLevel>,
    /// The remote whose commits count as published; by default REMOTE itself, or origin if it has none of them
    #[arg(long, value_name = "REMOTE", conflicts_with = "retract")]
    code: Option<String>,
    /// Withdraw this session's record, and never push it again
    #[arg(long, value_name = "SESSION")]
    retract: Vec<String>,
    /// Show all that would go, and send nothing
    #[arg(long, short = 'n')]
    dry_run: bool,
    /// Do not ask before the first push to a remote, or the first at a higher level
    #[arg(long, short)]
    yes: bool,
}

#[derive(Serialize)]
struct Report {
    remote: String,
    url: String,
    #[serde(rename = "ref")]
    name: String,
    /// The committer of the records.
    by: String,
    level: ShareLevel,
    /// The remote whose commits count as published. A retraction has none.
    code: Option<String>,
    dry_run: bool,
    #[serde(flatten)]
    draft: Draft,
}

pub fn run(context: &Context, args: Args) -> Result<()> {
    let place = here()?;
    let remote = Remote::find(&place.cwd.0, &args.remote, true)?;
    let mut daemon = daemon::reach(&home()?)?.0;
    let sharing: Sharing = daemon.call("sharing", &place)?.result()?;
    let (link, agreed) = (remote.link(&sharing)?, remote.terms(&sharing));
    let level = args.level.or(agreed.level).unwrap_or_default();
    link.fetch(&agreed.key, &sharing.source)?;
    let (mut code, mut tips) = (None, Vec::new());
    if args.retract.is_empty() {
        tips = remote.tips(&sharing)?;
        code = match args.code.as_ref().or(agreed.code.as_ref()) {
            Some(name) => Some(Remote::find(&place.cwd.0, name, false)?),
            // Only before the question. Later, it would share more than was agreed to.
            None if tips.is_empty() && agreed.level.is_none() => Remote::find(&place.cwd.0, "origin", false).ok(),
            None => None,
        }
        .filter(|code| code.name != remote.name);
        tips.extend(code.as_ref().map(|code| code.tips(&sharing)).transpose()?.unwrap_or_default());
    }
    let kept = code.as_ref().map(Remote::kept_name);
    let is_agreed = agreed.level.is_some_and(|agreed| level <= agreed) && (kept.is_none() || kept == agreed.code);
    let code = args.retract.is_empty().then(|| code.as_ref().unwrap_or(&remote).shown_name());
    let (key, (name, email)) = (agreed.key.clone(), identity(&place.cwd.0));
    let (by, terms) = (format!("{name} <{email}>"), SharedRemote { level: Some(level), code: kept, ..agreed });
    let request = DraftPush { cwd: place.cwd, remote: terms, tips, name, email, retract: args.retract, dry_run: true };
    let mut draft = |dry_run| daemon.call("draft_push", &DraftPush { dry_run, ..request.clone() })?.result::<Draft>();
    let report = |dry_run, draft| {
        let (name, code) = (format!("refs/regent/{}", sharing.source), code.clone());
        Report {
            remote: remote.shown_name(),
            url: remote.shown_url(),
            name,
            by: by.clone(),
            level,
            code,
            dry_run,
            draft,
        }
    };

    let is_first = !is_agreed && request.retract.is_empty();
    if args.dry_run {
        return context.conclude(&report(true, draft(true)?), render);
    } else if is_first && !args.yes {
        let preview = report(false, draft(true)?);
        if preview.draft.sessions.is_empty() && preview.draft.withdrawn.is_empty() {
            return context.conclude(&preview, render);
        }
        ask(context, &preview)?;
    }
    let mut current = draft(false)?;
    for attempt in 1.. {
        let Some(commit) = &current.commit else { break };
        let Err(error) = link.push(&sharing.source, current.base.as_deref(), commit) else { break };
        let again = link.fetch(&key, &sharing.source).and_then(|()| draft(false)).ok();
        current = again.filter(|again| again.base != current.base && attempt < ATTEMPTS).ok_or(error)?;
    }
    context.conclude(&report(false, current), |page, report| {
        render(page, report);
        if is_first && args.yes {
            audience(page, report);
        }
    })
}

fn ask(context: &Context, report: &Report) -> Result<()> {
    let mut page = context.terminal.page();
    summarise(&mut page, "To share", &report.draft.sessions);
    audience(&mut page, report);
    context.terminal.print_aside(&page);
    let why = format!("pushing {} to {} needs your consent", report.level, report.remote);
    context.terminal.require_person(&why, "add --yes to push, or --dry-run to see all that would go")?;
    match context.terminal.confirm("Push these records, and later ones when you ask?", false) {
        true => Ok(()),
        false => Err(Error::new("nothing was pushed", "`rgt push --dry-run` shows all that would go")),
    }
}

fn audience(page: &mut Page, Report { url, by, level, code, .. }: &Report) {
    page.whole_block("Level", [Line::new(STRONG, level.to_string()).plain(format!(": {}", meaning(*level)))]);
    page.whole_block("For", code.iter().map(|code| Line::new(PLAIN, format!("the lines in commits that {code} has"))));
    page.whole_block("As", [Line::new(PLAIN, by)]);
    let readers = Line::new(DOUBT, format!("anyone who can read {url}"));
    page.whole_block("Readers", [readers, Line::new(PLAIN, "If that repository is public, so are the records.")]);
}

fn render(page: &mut Page, report: &Report) {
    let Report { remote, level, code, dry_run, draft, .. } = report;
    if let Some(code) = code {
        if draft.sessions.is_empty() && draft.withdrawn.is_empty() {
            page.line(Line::new(
                PLAIN,
                match draft.unchanged {
                    0 => format!("Nothing to share: no recorded session has lines in a commit that {code} has."),
                    all => format!("Nothing new: {remote} has the records of {}.", count(all, "session")),
                },
            ));
            page.line(Line::new(FAINT, "A session is shared once its lines are: `git push` comes first."));
        } else if *dry_run {
            audience(page, report);
            spell_out(page, &draft.sessions);
            page.gap();
            page.line(Line::new(FAINT, "Nothing was sent. With --json, this prints the records themselves."));
        } else if !draft.sessions.is_empty() {
            summarise(page, "Shared", &draft.sessions);
            page.whole_block("With", [Line::new(PLAIN, format!("{remote}, at level {level}"))]);
        }
    }
    import::render_skipped(page, &draft.skipped);
    let fate = |id: &String| match draft.withdrawn.contains(id) {
        true => session_id(id).plain(format!(" from {remote}, history included; no push will send it again")),
        false => session_id(id).plain(format!(": {remote} does not have it, and no push will send it")),
    };
    page.whole_block(if *dry_run { "To retract" } else { "Retracted" }, draft.retracted.iter().map(fate));
    if !draft.withdrawn.is_empty() {
        let beyond = [
            "Teammates keep their copies until their next `rgt pull`, and other remotes until your next push there.",
            "It cannot take back what people have read, copied or posted, or what forks, mirrors and backups hold.",
            "The host may keep the old commit until it collects its garbage. If the record held a secret, change that.",
        ];
        page.whole_block("Beware", beyond.map(|line| Line::new(DOUBT, line)));
    }
}
