//! Formatters and fixers, which rewrite the sources that they are given, or those of the working folder.

use super::super::state::Shell;
use super::super::target::Reach;
use super::super::word::{self, ANYTHING};
use super::options::Options;
use super::{Call, opaque};

struct Formatter {
    command: &'static str,
    extensions: &'static str,
    /// Options of which it needs one to write. Empty if it writes unless told not to.
    writes: &'static str,
    /// Options with which it writes nothing, besides `DRY`.
    dry: &'static str,
    /// Options that take a value, besides `VALUED`.
    valued: &'static str,
    /// Without operands it takes the working folder, rather than its input.
    takes_cwd: bool,
}

const DRY: &str = "--check --diff --check-only --dry-run --help --version --stdin-filename --stdin-filepath";
const VALUED: &str = "--config --config-path --exclude --extend-exclude --ignore --ignore-path --ignore-pattern \
    --include --select --extend-select --line-length --target-version --log-level";

const PYTHON: &str = "py pyi ipynb";
const SCRIPTS: &str = "js jsx mjs cjs ts tsx mts cts vue svelte astro";
const WEB: &str = "js jsx mjs cjs ts tsx mts cts vue svelte astro json jsonc json5 css scss less html md mdx yaml yml \
    graphql gql";
const BIOME: &str = "js jsx mjs cjs ts tsx mts cts vue svelte astro json jsonc css graphql";
const C: &str = "c h cc cpp cxx hh hpp hxx m mm cu proto java cs";

const fn always(command: &'static str, extensions: &'static str, valued: &'static str) -> Formatter {
    Formatter { command, extensions, writes: "", dry: "", valued, takes_cwd: false }
}

const fn with(
    writes: &'static str,
    command: &'static str,
    extensions: &'static str,
    valued: &'static str,
) -> Formatter {
    Formatter { writes, ..always(command, extensions, valued) }
}

impl Formatter {
    const fn or_cwd(self) -> Self {
        Self { takes_cwd: true, ..self }
    }

    const fn unless(self, dry: &'static str) -> Self {
        Self { dry, ..self }
    }
}

const FORMATTERS: &[Formatter] = &[
    always("rustfmt", "rs", "--edition --style-edition --color").unless("--emit --print-config"),
    always("cargo fmt", "rs", "-p --package --manifest-path --edition --message-format").or_cwd(),
    always("black", PYTHON, "-l -t -W -c").unless("-c --code"),
    always("isort", PYTHON, "-l -w -m -p -s --profile --settings-path --skip").unless("-c -d --stdout"),
    always("ruff format", PYTHON, "").or_cwd(),
    with("--fix --fix-only", "ruff check", PYTHON, "--output-format").or_cwd(),
    with("--fix --fix-only", "ruff", PYTHON, "--output-format").or_cwd(),
    with("-i --in-place", "autopep8", PYTHON, "--max-line-length -j"),
    with("-i --in-place", "autoflake", PYTHON, ""),
    with("-i --in-place", "yapf", PYTHON, "--style -l -e"),
    with("-w --write", "prettier", WEB, "--parser --plugin --print-width --tab-width --trailing-comma"),
    with("--fix", "eslint", SCRIPTS, "-c -f --ext --format --rule --max-warnings --fix-type").or_cwd(),
    with("--fix", "stylelint", "css scss less", "-c -f"),
    with("--write --fix", "biome format", BIOME, "").or_cwd(),
    with("--write --fix --apply --apply-unsafe", "biome check", BIOME, "").or_cwd(),
    with("--write --fix --apply --apply-unsafe", "biome lint", BIOME, "").or_cwd(),
    always("deno fmt", WEB, "-c --ext").or_cwd(),
    with("-w", "gofmt", "go", "-r"),
    with("-w", "gofumpt", "go", "-lang"),
    with("-w", "goimports", "go", "-local"),
    always("go fmt", "go", "-mod").unless("-n").or_cwd(),
    with("-i", "clang-format", C, "-style --style").unless("-n"),
    with("-w --write", "shfmt", "sh bash", "-i -ln"),
    with("-a -A -x --autocorrect --autocorrect-all", "rubocop", "rb rake gemspec", "-c -f --only --except").or_cwd(),
    always("stylua", "lua luau", "-f -g").unless("-c"),
    always("taplo fmt", "toml", "-c -o").or_cwd(),
    always("terraform fmt", "tf tfvars", "").unless("-check -write").or_cwd(),
    always("zig fmt", "zig zon", ""),
    always("dart format", "dart", "-l").unless("-o --output"),
    always("mix format", "ex exs heex", "").unless("--check-formatted").or_cwd(),
];

pub fn is_known(name: &str) -> bool {
    FORMATTERS.iter().any(|formatter| formatter.command == name) || name == "biome"
}

/// Tells whether the call is wholly understood as a formatter's.
pub fn run(shell: &mut Shell, call: Call) -> bool {
    let found = FORMATTERS.iter().find_map(|formatter| Some((formatter, call.after(formatter.command)?)));
    let Some((formatter, arguments)) = found else { return false };
    // What follows cargo's `--` is for rustfmt, and holds options too.
    let arguments: Vec<String> = arguments.iter().filter(|word| *word != "--").cloned().collect();
    let options = Options::parse(&arguments, &[VALUED, formatter.valued].join(" "));
    let is_asked = options.has(formatter.writes);
    // `prettier --check --write` writes.
    if options.has(formatter.dry) || (options.has(DRY) && !(is_asked && call.name == "prettier")) {
        return true;
    }
    if !formatter.writes.is_empty() && !is_asked {
        // A linter's settings can turn fixing on.
        return !opaque::reports(call);
    }
    let reach = Reach::Sources(formatter.extensions);
    if options.operands.is_empty() && formatter.takes_cwd {
        let manifest = options.value("--manifest-path");
        shell.writes(&manifest.map_or(".".to_owned(), |manifest| format!("{manifest}/..")), reach);
    }
    for operand in options.operands.iter().filter(|operand| **operand != "-") {
        let path = operand.strip_suffix("/...").unwrap_or(operand);
        // These tools expand quoted patterns themselves. A `!pattern` takes files out again.
        match word::braces(path).filter(|_| !path.starts_with('!')) {
            Some(paths) if path.contains('*') => paths.iter().for_each(|p| shell.writes(&word::pattern(p), reach)),
            Some(paths) => paths.iter().for_each(|path| shell.writes(path, reach)),
            None => shell.writes(ANYTHING, reach),
        }
    }
    true
}
