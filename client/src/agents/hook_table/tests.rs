//! A settings text before and after the merge.

use serde_json::json;

use super::*;

const TABLE: Table = Table {
    agent: "claude",
    title: "",
    file: Path::to_owned,
    events: &["PreToolUse", "Stop"],
    shape: Shape::Grouped,
    launch: Launch::Words,
    timeout: 5,
    name: None,
    allows_comments: false,
    other_keys: &[],
};
const LENIENT: Table =
    Table { launch: Launch::ShellThatNeverFails, allows_comments: true, other_keys: &["disabled"], ..TABLE };

#[derive(Debug)]
struct Merged {
    text: String,
    changes: Changes,
}

fn merge_for(text: &str, program: &str, home: &str) -> std::result::Result<Merged, Flaw> {
    let (text, changes) = TABLE.merge(text, &Sender { program: program.into(), home: home.into() })?;
    Ok(Merged { text, changes })
}

fn merged(text: &str) -> Merged {
    merge_for(text, "/bin/rgt-send", "/h").unwrap()
}

fn parsed(merged: &Merged) -> Value {
    serde_json::from_str(&merged.text).unwrap()
}

fn our_group() -> Value {
    json!({"hooks": [{"type": "command", "command": "/bin/rgt-send", "args": ["claude", "--home", "/h"], "timeout": 5}]})
}

#[test]
fn an_empty_file_gets_every_event() {
    for text in ["", " \n", "{}"] {
        assert_eq!(parsed(&merged(text)), json!({"hooks": {"PreToolUse": [our_group()], "Stop": [our_group()]}}));
    }
}

#[test]
fn text_is_only_inserted_and_a_repeat_changes_nothing() {
    let theirs = r#"{"matcher": "Bash", "hooks": [{"type": "command", "command": "lint \u00e9"}]}"#;
    for text in [
        format!("{{\r\n\t\"z\": 1.50,\r\n\t\"hooks\": {{\r\n\t\t\"Stop\": [\r\n\t\t\t{theirs}\r\n\t\t]\r\n\t}}\r\n}}"),
        "{\n    \"z\" : [1,2],\n\n    \"a\": {}\n}\n\n".into(),
        format!(r#"{{"z":1,"hooks":{{"Stop":[{theirs}]}},"a":2}}"#),
    ] {
        let first = merged(&text);
        let mut rest = first.text.chars();
        assert!(text.chars().all(|c| rest.any(|kept| kept == c)), "{}", first.text);
        assert_eq!(first.text.contains(theirs), text.contains(theirs));
        if text.contains('\r') {
            assert!(!first.text.replace("\r\n", "").contains('\n') && !first.text.contains("\n "));
        }
        let second = merged(&first.text);
        assert_eq!((second.text, second.changes), (first.text, Changes { unchanged: 2, ..Changes::default() }));
    }
}

#[test]
fn a_moved_program_is_updated_in_place() {
    let old = merge_for("", "/old \"place\"\\/rgt-send", "/h").unwrap().text.replace(": 5", ": 9");
    let new = merged(&old);
    assert_eq!(new.text, merged("").text.replace(": 5", ": 9"));
    assert_eq!(new.changes.updated, 2);
}

#[test]
fn another_home_is_left_alone() {
    let both = parsed(&merged(&merge_for("", "/old/rgt-send", "/other").unwrap().text));
    assert_eq!(both["hooks"]["Stop"][0]["hooks"][0]["command"], "/old/rgt-send");
    assert_eq!(both["hooks"]["Stop"][1], our_group());
}

#[test]
fn duplicate_and_narrowed_entries_become_one() {
    let lint = json!({"type": "command", "command": "lint"});
    let by_hand = json!({"type": "command", "command": "rgt-send claude"});
    let text = json!({"hooks": {
        "PreToolUse": [{"matcher": "Edit", "hooks": [lint, by_hand]}],
        "Stop": [our_group(), our_group()],
    }});
    let expected = json!({"PreToolUse": [{"matcher": "Edit", "hooks": [lint]}, our_group()], "Stop": [our_group()]});
    assert_eq!(parsed(&merged(&text.to_string()))["hooks"], expected);
}

#[test]
fn the_last_of_two_tables_is_the_one_that_counts() {
    assert_eq!(parsed(&merged(r#"{"hooks": {}, "hooks": {}}"#))["hooks"]["Stop"], json!([our_group()]));
}

#[test]
fn what_the_agent_would_ignore_is_refused_with_its_place() {
    for (text, place) in [
        ("{\n  // mine\n}", (2, 3)),
        ("{\n  \"a\": 1,\n}", (2, 9)),
        ("{\n  \"a\": \"\t\"\n}", (2, 9)),
        ("{\n\u{a0}\"a\": 1}", (2, 1)),
        ("[]", (1, 1)),
        ("{\n  \"hooks\": []\n}", (2, 12)),
        ("{\"hooks\": {\n\"Other\": {}}}", (2, 10)),
        ("{\"hooks\": {\"Stop\": [\n{\"command\": \"x\"}]}}", (2, 1)),
        ("{\"hooks\": {\"Stop\": [{\"hooks\": [\n\"x\"]}]}}", (2, 1)),
    ] {
        let flaw = merge_for(text, "/bin/rgt-send", "/h").unwrap_err();
        assert_eq!((flaw.line, flaw.column), place, "{text}: {}", flaw.why);
    }
}

#[test]
fn removal_gives_back_the_text_from_before_the_merge() {
    let theirs = r#"{"matcher": "Bash", "hooks": [{"type": "command", "command": "lint \u00e9"}]}"#;
    for text in [
        "{}\n".into(),
        "{ }".into(),
        "{\n}\n".into(),
        r#"{"hooks":{}}"#.into(),
        "{\n  \"hooks\": {\n  },\n  \"a\": 1\n}".into(),
        "{\n  \"hooks\": {\n    \"Stop\": []\n  }\n}".into(),
        format!("{{\n  \"hooks\": {{ \"Stop\": [ {theirs} ] }}\n}}"),
        format!(r#"{{"z":1,"hooks":{{"Stop":[{theirs}],"PreToolUse":[ ]}},"a":2}}"#),
        "{\n    \"z\" : [1,2],\n\n    \"a\": {}\n}\n\n".into(),
        format!("{{\r\n\t\"hooks\": {{\r\n\t\t\"Stop\": [\r\n\t\t\t{theirs}\r\n\t\t]\r\n\t}},\r\n\t\"z\": 1.50\r\n}}"),
        merge_for("", "/bin/rgt-send", "/other").unwrap().text,
    ] {
        assert_eq!(TABLE.remove(&merged(&text).text, "/h").unwrap(), (text, 2));
    }
}

#[test]
fn removal_leaves_the_neighbours_of_an_entry() {
    let (ours, lint) = (r#"{"type":"command","command":"rgt-send claude"}"#, r#"{"type":"command","command":"x"}"#);
    let text = |entries: &str| format!(r#"{{"hooks":{{"Empty":[],"Stop":[{{"hooks":[ {entries} ]}}]}}}}"#);
    let removed = TABLE.remove(&text(&format!("{ours}, {lint}, {ours}")), "/h");
    assert_eq!(removed.unwrap(), (text(lint), 2));
}

#[test]
fn comments_stay_where_they_are() {
    let sender = Sender { program: "/it's a/rgt-send".into(), home: "/my $home".into() };
    for text in [
        "// mine\n{\n  \"a\": 1 // one, two\n}\n",
        "{\r\n\t\"a\": 1 /* one */\r\n\t// last\r\n}",
        "{ \"a\": 1 // one\n}",
        "{\n  // nothing yet\n}",
        "{\n  \"hooks\": {\n    \"disabled\": [\"lint\"], /* a, b */\n    \"Stop\": [ // none\n    ]\n  }\n}",
    ] {
        let (merged, _) = LENIENT.merge(text, &sender).unwrap();
        assert_eq!(LENIENT.merge(&merged, &sender).unwrap().1, Changes { unchanged: 2, ..Changes::default() });
        assert_eq!(merged.contains("1, // one, two\n"), text.contains("one, two"), "{merged}");
        assert_eq!(LENIENT.remove(&merged, &sender.home).unwrap(), (text.into(), 2), "{merged}");
    }
}

#[test]
fn removal_spares_what_was_added_around_the_entries_since() {
    let ours = r#"{"hooks": [{"type": "command", "command": "rgt-send claude"}]}"#;
    let text = format!("{{\"hooks\": {{\"Stop\": [\n  {{\"hooks\": []}}, // why\n  {ours}],\n\"Other\": []}}}}");
    let expected = "{\"hooks\": {\"Stop\": [\n  {\"hooks\": []} // why\n],\n\"Other\": []}}";
    assert_eq!(LENIENT.remove(&text, "/h").unwrap().0, expected);
}
