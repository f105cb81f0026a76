//! The programs whose job is to run another command.

use super::super::state::Shell;
use super::super::target::Reach;
use super::super::word::{ANYTHING, BREAK, listed};
use super::options::Options;
use super::{Call, formatters};

struct Wrapper {
    commands: &'static [&'static str],
    /// Options that take a value, besides `folder`.
    valued: &'static str,
    /// Options that name the folder to run in.
    folder: &'static str,
    kind: Kind,
}

#[derive(PartialEq)]
enum Kind {
    Plain,
    /// Runs builtins in this very shell.
    Builtin,
    /// Takes one operand before the command.
    WithOperand,
    Detaching,
    /// Runs a package's program.
    Package,
}

const PLAIN: Wrapper = Wrapper { commands: &[], valued: "", folder: "", kind: Kind::Plain };
const UV_VALUED: &str =
    "-p -w --python --with --with-requirements --from --project --package --extra --group --env-file";

const WRAPPERS: [Wrapper; 14] = [
    Wrapper { commands: &["command", "builtin"], kind: Kind::Builtin, ..PLAIN },
    Wrapper { commands: &["exec"], valued: "-a", ..PLAIN },
    Wrapper { commands: &["env"], valued: "-u --unset", folder: "-C --chdir", ..PLAIN },
    Wrapper { commands: &["sudo", "doas"], valued: "-u -g -p --user --group", folder: "-D --chdir", ..PLAIN },
    Wrapper { commands: &["time"], valued: "-f -o --format --output", ..PLAIN },
    Wrapper { commands: &["nice", "ionice"], valued: "-n -c --adjustment", ..PLAIN },
    Wrapper { commands: &["stdbuf"], valued: "-i -o -e", ..PLAIN },
    Wrapper {
        commands: &["timeout", "gtimeout"],
        valued: "-k -s --kill-after --signal",
        folder: "",
        kind: Kind::WithOperand,
    },
    Wrapper { commands: &["nohup", "setsid"], kind: Kind::Detaching, ..PLAIN },
    Wrapper { commands: &["uv run"], valued: UV_VALUED, folder: "--directory", ..PLAIN },
    Wrapper { commands: &["poetry run", "pipenv run", "pdm run", "bundle exec", "pnpm exec", "yarn exec"], ..PLAIN },
    Wrapper { commands: &["uvx", "uv tool run"], valued: UV_VALUED, folder: "--directory", kind: Kind::Package },
    Wrapper { commands: &["pipx run"], valued: "--spec --python", folder: "", kind: Kind::Package },
    Wrapper {
        commands: &["npx", "bunx", "pnpx", "bun x", "npm exec", "pnpm dlx", "yarn dlx"],
        valued: "-p --package",
        folder: "",
        kind: Kind::Package,
    },
];

/// Whether the call's arguments are another command, or code for a shell.
pub fn wraps(call: Call) -> bool {
    let has_code = listed("sh bash zsh dash ksh", call.name) && Options::leading(call.arguments, "-o -O").0.has("-c");
    has_code || WRAPPERS.iter().flat_map(|wrapper| wrapper.commands).any(|command| call.after(command).is_some())
}

/// Runs the wrapped command and gives its output, if the call is to a wrapper.
pub fn run(shell: &mut Shell, call: Call) -> Option<String> {
    match (call.name, call.arguments) {
        ("sh" | "bash" | "zsh" | "dash" | "ksh", _) => return inner_shell(shell, call),
        ("python", _) => return python_module(shell, call),
        ("yarn" | "pnpm" | "bun", [name, ..]) if formatters::is_known(name) => {
            return Some(package(shell, call.arguments));
        }
        _ => {}
    }
    let (wrapper, arguments) = WRAPPERS
        .iter()
        .find_map(|wrapper| Some((wrapper, wrapper.commands.iter().find_map(|command| call.after(command))?)))?;
    let (options, command) = Options::leading(arguments, &[wrapper.valued, wrapper.folder].join(" "));
    if wrapper.kind == Kind::Builtin {
        return Some(if options.has("-v -V") { ANYTHING.to_owned() } else { shell.run(command, call.input) });
    }
    if let Some(report) = options.value("-o --output").filter(|_| call.name == "time") {
        shell.writes(report, Reach::File);
    }
    shell.script.detaches |= wrapper.kind == Kind::Detaching;
    let skipped = match wrapper.kind {
        Kind::WithOperand => command.len().min(1),
        _ => command.iter().take_while(|word| word.contains('=') && !word.contains(' ')).count(),
    };
    Some(shell.subshell(|shell| {
        options.values(wrapper.folder).for_each(|folder| shell.enter(folder));
        match &command[skipped..] {
            // `env` prints variables, and `exec >log` takes all that the shell prints from then on.
            [] => ANYTHING.to_owned(),
            command if wrapper.kind == Kind::Package || options.has("-m --module") => package(shell, command),
            command => shell.run(command, call.input),
        }
    }))
}

fn package(shell: &mut Shell, words: &[String]) -> String {
    if let [package, arguments @ ..] = words {
        let name = package.rsplit('/').next().and_then(|name| name.split(['@', '=']).next()).unwrap_or_default();
        shell.note_run(name, arguments, "");
        super::tool(shell, Call { name, arguments, input: ANYTHING });
    }
    ANYTHING.to_owned()
}

fn python_module(shell: &mut Shell, call: Call) -> Option<String> {
    let start = call.arguments.iter().position(|word| !listed("-u -B -I -E -s -S -O", word))?;
    let (flag, module) = call.arguments[start..].split_first()?;
    let pretty_prints = matches!(module, [name] | [name, _] if name == "json.tool");
    (flag == "-m").then(|| if pretty_prints { ANYTHING.to_owned() } else { package(shell, module) })
}

/// `None` if the shell runs a file.
fn inner_shell(shell: &mut Shell, call: Call) -> Option<String> {
    let (options, operands) = Options::leading(call.arguments, "-o -O --rcfile");
    let (code, parameters, input) = match operands {
        _ if options.has("-n") => return Some(ANYTHING.to_owned()),
        [code, rest @ ..] if options.has("-c") => (code.as_str(), rest.get(1..).unwrap_or_default(), call.input),
        _ if operands.is_empty() || options.has("-s") => (call.input, operands, ANYTHING),
        _ => return None,
    };
    Some(shell.subshell(|shell| {
        // Which of the others were exported is not tracked.
        shell.scope.variables.retain(|name, _| &**name == "HOME");
        shell.set("@", &parameters.join(&BREAK.to_string()));
        shell.source(code, input)
    }))
}
