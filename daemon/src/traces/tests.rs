//! Forms and pitfalls that the recorded output of real tools, in the end-to-end tests, does not have.

use std::collections::BTreeMap;

use super::*;

/// A workspace at `/home/me/shop`. A file is its path, perhaps with `=` and its text.
struct Workspace {
    cwd: &'static str,
    names: BTreeMap<String, Vec<String>>,
    texts: BTreeMap<String, String>,
}

impl Files for Workspace {
    fn root(&self) -> &str {
        "/home/me/shop"
    }

    fn cwd(&self) -> &str {
        self.cwd
    }

    fn named(&self, name: &str) -> &[String] {
        self.names.get(name).map_or(&[], Vec::as_slice)
    }

    fn text(&self, file: &str) -> Option<String> {
        self.texts.get(file).cloned()
    }

    fn differs(&self, _: &str, _: &str) -> bool {
        false
    }
}

fn mapped_from(cwd: &'static str, files: &[&str], text: &str) -> String {
    let mut workspace = Workspace { cwd, names: BTreeMap::new(), texts: BTreeMap::new() };
    for (path, text) in files.iter().map(|file| file.split_once('=').unwrap_or((file, ""))) {
        workspace.names.entry(file_name(path).into()).or_default().push(path.into());
        workspace.texts.insert(path.into(), text.into());
    }
    let mentions = read(&[text.into()]);
    let describe = |(placement, mention): (Placement, &Mention)| match placement {
        Placement::File(file) => format!("{file}:{}", mention.line),
        Placement::Library => "library".into(),
        Placement::Unknown => "unknown".into(),
        Placement::Ambiguous(_) => "ambiguous".into(),
    };
    Vec::from_iter(place(&mentions, &workspace).into_iter().zip(&mentions).map(describe)).join(", ")
}

fn mapped(files: &[&str], text: &str) -> String {
    mapped_from("", files, text)
}

#[test]
fn each_way_to_print_a_place_is_read() {
    for text in [
        r#"  File "D:\a\shop\shop\src\a b\x.py", line 3, in f"#,
        r"    at f (C:\Users\Jo Doe\shop\src\a b\x.py:3:9)",
        "    at async file:///C:/ci/shop/src/a%20b/x.py?t=17:3:9",
        "[ERROR] /builds/group/shop/src/a b/x.py:[3,9] incompatible types",
        r"C:\ci\src\a b\x.py(3,9): error CS1002",
        r"   at Shop.Main() in C:\ci\src\a b\x.py:line 3",
        r"thread 'main' panicked at 'no', src\a b\x.py:3:9",
        "2027-01-02T03:04:05.6789012Z src/a b/x.py:3: error: no",
        "[12:00:01] #7 0.31 ./src/a b/x.py:3",
        "test\tRun tests\t2027-01-02T03:04:05Z ##[error]src/a b/x.py(3,9): error",
        r#"{"level":"error","stack":"Error\n    at f (/app/src/a b/x.py:3:9)"}"#,
        "../src/a b/x.py:3:9: error: no",
        "\u{a0}\u{a0}File\u{a0}\"/ci/shop/src/a\u{a0}b/x.py\",\u{a0}line\u{a0}3",
    ] {
        assert_eq!(mapped(&["src/a b/x.py", "b/x.py", "x.py"], text), "src/a b/x.py:3", "{text}");
    }
    assert_eq!(
        mapped(&["app/(shop)/[id]/page.tsx"], "at P (/ci/app/(shop)/[id]/page.tsx:3:1)"),
        "app/(shop)/[id]/page.tsx:3"
    );
    assert_eq!(mapped(&["a.js"], "at https://cdn.example/a.js:3:1\nat node:a.js:3\na.js:0"), "");
}

#[test]
fn a_library_is_never_a_file_with_the_same_tail() {
    for path in [
        "/opt/my env/lib/python3.12/site-packages/src/x.py",
        r"C:\Python312\Lib\src\x.py",
        "/usr/lib/python3/dist-packages/src/x.py",
        "/home/me/shop/.venv/lib/src/x.py",
        "node_modules/my lib/src/x.py",
        "../node_modules/src/x.py",
        "/usr/local/cargo/registry/src/index-1/a-1.0/src/x.py",
        "/rustc/59807616e1fa2540724bfbac14d7976d7e4a3860/library/std/src/x.py",
        "/usr/local/go/src/x.py",
        r"C:\Program Files\Go\src\x.py",
        "/go/pkg/mod/example.com/a@v1.2.3/src/x.py",
        "/usr/include/src/x.py",
    ] {
        assert_eq!(mapped(&["src/x.py", "lib/src/x.py", "x.py"], &format!("{path}:3: no")), "library", "{path}");
    }
    assert_eq!(mapped(&["vendor/a/x.go", "a/x.go"], "/ci/vendor/a/x.go:3"), "vendor/a/x.go:3");
    assert_eq!(mapped(&["vendor/a/x.go"], "x.go:3: no"), "unknown");
}

#[test]
fn the_other_paths_say_where_the_checkout_was() {
    let files = ["main.py", "app/main.py", "util.py", "pkg/a.py"];
    assert_eq!(mapped(&files, "/app/main.py:1"), "ambiguous");
    assert_eq!(mapped(&files, "/app/main.py:1\n/app/util.py:2"), "main.py:1, util.py:2");
    assert_eq!(mapped(&files, "/home/runner/work/app/app/main.py:1"), "main.py:1");
    assert_eq!(mapped(&files, "/ci/x/app/main.py:1"), "app/main.py:1");
    // The file is one that the workspace lacks, and no namesake of it.
    assert_eq!(mapped(&files, "/ci/x/pkg/a.py:1\n/ci/x/gone/util.py:2"), "pkg/a.py:1, unknown");
    assert_eq!(mapped(&files, "/home/me/shop/gone/util.py:2"), "unknown");
}

#[test]
fn a_name_alone_is_not_enough() {
    assert_eq!(mapped(&["index.js"], "/opt/tool/index.js:1\n/ci/shop/dist/index.js:1"), "ambiguous, ambiguous");
    assert_eq!(mapped(&["index.js"], "/srv/shop/index.js:1"), "index.js:1");
    assert_eq!(mapped(&["a/util.py"], "/ci/x/b/util.py:1"), "unknown");
    assert_eq!(mapped(&["api/src/a.py"], "/app/src/a.py:1"), "api/src/a.py:1");
    assert_eq!(mapped(&["api/src/a.py", "web/src/a.py"], "/app/src/a.py:1"), "ambiguous");
}

#[test]
fn a_relative_path_may_start_in_any_folder() {
    let files = ["a/src/lib.rs", "b/src/lib.rs", "b/Cargo.toml=name = \"my-b\""];
    assert_eq!(mapped(&files, "panicked at src/lib.rs:1:1"), "ambiguous");
    assert_eq!(mapped_from("a", &files, "panicked at src/lib.rs:1:1"), "a/src/lib.rs:1");
    let files = [&files[..], &["src/lib.rs"]].concat();
    assert_eq!(mapped(&files, "panicked at src/lib.rs:1:1"), "src/lib.rs:1");
    assert_eq!(mapped_from("a", &files, "panicked at src/lib.rs:1:1"), "ambiguous");
    assert_eq!(mapped(&files, "  3: my_b::f\n      at ./src/lib.rs:1:1"), "b/src/lib.rs:1");
    assert_eq!(mapped(&["x_test.go", "a/x_test.go"], "    x_test.go:3: no"), "ambiguous");
}

#[test]
fn quoted_code_tells_namesakes_apart_and_finds_a_moved_line() {
    let text = "x.c:1:5: error: no\n    1 | int second_one;";
    assert_eq!(mapped(&["a/x.c=int first;", "b/x.c=int second_one;"], text), "b/x.c:1");
    let mention = &read(&[text.into()])[0];
    assert_eq!(mention.line_in(&["// new", "\tint second_one;"]), Some(1));
    assert_eq!(mention.line_in(&["int other;"]), None);
    assert_eq!(mention.line_in(&["", "int second_one;", "int second_one;"]), None);
}

#[test]
fn a_jvm_frame_is_placed_by_its_package() {
    let files = ["src/List.kt=package a.b", "src/java/util/Map.java=package x.java.util;", "Main.java=class Main {}"];
    let text = "at app//a.b.ListKt$f$1.invoke(List.kt:3)\nat a.b.T.adds two(List.kt:4)\n\
        at java.base/java.util.Map.of(Map.java:1)\nat Main.<init>(Main.java:2)\nat c.Main.main(Main.java:2)";
    assert_eq!(mapped(&files, text), "src/List.kt:3, src/List.kt:4, library, Main.java:2, library");
}

#[test]
fn a_junit_report_gives_only_its_failures() {
    let report = r#"<testsuite><testcase><system-out>a.py:1: fine</system-out></testcase>
        <testcase file="a.py" line="6"><failure message="no"/></testcase>
        <testcase><error>File &quot;a.py&quot;, line 9, in f</error></testcase></testsuite>"#;
    assert_eq!(mapped(&["a.py"], report), "a.py:7, a.py:9");
    assert_eq!(mapped(&["a.py"], "<testsuite><testcase><error>File &quot;a.py&quot;, line 9, in"), "a.py:9");
}
