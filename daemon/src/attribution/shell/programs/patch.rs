//! The files that a patch changes, when the command holds the patch itself.

use std::path::Path;

use super::super::state::Shell;
use super::super::target::Reach;
use super::super::word;
use super::Call;
use super::options::Options;
use crate::attribution::{Edit, patch};

pub fn patch(shell: &mut Shell, call: Call) {
    let options = Options::parse(call.arguments, "-p -d -i -o -r -F -z --strip --directory --input --output");
    if options.has("--dry-run --check") {
        return;
    }
    shell.subshell(|shell| {
        options.values("-d --directory").for_each(|folder| shell.enter(folder));
        match options.value("-o --output").or(options.operands.first().copied()) {
            Some("-") => {}
            Some(file) => shell.writes(file, Reach::File),
            None if options.value("-i --input").is_some_and(|file| file != "-") => shell.opaque(),
            None => unified(shell, call.input, options.value("-p --strip").and_then(|count| count.parse().ok())),
        }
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
    unified(shell, call.input, Some(options.value("-p").and_then(|count| count.parse().ok()).unwrap_or(1)));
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
        shell.script.edits.extend(edits);
    }
}

/// `strip` counts the folders to drop from each name; without it only the file's name is kept.
fn unified(shell: &mut Shell, patch: &str, strip: Option<usize>) {
    if !shell.spend(patch.len() * 4) {
        return;
    }
    let lines: Vec<&str> = patch.lines().collect();
    let mut paths = Vec::new();
    for (at, line) in lines.iter().enumerate() {
        if let Some(path) = line.strip_prefix("rename from ").or(line.strip_prefix("rename to ")) {
            paths.push(path);
        } else if let [old, new, hunk, ..] = lines[at..]
            && let (Some(old), Some(new)) = (old.strip_prefix("--- "), new.strip_prefix("+++ "))
            && hunk.starts_with("@@")
        {
            let name = if new.starts_with("/dev/null") { old } else { new };
            let name = name.split('\t').next().unwrap_or(name).trim_end();
            let stripped = match strip {
                // git quotes and escapes unusual names.
                _ if name.starts_with('"') => None,
                Some(count) => name.splitn(count.saturating_add(1), '/').nth(count),
                None => Some(word::file_name(name)),
            };
            paths.push(stripped.unwrap_or(word::ANYTHING));
        }
    }
    changes(shell, &paths);
}

fn changes(shell: &mut Shell, paths: &[&str]) {
    if paths.is_empty() {
        shell.opaque();
    }
    paths.iter().for_each(|path| shell.writes(path, Reach::File));
}
