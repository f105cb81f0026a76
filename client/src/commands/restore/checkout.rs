//! `rgt checkout`: writes all files of a step into another folder.

use std::path::PathBuf;

use regent_protocol::{CheckOut, OsPath};

use super::{Preview, manner, operate};
use crate::commands::{Context, here};
use crate::error::Result;

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  rgt checkout b4276dc3 --into ../then")]
pub struct Args {
    /// The step after which to take the files; @ is the latest that changed a file
    step: String,
    /// A new or empty folder
    #[arg(long, value_name = "DIR")]
    into: PathBuf,
    /// Take them just before that step
    #[arg(long)]
    before: bool,
    #[command(flatten)]
    preview: Preview,
}

pub fn run(context: &Context, args: Args) -> Result<()> {
    let (cwd, manner) = (here()?.cwd, manner(&args.preview, &Default::default(), &Default::default()));
    let (into, step, before) = (OsPath(cwd.0.join(args.into)), args.step, args.before);
    operate(context, "checkout", &CheckOut { cwd, step, before, into, from: None, scratch: false, manner })
}
