//! What help adds to the options: the commands grouped by task, and each one's examples.

use std::fmt::Write;

use clap::Command;
use clap::builder::StyledStr;

pub(super) const GROUPS: &[(&str, &[&str])] = &[
    ("Start", &["init", "import", "status", "doctor"]),
    ("Ask about code", &["why", "blame", "find", "trace", "annotate"]),
    ("Read the history", &["log", "show", "diff", "sessions", "transcript", "search", "ui"]),
    ("Review", &["report", "audit", "stats", "compare"]),
    ("Go back", &["revert", "rewind", "restore", "checkout", "undo", "bisect", "fork"]),
    ("Share", &["push", "pull", "bundle", "export"]),
    ("Connect other programs", &["run", "lsp", "mcp", "completions", "man"]),
    ("Control recording", &["pause", "resume", "config", "projects", "daemon", "service", "uninstall"]),
    ("Look after the store", &["erase", "gc", "pin", "fsck", "reindex", "cat"]),
];

/// clap lists subcommands under one heading only, so the list is part of the template.
pub fn grouped(command: Command) -> Command {
    let (header, literal) = (command.get_styles().get_header(), command.get_styles().get_literal());
    let width = command.get_subcommands().map(|one| one.get_name().len()).max().unwrap_or(0);
    let mut list = String::new();
    for (title, names) in GROUPS {
        list += &format!("{header}{title}:{header:#}\n");
        for one in names.iter().filter_map(|name| command.find_subcommand(name)) {
            let about = one.get_about().map(StyledStr::to_string).unwrap_or_default();
            writeln!(list, "  {literal}{:width$}{literal:#}  {about}", one.get_name()).expect("a string grows");
        }
        list.push('\n');
    }
    let template = format!(
        "{{about}}\n\n{{usage-heading}} {{usage}}\n\n{list}{header}Options:{header:#}\n{{options}}{{after-help}}"
    );
    command.help_template(template)
}

/// What a command's help says after its options: a note, which may be empty, and the command lines of its examples.
pub fn note_and_examples(command: &Command) -> (String, Vec<String>) {
    let text = command.get_after_help().map(StyledStr::to_string).unwrap_or_default();
    let (note, examples) = text.split_once("Examples:\n").unwrap_or((&text, ""));
    (note.trim().into(), examples.lines().map(|line| line.trim().into()).collect())
}

/// The command line in short, as `--help` has it.
pub fn usage(command: &Command) -> String {
    command.clone().render_usage().to_string().trim_start_matches("Usage: ").into()
}
