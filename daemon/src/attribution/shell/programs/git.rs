//! Sorts git's commands into those that only read, those that bring content back, and those that do new work.

use super::super::state::Shell;
use super::super::target::Reach;
use super::super::word::{self, listed};
use super::super::{GitCall, Opaque, Shown};
use super::options::Options;
use super::{Call, copy, patch};

/// Commands that leave worktree files alone.
const READING: &str = "status diff log show add push fetch branch tag remote config blame annotate grep rev-parse \
    rev-list ls-files ls-tree ls-remote cat-file describe shortlog reflog show-ref show-branch for-each-ref merge-base \
    merge-tree name-rev symbolic-ref update-ref update-index write-tree commit-tree hash-object check-ignore \
    check-attr diff-tree diff-index diff-files range-diff whatchanged cherry count-objects notes init gc prune fsck \
    help version var";
const RECALLING: &str = "checkout switch restore stash reset merge rebase pull cherry-pick revert clean worktree bisect \
    submodule am sparse-checkout checkout-index read-tree";
/// Those of them that only throw work away or put older content back.
const ROLLING_BACK: &str = "reset restore revert clean checkout-index read-tree";
/// Commands whose first operand is a verb.
const WITH_VERBS: &str = "stash worktree bisect submodule sparse-checkout";
const READING_VERBS: &str = "list show drop clear status summary log prune";
const GH_READING: &str = "view list status diff checks create comment edit close reopen review ready watch";

pub fn git(shell: &mut Shell, call: Call) {
    let (options, rest) = Options::leading(call.arguments, "-C -c --git-dir --work-tree --namespace");
    let Some((command, arguments)) = rest.split_first() else { return };
    shell.subshell(|shell| {
        options.values("-C").chain(options.values("--work-tree")).for_each(|folder| shell.enter(folder));
        // Only what the folder's own settings say about hooks can be looked up later.
        let sets_hooks = |setting: &str| {
            let setting = setting.to_ascii_lowercase();
            !word::is_literal(&setting) || setting.contains("hook") || setting.starts_with("include")
        };
        let is_usual = !options.has("--git-dir") && !options.values("-c").any(sets_hooks) && !shell.scope.folder.lost;
        subcommand(shell, Call { name: command, arguments, input: call.input }, is_usual);
        String::new()
    });
}

fn subcommand(shell: &mut Shell, call: Call, has_usual_hooks: bool) {
    let options = Options::parse(call.arguments, "-m -F --message --output");
    let verb = options.operands.first().copied().filter(|_| listed(WITH_VERBS, call.name));
    match call.name {
        "mv" | "rm" | "clean" if options.has("-n --dry-run --cached") => {}
        "mv" => copy::rename(shell, call.arguments),
        "rm" => options.operands.iter().for_each(|path| remove(shell, path)),
        "apply" => patch::git_apply(shell, call),
        "archive" => archive(shell, call),
        "commit" if options.has("-n --no-verify --dry-run") => {}
        // Hooks may run formatters. The summary lists the files that were committed, whoever wrote them.
        "commit" => shell.note_opaque(Opaque { reports_only: true, is_hook: has_usual_hooks, ..Opaque::default() }),
        name if listed(READING, name) => {
            options.values("--output").for_each(|path| shell.writes(path, Reach::File));
            let revisions = options.operands.iter().filter_map(|word| Some(word.split_once(':')?.0));
            if listed("show cat-file", name) && revisions.clone().next().is_some() {
                let shown = options.operands.iter().find_map(|word| shown(shell, word));
                shell.shown = Some(GitCall { shown, ..git_call(shell, revisions) });
            }
        }
        _ if verb.is_some_and(|verb| listed(READING_VERBS, verb)) => {}
        name if listed(RECALLING, name) => recall(shell, call, usize::from(verb.is_some())),
        _ => shell.opaque(),
    }
}

/// Where it is printed to is filled in with the command's redirections.
fn shown(shell: &mut Shell, word: &str) -> Option<Shown> {
    let (revision, path) = word.split_once(':').filter(|(_, path)| word::is_literal(path))?;
    let path = if path.starts_with("./") || path.starts_with("../") { shell.resolve(path)? } else { path.to_owned() };
    // A reflog expression that names nothing would end git's reader.
    let revision = (word::is_literal(revision) && !revision.contains("@{")).then(|| revision.to_owned());
    Some(Shown { revision, path: path.into(), into: Default::default() })
}

/// Whatever unpacks the archive brings back the revision's files.
fn archive(shell: &mut Shell, call: Call) {
    let options = Options::parse(call.arguments, "-o --output --format --prefix --remote --exec --add-file");
    options.values("-o --output").for_each(|path| shell.writes(path, Reach::File));
    let found = git_call(shell, options.operands.iter().copied().take(1));
    shell.script.git.push(found);
}

/// git matches a quoted pattern itself, and its `*` crosses folders.
fn remove(shell: &mut Shell, path: &str) {
    let (folder, name) = path.rsplit_once('/').unwrap_or((".", path));
    if name.contains('*') {
        shell.writes(&word::pattern(&format!("{folder}/**/{name}")), Reach::Tree);
    } else {
        shell.writes(path, Reach::Tree);
    }
}

fn recall(shell: &mut Shell, call: Call, verbs: usize) {
    let valued = match call.name {
        "checkout" | "worktree" => "-b -B --orphan",
        "switch" => "-c -C --create --orphan",
        "restore" => "-s --source",
        "rebase" => "-s -X -x --strategy --exec --onto",
        "cherry-pick" | "revert" => "-m -X --mainline --strategy",
        _ => "-m -s -X -F -e --message --strategy",
    };
    let before_paths = call.arguments.split(|word| word == "--").next().unwrap_or_default();
    let options = Options::parse(before_paths, valued);
    let named = options.values(if call.name == "restore" { "-s --source" } else { "--onto" });
    let operands = options.operands.iter().copied().skip(verbs).filter(|_| !listed("restore clean am", call.name));
    let has = |words: &str| call.arguments.iter().any(|word| listed(words, word));
    let brings_work = match call.name {
        "stash" => options.operands.first().is_some_and(|verb| listed("pop apply branch", verb)),
        "checkout" => !has("-- ."),
        name => !listed(ROLLING_BACK, name),
    };
    let found = GitCall { brings_work, ..git_call(shell, named.chain(operands)) };
    shell.script.git.push(found);
    if options.has("-x --exec") && call.name == "rebase" {
        shell.opaque();
    }
}

fn git_call<'a>(shell: &mut Shell, words: impl Iterator<Item = &'a str>) -> GitCall {
    let ends = words.flat_map(|word| word.split("...")).flat_map(|word| word.split(".."));
    // A lone dash is the branch before this one.
    let ends = ends.map(|end| if end == "-" { "@{-1}" } else { end.trim_start_matches('^') });
    let is_revision = |end: &&str| {
        !end.is_empty()
            && !end.starts_with(['-', '.', '/'])
            && word::is_literal(end)
            && !end.contains(char::is_whitespace)
    };
    shell.spend(shell.scope.folder.path.len());
    let revisions = ends.filter(is_revision).map(str::to_owned).collect();
    GitCall { cwd: (*shell.scope.folder.path).into(), revisions, shown: None, brings_work: false }
}

pub fn gh(shell: &mut Shell, call: Call) {
    match Options::parse(call.arguments, "-R --repo").operands.as_slice() {
        ["pr", "checkout" | "merge", ..] | ["co", ..] | ["repo", "sync", ..] => {
            let found = GitCall { brings_work: true, ..git_call(shell, std::iter::empty()) };
            shell.script.git.push(found);
        }
        ["api" | "auth" | "search" | "status", ..] => {}
        ["repo", "create", ..] => shell.opaque(),
        [_, verb, ..] if listed(GH_READING, verb) => {}
        _ => shell.opaque(),
    }
}
