//! `rgt find` on live steps.

use serde_json::json;

use super::hits;
use crate::rig::{Agent, Sandbox, column};

const CODE: &str =
    "def total(items, rate):\n    net = sum(item.price for item in items)\n    return round(net * (1 + rate), 2)\n";

/// Each hit as its prompt, or else its origin, and its score.
#[track_caller]
fn writers(sandbox: &Sandbox, code: &str) -> Vec<(String, f64)> {
    let writer = |hit: serde_json::Value| {
        (hit["prompt"].as_str().or(hit["origin"].as_str()).unwrap().to_owned(), hit["score"].as_f64().unwrap())
    };
    hits(sandbox, &["find", code]).into_iter().map(writer).collect()
}

#[test]
fn deleted_code_is_found_in_any_layout_from_any_input() {
    let sandbox = Sandbox::with(&[("a.py", "import math\n")]);
    let mut agent = Agent::start(&sandbox);
    let call = agent.prompt("add a total").edit("a.py", "math\n", &format!("math\n{CODE}"));
    agent.prompt("remove it").edit("a.py", CODE, "");
    let wrapped = "def total(\r\n\titems,\r\n\trate,\r\n):\r\n\tnet=sum(item.price\r\n for item in items)\r\n\treturn round(net*(1+rate),2)";
    let found = sandbox.json(&["find", wrapped]);
    let [hit] = &found["hits"].as_array().unwrap()[..] else { panic!("{found}") };
    assert_eq!(
        ["tool_call_id", "path", "line", "score", "text"].map(|field| hit[field].clone()),
        [json!(call.id), json!("a.py"), json!(2), json!(1.0), json!(CODE.trim_end())]
    );
    sandbox.write("../snippet", format!("\u{feff}{wrapped}"));
    for command in ["rgt find --json < ../snippet", "rgt find --json --file ../snippet"] {
        assert_eq!(serde_json::from_str::<serde_json::Value>(&sandbox.sh(command)).unwrap(), found);
    }
    assert!(sandbox.ok(&["find", CODE]).contains("100% · a.py:2 · claude"));
    assert!(sandbox.ok(&["find", "print(unheard_of)"]).starts_with("No step"));
    assert!(sandbox.fails(&["find"]).contains("no code to look for"));
    assert_eq!(sandbox.rgt(&["find", "a.py"]).status.code(), Some(2));
}

#[test]
fn the_same_comes_before_the_close_and_the_parts() {
    let sandbox = Sandbox::with(&[]);
    let mut agent = Agent::start(&sandbox);
    agent.prompt("same").write("a.py", CODE);
    agent.prompt("close").write("b.py", &CODE.replace("net", "amount"));
    agent.prompt("part").write("c.py", "return round(net * (1 + rate), 2)\n");
    agent.prompt("other").write("d.py", "def count(items):\n    return sum(1 for item in items)\n");
    let found = writers(&sandbox, CODE);
    assert_eq!(Vec::from_iter(found.iter().map(|hit| &hit.0)), ["same", "close", "part"]);
    assert!(found[0].1 == 1.0 && (0.7..1.0).contains(&found[1].1) && found[2].1 < 0.5, "{found:?}");
    assert_eq!(column(&hits(&sandbox, &["find", CODE, "--path", "b.py"]), "prompt"), ["close"]);
}

#[test]
fn only_the_step_that_wrote_it_is_named() {
    let sandbox = Sandbox::with(&[("old.py", "baseline_value = compute(1)\n")]);
    let mut agent = Agent::start(&sandbox);
    agent.prompt("generate").bash("printf 'generated_%s = compute(%d)\\n' value 7 > gen.py");
    agent.prompt("write").write("a.py", CODE);
    agent.prompt("rewrite").write("a.py", &format!("{CODE}extra = True\n"));
    agent.prompt("move").bash("mv a.py b.py; mv old.py older.py");
    agent.prompt("stash").bash("git add -A; git stash -q");
    agent.prompt("unstash").bash("git stash pop -q");
    let refused = agent.prompt("fail").begin_edit("b.py", "absent", "never_written = compute(3)");
    agent.end(&refused, json!({"error": "not found"}));
    agent.stop();
    sandbox.write("mine.py", "by_hand = typed(slowly, 'twice')\n");

    assert_eq!(writers(&sandbox, "generated_value = compute(7)")[0], ("generate".into(), 1.0));
    assert_eq!(writers(&sandbox, CODE), [("write".into(), 1.0)]);
    assert_eq!(writers(&sandbox, "by_hand = typed(slowly, \"twice\")"), [("outside".into(), 1.0)]);
    assert_eq!(writers(&sandbox, "never_written = compute(3)"), []);
    assert!(writers(&sandbox, "baseline_value = compute(1)").iter().all(|hit| hit.0 == "generate" && hit.1 < 1.0));
    assert_eq!(hits(&sandbox, &["search", "by_hand"]).len(), 0);
}
