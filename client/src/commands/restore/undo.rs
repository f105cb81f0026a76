//! `rgt undo`: takes back the last rewind, revert, restore or checkout that still stands.

use regent_protocol::Undo;

use super::{Others, Preview, manner, operate};
use crate::commands::{Context, here};
use crate::error::Result;

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  rgt undo")]
pub struct Args {
    #[command(flatten)]
    others: Others,
    #[command(flatten)]
    preview: Preview,
}

pub fn run(context: &Context, args: Args) -> Result<()> {
    let manner = manner(&args.preview, &args.others, &Default::default());
    operate(context, "undo", &Undo { cwd: here()?.cwd, manner })
}
