//! Lines, their keys, and which of them stay through real edits.

use super::super::*;
use super::{check, describe};

#[test]
fn lines_end_at_lf_only() {
    assert_eq!(split(b"a\rb\r\n\nc"), [&b"a\rb\r\n"[..], b"\n", b"c"]);
    assert_eq!([count(b""), count(b"a"), count(b"a\n"), count(b"a\nb")], [0, 1, 1, 2]);
    check("a\rb\nc\n", "a\rb\nnew\nc\n", "=0 + =1");
}

#[test]
fn binary_means_an_early_nul() {
    assert!(is_binary(b"a\0b"));
    assert!(!is_binary(b"caf\xe9"));
    assert!(!is_binary(&[[b'a'; 8000].as_slice(), b"\0"].concat()));
}

#[test]
fn fingerprints_never_change() {
    assert_eq!(key(b"\xEF\xBB\xBF\t a  b \r\n"), b"a  b");
    // The first eight bytes of BLAKE3's published hash of no input.
    assert_eq!(fingerprint(b" \r\n").to_le_bytes(), [0xaf, 0x13, 0x49, 0xb9, 0xf5, 0xf9, 0xa1, 0xa6]);
}

#[test]
fn trivial_lines_weigh_nothing() {
    for line in ["", " \n", "}", "});", "else:", "end", "return", "pass", "break;", "} else {"] {
        assert!(is_trivial(line.as_bytes()) && weight(line.as_bytes()) == 0, "{line}");
    }
    assert_eq!(["return x", "x", "é = 1;"].map(|line| weight(line.as_bytes())), [7, 1, 3]);
}

#[test]
fn empty_files() {
    check("", "", "");
    check("", "a\n", "+");
    assert_eq!(carry(b"a\n", b"").removed, [true]);
}

#[test]
fn an_inserted_function_is_new_from_its_first_line_to_its_last() {
    check(
        "mod m;\n\n#[test]\nfn b() {\n}\n",
        "mod m;\n\n#[test]\nfn a() {\n}\n\n#[test]\nfn b() {\n}\n",
        "=0 =1 + + + + =2 =3 =4",
    );
}

#[test]
fn pins_decide_among_repeated_lines() {
    let within = |head, tail| describe(&carry_within(b"x\nx\n", b"x\nx\nx\n", head, tail));
    assert_eq!([within(0, 2), within(1, 1), within(2, 0), within(9, 9)], ["+ =0 =1", "=0 + =1", "=0 =1 +", "=0 =1 +"]);
    assert_eq!(describe(&carry_within(b"a\nb\nc\n", b"a\nx\nc\n", 3, 3)), "=0 + =2");
}

#[test]
fn a_brace_between_small_edits_stays() {
    check("if a {\n  one();\n}\ntwo();\n", "if b {\n  uno();\n}\ndos();\n", "+ + =2 +");
}

#[test]
fn a_brace_between_rewrites_stays_only_under_its_heading() {
    let before = "fn f() {\n  a();\n  b();\n  c();\n}\n\nd();\ne();\ng();\n";
    check(before, "fn f() {\n  p();\n  q();\n  r();\n}\n\ns();\nt();\nu();\n", "=0 + + + =4 =5 + + +");
    check(before, "while z {\n  p();\n  q();\n  r();\n}\n\ns();\nt();\nu();\n", "+ + + + + + + + +");
}

#[test]
fn a_blank_line_stays_through_a_rename_all_around_it() {
    let before = "load(x, first)\nparse(x, second)\nmerge(x, third)\n\nscale(x, first)\nflush(x, second)\nroute(x)\n";
    check(before, &before.replace('x', "y"), "+ + + =3 + + +");
}

#[test]
fn a_blank_line_stays_between_insertions() {
    check("top\n\nmiddle\nold\n", "top\na\nb\nc\n\nd\ne\nf\nmiddle\nnew\n", "=0 + + + =1 + + + =2 +");
}

#[test]
fn align_pairs_equal_keys_only() {
    let aligned = align("\u{feff}a\nb c\nd\n".as_bytes(), b"a\r\nnew\nbc\n  d");
    assert_eq!(aligned, [Some(0), None, None, Some(2)]);
}

#[test]
fn predecessors() {
    let (before, after) =
        (b"top\nlimit = 10\nretry(twice)\nend\n", b"top\nfresh()\nretry(thrice)\nlimit = 20\nend\nmore\n");
    let found: Vec<_> = (0..7).map(|line| likeliest_predecessor(before, after, &carry(before, after), line)).collect();
    assert_eq!(found, [None, None, Some(2), Some(1), None, None, None]);
    let (before, after) = (b"top\nold\nend\n", b"top\nunlike\nend\n");
    assert_eq!(likeliest_predecessor(before, after, &carry(before, after), 1), Some(1));
}

#[test]
fn similarity_weighs_lines() {
    assert_eq!(similarity(b"abc\ndef\n", b"  def\r\nabc"), 1.0);
    assert_eq!(similarity(b"abc\ndef\n}\n", b"abc\nxyz\n}\n"), 0.5);
    assert_eq!(similarity(b"abc\n}\n", b"xyz\n}\n"), 0.0);
}
