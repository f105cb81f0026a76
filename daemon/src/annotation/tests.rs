//! In each sample, a line that starts with `+` may have a marker above it, and one that starts with `-` may not.

use std::path::{Path, PathBuf};

use super::*;

fn note(step: usize) -> Note {
    Note { step: format!("{step:012x}{:052}", 0), agent: "claude".into(), model: Some("model/1 */ \\".into()) }
}

fn safe_lines(source: &Source) -> Result<Vec<bool>, Unsure> {
    Ok(places::safe(source.language, source.text, &source.lines, &scan::scan(source.language, source.text)?))
}

/// With a marker above every line that may have one. Taking them out must give the same bytes.
fn marked_everywhere(name: &str, content: &[u8]) -> Result<Option<Vec<u8>>, Unsure> {
    let Some(source) = Source::new(name.as_bytes(), content) else { return Ok(None) };
    let (note, safe) = (note(1), safe_lines(&source)?);
    let marked = source.with(&(0..safe.len()).filter(|at| safe[*at]).map(|at| (at, vec![(&note, false)])).collect());
    let again = Source::new(name.as_bytes(), &marked.bytes).unwrap();
    let comments = Vec::from_iter(again.markers().into_iter().filter(|marker| marker.is_comment));
    assert!(again.without(&comments).bytes == content, "{name} is not as it was");
    Ok(Some(marked.bytes))
}

#[track_caller]
fn check(name: &str, sample: &str) {
    let rows = Vec::from_iter(sample.lines().map(str::trim_start).filter(|row| !row.is_empty()));
    let text = String::from_iter(rows.iter().map(|row| format!("{}\n", &row[1..])));
    for content in [text.clone(), format!("\u{feff}{text}"), text.trim_end().into(), text.replace('\n', "\r\n")] {
        let safe = safe_lines(&Source::new(name.as_bytes(), content.as_bytes()).unwrap()).unwrap();
        let found = rows.iter().zip(safe).map(|(row, safe)| format!("{}{}", if safe { '+' } else { '-' }, &row[1..]));
        assert_eq!(Vec::from_iter(found).join("\n"), rows.join("\n"));
        marked_everywhere(name, content.as_bytes()).unwrap();
    }
}

#[test]
fn python() {
    check(
        "a.py",
        r##"
        -#!/usr/bin/env python3
        -# -*- coding: utf-8 -*-
        -
        +text = """it's \"""
        -# inside
        -""" + '#' + r'\''
        +nested = f"{row["key"]:'>{width}} {{" f'''{
        -    value  # a comment
        -}'''
        +total = 1 + \
        -    2
        +# pylint: disable-next=unused
        -@route(
        -    "/",
        -)
        -def view(): ...
        +done()
        "##,
    );
}

#[test]
fn rust() {
    check(
        "a.rs",
        r###"
        +#![allow(unused)]
        +/// Documents.
        -
        -#[derive(Debug)]
        -struct Quote<'a>(&'a str);
        +const RAW: &str = r##"a "# b
        -// inside
        -"##;
        +const PAIR: (char, char) = ('"', '\'');
        +/* one /* two */
        -still */
        -const TEXT: &str = "first
        -second";
        +fn r#type() {}
        "###,
    );
}

#[test]
fn go() {
    check(
        "a.go",
        r#"
        -//go:build linux
        -
        -package a
        -
        -// #include <stdio.h>
        -import "C"
        -
        +//go:embed page.html
        -
        -var page string
        +type row struct {
        +	id   int
        -	name string
        -}
        +func query() string {
        +	return `select '\
        -	from`
        -}
        "#,
    );
}

#[test]
fn c() {
    check(
        "a.cpp",
        r#"
        +#define TWICE(x) \
        -    ((x) + (x))
        +// a comment that goes on \
        -   over this line
        -int million = 1'000'000, quote = '"';
        +auto raw = R"tag(a )"
        -)tag";
        +#pragma omp parallel for
        -for (;;) work(); /* fall through */
        -rest();
        "#,
    );
}

#[test]
fn javascript() {
    check(
        "a.tsx",
        r#"
        +const page = `a ${list.map((item) => `
        -  ${item}`)}
        -`;
        +if (ready) /[/`]/.test(half! / 2 + sum(a) / 2 + b.in / 2);
        +// @ts-ignore
        -
        -const same = <T,>(value: T) => value;
        +const view = (
        +  <p title="it's" onClick={() => a < b}>
        -    Don't // stop
        -    <br />
        -  </p>
        -);
        +done(); // eslint-disable-next-line
        -last();
        "#,
    );
}

#[test]
fn java() {
    check(
        "A.java",
        r#"
        +package a;
        +/** Documents. */
        -
        -@Table(
        -    name = "it's")
        -class A {
        +  String text = """
        -    // inside \"""
        -    \u00e9 \\u0022 " ""\\""";
        +  char quote = '"', slash = '\\'; /* one /* two */
        +  int last;
        -}
        "#,
    );
}

#[test]
fn kotlin() {
    check(
        "a.kt",
        r#"
        +val raw = """C:\ ${list.map { """
        -  $it""" }} "quoted""""
        +val plain = "\${ ${name["}"]}" + '"'
        +val price = $$"""${ $${
        -  amount }"""
        +/* one /* two */
        -still */
        -@Test
        -fun `it's fine`() {}
        +done()
        "#,
    );
}

#[test]
fn csharp() {
    check(
        "A.cs",
        r#"
        +#region It's "open
        +var path = @"C:\""
        -\" + $"{{ {row["key"]:0'0} {(a ? "}" : '"')}" + "";
        +var both = $@"""{name}
        -";
        +var raw = $$""""
        -  { """ {{Call("""" } """")}}
        -  """";
        +[Fact]
        -void Run(int @class) {}
        +#endregion
        "#,
    );
}

#[test]
fn a_comment_that_only_mentions_a_step_is_no_marker() {
    let found = |line: &str| marker::step(Language::Python, format!("# rgt:0123456789ab{line}").as_bytes()).is_some();
    assert_eq!([" [claude]", " [claude opus] (further down)"].map(found), [true; 2]);
    assert_eq!(["", " is wrong", " [claude] FIXME", " [claude got this wrong]"].map(found), [false; 4]);
}

#[test]
fn shell() {
    check(
        "script",
        r#"
        -#!/usr/bin/env bash
        +cat <<-'ONE' - <<TWO # it's
        -	first
        -	ONE
        -second
        -TWO
        +echo "$(case $1 in a) echo ")
        -";; esac)" ${#name} $((1 << 2)) $'\'' a#'
        -b'
        +[[ -n $a &&
        -   -n $b ]]
        +exec 2>&1
        +exit 0
        -payload '
        "#,
    );
}

#[test]
fn toml() {
    check(
        "a.toml",
        r#"
        +path = 'C:\'
        +text = """
        -quoted""""
        +inline = { list = [
        -  1,
        -] }
        +[table]
        "#,
    );
}

#[test]
fn what_is_not_understood_is_left_alone() {
    for name in ["a.json", "a.md", "a.yaml", "a.php", "Makefile", "notes"] {
        assert!(Source::new(name.as_bytes(), b"text\n").is_none());
    }
    assert!(Source::new(b"a.sh", b"#!/bin/zsh\n").is_none() && Source::new(b"a.c", b"\"\x83\x5c\"\n").is_none());
    let deep = "`${".repeat(100_000);
    let unsure = [
        ("a.py", "a = '''\nb\n"),
        ("a.py", "a = 1\rb = 2\n"),
        ("a.c", "/\\\n* a\nb */\n"),
        ("a.js", "{}\n/`/.test(a)\nb = '`'\n"),
        ("a.js", &deep),
        ("a.ts", "<?xml version=\"1.0\"?>\n<TS/>\n"),
        ("a.rs", "fn a() {\n"),
        ("A.java", "String a = \\u0022\\u0022\\u0022\nb\n\\u0022\\u0022\\u0022;\n"),
        ("A.java", "// \\uu000a /*\nint a; // */\n"),
        ("A.cs", "#if OFF\n@\"\n#endif\nvar a = @\"\ntext\n\"; // \"\n"),
        ("a.sh", "cat <<END\nnever ended\n"),
    ];
    unsure.iter().for_each(|(name, text)| assert!(marked_everywhere(name, text.as_bytes()).is_err(), "{text:.40}"));
}

#[test]
fn a_marker_moves_up_or_else_down_or_is_left_out() {
    let (one, two) = (note(1), note(2));
    let text = format!("#!/bin/sh\n# Greets.\n\ncat <<END\nhello\n{}world\nEND\n", "\n".repeat(REACH));
    let source = Source::new(b"a.sh", text.as_bytes()).unwrap();
    let mut notes = vec![None; source.lines.len()];
    notes[..4].fill(Some(&one));
    (notes[4], notes[5 + REACH]) = (Some(&two), Some(&one));
    let Marked { edited, skipped, .. } = source.marked(&notes).unwrap();
    let expected = "#!/bin/sh\n# Greets.\n\n# rgt:000000000001 [claude model-1-----]\n\
        # rgt:000000000002 [claude model-1-----] (further down)\ncat <<END\n";
    assert_eq!(String::from_utf8_lossy(&edited.bytes[..expected.len()]), expected);
    assert_eq!(skipped, [5 + REACH]);
}

/// For `tests/bench/markers.py`, which lists the files in `$FOLDER/list` and finds copy N in `$FOLDER/N/`.
#[test]
#[ignore = "it needs files from outside the project"]
fn mark_every_safe_line() {
    let folder = PathBuf::from(std::env::var_os("FOLDER").unwrap());
    for (number, path) in std::fs::read_to_string(folder.join("list")).unwrap().lines().enumerate() {
        let name = Path::new(path).file_name().unwrap().to_str().unwrap();
        match marked_everywhere(name, &std::fs::read(path).unwrap()) {
            Ok(None) => {}
            Ok(Some(marked)) => {
                std::fs::create_dir(folder.join(number.to_string())).unwrap();
                std::fs::write(folder.join(number.to_string()).join(name), marked).unwrap();
            }
            Err(Unsure(line)) => println!("unsure at {path}:{}", line + 1),
        }
    }
}
