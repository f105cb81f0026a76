//! What programs do with their arguments. In the tables, a list is one string with spaces between its items.

mod copy;
mod editors;
mod find;
mod formatters;
mod git;
mod opaque;
mod options;
mod patch;
mod readers;
mod runs;
mod wrappers;
mod writers;

pub use runs::Run;

use super::proof::Proof;
use super::state::{SMALL_STEP, Shell};
use super::word::{self, ANYTHING};

/// One run of a program.
#[derive(Clone, Copy)]
struct Call<'a> {
    /// The program's usual name, whatever path or version it was called by.
    name: &'a str,
    arguments: &'a [String],
    input: &'a str,
}

impl<'a> Call<'a> {
    /// What is left of the call if it starts with `command`, such as `cargo fmt`.
    fn after(self, command: &str) -> Option<&'a [String]> {
        let mut words = command.strip_prefix(self.name)?.split(' ');
        words.next().filter(|rest| rest.is_empty())?;
        words.try_fold(self.arguments, |rest, word| rest.split_first().filter(|(a, _)| *a == word).map(|(_, b)| b))
    }
}

impl Shell {
    /// Notes what a simple command writes, and gives its output.
    pub fn run(&mut self, words: &[String], input: &str) -> String {
        let Some((program, arguments)) = words.split_first() else { return String::new() };
        self.nested(|shell| {
            if !shell.spend(words.iter().map(|word| SMALL_STEP / 4 + word.len()).sum()) {
                return String::new();
            }
            let Some(name) = usual_name(program, &shell.scope.folder.path) else {
                shell.note_run(program, arguments, "");
                opaque::script(shell, words);
                return ANYTHING.to_owned();
            };
            // `cargo +nightly fmt` is `cargo fmt`.
            let toolchain = name == "cargo" && arguments.first().is_some_and(|word| word.starts_with('+'));
            dispatch(shell, Call { name, arguments: &arguments[usize::from(toolchain)..], input })
        })
    }
}

fn dispatch(shell: &mut Shell, call: Call) -> String {
    shell.note_run(call.name, call.arguments, call.input);
    if let Some(output) = shell.builtin(call.name, call.arguments, call.input) {
        return output;
    }
    match call.name {
        _ if readers::only_reads(call) => {}
        "tee" => return writers::tee(shell, call),
        "find" => return shell.proving(Proof::Nothing, |shell| find::find(shell, call)),
        "xargs" => shell.proving(Proof::Nothing, |shell| find::xargs(shell, call)),
        "sed" | "gsed" => editors::sed(shell, call),
        "awk" | "gawk" | "mawk" => editors::awk(shell, call),
        "git" => git::git(shell, call),
        "gh" => git::gh(shell, call),
        "patch" => patch::patch(shell, call),
        "apply_patch" | "applypatch" => patch::apply_patch(shell, call),
        _ => {
            if let Some(output) = wrappers::run(shell, call) {
                return output;
            }
            if !(writers::run(shell, call) || copy::run(shell, call) || editors::one_liner(shell, call)) {
                tool(shell, call);
            }
        }
    }
    ANYTHING.to_owned()
}

/// Runs a package's program, which is no system command even if it shares one's name (`python -m test`).
fn tool(shell: &mut Shell, call: Call) {
    if !readers::asks_for_help(call) && !formatters::run(shell, call) {
        opaque::run(shell, call);
    }
}

/// `None` for a project's own script, whose name says nothing of what it does.
fn usual_name<'a>(program: &'a str, cwd: &str) -> Option<&'a str> {
    let name = match program.rsplit_once('/') {
        Some((folder, name)) => {
            let is_system = folder.starts_with('/') && folder.ends_with("/bin") && !folder.starts_with(cwd);
            (is_system || folder.ends_with("/.bin") || folder.ends_with("venv/bin")).then_some(name)?
        }
        None => program,
    };
    let unversioned = name.trim_end_matches(|c: char| c.is_ascii_digit() || ".-".contains(c));
    let name = if word::listed("python pip clang clang-format gcc g++", unversioned) { unversioned } else { name };
    (word::is_literal(name) && !name.is_empty()).then_some(name)
}
