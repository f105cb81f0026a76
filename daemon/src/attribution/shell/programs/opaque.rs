//! The little that can be said of a program whose writes are unknown.

use std::path::PathBuf;

use super::super::Opaque;
use super::super::state::Shell;
use super::super::target::Reach;
use super::super::word::{self, listed};
use super::Call;

/// Test runners, linters, compilers and type checkers.
const REPORTERS: &str = "pytest py.test unittest tox nox coverage mypy pyright pylint flake8 ruff bandit ty py_compile \
    compileall jest vitest mocha ava playwright cypress tsc vue-tsc eslint oxlint stylelint biome rustc gcc g++ cc c++ \
    clang clang++ clang-tidy javac kotlinc swiftc ctest rspec rubocop phpunit phpstan shellcheck golangci-lint \
    staticcheck markdownlint yamllint pre-commit";
/// Programs that are reporters when they run one of `REPORTING_TASKS`.
const TASK_RUNNERS: &str = "cargo go npm pnpm yarn bun deno make just task rake mvn mvnw gradle gradlew dotnet swift mix \
    zig bazel";
const REPORTING_TASKS: &str = "test tests t nextest bench check c lint clippy vet typecheck type-check tsc build b \
    compile verify doc fix";

const OUTPUT_OPTIONS: &str = "-o --output --out --outfile";
/// Programs whose `-o` is not an output.
const OTHER_O: &str = "unzip zip tar cpio ssh scp sftp mount pytest py.test make mvn mvnw gradle gradlew kubectl helm \
    az aws gcloud docker jest rspec pip npm lsblk journalctl apt apt-get xclip";
/// Programs, and their options that name the folder to work in.
const FOLDER_OPTIONS: [(&str, &str); 4] =
    [("make ninja go", "-C --directory"), ("npm", "--prefix"), ("pnpm", "-C --dir"), ("yarn bun", "--cwd")];

struct Manager {
    name: &'static str,
    /// Its lock files, and last its manifest.
    files: &'static [&'static str],
    /// Commands that can change the manifest as well as the lock files.
    edits: &'static str,
    /// Commands that can change the lock files alone.
    locks: &'static str,
}

const NODE_EDITS: &str = "add install i remove rm uninstall un update up upgrade init version pkg";
const PYTHON_EDITS: &str = "add remove install uninstall init version";

const MANAGERS: [Manager; 12] = [
    Manager {
        name: "cargo",
        files: &["Cargo.lock", "Cargo.toml"],
        edits: "add remove rm upgrade init",
        locks: "build b check c test t nextest run r bench clippy fix doc update fetch tree metadata generate-lockfile",
    },
    Manager {
        name: "npm",
        files: &["package-lock.json", "package.json"],
        edits: NODE_EDITS,
        locks: "dedupe audit prune",
    },
    Manager { name: "pnpm", files: &["pnpm-lock.yaml", "package.json"], edits: NODE_EDITS, locks: "dedupe import" },
    Manager { name: "yarn", files: &["yarn.lock", "package.json"], edits: NODE_EDITS, locks: "dedupe" },
    Manager { name: "bun", files: &["bun.lock", "bun.lockb", "package.json"], edits: NODE_EDITS, locks: "" },
    Manager { name: "uv", files: &["uv.lock", "pyproject.toml"], edits: PYTHON_EDITS, locks: "lock sync" },
    Manager { name: "poetry", files: &["poetry.lock", "pyproject.toml"], edits: PYTHON_EDITS, locks: "lock update" },
    Manager { name: "pdm", files: &["pdm.lock", "pyproject.toml"], edits: PYTHON_EDITS, locks: "lock update" },
    Manager { name: "pipenv", files: &["Pipfile.lock", "Pipfile"], edits: PYTHON_EDITS, locks: "lock update" },
    Manager { name: "go", files: &["go.sum", "go.mod"], edits: "get mod", locks: "" },
    Manager { name: "bundle", files: &["Gemfile.lock", "Gemfile"], edits: "add remove", locks: "install update lock" },
    Manager {
        name: "composer",
        files: &["composer.lock", "composer.json"],
        edits: "require remove",
        locks: "install update",
    },
];

pub fn run(shell: &mut Shell, call: Call) {
    note(shell, call, None);
}

/// Runs a program of the project's own, the first of `words`.
pub fn script(shell: &mut Shell, words: &[String]) {
    let Some((program, arguments)) = words.split_first() else { return };
    let name = Some(word::file_name(program)).filter(|name| listed("gradlew mvnw", name)).unwrap_or_default();
    note(shell, Call { name, arguments, input: "" }, Some(program));
}

fn note(shell: &mut Shell, call: Call, script: Option<&str>) {
    let outer = shell.scope.folder.clone();
    let folder_options = FOLDER_OPTIONS.iter().find(|(names, _)| listed(names, call.name)).map_or("", |row| row.1);
    values(call.arguments, folder_options).for_each(|folder| shell.enter(folder));
    for output in values(call.arguments, OUTPUT_OPTIONS).filter(|_| !listed(OTHER_O, call.name)) {
        if !output.starts_with('-') && !output.contains('=') && !shell.encloses_cwd(output) {
            shell.writes(output, Reach::Tree);
        }
    }
    let folders: Vec<&str> = values(call.arguments, folder_options).take(1).collect();
    let arguments = call.arguments.iter().filter_map(|word| as_path(word)).filter(|path| !folders.contains(path));
    let paths = script.into_iter().chain(arguments).filter_map(|path| shell.resolve(path));
    let paths = paths.filter(|path| word::is_literal(path)).map(PathBuf::from).collect();
    shell.note_opaque(Opaque { paths, lock_files: lock_files(call), reports_only: reports(call), ..Opaque::default() });
    shell.scope.folder = outer;
}

/// The values of the options `names`, without knowing the program's other options.
fn values<'a>(arguments: &'a [String], names: &'a str) -> impl Iterator<Item = &'a str> {
    arguments.iter().enumerate().filter_map(move |(at, word)| match word.split_once('=') {
        Some((name, value)) => listed(names, name).then_some(value),
        None => arguments.get(at + 1).filter(|_| listed(names, word)).map(String::as_str),
    })
}

fn as_path(word: &str) -> Option<&str> {
    let value = if word.starts_with('-') { word.split_once('=')?.1 } else { word };
    // `tests/a.py::test_b` names a test in a file.
    let path = value.split("::").next()?;
    let is_code = path.contains(['\n', ';', '(', '=', ':', '"', '\'', '|']) || path.starts_with('@');
    (!is_code && (path.contains('/') || word::has_extension(path))).then_some(path)
}

/// The first few operands, among which the subcommand is, whatever options come before it.
fn commands<'a>(call: Call<'a>) -> impl Iterator<Item = &'a str> {
    call.arguments.iter().map(String::as_str).take_while(|word| *word != "--").filter(|w| !w.starts_with('-')).take(3)
}

pub fn reports(call: Call) -> bool {
    let is_reporting = |task: &str| listed(REPORTING_TASKS, task.split(':').next().unwrap_or(task));
    listed(REPORTERS, call.name)
        || (listed(TASK_RUNNERS, call.name) && commands(call).any(|task| is_reporting(task) || listed(REPORTERS, task)))
        || (call.name == "node" && call.arguments.iter().any(|word| word == "--test" || word == "--check"))
}

fn lock_files(call: Call) -> &'static [&'static str] {
    let Some(manager) = MANAGERS.iter().find(|manager| manager.name == call.name) else { return &[] };
    let locks = &manager.files[..manager.files.len() - 1];
    for command in commands(call) {
        match command {
            _ if listed(manager.locks, command) => return locks,
            _ if listed(manager.edits, command) => return manager.files,
            "run" | "pip" | "tool" => break,
            _ => {}
        }
    }
    // Alone, `yarn` and `bundle` install.
    if call.arguments.is_empty() { locks } else { &[] }
}
