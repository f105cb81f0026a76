//! `rgt search` on live sessions, and what the tests of searching share.

mod find;

use serde_json::{Value, json};

use crate::rig::{Agent, Sandbox, column};

#[track_caller]
pub fn hits(sandbox: &Sandbox, arguments: &[&str]) -> Vec<Value> {
    sandbox.json(arguments)["hits"].as_array().unwrap().clone()
}

/// Each hit as `role: text`.
#[track_caller]
pub fn found(sandbox: &Sandbox, arguments: &[&str]) -> Vec<String> {
    let shown = |hit: &Value| format!("{}: {}", hit["role"].as_str().unwrap(), hit["text"].as_str().unwrap());
    hits(sandbox, &[&["search"], arguments].concat()).iter().map(shown).collect()
}

fn sorted(mut texts: Vec<String>) -> Vec<String> {
    texts.sort();
    texts
}

#[test]
fn each_kind_of_text_is_found_once_and_at_once_with_its_step() {
    let sandbox = Sandbox::with(&[("a.py", "old_wombat = 0\nkeep = 1\n")]);
    let mut agent = Agent::start(&sandbox);
    agent.prompt("feed the wombat");
    assert_eq!(found(&sandbox, &["wombat"]), ["prompt: feed the wombat"]);
    agent.row("assistant", json!([{"type": "thinking", "thinking": "a wombat eats grass"}]), json!({}));
    agent.bash("echo no wombats >&2; exit 1");
    agent.say("The wombat is next.").edit("a.py", "keep = 1\n", "keep = 1\nfeedWombat()\n");
    agent.bash("cat a.py");
    agent.say("The wombat is fed.").stop();
    agent.prompt("thanks").say("Any wombat, any time.").stop();

    let (steps, all) = (sandbox.steps(), hits(&sandbox, &["search", "wombat"]));
    let described = |hit: &Value| {
        let step = steps.iter().position(|step| step["step"] == hit["step"]);
        format!("{} {step:?} {}", hit["role"].as_str().unwrap(), hit["text"].as_str().unwrap())
    };
    assert_eq!(
        sorted(all.iter().map(described).collect()),
        [
            "code Some(1) feedWombat()",
            "command Some(0) echo no wombats >&2; exit 1",
            "error Some(0) no wombats",
            "prompt Some(1) feed the wombat",
            "reply None Any wombat, any time.",
            "reply Some(1) The wombat is next.",
            "reply Some(2) The wombat is fed.",
            "thinking Some(0) a wombat eats grass",
        ]
    );
    assert!(all.iter().all(|hit| hit["session"] == *agent.session && hit["agent"] == "claude"));
    assert_eq!((&all[0]["role"], &all[0]["highlights"]), (&json!("prompt"), &json!([[9, 15]])));
    let code = all.iter().find(|hit| hit["role"] == "code").unwrap();
    assert_eq!((&code["path"], &code["line"], &code["prompt"]), (&json!("a.py"), &json!(3), &json!("feed the wombat")));
}

#[test]
fn any_text_can_be_searched_for_and_none_is_syntax() {
    let sandbox = Sandbox::with(&[]);
    let mut agent = Agent::start(&sandbox);
    let prompts =
        ["请修改配置文件", "設定を変更", "p->next in C++", "call a.b() now", "Crème brûlée", "use --force", "a b c"];
    prompts.iter().for_each(|prompt| agent.prompt(prompt).stop());
    let queries = [("配置", 0), ("変更", 1), ("->", 2), ("c++", 2), ("a.b()", 3), ("CREME", 4), ("--force", 5)];
    for (query, prompt) in queries {
        assert_eq!(found(&sandbox, &[query]), [format!("prompt: {}", prompts[prompt])], "{query}");
    }
    let long = "word ".repeat(2000) + &"x".repeat(5000);
    let every_sign = String::from_iter(('!'..='~').chain(['\u{e000}', '\u{f0000}', '\u{1b}', '🦀']));
    for query in
        ["\"", "*", "a OR z", "NOT a", "NEAR(a b)", "tokens:a", "^a", "a*", "%", "'; --", "{a}", &long, &every_sign]
    {
        assert_eq!(sandbox.json(&["search", query]), json!({"hits": [], "more": false}), "{query}");
        assert!(sandbox.rgt(&["find", &format!("{query} zz")]).status.success(), "{query}");
    }
    assert!(sandbox.ok(&["search", "absent"]).contains("Nothing on record"));
    assert!(sandbox.fails(&["search", " "]).contains("nothing to search for"));
    assert_eq!(sandbox.rgt(&["search", "a", "--since", "soonish"]).status.code(), Some(2));
}

#[test]
fn a_phrase_ranks_first_and_pages_add_up() {
    let sandbox = Sandbox::with(&[]);
    let mut agent = Agent::start(&sandbox);
    agent.prompt("the test is flaky").say(&format!("{}the flaky\ntest is gone", "at last ".repeat(9)));
    for n in 0..30 {
        agent.say(&format!("flaky run {n} of the testing{}", " again".repeat(n % 7))).say("the same flaky test");
    }
    agent.stop();
    let all = found(&sandbox, &["flaky", "test", "-n", "0"]);
    assert_eq!(all.len(), 33);
    assert!(all[0] == "reply: the same flaky test" && all[1].ends_with("is gone") && all[2].starts_with("prompt"));
    assert_eq!(found(&sandbox, &["flaky test", "--phrase"]), all[..2]);
    let page = |offset: usize| found(&sandbox, &["flaky test", "-n", "5", "--offset", &offset.to_string()]);
    assert_eq!(Vec::from_iter((0..40).step_by(5).flat_map(page)), all);
    let more = |limit| sandbox.json(&["search", "flaky test", "-n", limit])["more"].take();
    assert_eq!((more("32"), more("33")), (json!(true), json!(false)));
}

#[test]
fn filters_narrow_it_down() {
    let sandbox = Sandbox::with(&[]);
    let (mut one, mut other) = (Agent::start(&sandbox), Agent::start(&sandbox));
    one.prompt("cache the net").say("A cache it is.").write("src/net/a.py", "cache = 1\n");
    one.prompt("cache the docs").write("docs/a.md", "no cache\n");
    sandbox.steps();
    let between = jiff::Timestamp::now().to_string();
    other.prompt("drop the cache").stop();
    let with = |filter: &[&str]| sorted(found(&sandbox, &[&["cache"], filter].concat()));

    assert_eq!(with(&["--role", "code,reply"]), ["code: cache = 1", "code: no cache", "reply: A cache it is."]);
    assert_eq!(with(&["--path", "src"]), ["code: cache = 1", "prompt: cache the net", "reply: A cache it is."]);
    assert_eq!(with(&["--path", "docs/a.md"]), ["code: no cache", "prompt: cache the docs"]);
    assert_eq!(with(&["--session", &other.session[..8]]), ["prompt: drop the cache"]);
    assert_eq!(with(&["--since", &between]), ["prompt: drop the cache"]);
    assert_eq!(with(&["--until", &between]).len(), 5);
    assert_eq!(with(&["--model", "SCRIPTED", "--agent", "claude"]), with(&["--session", &one.session]));
    assert_eq!((with(&["--model", "opus"]), with(&["--agent", "codex"])), (vec![], vec![]));
    assert!(sandbox.fails(&["search", "cache", "--session", "nobody"]).contains("no session is called nobody"));
}

#[test]
fn all_projects_are_searched_only_when_asked() {
    let sandbox = Sandbox::with(&[]);
    sandbox.sh("mkdir ../other && cd ../other && git init -q && rgt init --agent claude");
    let other = sandbox.root.join("other");
    Agent::start(&sandbox).prompt("a numbat here, and more words").stop();
    let mut far = Agent::start_in(&sandbox, other.clone());
    far.prompt("a numbat").stop();
    assert_eq!(found(&sandbox, &["numbat"]).len(), 1);

    let from_outside: Value =
        serde_json::from_str(&sandbox.sh("cd .. && rgt search numbat --all-projects --json")).unwrap();
    let roots = [other.to_str().unwrap(), sandbox.work.to_str().unwrap()];
    assert_eq!(column(from_outside["hits"].as_array().unwrap(), "root"), roots);
    assert_eq!(found(&sandbox, &["numbat", "--all-projects", "--session", &far.session]), ["prompt: a numbat"]);
    assert_eq!(found(&sandbox, &["numbat", "--all-projects", "--offset", "1"]), found(&sandbox, &["numbat"]));
    std::fs::remove_dir_all(other).unwrap();
    assert!(sandbox.ok(&["search", "numbat", "--all-projects"]).contains("its folder is gone"));
}

#[test]
fn a_terminal_gets_the_match_in_colour_and_no_recorded_escape() {
    let sandbox = Sandbox::with(&[]);
    Agent::start(&sandbox).prompt("clear \x1b[2J the\nquokka").stop();
    let shown = sandbox.ok(&["search", "quokka", "--color", "always"]);
    assert!(shown.contains("clear ␛[2J the \x1b[1m\x1b[33mquokka\x1b[0m"), "{shown:?}");
}

#[test]
fn a_failure_is_found_though_a_pipe_hid_its_status() {
    let sandbox = Sandbox::with(&[("a.py", "raise ValueError('no bilby')\n")]);
    sandbox.write("../run", format!("bilby starts\n{}\x1b[31merror\x1b[0m: \x1b[1mbilby is lost\n", "ok\n".repeat(9)));
    let mut agent = Agent::start(&sandbox);
    agent.prompt("test").bash("cat a.py");
    let piped = agent.bash("(cat ../run; exit 1) | tail -n 20");
    let asked = agent.begin_bash("rgt show");
    agent.end(&asked, json!({"tool_response": {"stdout": "error: an old bilby"}}));
    let all = hits(&sandbox, &["search", "bilby"]);
    assert_eq!((column(&all, "text"), column(&all, "role")), (vec!["ok\nok\nerror: bilby is lost"], vec!["error"]));
    assert_eq!(all[0]["tool_call_id"], *piped.id);

    agent.bash(r"printf '\033[31mdunnart gone' >&2; exit 1");
    assert_eq!(found(&sandbox, &["dunnart", "--role", "error"]), ["error: dunnart gone"]);
}

#[test]
fn turns_with_the_same_prompt_are_told_apart() {
    let sandbox = Sandbox::with(&[]);
    let mut agent = Agent::start(&sandbox);
    let first = agent.prompt("go on").say("A galah first.").write("a.py", "a = 1\n");
    agent.stop();
    sandbox.steps();
    let between = jiff::Timestamp::now().to_string();
    let second = agent.prompt("go on").say("A galah second.").write("b.py", "b = 1\n");
    agent.stop();

    assert_eq!(found(&sandbox, &["galah", "--path", "a.py"]), ["reply: A galah first."]);
    assert_eq!(found(&sandbox, &["galah", "--path", "b.py", "--agent", "Claude"]), ["reply: A galah second."]);
    let (until, since) = (["--until", &between], ["--since", &between]);
    for (filter, call) in
        [(until, &first), (["--path", "a.py"], &first), (since, &second), (["--path", "b.py"], &second)]
    {
        let all = hits(&sandbox, &["search", "go on", filter[0], filter[1]]);
        assert_eq!(column(&all, "tool_call_id"), [&call.id], "{filter:?}");
    }
    assert_eq!(found(&sandbox, &["go on"]), ["prompt: go on"]);
}

#[test]
fn each_real_tools_failure_is_known_by_its_output() {
    let sandbox = Sandbox::with(&[]);
    let mut agent = Agent::start(&sandbox);
    let folder = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/traces/output")).unwrap();
    let files = folder.map(|entry| entry.unwrap().path()).filter(|file| file.extension().is_some_and(|it| it == "txt"));
    let runs =
        Vec::from_iter(files.map(|file| (agent.prompt("test").bash(&format!("cat '{}'", file.display())), file)));
    let all = hits(&sandbox, &["search", ":", "--role", "error", "-n", "0"]);
    assert!(runs.len() > 5);
    for (call, file) in runs {
        assert!(column(&all, "tool_call_id").contains(&&*call.id), "{file:?}");
    }
}
