//! `rgt restore`: puts files back as they were at a step.

use std::path::PathBuf;

use regent_protocol::RestoreFiles;

use super::{Preview, manner, operate};
use crate::commands::{Context, here};
use crate::error::Result;
use crate::input::target;

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  rgt restore src/app.py --at b4276dc3 --before")]
pub struct Args {
    /// Files, deleted ones included, or folders; newer files in a folder stay
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// As they were after this step
    #[arg(long, value_name = "STEP")]
    at: String,
    /// As they were just before it
    #[arg(long)]
    before: bool,
    #[command(flatten)]
    preview: Preview,
}

pub fn run(context: &Context, args: Args) -> Result<()> {
    let (cwd, manner) = (here()?.cwd, manner(&args.preview, &Default::default(), &Default::default()));
    let paths = args.paths.iter().map(|path| target::absolute(&cwd.0, path)).collect();
    operate(context, "restore", &RestoreFiles { cwd, paths, at: args.at, before: args.before, manner })
}
