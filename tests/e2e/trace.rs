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
    assert_eq!(trace(&sandbox, "/home/runner/work/_actions/a/b/v4/src/a.py:1: no", "")["in_libraries"], 1);
    assert!(found["locations"][0]["text"].as_str().unwrap().contains("[masked:"), "{found}");
}

#[test]
fn nothing_found_is_no_error_and_a_missing_file_is() {
    let sandbox = Sandbox::with(&[("a.py", "one\n")]);
    assert_eq!(places(&trace(&sandbox, b"all passed \xff\0 at example.com:443", "")), "");
    assert!(sandbox.ok(&["trace"]).contains("No line of this workspace"));
    assert!(sandbox.fails(&["trace", "gone.log"]).contains("cannot read gone.log"));
}

/// Each place with its weight, the heaviest first.
fn weighed(sandbox: &Sandbox, text: &str) -> String {
    let found = trace(sandbox, text, "");
    let describe = |it: &Value| format!("{}:{} {}", it["path"].as_str().unwrap(), it["line"], it["weight"]);
    Vec::from_iter(found["locations"].as_array().unwrap().iter().map(describe)).join(", ")
}

/// The files have nine lines each.
fn with_files(names: &[&str]) -> Sandbox {
    let text = "x\n".repeat(9);
    Sandbox::with(&Vec::from_iter(names.iter().map(|name| (*name, text.as_str()))))
}

#[test]
fn quoted_code_says_which_folder_the_tests_ran_in() {
    let sandbox = with_files(&["src/a.js", "src/b.js", "web/src/b.js"]);
    sandbox.write("web/src/a.js", "x.at(0)\n  return a.get(1);\n");
    let jest = "      1 | x.at(0)\n    > 2 |   return a.get(1);\n        |   ^\n\n      at g (node_modules/x/i.js:9:1)\n      \
        at f (src/a.js:2:14)\n      at Object.f (src/b.js:2:19)\n\n      at other (src/b.js:1:1)";
    let found = trace(&sandbox, jest, "");
    assert_eq!(places(&found), "web/src/a.js:2 web/src/b.js:2");
    assert_eq!(found["unplaced"][0]["reason"], "ambiguous");
    let vitest = " ❯ g src/b.js:2:1\n ❯ f src/a.js:2:14\n      1| x.at(0)\n      2|   return a.get(1);\n       |   ^";
    assert_eq!(places(&trace(&sandbox, vitest, "")), "web/src/b.js:2 web/src/a.js:2");
    // With a twin it is unknown which of the two ran, but the root's files did not.
    sandbox.sh("cp -R web admin");
    assert_eq!(places(&trace(&sandbox, vitest, "")), "");
}

#[test]
fn code_and_addresses_in_a_traceback_are_no_frames() {
    let sandbox = with_files(&["a.c"]);
    sandbox.write("a.py", "f(x.get(1), x[a.start:3])\n");
    sandbox.write("b.py", "self.c(1, 2)\n");
    let text =
        ">   f(x.get(1), x[a.start:3])\n\na.py:1: \n_ _ _\n\n>   self.c(1, 2)\nE   no db.local:5432\n\nb.py:1: OSError";
    assert_eq!(weighed(&sandbox, text), "b.py:1 1.0, a.py:1 0.5");
    sandbox.write("b.py", "rewritten since\n");
    assert_eq!(weighed(&sandbox, text), "a.py:1 1.0");
    assert_eq!(weighed(&sandbox, "a.c(3): warning C4101: no\na.c(4,1) : fatal error C1: no"), "a.c:4 1.0, a.c:3 0.05");
}

#[test]
fn what_was_logged_or_skipped_is_no_failure() {
    let sandbox = with_files(&["log.py", "a.js", "a.go"]);
    assert_eq!(weighed(&sandbox, "WARNING  django.request:log.py:2 Not Found\nSKIPPED [1] log.py:8: later"), "");
    let jest = "  console.log\n    hi\n\n      at log (a.js:2:11)\n\n  ● adds\n\n      at f (a.js:3:14)";
    assert_eq!(weighed(&sandbox, jest), "a.js:3 1.0, a.js:2 0.05");
    let go = "=== RUN   TestA\n    a.go:3: hi\n--- PASS: TestA (0.00s)\n=== RUN   TestB\n    a.go:4: no\n--- FAIL: TestB (0.00s)";
    assert_eq!(weighed(&sandbox, go), "a.go:4 1.0, a.go:3 0.05");
}

#[test]
fn a_cause_outweighs_the_error_that_wraps_it() {
    let sandbox = with_files(&["M.java", "a.py"]);
    let java = "AException: a\n\tat M.mid(M.java:5)\nCaused by: BException: b\n\tat M.low(M.java:3)";
    assert_eq!(weighed(&sandbox, java), "M.java:3 1.0, M.java:5 0.4");
    let python = "a.py:4: ValueError\n\nThe above exception was the direct cause of the following exception:\n\n\
        a.py:5: \na.py:6: RuntimeError\n____ test_next ____\na.py:9: KeyError";
    assert_eq!(weighed(&sandbox, python), "a.py:4 1.0, a.py:9 1.0, a.py:6 0.4, a.py:5 0.2");
    assert_eq!(weighed(&sandbox, "a.py:1: KeyError: a\na.py:2: assert 1 == 2"), "a.py:1 1.0, a.py:2 1.0");
}

#[test]
fn a_doctest_fails_at_its_example_and_not_at_the_line_that_is_printed() {
    let text = "---- src/lib.rs - d (line 7) stdout ----\nthread 'main' panicked at src/lib.rs:5:1:\n\
        ---- t stdout ----\nthread 't' panicked at src/lib.rs:3:5:";
    assert_eq!(places(&trace(&with_files(&["src/lib.rs"]), text, "")), "src/lib.rs:7 src/lib.rs:3");
}
