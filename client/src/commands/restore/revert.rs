//! `rgt revert`: takes back one step, prompt or session, and keeps what came after it.

use regent_protocol::{Revert, Scope};

use super::{Doubts, Others, Preview, manner, operate_with_doubts};
use crate::commands::{Context, here};
use crate::error::Result;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("what").required(true))]
#[command(after_help = "Examples:\n  rgt revert --turn @\n  rgt revert b4276dc3 --dry-run")]
pub struct Args {
    /// This step alone; @ is the latest that changed a file
    #[arg(group = "what")]
    step: Option<String>,
    /// All that was done for this step's prompt; @ is the last prompt that changed a file
    #[arg(long, group = "what", value_name = "STEP")]
    turn: Option<String>,
    /// All that this session did
    #[arg(long, group = "what", value_name = "SESSION")]
    session: Option<String>,
    #[command(flatten)]
    others: Others,
    #[command(flatten)]
    doubts: Doubts,
    #[command(flatten)]
    preview: Preview,
}

pub fn run(context: &Context, args: Args) -> Result<()> {
    let (scope, id) = match (args.turn, args.session) {
        (Some(step), _) => (Scope::Turn, step),
        (_, Some(session)) => (Scope::Session, session),
        _ => (Scope::Step, args.step.unwrap_or_default()),
    };
    let (cwd, manner) = (here()?.cwd, manner(&args.preview, &args.others, &args.doubts));
    operate_with_doubts(context, "revert", manner, |manner| Revert { cwd: cwd.clone(), id: id.clone(), scope, manner })
}
