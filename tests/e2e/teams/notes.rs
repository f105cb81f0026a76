//! Shared records beside git-ai's notes.

use super::*;
use crate::import::notes::{NOTES, attach, note};

#[test]
fn what_came_from_a_note_is_not_pushed() {
    let host = Host::new();
    let ann = host.member("Ann");
    let own = work(&ann, "add a till", "till.rs");
    publish(&ann);
    attach(&ann, NOTES, "HEAD^", &note("cart.rs\n  s_1::t_1 1-8\n"));
    // Noted lines that reach her through git, in a commit that the push looks at.
    host.server.sh("git pull -q origin main; echo 'fn by_the_server() {}' > far.rs");
    publish(&host.server);
    ann.sh("git pull -q");
    attach(&ann, NOTES, "HEAD", &note("far.rs\n  s_2::t_1 1\n"));
    ann.ok(&["import"]);
    assert_eq!(ann.blame("far.rs")[0]["session"], "two");
    ann.ok(&["push", "--yes", "--level", "full"]);
    let bo = host.member("Bo");
    bo.ok(&["pull"]);
    assert_eq!(column(&sessions(&bo), "session"), [own]);
}

#[test]
fn a_record_wins_over_a_note_whichever_comes_first() {
    let host = Host::new();
    let ann = host.member("Ann");
    work(&ann, "add a till", "till.rs");
    publish(&ann);
    ann.ok(&["push", "--yes"]);
    for order in ["rgt import; rgt pull", "rgt pull; rgt import"] {
        let bo = host.member("Bo");
        attach(&bo, NOTES, "HEAD", &note("till.rs\n  s_1::t_1 1-3\n"));
        bo.sh(order);
        assert_eq!(prompts(&bo, "till.rs"), ["add a till"; 3], "{order}");
        assert_eq!(bo.json(&["why", "--rev", "HEAD", "till.rs:2"])["prompt"], "add a till", "{order}");
    }
}
