//! `rgt pull`: fetches teammates' records. In a clone that is not enrolled it enrols it, and installs no hooks.

use regent_protocol::{FailureKind, Pulled, Sharing, TakePull};
use serde::Serialize;

use super::remote::Remote;
use crate::commands::{Context, here, home, import, init};
use crate::daemon;
use crate::error::Result;
use crate::term::theme::{FAINT, GOOD, PLAIN};
use crate::term::{Line, Page};
use crate::view::{count, listed};

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  rgt pull\n  rgt pull records    # a remote that holds only records")]
pub struct Args {
    /// A git remote, or a URL
    #[arg(default_value = "origin")]
    remote: String,
}

#[derive(Serialize)]
struct Report {
    remote: String,
    /// The clone was enrolled just now.
    enrolled: bool,
    #[serde(flatten)]
    pulled: Pulled,
}

pub fn run(context: &Context, args: Args) -> Result<()> {
    let (place, home) = (here()?, home()?);
    let remote = Remote::find(&place.cwd.0, &args.remote, false)?;
    let mut daemon = daemon::reach(&home)?.0;
    let mut sharing = || daemon.call("sharing", &place)?.result::<Sharing>();
    let (enrolled, sharing) = match sharing() {
        Err(error) if error.is(FailureKind::NotEnrolled) => (init::enrol(&home, &place)?.new, sharing()?),
        sharing => (false, sharing?),
    };
    let (link, terms) = (remote.link(&sharing)?, remote.terms(&sharing));
    link.fetch(&terms.key, "")?;
    let pulled = daemon.call("take_pull", &TakePull { cwd: place.cwd, remote: terms })?.result()?;
    context.conclude(&Report { remote: remote.shown_name(), enrolled, pulled }, render)
}

fn render(page: &mut Page, Report { remote, enrolled, pulled }: &Report) {
    let sharers = pulled
        .sharers
        .iter()
        .map(|it| Line::new(GOOD, count(it.sessions, "session")).plain(format!(" from {}", it.name)));
    page.whole_block("Pulled", listed(sharers.collect()));
    if pulled.sessions > 0 {
        let lines = match pulled.lines {
            0 => {
                Line::new(PLAIN, "no more of the lines that are here now; theirs get their prompts as git brings them")
            }
            lines => Line::new(GOOD, count(lines, "more line")),
        };
        page.whole_block("Explains", [lines]);
    }
    if pulled.retracted > 0 {
        page.whole_block(
            "Dropped",
            [Line::new(PLAIN, format!("{}, retracted by whoever shared it", count(pulled.retracted, "session")))],
        );
    }
    import::render_skipped(page, &pulled.skipped);
    if pulled.clones == 0 {
        page.line(Line::new(PLAIN, format!("Nobody has pushed records to {remote}. `rgt push` does that.")));
    } else if pulled.sessions + pulled.retracted == 0 {
        page.line(Line::new(PLAIN, format!("Nothing new on {remote}.")));
    }
    if *enrolled {
        page.line(Line::new(
            FAINT,
            "This clone is now enrolled. `rgt init` installs the hooks that record your own agents.",
        ));
    }
}
