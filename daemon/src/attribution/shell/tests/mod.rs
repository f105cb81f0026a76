//! Each case reads: command, then all that is found, in short.
//!
//! Commands start in `/w`. `a` is a file, `a/` all of a folder, `a:py` a folder's Python files. `?` is an opaque
//! program, `git(…)` a git call with its revisions, and `&` says that something is left running.

mod limits;
mod programs;
mod proof;
mod syntax;

use std::path::Path;

use super::{Script, analyse};

fn script(command: &str) -> Script {
    analyse(command, Path::new("/w"), Some(Path::new("/home")))
}

fn summary(command: &str) -> String {
    let script = script(command);
    let place = |cwd: &Path| if cwd == Path::new("/w") { String::new() } else { format!("@{}", cwd.display()) };
    let mut found: Vec<String> = script.targets.iter().map(ToString::to_string).collect();
    found.extend(script.opaque.iter().map(|opaque| format!("?{}", place(&opaque.cwd))));
    found.extend(script.git.iter().map(|git| format!("git({}){}", git.revisions.join(" "), place(&git.cwd))));
    found.extend(script.detaches.then(|| "&".to_owned()));
    found.dedup();
    found.join(" ").replace("/w/", "").replace("/w:", ".:")
}

#[track_caller]
fn check(cases: &[(&str, &str)]) {
    let wrong = cases.iter().map(|(command, expected)| (command, expected, summary(command)));
    let wrong: Vec<_> = wrong.filter(|(_, expected, found)| *expected != found).collect();
    assert!(wrong.is_empty(), "(command, expected, found): {wrong:#?}");
}

#[test]
fn stated_text() {
    for (command, expected) in [
        ("echo a  'b  c' > f", Some("a b  c\n")),
        ("echo -n a >> f", Some("a")),
        (r"echo -e 'a\tb' > f", Some("a\tb\n")),
        (r"echo 'a\nb' > f", None),
        (r"printf '%s=%d\n' a 1 b 2 > f", Some("a=1\nb=2\n")),
        ("printf '%5s' a > f", None),
        (r"echo $'a\nb' > f", Some("a\nb\n")),
        ("x=1; echo \"v$x\" > f", Some("v1\n")),
        ("echo $x > f", None),
        ("echo * > f", None),
        ("echo a 2> f", None),
        ("{ echo a; echo b; } > f", Some("a\nb\n")),
        ("{ echo a; date; } > f", None),
        ("echo a | tee f", Some("a\n")),
        ("echo a | tr a b > f", None),
        (": > f", Some("")),
        ("exec > f", None),
        ("cat > f <<'EOF'\n$a `b` don't (\nEOF", Some("$a `b` don't (\n")),
        ("cat <<EOF > f\n\"a\" \\$b\nEOF\n", Some("\"a\" $b\n")),
        ("cat <<EOF > f\n$a\nEOF", None),
        ("cat <<-EOF > f\n\ta\n\tEOF", Some("a\n")),
        ("cat head - > f <<EOF\na\nEOF", None),
        ("tee f <<< a", Some("a\n")),
    ] {
        let targets = script(command).targets;
        assert_eq!(targets.len(), 1, "{command}");
        assert_eq!((targets[0].text.as_deref(), targets[0].redirect), (expected, true), "{command}");
    }
    assert!(!script("touch f").targets[0].redirect);
}

#[test]
fn coverage() {
    for (command, covered, spared) in [
        ("rm -r a", "a a/b/c", "ab b/a"),
        ("touch a", "a", "a/b"),
        ("sed -i s/a/b/ *.py", "a.py é.py", "a.rs b/a.py .a.py"),
        ("rm -rf *", "a a/.b", ".env .github/a"),
        ("rm f[0-9]?.txt", "f1a.txt", "fa1.txt f1.txt"),
        ("touch app/[id]/page.tsx", "app/[id]/page.tsx", "app/x/page.tsx"),
        ("rm 'a*'", "a*", "ab"),
        ("echo > gen/f$n.py", "gen/f1.py", "gen/g1.py gen/f/1.py"),
        ("find . -name '*.bak' -delete", "a.bak a/b/.c.bak", "a.py"),
        ("black .", "a.py b/c.pyi", "a.md"),
        ("black bin/tool", "bin/tool", "bin/other"),
        ("prettier -w 'src/**/*.{ts,css}'", "src/a.ts src/b/c.css", "src/a.js a.ts"),
        ("cp a.py lib", "lib lib/a.py", "a.py lib/b.py"),
        ("mv a.py lib", "a.py lib/a.py", "lib/b.py"),
        ("mv old new", "old/a new/a", "other/a"),
        ("cp -r ../a .", "a/b", "b"),
    ] {
        let targets = script(command).targets;
        let covers = |file: &str| targets.iter().any(|target| target.covers(&Path::new("/w").join(file)));
        assert!(covered.split(' ').all(covers), "{command} should cover {covered}");
        assert!(!spared.split(' ').any(covers), "{command} should spare {spared}");
    }
}

#[test]
fn anchors() {
    let targets = script("rm -r ../o/src/*.py a /*").targets;
    let anchors: Vec<_> = targets.iter().map(|target| target.anchor().to_str().unwrap()).collect();
    assert_eq!(anchors, ["/o/src", "/w/a", "/"]);
    assert!(!targets[0].is_exactly(Path::new("/o/src")));
    assert!(targets[1].is_exactly(Path::new("/w/a")) && !targets[1].is_exactly(Path::new("/w/a/b")));
}

#[test]
fn opaque_programs() {
    for (command, paths, lock_files, reports_only) in [
        ("python3 gen.py --from=data/x -v fast", "/w/gen.py /w/data/x", "", false),
        ("./test a", "/w/test", "", false),
        ("bash tools/run.sh", "/w/tools/run.sh", "", false),
        ("python -c 'print(1/2)'", "", "", false),
        ("uv run python -m pytest tests/a.py::b", "/w/tests/a.py", "", true),
        ("cargo test add", "", "Cargo.lock", true),
        ("cargo add serde", "", "Cargo.lock Cargo.toml", false),
        ("npm install left-pad", "", "package-lock.json package.json", false),
        ("npm run test:unit", "", "", true),
        ("npm run generate", "", "", false),
        ("git commit -m a", "", "", true),
    ] {
        let [opaque] = &script(command).opaque[..] else { panic!("{command}") };
        let found: Vec<_> = opaque.paths.iter().map(|path| path.to_str().unwrap()).collect();
        let found = (found.join(" "), opaque.lock_files.join(" "), opaque.reports_only);
        assert_eq!(found, (paths.to_owned(), lock_files.to_owned(), reports_only), "{command}");
    }
}
