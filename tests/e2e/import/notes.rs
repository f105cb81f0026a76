//! git-ai's notes.

use serde_json::{Value, json};

use super::{Past, commit, git_runs};
use crate::rig::{Agent, Sandbox, column};

const CODE: &str = "fn parse_header(input: &str) -> Header {\n    Header::from_first_line(input)\n}\n\n\
    fn render_footer(page: &Page) -> String {\n    page.footer.join(\" | \")\n}\n";
pub const NOTES: &str = "refs/notes/ai";

fn repository() -> Sandbox {
    let sandbox = Sandbox::bare();
    sandbox.write("a.rs", CODE);
    commit(&sandbox, 1);
    sandbox
}

fn record(tool: &str, id: &str) -> Value {
    json!({"agent_id": {"tool": tool, "id": id, "model": "model-1"}})
}

/// A note that knows the sessions `s_1` and `s_2`, the person `h_1`, and these records of the older kind.
fn note_with(lines: &str, prompts: Value) -> String {
    let sessions = json!({"s_1": record("claude", "one"), "s_2": record("github-copilot", "two")});
    let humans = json!({"h_1": {"author": "Test <test@example.invalid>"}});
    let facts =
        json!({"schema_version": "authorship/3.0.0", "prompts": prompts, "sessions": sessions, "humans": humans});
    format!("{lines}---\n{facts:#}\n")
}

pub fn note(lines: &str) -> String {
    note_with(lines, json!({}))
}

pub fn attach(sandbox: &Sandbox, reference: &str, commit: &str, note: &str) {
    sandbox.write(sandbox.root.join("note"), note);
    sandbox.sh(&format!("git notes --ref {reference} add -f -C $(git hash-object -w ../note) {commit}"));
}

/// Each line's session, or `-`.
fn sessions_in(sandbox: &Sandbox, arguments: &[&str]) -> String {
    let blame = sandbox.json(&[&["blame"], arguments].concat());
    let sessions = blame["lines"].as_array().unwrap().iter().map(|line| line["session"].as_str().unwrap_or("-"));
    Vec::from_iter(sessions).join(" ")
}

fn sessions(sandbox: &Sandbox, path: &str) -> String {
    sessions_in(sandbox, &[path])
}

fn init(sandbox: &Sandbox) -> Value {
    sandbox.json(&["init", "--agent", "claude"])["imported"].take()
}

#[test]
fn lines_keep_their_sessions_through_edits_and_a_rename() {
    let sandbox = repository();
    attach(&sandbox, NOTES, "HEAD", &note("a.rs\n  s_1::t_1 1-2,3-5\n  h_1 2\n  s_2::t_2 5,7\n  s_9::t_3 1\n"));
    sandbox.sh("git mv a.rs 'b \"é\".rs'; git commit -qm rename; sed -i.old '1s/^/\\/\\/ top\\n/' b*.rs; rm *.old");
    sandbox.sh("git commit -qam more; git mv b*.rs c.rs; git commit -qm again; echo '// loose' >> c.rs");
    attach(&sandbox, NOTES, "HEAD^", &note("\"b \"é\".rs\"\n  s_2::t_4 1\n"));
    attach(&sandbox, NOTES, "HEAD", &note(""));
    assert_eq!(init(&sandbox)["notes"], json!({"notes": 3, "known": 0, "sessions": 2, "steps": 3}));
    assert_eq!(sessions(&sandbox, "c.rs"), "two one - one one two - two -");
    let why = sandbox.json(&["why", "c.rs:6"]);
    assert_eq!(["agent", "model", "evidence"].map(|field| &why[field]), ["copilot", "model-1", "matched"]);
    assert!(why["summary"].as_str().unwrap().ends_with(" work"), "{why}");
    assert_eq!(sandbox.json(&["log", "a.rs"])["steps"].as_array().unwrap().len(), 2);
    for command in ["reindex", "gc", "fsck"] {
        sandbox.ok(&[command]);
    }
    assert_eq!(sessions(&sandbox, "c.rs"), "two one - one one two - two -");
}

#[test]
fn only_new_and_rewritten_notes_are_read_and_the_local_one_wins() {
    let sandbox = repository();
    attach(&sandbox, "refs/notes/ai-remote/origin", "HEAD", &note("a.rs\n  s_1::t_1 1-3\n"));
    init(&sandbox);
    assert_eq!(sessions(&sandbox, "a.rs"), "one one one - - - -");
    let again = sandbox.json(&["import"]);
    assert_eq!((&again["bytes"], &again["notes"]["known"]), (&json!(0), &json!(1)));

    attach(&sandbox, NOTES, "HEAD", &note("a.rs\n  s_2::t_1 3-4\n"));
    sandbox.ok(&["import"]);
    assert_eq!(sessions(&sandbox, "a.rs"), "- - two two - - -");
    // Without the list of what was read, all is read again and nothing is added.
    sandbox.sh("rm $REGENT_HOME/projects/*/imports");
    assert_eq!(sandbox.json(&["import"])["notes"], json!({"notes": 1, "known": 0, "sessions": 0, "steps": 0}));
}

#[test]
fn lines_of_a_commit_that_is_fetched_later_get_their_sessions() {
    let sandbox = repository();
    sandbox.sh("git clone -q . ../other; cd ../other; echo '}' >> a.rs; git commit -qam more");
    let absent = sandbox.sh("git -C ../other rev-parse HEAD");
    attach(&sandbox, NOTES, absent.trim(), &note("a.rs\n  s_1::t_1 8\n"));
    assert_eq!(init(&sandbox)["notes"]["steps"], 1);
    assert_eq!(sandbox.json(&["log", "a.rs"])["steps"], json!([]));
    sandbox.sh("git pull -q ../other main");
    assert_eq!(sessions(&sandbox, "a.rs"), "- - - - - - - one");
}

#[test]
fn a_branch_that_is_not_checked_out_is_explained_and_kept_by_gc() {
    let sandbox = repository();
    attach(&sandbox, NOTES, "HEAD", &note("a.rs\n  s_1::t_1 1-3\n"));
    sandbox.sh("git switch -qc topic; printf '\\n}\\n' >> a.rs; git commit -qam more");
    attach(&sandbox, NOTES, "HEAD", &note("a.rs\n  s_2::t_1 8-9\n"));
    sandbox.sh("{ echo '// top'; cat a.rs; } > new; mv new a.rs; git commit -qam top; git switch -q main");
    init(&sandbox);
    sandbox.sh("rgt config set gc_session_days 0.0000001; rgt gc");
    assert_eq!(sessions_in(&sandbox, &["--rev", "topic", "a.rs"]), "- one one one - - - - two two");
    let lines = &sandbox.json(&["report", "main..topic"])["lines"];
    assert_eq!([&lines["added"], &lines["agent"]], [3, 2]);
    sandbox.sh("git switch -q topic");
    assert_eq!(sessions(&sandbox, "a.rs"), "- one one one - - - - two two");
}

/// `topic` adds two lines to `a.rs`, of which a session wrote the first.
fn with_topic() -> Sandbox {
    let sandbox = repository();
    attach(&sandbox, NOTES, "HEAD", &note("a.rs\n  s_1::t_1 1-3\n"));
    sandbox.sh("git switch -qc topic; printf 'by_an_agent();\\nby_a_person();\\n' >> a.rs; git commit -qam more");
    attach(&sandbox, NOTES, "HEAD", &note("a.rs\n  s_2::t_1 8\n"));
    sandbox
}

#[test]
fn a_switch_asks_git_only_about_changed_lines_and_only_once() {
    let sandbox = with_topic();
    sandbox.sh("git switch -q main");
    init(&sandbox);
    let blames = |branch: &str, expected: &str| {
        let runs = git_runs(&sandbox, || drop(sandbox.sh(&format!("git switch -q {branch}; rgt log"))));
        assert_eq!(sessions(&sandbox, "a.rs"), expected);
        Vec::from_iter(runs.into_iter().filter(|run| run.contains(" blame ")))
    };
    let first = blames("topic", "one one one - - - - two -");
    assert!(first.len() == 1 && first[0].contains(" -L8,9 "), "{first:?}");
    sandbox.ok(&["daemon", "stop"]);
    assert!(blames("main", "one one one - - - -").is_empty());
    assert!(blames("topic", "one one one - - - - two -").is_empty());
}

#[test]
fn a_branch_that_was_checked_out_before_gets_what_notes_have_said_since() {
    let sandbox = with_topic();
    sandbox.sh("rgt init --no-import --agent claude; git switch -q main; rgt log; git switch -q topic; rgt log");
    let after_import = || {
        sandbox.sh("git switch -q main; rgt import; git switch -q topic");
        sessions(&sandbox, "a.rs")
    };
    assert_eq!(after_import(), "one one one - - - - two -");
    attach(&sandbox, NOTES, "topic", &note("a.rs\n  s_1::t_1 9\n"));
    assert_eq!(after_import(), "one one one - - - - - one");
    attach(&sandbox, NOTES, "topic", &note(""));
    assert_eq!(after_import(), "one one one - - - - - -");
}

#[test]
fn a_file_that_was_made_and_renamed_on_another_branch_gets_its_sessions() {
    let sandbox = repository();
    sandbox.sh("git switch -qc topic; echo 'by_an_agent();' > b.rs; git add -A; git commit -qm more");
    attach(&sandbox, NOTES, "HEAD", &note("b.rs\n  s_1::t_1 1\n"));
    sandbox.sh("git mv b.rs c.rs; git commit -qm rename; git switch -q main");
    init(&sandbox);
    sandbox.sh("git switch -q topic");
    assert_eq!(sessions(&sandbox, "c.rs"), "one");
}

#[test]
fn stats_count_living_lines_and_no_calls() {
    let sandbox = with_topic();
    init(&sandbox);
    let stats = sandbox.json(&["stats"]);
    let total = &stats["total"];
    assert_eq!([&total["sessions"], &total["calls"], &total["lines"]["alive"]], [2, 0, 4], "{stats}");
}

#[test]
fn embedded_messages_give_each_line_its_prompt_masked() {
    let (sandbox, token) = (repository(), format!("ghp_{}", "a1B2c3D4e5F6".repeat(3)));
    let (header, footer) = CODE.split_once("\n\n").unwrap();
    let user = |text: &str| json!({"type": "user", "text": text});
    let edit = |old: &str, new: &str| json!({"type": "tool_use", "name": "Edit", "input": {"file_path": "/far/a.rs", "old_string": old, "new_string": new}});
    let mut old = record("claude", "old");
    old["messages"] = json!([
        user(&format!("parse it, with {token}")),
        edit("", header),
        user("The file has been updated."),
        {"type": "assistant", "text": "Done."},
        user("now the footer"),
        user("<system-reminder>be brief</system-reminder>"),
        edit(header, &format!("{header}\n\n{footer}")),
        user("The file has been updated."),
        user("commit it"),
    ]);
    attach(&sandbox, NOTES, "HEAD", &note_with("a.rs\n  0123abc 1-7\n", json!({"0123abc": old})));
    init(&sandbox);
    let prompts = sandbox.authors("a.rs");
    assert!(
        prompts[..4].iter().all(|prompt| prompt.starts_with("parse it, with ") && !prompt.contains(&token)),
        "{prompts:?}"
    );
    assert_eq!(prompts[4..], ["now the footer"; 3]);
    assert_eq!(sandbox.json(&["search", "now the footer"])["hits"][0]["session"], "old");

    sandbox.ok(&["erase", "--yes", "--session", "old"]);
    sandbox.sh("rm $REGENT_HOME/projects/*/imports; rgt import");
    assert_eq!(sandbox.authors("a.rs"), ["[erased]"; 7]);
}

#[test]
fn a_key_is_explained_by_another_note_even_one_imported_before() {
    let sandbox = repository();
    attach(&sandbox, NOTES, "HEAD", &note_with("", json!({"0123456789abcdef": record("cursor", "old")})));
    sandbox.sh("printf '1\\n2\\n3\\n' > b.txt; git add -A; git commit -qm more");
    init(&sandbox);
    attach(&sandbox, NOTES, "HEAD", &note("b.txt\n  0123456789abcdef 1-3\n  fedcba9 2\n  human 3\n"));
    sandbox.ok(&["import"]);
    assert_eq!(sessions(&sandbox, "b.txt"), "old old old");
}

#[test]
fn a_session_joins_its_transcript_whichever_comes_first() {
    for notes_first in [true, false] {
        let sandbox = repository();
        attach(&sandbox, NOTES, "HEAD", &note("a.rs\n  s_1::t_1 1-7\n"));
        if notes_first {
            init(&sandbox);
        }
        let mut past = Past::at("one", &sandbox.work);
        past.prompt("parse it").write("a.rs", &CODE[..CODE.find("\n\n").unwrap()]);
        past.save(&sandbox, &sandbox.home.join(".claude/projects/work"));
        init(&sandbox);
        assert_eq!(column(sandbox.json(&["sessions"])["sessions"].as_array().unwrap(), "session"), ["one"]);
        let blame = sandbox.blame("a.rs");
        assert_eq!(column(&blame, "tool"), [&["Write"; 3][..], &["git-ai"; 4]].concat());
        assert_eq!(blame[0]["prompt"], "parse it");
        assert!(notes_first || blame[6]["prompt"] == "parse it");
        assert!(sandbox.ok(&["transcript", "one"]).contains("parse it"));
    }
}

#[test]
fn what_was_recorded_here_wins() {
    let sandbox = Sandbox::with(&[("a.txt", "there before\n")]);
    let mut agent = Agent::start(&sandbox);
    agent.prompt("add a line").edit("a.txt", "there before\n", "there before\nby the agent\n");
    agent.stop();
    sandbox.sh("echo 'by a person' >> a.txt; rgt blame a.txt; git commit -q --amend -am all");
    let own = json!({"0123abc": record("claude", &agent.session)});
    attach(&sandbox, NOTES, "HEAD", &note_with("a.txt\n  0123abc 1\n  s_2::t_1 2\n", own));
    sandbox.ok(&["import"]);
    let blame = sandbox.blame("a.txt");
    assert_eq!([&blame[0]["tool"], &blame[1]["evidence"], &blame[2]["origin"]], ["git-ai", "declared", "outside"]);
    sandbox.ok(&["revert", blame[1]["step"].as_str().unwrap()]);
    assert_eq!(sandbox.read("a.txt"), "there before\nby a person\n");
}

#[test]
fn a_note_explains_the_outside_lines_of_an_agent_that_has_no_hooks() {
    let sandbox = Sandbox::with(&[("a.txt", "there before\n")]);
    sandbox.sh("printf 'by an unhooked agent\\nby a person\\n' >> a.txt; rgt blame a.txt; git commit -qam more");
    attach(&sandbox, NOTES, "HEAD", &note("a.txt\n  s_1::t_1 2\n"));
    sandbox.ok(&["import"]);
    assert_eq!(column(&sandbox.blame("a.txt"), "origin"), ["baseline", "agent", "outside"]);
    let lines = &sandbox.json(&["report", "HEAD^..HEAD"])["lines"];
    assert_eq!([&lines["agent"], &lines["outside"]], [1, 1]);
}

#[test]
fn a_noted_line_that_a_person_has_since_typed_again_stays_theirs() {
    let sandbox = repository();
    init(&sandbox);
    sandbox
        .sh("cp a.rs ../a.rs; sed 2d ../a.rs > a.rs; rgt blame a.rs; { cat ../a.rs; echo 'more();'; } > a.rs; rgt log");
    attach(&sandbox, NOTES, "HEAD", &note("a.rs\n  s_1::t_1 1-2\n"));
    sandbox.ok(&["import"]);
    assert_eq!(column(&sandbox.blame("a.rs")[..2], "origin"), ["agent", "outside"]);
}

#[test]
fn a_commit_that_an_agent_made_in_its_own_name_needs_no_note() {
    let sandbox = repository();
    attach(&sandbox, NOTES, "HEAD", &note(""));
    sandbox
        .sh("echo '}' >> a.rs; git commit -qam more --author 'Copilot <198982749+Copilot@users.noreply.github.com>'");
    sandbox.sh("echo ')' >> a.rs; git commit -qam more --author 'Nor <not-noreply@anthropic.com>'");
    init(&sandbox);
    assert_eq!(sessions(&sandbox, "a.rs"), format!("- - - - - - - {} -", sandbox.sh("git rev-parse HEAD^").trim()));
}

#[test]
fn a_damaged_or_newer_note_is_named_and_the_rest_is_read() {
    let sandbox = repository();
    attach(&sandbox, NOTES, "HEAD", &note("a.rs\n  s_1::t_1 6-4000000000\n"));
    let newer = note("").replace("3.0.0", "4.0.0");
    for bad in ["Reviewed-by: somebody\n", "a.rs\n  s_1::t_1 1\n---\n{\"cut", &note("a.rs\n  s_1::t_1 x-y\n"), &newer] {
        sandbox.sh("git commit -q --allow-empty -m more");
        attach(&sandbox, NOTES, "HEAD", bad);
    }
    let imported = init(&sandbox);
    let reasons = column(imported["skipped"].as_array().unwrap(), "reason").join("\n");
    assert!(
        ["no line `---`", "broken JSON", "broken line 2", "4.0.0"].iter().all(|why| reasons.contains(why)),
        "{reasons}"
    );
    assert_eq!(sessions(&sandbox, "a.rs"), "- - - - - one one");
    assert_eq!(sandbox.steps()[0]["changes"][0]["added"], 2);
}
