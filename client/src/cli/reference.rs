//! Makes `docs/commands.md` from the command line's own description, and checks help and the manual against it.

use std::path::{Path, PathBuf};

use clap::builder::StyledStr;
use clap::{Arg, Args, Command};

use super::help::{GROUPS, note_and_examples, usage};
use crate::input::filter::Filter;

const REWRITE: &str = "cargo test --lib -- --ignored write_the_command_reference";

/// The page of the manual that explains these commands.
const PAGES: &[(&str, &[&str])] = &[
    ("basics", &["init", "why", "blame", "log", "show", "sessions", "transcript"]),
    ("import", &["import"]),
    ("service", &["status", "doctor", "pause", "resume", "projects", "daemon", "service", "uninstall"]),
    ("search", &["search", "find"]),
    ("trace", &["trace"]),
    ("annotate", &["annotate"]),
    ("ui", &["ui"]),
    ("report", &["report"]),
    ("audit", &["audit"]),
    ("stats", &["stats", "compare"]),
    ("restore", &["revert", "rewind", "restore", "checkout", "undo", "diff", "bisect", "fork", "resume"]),
    ("teams", &["push", "pull", "bundle"]),
    ("export", &["export"]),
    ("any-agent", &["run"]),
    ("editors", &["lsp"]),
    ("mcp", &["mcp"]),
    ("configuration", &["config"]),
    ("store", &["bundle", "erase", "gc", "pin", "fsck", "reindex", "cat"]),
];

fn built() -> Command {
    let mut command = super::command().disable_help_subcommand(true);
    command.build();
    command
}

fn docs() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../docs")
}

fn plain(text: Option<&StyledStr>) -> String {
    text.map(StyledStr::to_string).unwrap_or_default()
}

fn row(argument: &Arg) -> String {
    let flags = [argument.get_short().map(|it| format!("-{it}")), argument.get_long().map(|it| format!("--{it}"))];
    let flags = Vec::from_iter(flags.into_iter().flatten()).join(", ");
    let takes_value = argument.get_action().takes_values();
    let value = argument.get_value_names().filter(|_| takes_value).map_or("", |names| &names[0]);
    let is_optional = !argument.is_positional() && argument.get_num_args().is_some_and(|it| it.min_values() == 0);
    let name = if takes_value && is_optional { format!("{flags} [{value}]") } else { format!("{flags} {value}") };

    let choice = |it: &clap::builder::PossibleValue| match it.get_help() {
        Some(help) => format!("`{}` ({help})", it.get_name()),
        None => format!("`{}`", it.get_name()),
    };
    let choices = Vec::from_iter(argument.get_possible_values().iter().map(choice)).join(", ");
    let default = argument.get_default_values().first().filter(|_| takes_value);
    let default = default.map(|value| format!(" [default: {}]", value.display())).unwrap_or_default();
    let choices = if choices.is_empty() { choices } else { format!(" [values: {choices}]") };
    format!("| `{}` | {}{choices}{default} |\n", name.trim(), plain(argument.get_help()))
}

fn table<'a>(arguments: impl Iterator<Item = &'a Arg>) -> String {
    let is_listed = |it: &&Arg| !it.is_hide_set() && !["help", "version"].contains(&it.get_id().as_str());
    let rows: String = arguments.filter(is_listed).map(row).collect();
    if rows.is_empty() { rows } else { format!("\n| Argument | Meaning |\n|---|---|\n{rows}") }
}

fn section(command: &Command, filters: &Command) -> String {
    let (name, (note, examples)) = (command.get_name(), note_and_examples(command));
    let is_filter = |it: &Arg| {
        it.get_help_heading().is_some() && filters.get_arguments().any(|filter| filter.get_id() == it.get_id())
    };
    let mut about = vec![format!("{}.", plain(command.get_about()))];
    about.extend(Some(note).filter(|note| !note.is_empty()));
    about.extend(command.get_arguments().any(is_filter).then(|| "It takes the [filters](#filters).".into()));
    let pages = PAGES.iter().filter(|(_, names)| names.contains(&name));
    let pages = Vec::from_iter(pages.map(|(page, _)| format!("[{page}.md]({page}.md)")));
    about.extend((!pages.is_empty()).then(|| format!("See {}.", pages.join(" and "))));

    let mut text = format!("\n### rgt {name}\n\n`{}`\n\n{}\n", usage(command), about.join(" "));
    text += &table(command.get_arguments().filter(|it| !it.is_global_set() && !is_filter(it)));
    if command.has_subcommands() {
        text += "\n| Command | Does |\n|---|---|\n";
        for one in command.get_subcommands().filter(|one| one.get_name() != "help") {
            text += &format!("| `{}` | {} |\n", usage(one).replace(" [OPTIONS]", ""), plain(one.get_about()));
        }
    }
    text + &format!("\n```sh\n{}\n```\n", examples.join("\n"))
}

fn reference() -> String {
    let (rgt, mut filters) = (built(), Filter::augment_args(Command::new("filters")));
    filters.build();
    let mut page = format!("# Commands\n\n<!-- Generated from client/src by `{REWRITE}`. -->\n\n");
    page += "This is what `rgt COMMAND --help` says. [basics.md](basics.md) explains ids, errors and JSON.\n\n";
    page += "| To | Commands |\n|---|---|\n";
    for (title, names) in GROUPS {
        let links = Vec::from_iter(names.iter().map(|name| format!("[`{name}`](#rgt-{name})")));
        page += &format!("| {title} | {} |\n", links.join(", "));
    }
    page += &format!("\n## Options of every command\n{}", table(rgt.get_arguments()));
    page += &format!("\n## Filters\n{}", table(filters.get_arguments()));
    for (title, names) in GROUPS {
        page += &format!("\n## {title}\n");
        page.extend(names.iter().map(|name| section(rgt.find_subcommand(name).unwrap(), &filters)));
    }
    page
}

/// Parses each run of `rgt` in a line of shell, and gives their commands.
fn commands_in(line: &str) -> Vec<String> {
    let words = shlex::split(line).unwrap_or_else(|| panic!("{line} is no shell command"));
    let programs = words.split(|word| ["|", "&&", "&"].contains(&word.as_str()));
    let parse = |words: &[String]| {
        let parsed = super::command().try_get_matches_from(words.iter().take_while(|it| !it.starts_with(['<', '>'])));
        parsed.unwrap_or_else(|error| panic!("{line}: {error}")).subcommand_name().unwrap().to_owned()
    };
    programs.filter(|words| words.first().is_some_and(|word| word == "rgt")).map(parse).collect()
}

#[test]
#[ignore = "it rewrites docs/commands.md"]
fn write_the_command_reference() {
    std::fs::write(docs().join("commands.md"), reference()).unwrap();
}

#[test]
fn the_reference_is_current() {
    let is_current = std::fs::read_to_string(docs().join("commands.md")).unwrap() == reference();
    assert!(is_current, "docs/commands.md is out of date: run `{REWRITE}`");
}

#[test]
fn the_options_are_consistent() {
    super::command().debug_assert();
}

#[test]
fn each_command_is_in_one_group() {
    let grouped = GROUPS.iter().flat_map(|(_, names)| *names).copied();
    assert_eq!(Vec::from_iter(built().get_subcommands().map(Command::get_name)), Vec::from_iter(grouped));
}

#[test]
fn each_command_describes_itself_as_the_list_does() {
    for (listed, one) in super::command().get_subcommands().zip(built().get_subcommands()) {
        assert_eq!(listed.get_about(), one.get_about());
        let arguments = one.get_arguments().chain(one.get_subcommands().flat_map(Command::get_arguments));
        for argument in arguments.filter(|it| !it.is_hide_set()) {
            assert!(argument.get_help().is_some(), "{one} does not explain {argument}");
        }
    }
}

#[test]
fn each_command_has_examples_that_it_accepts() {
    for one in built().get_subcommands() {
        let commands = Vec::from_iter(note_and_examples(one).1.iter().flat_map(|line| commands_in(line)));
        assert!(commands.iter().any(|name| name == one.get_name()), "{one} has no example");
    }
}

#[test]
fn the_examples_in_the_manual_are_accepted() {
    let pages = std::fs::read_dir(docs()).unwrap().map(|entry| entry.unwrap().path());
    let mut count = 0;
    for page in pages.chain([docs().join("../README.md")]).filter(|page| page.extension().is_some_and(|it| it == "md"))
    {
        for block in std::fs::read_to_string(page).unwrap().split("```").skip(1).step_by(2) {
            let prompt = match block.lines().next() {
                Some("sh") => "",
                Some("console") => "$ ",
                _ => continue,
            };
            let lines = block.lines().filter_map(|line| line.strip_prefix(prompt));
            count += lines.filter(|line| line.contains("rgt ") && !line.ends_with('\\')).flat_map(commands_in).count();
        }
    }
    assert!(count > 100, "only {count} examples were found");
}
