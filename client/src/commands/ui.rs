//! `rgt ui`, and the `--web` of other commands: the record in a browser.

use regent_protocol::{FailureKind, OsPath, Place};
use serde::Serialize;

use super::{Context, ask, here, home};
use crate::error::{Error, Result};
use crate::term::Line;
use crate::term::theme::{COMMAND, FAINT};
use crate::ui::instance::{self, Instance};
use crate::ui::link::{ALL_PROJECTS, Link};
use crate::ui::{self, browser};

#[derive(Default, clap::Args)]
#[command(after_help = "Examples:\n  rgt ui")]
pub struct Args {
    /// The port on 127.0.0.1, or 0 for any; by default the one used last
    #[arg(long)]
    port: Option<u16>,
    /// Print the link, and open no browser
    #[arg(long)]
    no_open: bool,
}

#[derive(Serialize)]
struct Opened<'a> {
    url: String,
    /// The same without the token, for keeping.
    link: String,
    origin: String,
    token: &'a str,
    pid: u32,
}

pub fn run(context: &Context, args: Args) -> Result<()> {
    let place = match locate(here()?.cwd, Link { view: "sessions", ..Link::default() }) {
        Err(error) if error.is(FailureKind::NotEnrolled) => ALL_PROJECTS.into(),
        place => place?,
    };
    show(context, args, &place)
}

/// Shows a view of the workspace around `path`.
pub(super) fn visit(context: &Context, path: OsPath, link: Link) -> Result<()> {
    show(context, Args::default(), &locate(path, link)?)
}

fn locate(cwd: OsPath, link: Link) -> Result<String> {
    let workspace = ask("status", &Place { cwd })?.result()?;
    Ok(link.within(&workspace, &ask("projects", &())?.result()?))
}

/// Returns at once if another process serves the page.
fn show(context: &Context, args: Args, place: &str) -> Result<()> {
    let home = home()?;
    let Instance { address, own } = instance::claim(&home, args.port)?;
    let origin = address.origin();
    let opened = Opened {
        url: format!("{origin}/?token={}#{place}", address.token),
        link: format!("{origin}/#{place}"),
        origin: origin.clone(),
        token: &address.token,
        pid: address.pid,
    };
    context.conclude(&opened, |page, opened| {
        page.line(Line::new(COMMAND, &opened.url));
        page.line(match own {
            Some(_) => Line::new(FAINT, "The link holds this run's token. Ctrl-C stops the server."),
            None => Line::new(FAINT, format!("It is served by the `rgt ui` that is running (pid {}).", opened.pid)),
        });
    })?;
    if let Some(browser) = browser::find().filter(|_| !args.no_open && !context.json) {
        let open = |ticket| browser::open(&browser, &format!("{origin}/?ticket={ticket}#{place}"));
        if let Err(error) = instance::issue_ticket(&home).and_then(open) {
            context.terminal.warn(&format!("cannot start {}: {error}; open the link yourself", browser[0]));
        }
    }
    let Some((listener, _lock)) = own else { return Ok(()) };
    ui::serve(listener, home, address)
        .map_err(|error| Error::new(format!("cannot serve the page: {error}"), "run `rgt ui` again"))
}
