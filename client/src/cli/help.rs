//! The first page of `rgt --help`: the commands, grouped by task.

use std::fmt::Write;

use clap::Command;
use clap::builder::StyledStr;

const GROUPS: &[(&str, &[&str])] = &[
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

#[cfg(test)]
mod tests {
    use super::*;

    fn built() -> Command {
        let mut command = crate::cli::command().disable_help_subcommand(true);
        command.build();
        command
    }

    #[test]
    fn each_command_is_in_one_group() {
        for name in built().get_subcommands().map(Command::get_name) {
            assert_eq!(GROUPS.iter().filter(|(_, names)| names.contains(&name)).count(), 1, "{name}");
        }
    }

    #[test]
    fn each_command_has_examples_that_it_accepts() {
        for one in built().get_subcommands() {
            let (name, help) = (one.get_name(), one.get_after_help().map(StyledStr::to_string).unwrap_or_default());
            let examples = help.lines().skip_while(|line| *line != "Examples:").skip(1);
            let mut count = 0;
            for example in examples.take_while(|line| !line.is_empty()) {
                let words = shlex::split(example).unwrap_or_else(|| panic!("{example} is no shell command"));
                for program in
                    words.split(|word| word == "|").filter(|words| words.first().is_some_and(|word| word == "rgt"))
                {
                    let arguments = program.iter().take_while(|word| !word.starts_with(['<', '>']));
                    let parsed = crate::cli::command().try_get_matches_from(arguments);
                    let parsed = parsed.unwrap_or_else(|error| panic!("{example}: {error}"));
                    count += usize::from(parsed.subcommand_name() == Some(name));
                }
            }
            assert!(count > 0, "{name} has no example");
        }
    }
}
