//! `rgt completions` and `rgt man`: the command line, described for shells and for `man`.

use std::path::PathBuf;

use clap_complete::Shell;

use super::Context;
use crate::error::{Error, Result};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  rgt completions bash > ~/.local/share/bash-completion/completions/rgt
  rgt completions fish > ~/.config/fish/completions/rgt.fish
  rgt completions zsh > ~/.zfunc/_rgt")]
pub struct Completions {
    shell: Shell,
}

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  rgt man ~/.local/share/man/man1")]
pub struct Man {
    /// Where to write the pages; it is made if it is missing
    #[arg(value_name = "DIR")]
    folder: PathBuf,
}

pub fn completions(context: &Context, mut command: clap::Command, args: Completions) -> Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut command, "rgt", &mut script);
    context.terminal.print_bytes(&script)
}

pub fn man(command: clap::Command, Man { folder }: Man) -> Result<()> {
    std::fs::create_dir_all(&folder).and_then(|()| clap_mangen::generate_to(command, &folder)).map_err(|error| {
        Error::new(format!("cannot write to {}: {error}", folder.display()), "name a folder that you can write to")
    })
}
