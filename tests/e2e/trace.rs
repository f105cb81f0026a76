//! `rgt trace`, on what real tools printed for the programs in `tests/fixtures/traces/project`.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::rig::{Agent, Sandbox, column};

const PYTEST: &str = "shop/prices.py:5 shop/prices.py:9 tests/test_prices.py:5 tests/test_prices.py:9";
const NODE_TEST: &str = "web/my cart/cart.mjs:2 web/cart.test.mjs:5";
const GO_TEST: &str = "stock/stock.go:8 depot/stock_test.go:6 stock/stock_test.go:6 stock/stock_test.go:10";
const JUNIT: &str =
    "java/src/main/java/com/example/shop/Basket.java:6 java/src/test/java/com/example/shop/BasketTest.java:6";

/// Each output, and the lines that it names, the nearest to a failure first.
const OUTPUTS: [(&str, &str); 20] = [
    ("pytest.txt", PYTEST),
    ("pytest-colour.txt", PYTEST),
    ("pytest.xml", PYTEST),
    ("python.txt", "shop/prices.py:9 tools/my scripts/split bill.py:3"),
    (
        "cargo-test.txt",
        "till/src/lib.rs:2 till/src/lib.rs:6 till/tests/coins.rs:3 till/tests/coins.rs:8 till/tests/coins.rs:2 till/tests/coins.rs:7",
    ),
    ("rustc.txt", "till/broken.rs:3"),
    ("go-test.txt", GO_TEST),
    ("go-test.json", GO_TEST),
    ("go-test-trimpath.txt", "stock/stock.go:8 stock/stock_test.go:6 stock/stock_test.go:10"),
    ("node.txt", "web/index.js:3"),
    ("node-test.txt", "web/my cart/cart.mjs:2 web/cart.test.mjs:5 web/cart.test.mjs:4"),
    ("node-test.xml", NODE_TEST),
    ("tsc.txt", "web/total.ts:2"),
    ("tsc-pretty.txt", "web/total.ts:2"),
    (
        "java.txt",
        "java/src/main/java/com/example/shop/Basket.java:6 java/src/main/java/com/example/shop/Basket.java:11",
    ),
    ("javac.txt", "java/Broken.java:2"),
    ("junit.txt", JUNIT),
    ("junit.xml", JUNIT),
    ("gcc.txt", "native/scale.h:1 native/scale.c:5 native/scale.c:1 native/scale.c:4"),
    ("clang.txt", "native/scale.h:1 native/scale.c:5 native/scale.c:1"),
];

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/traces").join(name)
}

fn output(name: &str) -> String {
    std::fs::read_to_string(fixture("output").join(name)).unwrap()
}

fn project() -> Sandbox {
    let sandbox = Sandbox::bare();
    sandbox.sh(&format!(
        "cp -R '{}/.' . && git init -q && git add -A && git commit -qm start",
        fixture("project").display()
    ));
    sandbox.ok(&["init", "--agent", "claude"]);
    sandbox
}

fn trace(sandbox: &Sandbox, input: impl AsRef<[u8]>, more: &str) -> Value {
    sandbox.write("../input", input);
    serde_json::from_str(&sandbox.sh(&format!("rgt trace --json {more} < ../input"))).unwrap()
}

fn places(trace: &Value) -> String {
    let place = |location: &Value| format!("{}:{}", location["path"].as_str().unwrap(), location["line"]);
    Vec::from_iter(trace["locations"].as_array().unwrap().iter().map(place)).join(" ")
}

#[test]
fn the_output_of_real_tools_is_placed_however_it_was_saved() {
    let sandbox = project();
    assert_eq!(fixture("output").read_dir().unwrap().count(), OUTPUTS.len());
    for (name, expected) in OUTPUTS {
        let text = output(name);
        let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        let mut forms = vec![
            ("as printed", text.clone().into_bytes()),
            ("from this folder", text.replace("/tmp/ci/shop", sandbox.work.to_str().unwrap()).into()),
            ("from PowerShell", windows.encode_utf16().flat_map(u16::to_le_bytes).collect()),
        ];
        if name.ends_with(".txt") {
            let stamped: String = text.lines().map(|line| format!("2027-01-02T03:04:05.6789012Z {line}\n")).collect();
            forms.push(("from GitHub", stamped.replace("/tmp/ci/shop", "/home/runner/work/shop/shop").into()));
            forms.push((
                "from Windows",
                windows.replace("file:///tmp", "file:///D:").replace("/tmp/ci/", r"D:\ci\").into(),
            ));
        }
        for (form, input) in forms {
            let found = trace(&sandbox, input, "");
            assert_eq!(places(&found), expected, "{name} {form}");
            assert_eq!(found["unplaced"], serde_json::json!([]), "{name} {form}");
        }
    }
}

#[test]
fn the_session_at_the_innermost_frame_is_likeliest() {
    let source = |file| std::fs::read_to_string(fixture("project").join(file)).unwrap();
    let [code, test] = ["shop/prices.py", "tests/test_prices.py"].map(source);
    let sandbox = Sandbox::with(&[("shop/prices.py", &code.replace("total / people", "0.0"))]);
    let (mut coder, mut tester) = (Agent::start(&sandbox), Agent::start(&sandbox));
    coder.prompt("Split the bill").edit("shop/prices.py", "0.0", "total / people");
    tester.prompt("Test the prices").write("tests/test_prices.py", &test);

    let found = sandbox.json(&["trace", fixture("output/pytest.txt").to_str().unwrap()]);
    let [sessions, locations] = ["sessions", "locations"].map(|list| found[list].as_array().unwrap());
    assert_eq!(column(sessions, "session"), [&coder.session, &tester.session]);
    assert_eq!(column(locations, "prompt"), ["Split the bill", "", "Test the prices", "Test the prices"]);
    assert_eq!(locations[1]["commit"]["summary"], "start");
    assert_eq!(found["in_libraries"], 3);
    let shown = sandbox.sh(&format!("cd tests && rgt trace '{}'", fixture("output/python.txt").display()));
    assert!(shown.contains("No recorded session wrote"), "{shown}");
    let shown = sandbox.sh(&format!("cd tests && rgt trace '{}'", fixture("output/pytest.txt").display()));
    assert!(shown.starts_with("Likeliest claude") && shown.contains("rgt why ../shop/prices.py:5"), "{shown}");
}

#[test]
fn a_line_that_has_changed_since_is_not_blamed_on_its_new_author() {
    let sandbox = project();
    let mut agent = Agent::start(&sandbox);
    let before = agent.prompt("Look").bash("ls");
    agent.prompt("Rework").edit(
        "shop/prices.py",
        "    return total / people\n",
        "    if people:\n        return 1\n    return 0\n",
    );
    let found = trace(&sandbox, output("pytest.txt"), "");
    assert_eq!(places(&found), "shop/prices.py:11 tests/test_prices.py:5 tests/test_prices.py:9");
    assert_eq!((&found["locations"][0]["moved_from"], &found["unplaced"][0]["reason"]), (&9.into(), &"changed".into()));
    assert_eq!(found["sessions"], serde_json::json!([]));
    assert_eq!(places(&trace(&sandbox, output("pytest.txt"), &format!("--at {}", before.id))), PYTEST);
}

#[test]
fn another_project_on_this_machine_is_not_this_one() {
    let sandbox = Sandbox::with(&[("src/a.py", "one\n"), ("src/b.py", "key = 'AKIAIOSFODNN7ABCDEFG'\n")]);
    sandbox.write("../other/src/a.py", "two\n");
    let found = trace(&sandbox, format!("{}/other/src/a.py:1: no\nsrc/b.py:1: no\n", sandbox.root.display()), "");
    assert_eq!(places(&found), "src/b.py:1");
    assert!(found["locations"][0]["text"].as_str().unwrap().contains("[masked:"), "{found}");
}

#[test]
fn nothing_found_is_no_error_and_a_missing_file_is() {
    let sandbox = Sandbox::with(&[("a.py", "one\n")]);
    assert_eq!(places(&trace(&sandbox, b"all passed \xff\0 at example.com:443", "")), "");
    assert!(sandbox.ok(&["trace"]).contains("No line of this workspace"));
    assert!(sandbox.fails(&["trace", "gone.log"]).contains("cannot read gone.log"));
}
