//! The files that a patch changes, when the command holds the patch itself.

use std::path::Path;

use super::super::proof::{self, Proof};
use super::super::state::Shell;
use super::super::target::Reach;
use super::super::word;
use super::Call;
use super::options::Options;
use crate::attribution::{Declaration, Edit, patch};

const OLD: &str = "--- ";
const NEW: &str = "+++ ";
const NO_FILE: &str = "/dev/null";

pub fn patch(shell: &mut Shell, call: Call) {
    let options = Options::parse(call.arguments, "-p -d -i -o -r -F -z --strip --directory --input --output");
    if options.has("--dry-run --check") {
        return;
    }
    shell.subshell(|shell| {
        options.values("-d --directory").for_each(|folder| shell.enter(folder));
        let reads_file = options.value("-i --input").is_some_and(|file| file != "-") || options.operands.len() > 1;
        shell.proving(proof_of_text(&options), |shell| {
            match options.value("-o --output").or(options.operands.first().copied()) {
                Some("-") => {}
                Some(file) => {
                    shell.writes(file, Reach::File);
                    let lines = Vec::from_iter(call.input.lines());
                    if !reads_file && headers(&lines).len() <= 1 && shell.spend(call.input.len() * 4) {
                        spell(shell, file, &lines);
                    }
                }
                None if reads_file => shell.opaque(),
                None => unified(shell, call.input, options.value("-p --strip").and_then(|count| count.parse().ok())),
            }
        });
        String::new()
    });
}

pub fn git_apply(shell: &mut Shell, call: Call) {
    let options = Options::parse(call.arguments, "-p -C --directory --include --exclude --whitespace");
    if options.has("--check --stat --numstat --summary --cached") && !options.has("--apply") {
        return;
    }
    if options.has("--directory --include --exclude") || options.operands.iter().any(|file| *file != "-") {
        return shell.opaque();
    }
    let strip = options.value("-p").and_then(|count| count.parse().ok()).unwrap_or(1);
    shell.proving(proof_of_text(&options), |shell| unified(shell, call.input, Some(strip)));
}

/// With these options, success does not say that the worktree got the patch's added lines.
fn proof_of_text(options: &Options) -> Proof {
    if options.has("-R --reverse --cached") { Proof::Nothing } else { Proof::Succeeded }
}

/// Codex's own format, which its models also send through the shell.
pub fn apply_patch(shell: &mut Shell, call: Call) {
    let text = call.arguments.first().map_or(call.input, String::as_str);
    if !shell.spend(text.len() * 4) {
        return;
    }
    let edits = patch::parse(text, |path| shell.resolve(path).map(Into::into)).unwrap_or_default();
    changes(shell, &Vec::from_iter(edits.iter().flat_map(Edit::paths).filter_map(Path::to_str)));
    if word::is_literal(text) {
        edits.iter().for_each(|edit| shell.spells(Proof::Ran, edit.clone()));
        shell.script.edits.extend(edits);
    }
}

/// `strip` counts the folders to drop from each name; without it only the file's name is kept.
fn unified(shell: &mut Shell, patch: &str, strip: Option<usize>) {
    if !shell.spend(patch.len() * 4) {
        return;
    }
    let lines: Vec<&str> = patch.lines().collect();
    let renamed = lines.iter().filter_map(|line| line.strip_prefix("rename from ").or(line.strip_prefix("rename to ")));
    let (mut paths, starts) = (Vec::from_iter(renamed), headers(&lines));
    for (start, end) in starts.iter().zip(starts.iter().skip(1).chain([&lines.len()])) {
        let section = &lines[*start..*end];
        let (old, new) = (&section[0][OLD.len()..], &section[1][NEW.len()..]);
        let name = if new.starts_with(NO_FILE) { old } else { new };
        let name = name.split('\t').next().unwrap_or(name).trim_end();
        let stripped = match strip {
            // git quotes and escapes unusual names.
            _ if name.starts_with('"') => None,
            Some(count) => name.splitn(count.saturating_add(1), '/').nth(count),
            None => Some(word::file_name(name)),
        };
        let path = stripped.unwrap_or(word::ANYTHING);
        spell(shell, path, section);
        paths.push(path);
    }
    changes(shell, &paths);
}

/// Where each file's part of a unified diff starts.
fn headers(lines: &[&str]) -> Vec<usize> {
    let is_header = |at: &usize| matches!(lines[*at..], [old, new, hunk, ..] if old.starts_with(OLD) && new.starts_with(NEW) && hunk.starts_with("@@"));
    (0..lines.len()).filter(is_header).collect()
}

/// Notes the text of one file's diff. Patches often fail to apply, so it is not enough that this one was tried.
fn spell(shell: &mut Shell, path: &str, diff: &[&str]) {
    let Some(path) = shell.resolve(path).filter(|path| word::is_literal(path)) else { return };
    let lacks = |at: usize, side| {
        diff.get(at).and_then(|line| line.strip_prefix(side)).is_some_and(|name| name.starts_with(NO_FILE))
    };
    let declaration = match patch::unified(&proof::with_gaps(&diff.join("\n"))) {
        Declaration::Hunks(hunks) if hunks.is_empty() => return,
        _ if lacks(1, NEW) => Declaration::Deletion,
        hunks if lacks(0, OLD) => Declaration::creation(hunks.pieces().into_iter().map(|(_, after)| after).collect()),
        hunks => hunks,
    };
    shell.spells(Proof::Succeeded, Edit::new(path.into(), declaration));
}

fn changes(shell: &mut Shell, paths: &[&str]) {
    if paths.is_empty() {
        shell.opaque();
    }
    paths.iter().for_each(|path| shell.writes(path, Reach::File));
}
