//! Agreement with real git.

use std::fs;
use std::path::Path;
use std::process::Command;

use bstr::ByteSlice;
use rand::prelude::*;

use super::super::{carry, count, split, unified_as};
use super::properties::{mutated, noise};

fn git(folder: &Path, arguments: &str) -> Vec<u8> {
    let output = Command::new("git")
        .args(arguments.split(' '))
        .current_dir(folder)
        .env_clear()
        .envs(std::env::var_os("PATH").map(|path| ("PATH", path)))
        .envs([("HOME", folder), ("GIT_CEILING_DIRECTORIES", folder.parent().unwrap())])
        .env("GIT_CONFIG_NOSYSTEM", "1")
        .output()
        .unwrap();
    assert_eq!(output.stderr.as_bstr(), "", "git {arguments}");
    output.stdout
}

fn unified(old: &[u8], new: &[u8]) -> Vec<u8> {
    unified_as(old, new, old, new)
}

#[test]
fn git_applies_our_hunks_and_counts_the_same_lines() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name| folder.path().join(name);
    for seed in 0..30 {
        let rng = &mut StdRng::seed_from_u64(seed);
        let before = noise(rng, 60);
        let after = [mutated(rng, &before).as_slice(), b"x"].concat();
        fs::write(path("file"), &before).unwrap();
        fs::write(path("patch"), [b"--- a/file\n+++ b/file\n", unified(&before, &after).as_slice()].concat()).unwrap();
        git(folder.path(), "apply --whitespace=nowarn patch");
        assert_eq!(fs::read(path("file")).unwrap(), after, "seed {seed}");
        let added = git(folder.path(), "diff --no-index --numstat /dev/null file");
        assert!(added.starts_with_str(format!("{}\t", count(&after))), "seed {seed}");
        assert_eq!(split(&after).len(), count(&after));
    }
}

#[test]
fn hunks_and_counts_are_those_of_git() {
    let folder = tempfile::tempdir().unwrap();
    // Git quotes no heading after `@@` when no line starts with a letter.
    let numbers: String = (0..400).map(|number| format!("{number}\n")).collect();
    let block = "@test\n1 {\n  2\r3\n}\n\n";
    for (before, after) in [
        (String::new(), "1\n".to_owned()),
        ("1\n2".to_owned(), String::new()),
        ("1\n2".to_owned(), "1\n2\n".to_owned()),
        (format!("0\n\n{block}"), format!("0\n\n@test\n4 {{\n}}\n\n{block}")),
        (numbers.clone(), numbers.replace("\n200\n", "\n").replace("\n207\n", "\n-\n").replace("\n215\n", "\n+\n+\n")),
    ] {
        fs::write(folder.path().join("a"), &before).unwrap();
        fs::write(folder.path().join("b"), &after).unwrap();
        let patch = git(folder.path(), "diff --no-index a b");
        let (before, after) = (before.as_bytes(), after.as_bytes());
        assert_eq!(unified(before, after).as_bstr(), patch[patch.find("@@").unwrap()..].as_bstr());
        let counts = carry(before, after);
        let numstat = git(folder.path(), "diff --no-index --numstat a b");
        assert!(numstat.starts_with_str(format!("{}\t{}\t", counts.plus, counts.minus)));
    }
}
