//! Pulled records are somebody else's words: they can be wrong, and can do nothing.

use serde_json::json;

use super::*;

#[test]
fn damaged_newer_and_huge_records_are_skipped_by_name_and_the_rest_taken() {
    let host = Host::new();
    let ann = host.member("Ann");
    work(&ann, "add a refund", "refund.rs");
    publish(&ann);
    ann.ok(&["push", "--yes"]);
    let name = &host.refs()[0];
    host.server.sh(&format!(
        "git fetch -q origin {name} && git switch -q --detach FETCH_HEAD && good=$(ls)
         sed s/refund/rebate/ $good > altered.record && sed '1s/ 1 / 2 /' $good > newer.record && cp $good posing.record
         head -c 17000000 /dev/zero > huge.record && head -c 100 $good > cut.record
         git add -A && git commit -qm broken && git push -q origin HEAD:{name} $(git hash-object $good):refs/regent/blob"
    ));
    let bo = host.fresh("Bo", "");
    let pulled = bo.json(&["pull"]);
    let skipped = pulled["skipped"].as_array().unwrap();
    let reasons = [
        (":altered.record", "checksum"),
        (":cut.record", "checksum"),
        (":huge.record", "larger than 16 MB"),
        (":newer.record", "newer regent"),
        (":posing.record", "another session"),
        ("/blob", "no records"),
    ];
    for (name, reason) in reasons {
        let is_it = |it: &Value| {
            it["path"].as_str().unwrap().ends_with(name) && it["reason"].as_str().unwrap().contains(reason)
        };
        assert!(skipped.iter().any(is_it), "{name}: {pulled}");
    }
    assert_eq!((skipped.len(), prompts(&bo, "refund.rs")), (6, vec!["add a refund".to_owned(); 3]));
    assert_eq!(bo.sh("git status --porcelain"), "");
}

/// A harness that gives every session and call the same id.
fn numbered_work(clone: &Sandbox, prompt: &str, file: &str) {
    let mut rpc = clone.connect();
    let mut send = |mut event: Value| {
        event.as_object_mut().unwrap().extend([
            ("agent".into(), "mine".into()),
            ("session".into(), "s1".into()),
            ("cwd".into(), json!(clone.work)),
        ]);
        rpc.call("event", event);
    };
    let content = "fn the_same_in_every_clone() {}\n";
    send(json!({"type": "prompt", "text": prompt}));
    send(json!({"type": "call", "id": "c1", "tool": "write", "writes": [{"path": file, "content": content}]}));
    clone.write(file, content);
    send(json!({"type": "result", "parent": "c1"}));
}

#[test]
fn a_record_neither_joins_nor_overrides_a_local_session_with_its_id() {
    let host = Host::new();
    let [ann, before, after] = ["Ann", "Bo", "Cy"].map(|name| host.member(name));
    numbered_work(&ann, "theirs", "same.rs");
    publish(&ann);
    ann.ok(&["push", "--yes"]);
    numbered_work(&before, "mine", "same.rs");
    for clone in [&before, &after] {
        assert_eq!(clone.json(&["pull"])["sessions"], 1);
    }
    numbered_work(&after, "mine", "same.rs");
    for clone in [&before, &after] {
        assert_eq!((prompts(clone, "same.rs"), sessions(clone).len()), (vec!["mine".to_owned()], 2));
        assert_eq!(column(clone.json(&["log", "--session", "s1"])["steps"].as_array().unwrap(), "prompt"), ["mine"]);
    }
    assert!(column(&sessions(&before), "session").iter().any(|id| id.starts_with("s1@")));
}

#[test]
fn a_pulled_session_cannot_change_a_file_or_be_resumed() {
    let host = Host::new();
    let [ann, bo] = ["Ann", "Bo"].map(|name| host.member(name));
    let session = work(&ann, "add a refund", "refund.rs");
    publish(&ann);
    ann.ok(&["push", "--yes"]);
    bo.sh("git pull -q && rgt pull");
    let step = bo.blame("refund.rs")[0]["step"].as_str().unwrap().to_owned();
    let (step, session) = (step.as_str(), session.as_str());
    let commands: [&[&str]; 6] = [
        &["rewind", step],
        &["revert", step],
        &["revert", "--session", session],
        &["fork", step],
        &["resume", session],
        &["bundle", session, "-o", "../theirs"],
    ];
    for command in commands {
        assert!(bo.fails(command).contains("was shared by Ann"), "{command:?}");
    }
    assert_eq!(bo.json(&["show", step])["files"], json!(["refund.rs"]));
    bo.ok(&["reindex"]);
    assert_eq!(
        (bo.sh("git status --porcelain"), prompts(&bo, "refund.rs")),
        (String::new(), vec!["add a refund".to_owned(); 3])
    );
}

#[test]
fn gc_keeps_pulled_sessions_that_own_lines_and_a_pull_does_not_bring_back_the_others() {
    let host = Host::new();
    let [ann, bo] = ["Ann", "Bo"].map(|name| host.member(name));
    work(&ann, "soon deleted", "old.rs");
    publish(&ann);
    ann.sh("git rm -q old.rs && git commit -qm gone && git push -q && git switch -qc topic");
    work(&ann, "on a branch", "new.rs");
    publish(&ann);
    ann.ok(&["push", "--yes"]);
    bo.sh("git pull -q && git branch -q topic origin/topic && rgt pull && rgt config set gc_session_days 0.0000001 && rgt gc");
    bo.ok(&["pull"]);
    assert_eq!(column(&sessions(&bo), "prompt"), ["on a branch"]);
}
