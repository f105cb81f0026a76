//! What counts as reformatting, and what does not.

use super::{carry, check};

#[test]
fn endings_and_indentation() {
    check("a = 1\nb = 2\n", "a = 1\r\nb = 2\r\n", "~0 ~1");
    check("a = 1\nb = 2", "a = 1\nb = 2\n", "=0 ~1");
    check("\u{feff}a = 1\n", "a = 1\n", "~0");
    check("if a:\n  b()\n\n  c()\n", "if a:\n\tb()  \n\n\tc()\n", "=0 ~1 =2 ~3");
}

#[test]
fn spaces_between_tokens() {
    check("x=f( a,b )+-1\n", "x = f(a, b) + -1\n", "~0");
    check("x = 1 #note\n", "x = 1  # note\n", "~0");
}

#[test]
fn wrapping() {
    check("x = f(a, b)\n", "x = f(\n    a,\n    b,\n)\n", "~0 ~0 ~0 ~0");
    check("f(\n    a,\n    longest,\n)\n", "f(a, longest)\n", "~2");
    check("f(first, b,\n  c, fourth)\n", "f(\n  first,\n  b, c,\n  fourth)\n", "~0 ~0 ~0 ~1");
    check("fn f<'a>(x: &'a str, y: &'a str) {\n", "fn f<'a>(\n  x: &'a str,\n  y: &'a str,\n) {\n", "~0 ~0 ~0 ~0");
    check("make \\\n  everything\n", "make everything\n", "~1");
    check("f(a, b) // note\n", "f(\n  a,\n  b,\n) // note\n", "~0 ~0 ~0 ~0");
}

#[test]
fn joined_lines_are_not_removed() {
    assert_eq!(carry(b"f(\n  a,\n)\ngone()\n", b"f(a)\n").removed, [false, false, false, true]);
}

#[test]
fn quotes() {
    check("say('hi', b'x')\n", "say(\"hi\", b\"x\")\n", "~0");
    check(r"say('it\'s')", r#"say("it's")"#, "~0");
    check(r#"say("a \"b\"")"#, r#"say('a "b"')"#, "~0");
    check("'''Text\nmore'''\n", "\"\"\"Text\nmore\"\"\"\n", "~0 ~1");
}

#[test]
fn trailing_commas() {
    check("x = [\n  one,\n  two\n]\n", "x = [\n  one,\n  two,\n]\n", "=0 =1 ~2 =3");
    check("f(\n  a // why\n  // more\n)\n", "f(\n  a, // why\n  // more\n)\n", "=0 ~1 =2 =3");
    check("f(\n  a\n) unique\n", "f(\n  a,\n) unique\n", "=0 ~1 =2");
}

#[test]
fn a_comma_for_an_appended_element_is_a_change() {
    check("x = [\n  one,\n  two\n]\n", "x = [\n  one,\n  two,\n  three\n]\n", "=0 =1 + + =3");
}

#[test]
fn any_other_change_takes_the_line() {
    for (before, after) in [
        ("foo bar", "foobar"),
        ("f(a, b)", "f(b, a)"),
        ("f(a, b)", "f(a b)"),
        ("f(a)", "f(a);"),
        ("f(a)", "// f(a)"),
        ("f(a)", "f('a')"),
        ("a - -b", "a--b"),
        ("make all", "make all \\"),
        ("say(`a, b`)", "say(`a,b`)"),
        ("say('a b')", "say('a  b')"),
        ("say(f'a, b')", "say(f'a,b')"),
        (r#"say("a, b")"#, r#"say("a,b")"#),
        (r#"say("[a,]")"#, r#"say("[a]")"#),
        (r#"say("a\n")"#, r#"say("a\\n")"#),
        (r#"say("two, lines"#, r#"say("two,lines"#),
    ] {
        check(before, after, "+");
    }
}

#[test]
fn spaces_in_a_long_string_are_text() {
    check("x = '''\nfirst\na, b\n'''\n", "x = '''\nfirst\na,b\n'''\n", "=0 =1 + =3");
}

#[test]
fn joining_code_onto_a_comment_is_a_change() {
    check("// note\nrun()\n", "// note run()\n", "+");
    check("# note run()\n", "# note\nrun()\n", "+ +");
}

#[test]
fn a_group_with_one_changed_token_is_new_throughout() {
    check("x = f(a, b)\n", "x = f(\n    a,\n    c,\n)\n", "+ + + +");
}

#[test]
fn edits_beside_reformatted_lines() {
    check("a=1\nb=2\nc=f(x, y)\n", "a = 1\nb = 3\nc = 0\nc = f(\n  x, y\n)\n", "~0 + + ~2 ~2 ~2");
}

#[test]
fn a_bracket_that_the_diff_pins_inside_a_rewrapped_group() {
    check("f(\n  a\n)\ng(b)\n", "f(a)\ng(\n  b\n)\n", "~0 ~3 ~3 ~3");
}

#[test]
fn wrapping_a_block_and_unwrapping_it() {
    let bare = "fn f() {\n  for x in y {\n    g(x);\n  }\n}\n";
    let wrapped = "fn f() {\n  if c {\n    for x in y {\n      g(x);\n    }\n  }\n}\n";
    check(bare, wrapped, "=0 + ~1 ~2 ~3 + =4");
    check(wrapped, bare, "=0 ~2 ~3 ~4 =6");
}

#[test]
fn a_line_is_not_taken_for_its_twin_at_another_depth() {
    check(
        "a {\n  x();\n  b {\n    x();\n  }\n}\n",
        "a {\n    x();\n    b {\n        x();\n    }\n}\n",
        "=0 ~1 ~2 ~3 ~4 =5",
    );
}

#[test]
fn long_files_with_and_without_distinctive_lines() {
    for variety in [1, 7, 1000] {
        let before: String = (0..1000).map(|n| format!("call{}(a, b)\n", n % variety)).collect();
        let after = before.replace('(', "(\r\n\t").replace(')', ",\r\n)");
        let sources: Vec<_> = carry(before.as_bytes(), after.as_bytes()).fates.iter().map(|f| f.source()).collect();
        assert_eq!(sources, (0..3000).map(|n| Some(n / 3)).collect::<Vec<_>>());
    }
}
