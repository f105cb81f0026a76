//! Sessions in a file.

use super::*;

#[test]
fn a_bundle_explains_its_sessions_lines_in_another_home() {
    let ann = Sandbox::with(&[("cart.rs", CART)]);
    let mut agent = Agent::start(&ann);
    agent.prompt("what does count do?").say("It counts.");
    agent.prompt("add a total").edit("cart.rs", "fn end", "fn total() {\n    check(items);\n}\n\nfn end");
    agent.stop();
    let (second, _) = (work(&ann, "add a refund", "refund.rs"), work(&ann, "not chosen", "other.rs"));
    assert!(ann.fails(&["bundle", &second, "-o", "cart.rs"]).contains("is no bundle"));
    ann.ok(&["bundle", &agent.session, &second, "-o", "../work.rgt"]);
    let bundle = ann.read("../work.rgt");
    assert!(!bundle.contains("not chosen") && !bundle.contains(ann.root.to_str().unwrap()));

    let bo = Sandbox::with(&[("cart.rs", &ann.read("cart.rs")), ("refund.rs", &ann.read("refund.rs"))]);
    bo.write("../cut.rgt", &bundle[..bundle.len() - 20]);
    let imported = bo.json(&["import", "../cut.rgt"]);
    assert_eq!([&imported["agents"][0]["sessions"], &imported["skipped"][0]["line"]], [1, 3]);
    bo.write("../saved.rgt", format!("\u{feff}{}", bundle.trim_end().replace('\n', "\r\n")));
    let imported = bo.json(&["import", "../saved.rgt"]);
    assert_eq!([&imported["agents"][0]["sessions"], &imported["agents"][0]["known"]], [1, 1]);
    for file in ["cart.rs", "refund.rs"] {
        assert_eq!(bo.authors(file), ann.authors(file));
    }
    assert_eq!(bo.ok(&["transcript", &agent.session]).matches("It counts.").count(), 1);
    assert_eq!((&ann.json(&["import", "../work.rgt"])["agents"][0]["known"], sessions(&ann).len()), (&2.into(), 3));
}

#[test]
fn lines_that_a_bundle_tells_of_twice_count_once() {
    let ann = Sandbox::with(&[]);
    let mut agent = Agent::start(&ann);
    agent.prompt("write").write("a.rs", "fn first() {\n    one();\n}\n\nfn second() {\n    two();\n}\n");
    agent.prompt("change").edit("a.rs", "fn first() {\n    one();\n", "fn premier() {\n    un();\n");
    agent.prompt("rename").bash("mv a.rs b.rs");
    agent.stop();
    ann.ok(&["bundle", &agent.session, "-o", "../work.rgt"]);
    let bo = Sandbox::with(&[("b.rs", &ann.read("b.rs"))]);
    bo.ok(&["import", ann.root.join("work.rgt").to_str().unwrap()]);
    assert_eq!(bo.authors("b.rs"), ann.authors("b.rs"));
    assert_eq!([&ann, &bo].map(|clone| clone.json(&["stats"])["total"]["lines"]["written"].clone()), [9, 9]);
}
