//! The text that a successful command is proven to have written.

use std::path::Path;

use crate::attribution::{Intent, passages};

fn written(command: &str) -> String {
    let found = passages::declarations(&Intent::shell(command, Path::new("/w"), None), Vec::new());
    let texts = found.iter().map(|(path, declaration)| {
        let text: String = declaration.pieces().into_iter().map(|(_, after)| after).collect();
        format!("{}={text}", path.strip_prefix("/w").unwrap().display())
    });
    texts.collect()
}

#[test]
fn an_expansion_costs_only_its_own_line() {
    for (command, expected) in [
        ("cat > f <<EOF\na\nb $HOME\n\\$c\n$(date)\nEOF", "f=a\nb $…\n$c\n$…\n"),
        ("x=1; cat <<EOF | tee -a f\na $x\n${y:-1}\nEOF", "f=a 1\n$…\n"),
        ("{ echo a; date; echo; echo b; } > f", "f=a\n$…\nb\n"),
        ("{ echo a; test -f g && printf 'b\\nc\\n'; echo; } > f", "f=a\n$…$…\n"),
        ("echo $x > f", ""),
        ("cat > $x.py <<EOF\na\nEOF", ""),
    ] {
        assert_eq!(written(command), expected, "{command}");
    }
}

#[test]
fn a_write_that_may_not_have_run_gives_no_text() {
    let patch = "apply_patch '*** Begin Patch\n*** Add File: f\n+a\n*** End Patch'";
    for write in ["echo a > f", patch] {
        for command in [
            "W; make",
            "make && W",
            "make && W && make\n",
            "make || make && W",
            "mkdir -p d && cd . && W\nmake",
            "[ -d d ] || mkdir d && W; make",
            "cd . || exit\nmake || exit 1\nW",
            "make && (make && W)",
            "bash -c 'exit 0'; W",
            "for n in 1 2; do W; done",
            "f() { W; }; f",
            "if W; then make; fi",
        ] {
            assert_eq!(written(&command.replace('W', write)), "f=a\n", "{command}");
        }
        for command in [
            "[ -f f ] || W",
            "[ -f f ] || { make; W; }",
            "[ ! -f f ] && W\nmake",
            "make && W || true",
            "make && W &",
            "(make && W) | tail",
            "! { make && W; }",
            "echo $(make && W)",
            "[ -f f ] && exit 0; W",
            "if [ -f f ]; then exit; fi; W",
            "if make; then W; fi",
            "if make; then :; else W; fi",
            "case $x in a) W;; esac",
            "while make; do W; done",
            "for n in *.py; do W; done",
            "f() { W; }",
        ] {
            assert_eq!(written(&command.replace('W', write)), "", "{command}");
        }
    }
}

#[test]
fn a_diff_counts_when_it_is_proven_to_have_applied() {
    let one = "--- a/f\n+++ b/f\n@@ -1 +1,2 @@\n a\n+b\n";
    let two = format!("diff --git a/f b/f\n{one}diff --git a/g b/g\n--- /dev/null\n+++ b/g\n@@ -0,0 +1 @@\n+c\n");
    for (command, diff, after, expected) in [
        ("git apply", &*two, "", "f=a\nb\ng=c\n"),
        ("patch -p1 -d d", &two, "", "d/f=a\nb\nd/g=c\n"),
        ("patch h", one, "", "h=a\nb\n"),
        ("patch h", &two, "", ""),
        ("patch h other.diff", one, "", ""),
        ("git apply", one, "git status", ""),
        ("git apply -R", one, "", ""),
        ("git apply --check", one, "", ""),
        ("patch -Rp1", one, "", ""),
    ] {
        assert_eq!(written(&format!("{command} <<'EOF'\n{diff}EOF\n{after}")), expected, "{command}; {after}");
    }
}
