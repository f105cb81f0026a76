//! The commands that change the shell itself, or whose output can be told from their arguments.

use super::print;
use super::proof::{self, Proof};
use super::state::Shell;
use super::word::{self, ANYTHING, UNKNOWN};

impl Shell {
    /// Runs `name` if it is one of these, and gives its output.
    pub fn builtin(&mut self, name: &str, arguments: &[String], input: &str) -> Option<String> {
        let mut operands = arguments.iter().map(String::as_str).filter(|word| !word.starts_with('-') || *word == "-");
        self.scope.may_have_left |= proof::leaves(name, arguments);
        match name {
            "echo" => return Some(print::echo(arguments)),
            "printf" if arguments.first().is_some_and(|word| word == "-v") => self.set(operands.next()?, ANYTHING),
            "printf" => return Some(print::printf(arguments)),
            "cat" if arguments.iter().all(|word| word == "-") => return Some(input.to_owned()),
            "pwd" => return Some(self.variable("PWD") + "\n"),
            "basename" | "dirname" => return Some(path_part(name, arguments)),
            // A fresh name outside every workspace: writing to it is like writing to a device.
            "mktemp" if arguments.iter().all(|word| word == "-d") => return Some(format!("/dev/null/{UNKNOWN}\n")),
            "cd" => self.cd(operands.next()),
            "pushd" => {
                self.scope.pushed.push(self.scope.folder.clone());
                self.cd(operands.next().filter(|path| !path.starts_with('+')).or(Some(ANYTHING)));
                return Some(ANYTHING.to_owned());
            }
            "popd" => {
                match self.scope.pushed.pop() {
                    Some(folder) if arguments.is_empty() => self.scope.folder = folder,
                    _ => self.scope.folder.lost = true,
                }
                return Some(ANYTHING.to_owned());
            }
            "read" => self.read(arguments, input),
            "unset" | "mapfile" | "readarray" | "getopts" => operands.for_each(|name| self.set(name, ANYTHING)),
            "let" => self.forget_counters(),
            "shift" | "set" => self.set("@", ANYTHING),
            "wait" if arguments.is_empty() => self.scope.jobs = 0,
            "wait" => self.scope.jobs = self.scope.jobs.saturating_sub(operands.count().max(1)),
            "disown" => self.script.detaches = true,
            "eval" => return Some(self.source(&arguments.join(" "), input)),
            "trap" => {
                let code = operands.next().filter(|code| *code != "-" && arguments.len() > 1).unwrap_or_default();
                self.proving(Proof::Nothing, |shell| shell.subshell(|shell| shell.source(code, ANYTHING)));
            }
            "source" | "." if operands.next().is_some_and(only_sets_variables) => {}
            ":" | "true" => {}
            _ => return None,
        }
        Some(String::new())
    }

    fn cd(&mut self, path: Option<&str>) {
        let previous = self.scope.previous.replace(self.scope.folder.clone());
        match (path, previous) {
            (Some("-"), Some(previous)) => self.scope.folder = previous,
            (Some("-"), None) => self.scope.folder.lost = true,
            (Some(path), _) => self.enter(path),
            (None, _) => {
                let home = self.variable("HOME");
                self.enter(&home);
            }
        }
    }

    /// Only an input of one line, such as the pattern that `find` gives, tells what every `read` gets.
    fn read(&mut self, arguments: &[String], input: &str) {
        let names: Vec<&String> = arguments.iter().filter(|word| !word.starts_with('-') && !word.is_empty()).collect();
        let line = input.trim_end_matches('\n');
        let is_known = names.len() == 1 && self.spend(line.len()) && !line.contains('\n');
        for name in names {
            self.set(name, if is_known { line } else { ANYTHING });
        }
    }
}

fn only_sets_variables(script: &str) -> bool {
    word::listed("activate env .env .env.local .bashrc .zshrc .profile nvm.sh", word::file_name(script))
}

fn path_part(program: &str, arguments: &[String]) -> String {
    let part = match arguments {
        [path, ..] if path.starts_with(['-', UNKNOWN]) => ANYTHING,
        [path] if program == "dirname" => match path.trim_end_matches('/').rsplit_once('/') {
            Some(("", _)) => "/",
            Some((folder, _)) => folder,
            None => ".",
        },
        [path] => word::file_name(path),
        [path, suffix] if program == "basename" => word::file_name(path).strip_suffix(suffix).unwrap_or(ANYTHING),
        _ => ANYTHING,
    };
    format!("{part}\n")
}
