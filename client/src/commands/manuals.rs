//! `rgt completions` and `rgt man`: the command line, described for shells and for `man`.

use std::io;
use std::path::{Path, PathBuf};

use clap_complete::Shell;
use clap_mangen::roff::{Roff, roman};
use regent_protocol::VERSION;

use super::Context;
use crate::cli::help;
use crate::error::{Error, Result};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  rgt completions bash > ~/.local/share/bash-completion/completions/rgt
  rgt completions fish > ~/.config/fish/completions/rgt.fish
  rgt completions zsh > ~/.zfunc/_rgt")]
pub struct Completions {
    /// The shell that will read them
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

pub fn man(context: &Context, command: clap::Command, Man { folder }: Man) -> Result<()> {
    let mut command = command.disable_help_subcommand(true);
    command.build();
    let write = || {
        std::fs::create_dir_all(&folder)?;
        // git answers `git rgt --help` with this page.
        std::fs::write(folder.join("git-rgt.1"), ".so man1/rgt.1\n")?;
        let mut pages = vec!["git-rgt.1".into()];
        write_pages(&command, &folder, &mut pages).map(|()| pages)
    };
    let pages = write().map_err(|error| {
        Error::new(format!("cannot write to {}: {error}", folder.display()), "name a folder that you can write to")
    })?;
    context.conclude(&serde_json::json!({ "folder": folder.to_string_lossy(), "pages": pages }), |_, _| {})
}

fn write_pages(command: &clap::Command, folder: &Path, pages: &mut Vec<String>) -> io::Result<()> {
    let (note, examples) = help::note_and_examples(command);
    let about = command.get_about().map(ToString::to_string).unwrap_or_default();
    let described = command.clone().long_about(format!("{about}.\n\n{note}").trim().to_owned());
    let described = described.override_usage(help::usage(command)).after_help(None);
    let man = clap_mangen::Man::new(described).source(format!("regent {VERSION}")).manual("regent manual");
    // An empty date would shift the header's other fields.
    let (man, mut page) = (man.date(r#""""#), Vec::new());
    man.render(&mut page)?;
    if !examples.is_empty() {
        let mut roff = Roff::new();
        roff.control("SH", ["EXAMPLES"]).control("nf", []);
        for example in examples {
            roff.text([roman(example)]);
        }
        roff.control("fi", []).to_writer(&mut page)?;
    }
    std::fs::write(folder.join(man.get_filename()), page)?;
    pages.push(man.get_filename());
    let mut commands = command.get_subcommands().filter(|one| one.get_name() != "help");
    commands.try_for_each(|one| write_pages(one, folder, pages))
}
