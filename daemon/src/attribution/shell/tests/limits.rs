//! Input that is malformed, or would take without end, is opaque.

use std::path::Path;

use super::{check, script};

#[test]
fn malformed() {
    check(&[("touch a; echo 'b", "?"), ("touch a; fi", "?"), ("echo $(a", "?"), ("touch \u{FDD1}", "?")]);
    check(&[("cat <<'' ", ""), ("cat <<", "?"), ("sh -c 'if'; touch a", "a ?")]);
}

#[test]
fn excessive() {
    let nest = |open: &str, close: &str, depth: usize| format!("{}rm a{}", open.repeat(depth), close.repeat(depth));
    for depth in [60, 20_000] {
        for (open, close) in [
            ("(", ")"),
            ("( ", " )"),
            ("{ ", "; }"),
            ("echo $(", ")"),
            ("echo \"${a:-", "}\""),
            ("cat <(", ")"),
            ("if true; then ", "; fi"),
            ("case a in a) ", " ;; esac"),
            ("for a in 1 2 3; do ", "; done"),
            ("a[", "]"),
            ("eval ", ""),
            ("env ", ""),
            ("xargs ", ""),
        ] {
            check(&[(&nest(open, close, depth), "?"), (&nest(open, "", depth), "?")]);
        }
    }
    check(&[
        ("f() { f; f; }; f", "?"),
        (&format!("a=b; {} touch $a", "a=$a$a; ".repeat(99)), "?"),
        (&format!("touch {}", "{a,b}".repeat(99)), "?"),
        (&"touch a\n".repeat(200_000), "?"),
    ]);
}

#[test]
fn a_large_document_is_understood() {
    let text = "let (a, b) = $(c) << '';\n".repeat(40_000);
    assert_eq!(script(&format!("cat > a <<'EOF'\n{text}EOF")).targets[0].text, Some(text));
}

#[test]
fn any_mix_of_syntax_is_answered() {
    let parts: Vec<&str> =
        "( ) (( )) $( ${ } { ` ' \" \\ \n ; ;; & | < > << <<- >& [[ ]] [ ] * ~ = $ $' # % , .. / - é 1 a \
        EOF if then fi for in do done case esac while eval cd cp sed -i find -exec xargs -I printf git sh -c f()"
            .split(' ')
            .collect();
    let mut state = 1_usize;
    let mut next = |bound: usize| {
        state = state.wrapping_mul(1_103_515_245).wrapping_add(12_345);
        (state >> 12) % bound
    };
    for _ in 0..20_000 {
        let command: String = (0..next(12)).flat_map(|_| [parts[next(parts.len())], [" ", " ", ""][next(3)]]).collect();
        for target in script(&command).targets {
            assert!(target.anchor().is_absolute(), "{command}");
            target.covers(Path::new("/w/a"));
        }
    }
}
